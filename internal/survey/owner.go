package survey

import (
	"regexp"
	"slices"
	"strings"

	"transport/internal/schema"
)

var (
	// containerName matches the tables that hold a great deal without it being their parts. If a site owned
	// its devices, no device could be exported alone.
	containerName = regexp.MustCompile(`(^|_)(sites?|tenants?|nodes?|org(ani[sz]ation)?s?|compan(y|ies)|customers?|` +
		`environments?|workspaces?|namespaces?|projects?|folders?|regions?|plants?|providers?|suppliers?)$`)
	// lookupName matches the tables by which other rows are only classified.
	lookupName = regexp.MustCompile(`(types?|kinds?|roles?|categor(y|ies)|status(es)?|units?|vendors?|` +
		`manufacturers?)$`)
	accountName = regexp.MustCompile(`(^|_)(users?|accounts?)$`)
	// attachedName matches the stem of an id that says what a row is attached to, rather than what it uses.
	attachedName = regexp.MustCompile(`(object|subject|able|owner|parent|resource|entity|record)$`)
	slugName     = regexp.MustCompile(`^(slug|acronym)$`)
)

// ownerRule returns the link to a table's owner and the reason for it, or nil if the rule cannot tell.
type ownerRule func(table *tableDraft, candidates []*link) (*link, string)

// chooseOwner tries the rules, the surest first.
func (d *drafter) chooseOwner(table *tableDraft) {
	if table.ownerKnown {
		return
	}
	table.ownerKnown = true
	candidates := slices.DeleteFunc(slices.Clone(d.observe(table).links), func(l *link) bool {
		return !d.mayLeadToOwner(table, l)
	})
	if len(candidates) == 0 || d.listsTables(table.Table) {
		return
	}
	if owners := d.alternativeOwners(table, candidates); owners != nil {
		table.owners, table.ownerReason = owners, "each row has one of these, and its name is unique within that"
		return
	}
	candidates = likeliestOfEachTableFirst(candidates)
	rules := []ownerRule{
		ownerByID, d.ownerByEmbeddedIDs, d.ownerByType, d.ownerByName,
		ownerByCascade, d.ownerByIndex, d.ownerOfNameless,
	}
	for _, rule := range rules {
		if owner, reason := rule(table, candidates); owner != nil {
			table.owners, table.ownerReason = []*link{owner}, reason
			return
		}
	}
}

// likeliestOfEachTableFirst reorders the links that lead to one table, since a rule takes the first that fits.
// The rest keep their places.
func likeliestOfEachTableFirst(candidates []*link) []*link {
	ordered := slices.Clone(candidates)
	for i := range ordered {
		for j := i + 1; j < len(ordered); j++ {
			if slices.Equal(ordered[i].to, ordered[j].to) && ownerRank(ordered[j]) < ownerRank(ordered[i]) {
				ordered[i], ordered[j] = ordered[j], ordered[i]
			}
		}
	}
	return ordered
}

// ownerRank is lowest for a link along which deletes cascade. A column that is named just after the table, as
// group_id is, goes before one that has a role, as parent_group_id does.
func ownerRank(l *link) int {
	stem, _ := idStem(l.columns[0].Name)
	isNamedAfterTable := stem != "" && slices.ContainsFunc(singulars(snakeCase(l.to[0].Name)), func(name string) bool {
		return strings.HasSuffix("_"+name, "_"+stem)
	})
	rank := 0
	if !l.cascades {
		rank += 2
	}
	if !isNamedAfterTable {
		rank++
	}
	return rank
}

func (d *drafter) mayLeadToOwner(table *tableDraft, l *link) bool {
	if !slices.ContainsFunc(l.to, d.mayKeep) || table.columnThatNames(l) == nil || d.listsTables(l.to[0]) {
		return false
	}
	makesLoop := slices.ContainsFunc(l.to, func(to *schema.Table) bool { return d.isNamedThrough(to, table.Table) })
	return !makesLoop && every(l.keyColumns(), func(column *schema.Column) bool {
		return !column.Computed && !column.Uncarried && !looksAudit(column) && d.targetLeftOut(table, column) == nil
	})
}

// isNamedThrough reports whether a table is another, or reaches it through its owners and its key.
func (d *drafter) isNamedThrough(table, other *schema.Table) bool {
	seen := map[*schema.Table]bool{}
	for next := []*schema.Table{table}; len(next) > 0; next = next[1:] {
		draft := d.drafts[next[0]]
		if draft == nil || seen[next[0]] {
			continue
		}
		seen[next[0]] = true
		for _, l := range draft.owners {
			next = append(next, l.to...)
		}
		for _, column := range draft.key {
			if l := draft.linkOf(column); l != nil {
				next = append(next, l.to...)
			}
		}
	}
	return seen[other]
}

// columnThatNames returns a column that is part of one link and of no other, or nil.
// A catalog needs such a column to name the link as the owner.
func (t *tableDraft) columnThatNames(l *link) *schema.Column {
	for _, column := range l.columns {
		isShared := slices.ContainsFunc(t.seen.links, func(other *link) bool {
			return other != l && slices.Contains(other.columns, column)
		})
		if !isShared {
			return column
		}
	}
	return nil
}

// alternativeOwners returns the optional links of which each row has exactly one, or nil.
func (d *drafter) alternativeOwners(table *tableDraft, candidates []*link) []*link {
	owners := slices.DeleteFunc(slices.Clone(candidates), func(l *link) bool {
		return l.required || l.typeColumn != nil || isToContainer(l) || table.nameIndexedWithin(l) == nil
	})
	hasRequired := slices.ContainsFunc(candidates, func(l *link) bool {
		return l.required && (l.cascades || table.nameIndexedWithin(l) != nil)
	})
	if len(owners) < 2 || hasRequired {
		return nil
	}
	rows := d.liveRows(table)
	others := rows.only(func(row int) bool {
		isNull := func(l *link) bool { return rows.at(l.columns[0], row).IsNull() }
		return len(slices.DeleteFunc(slices.Clone(owners), isNull)) != 1
	})
	if others.rows > 0 {
		return nil
	}
	return owners
}

// nameIndexedWithin returns a name that a unique index has together with a link, or nil.
func (t *tableDraft) nameIndexedWithin(l *link) *schema.Column {
	for _, unique := range t.Uniques {
		if !slices.Contains(unique.Columns, l.columns[0]) {
			continue
		}
		for _, column := range unique.Columns {
			if nameRank(column) >= 0 && t.linkOf(column) == nil {
				return column
			}
		}
	}
	return nil
}

func ownerByID(table *tableDraft, candidates []*link) (*link, string) {
	for _, l := range candidates {
		if slices.Equal(l.columns, table.PrimaryKey) {
			return l, "its rows have the ids of " + l.to[0].Label()
		}
	}
	return nil, ""
}

func (d *drafter) ownerByEmbeddedIDs(table *tableDraft, candidates []*link) (*link, string) {
	for _, l := range candidates {
		if l.required && d.isEmbeddedIn(table, l) {
			return l, "its ids stand in the text of " + l.to[0].Label()
		}
	}
	return nil, ""
}

// isEmbeddedIn reports whether the table that a link leads to has this one's ids in a text.
func (d *drafter) isEmbeddedIn(table *tableDraft, l *link) bool {
	if l.typeColumn != nil {
		return false
	}
	return slices.ContainsFunc(d.observe(d.drafts[l.to[0]]).ids, func(found *hiddenIDs) bool {
		return slices.ContainsFunc(found.forms, func(f form) bool { return f.to == table.Table && f.pattern != "" })
	})
}

// ownerByName takes the table whose name begins this one's, as order does order_line.
func (d *drafter) ownerByName(table *tableDraft, candidates []*link) (owner *link, reason string) {
	longest := 0
	for _, l := range candidates {
		if !l.required || l.typeColumn != nil || (!l.cascades && d.standsAlone(table, l)) {
			continue
		}
		for _, name := range singulars(joined(l.to[0].Name)) {
			if strings.HasPrefix(joined(table.Name), name) && len(name) > longest {
				owner, longest = l, len(name)
			}
		}
	}
	switch {
	case owner == nil:
		return nil, ""
	case owner.cascades:
		return owner, "deletes cascade from " + owner.to[0].Label()
	default:
		return owner, "it is named after " + owner.to[0].Label() + ", which each row needs"
	}
}

// ownerByCascade takes the first cascading link that is required, or else the only one.
func ownerByCascade(table *tableDraft, candidates []*link) (*link, string) {
	cascading := slices.DeleteFunc(slices.Clone(candidates), func(l *link) bool {
		// A report that has a name of its own is no part of its author, nor a user of their role.
		to := snakeCase(l.to[0].Name)
		onlyRefers := table.hasOwnName() && (lookupName.MatchString(to) || accountName.MatchString(to))
		return !l.cascades || isToContainer(l) || onlyRefers
	})
	at := slices.IndexFunc(cascading, func(l *link) bool { return l.required })
	if at < 0 && len(cascading) == 1 {
		at = 0
	}
	if at < 0 {
		return nil, ""
	}
	return cascading[at], "deletes cascade from " + cascading[at].to[0].Label()
}

func isToContainer(l *link) bool { return containerName.MatchString(snakeCase(l.to[0].Name)) }

// ownerByType takes the row that a tag, a comment or the like is attached to.
func (d *drafter) ownerByType(table *tableDraft, candidates []*link) (*link, string) {
	for _, l := range candidates {
		stem, _ := idStem(l.columns[0].Name)
		isAttached := l.typeColumn != nil && attachedName.MatchString(stem)
		if isAttached && l.isAlwaysSet(d.liveRows(table)) && !table.hasOwnName() {
			return l, "each row is attached to another"
		}
	}
	return nil, ""
}

// ownerByIndex takes the link within which a unique index keeps the rows apart.
func (d *drafter) ownerByIndex(table *tableDraft, candidates []*link) (*link, string) {
	for _, l := range d.withoutCascades(table, candidates) {
		isFirstOfIndex := slices.ContainsFunc(table.Uniques, func(unique *schema.Unique) bool {
			return unique.Columns[0] == l.columns[0] && len(nameColumns(table.Table)) == 0
		})
		if l.required && (isFirstOfIndex || table.nameIndexedWithin(l) != nil) {
			return l, "its rows are unique only within a row of " + l.to[0].Label()
		}
	}
	return nil, ""
}

// ownerOfNameless takes the first link of rows that have an order, or no name that tells them apart.
// A required link goes before one that only happens to be set in every row.
func (d *drafter) ownerOfNameless(table *tableDraft, candidates []*link) (*link, string) {
	names := nameColumns(table.Table)
	isNamed := len(names) > 0 && d.liveRows(table).repeats(names[:1]) == 0
	isSequence := sequenceName.MatchString(snakeCase(table.Name))
	if (isNamed && !isSequence) || table.hasOwnName() {
		return nil, ""
	}
	owners := slices.DeleteFunc(d.withoutCascades(table, candidates), func(l *link) bool {
		return lookupName.MatchString(snakeCase(l.to[0].Name))
	})
	for _, l := range owners {
		if l.required {
			return l, "its rows have no names of their own, and each needs a row of " + l.to[0].Label()
		}
	}
	for _, l := range owners {
		if !table.isIndexedWithout(l) {
			return l, "its rows have no names of their own, and each has a row of " + l.to[0].Label()
		}
	}
	return nil, ""
}

// isIndexedWithout reports whether a unique index keeps the rows apart without this link, other than by id.
func (t *tableDraft) isIndexedWithout(l *link) bool {
	return slices.ContainsFunc(t.Uniques, func(unique *schema.Unique) bool {
		return !slices.Contains(unique.Columns, l.columns[0]) && !slices.Contains(unique.Columns, ownID(t.Table))
	})
}

// withoutCascades returns the links that may lead to an owner although no delete cascades along them.
func (d *drafter) withoutCascades(table *tableDraft, candidates []*link) []*link {
	rows := d.liveRows(table)
	return slices.DeleteFunc(slices.Clone(candidates), func(l *link) bool {
		return !l.isAlwaysSet(rows) || l.typeColumn != nil || isToContainer(l) || d.standsAlone(table, l)
	})
}

// standsAlone reports whether a table's rows seem to be things in their own right, and no parts of those
// that a link leads to.
func (d *drafter) standsAlone(table *tableDraft, l *link) bool {
	isNamed := len(nameColumns(table.Table)) > 0
	if isNamed && ((l.declared && d.usesCascades) || isToContainer(l)) {
		return true
	}
	if table.hasOwnName() || firstNamed(table.Table, slugName, holdsText) != nil {
		return true
	}
	// A part is referred to by its own parts and by those of the same owner, and seldom by other named things.
	hasSameOwner := func(other *schema.Table) bool {
		isFromOther := func(fk *schema.ForeignKey) bool { return fk.From == other }
		return slices.ContainsFunc(d.referencesTo(l.to[0]), isFromOther)
	}
	return slices.ContainsFunc(d.referencesTo(table.Table), func(fk *schema.ForeignKey) bool {
		isOwnPart := strings.HasPrefix(joined(fk.From.Name), strings.TrimSuffix(joined(table.Name), "s"))
		isUser := fk.From != l.to[0] && !isOwnPart && !fk.Cascades && !hasSameOwner(fk.From)
		return isUser && d.mayKeep(fk.From) && len(nameColumns(fk.From)) > 0
	})
}

// hasOwnName reports whether an index keeps the rows apart by required values that need no other row.
func (t *tableDraft) hasOwnName() bool {
	return slices.ContainsFunc(t.Uniques, func(unique *schema.Unique) bool {
		return every(unique.Columns, func(column *schema.Column) bool {
			isValue := t.linkOf(column) == nil && !looksLikeID(t.Table, column) && !t.isSecret(column)
			return isValue && (!column.Nullable || nameIs(column, mainName))
		})
	})
}
