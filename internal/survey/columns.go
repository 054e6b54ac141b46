package survey

import (
	"fmt"
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/schema"
)

// columnGuesses sorts a table's columns under the words of a catalog.
type columnGuesses struct {
	where        []test
	whereReasons distinct
	references   []reference
	// undecided has a remark for each column that seems to hold ids which the draft cannot place.
	undecided     []string
	secrets       []secretRows
	local         []*schema.Column
	localReasons  distinct
	ignore        []*schema.Column
	ignoreReasons distinct
	// derived are those of ignore that the application works out, and that a new row starts at nothing.
	derived []*schema.Column
}

// reference is one entry under references.
type reference struct {
	column *schema.Column
	forms  []string
	reason string
}

func (d *drafter) guessColumns(table *tableDraft) columnGuesses {
	var guesses columnGuesses
	if live := table.seen.live; live != nil {
		guesses.hide(*live, "not the deleted rows")
	}
	if column := table.filled; column != nil {
		rows := d.liveRows(table)
		guesses.hide(test{column: column, values: []string{"null", `""`}, not: true},
			fmt.Sprintf("not the rows that lack a key, %d of %d", rows.rows-rows.filled(column), rows.rows))
	}
	for _, column := range table.Columns {
		if reason := d.reasonToIgnore(table, column); reason != "" {
			guesses.ignore = append(guesses.ignore, column)
			guesses.ignoreReasons.add(reason)
			if d.isDerived(table, column) {
				guesses.derived = append(guesses.derived, column)
			}
			continue
		}
		switch ids := table.allIDsOf(column); {
		case isCounter(table.Table, column) && !slices.Contains(table.key, column):
			guesses.keepLocal(column, "each environment counts its own ids")
		case len(ids) > 0:
			for _, found := range ids {
				d.guessReference(table, found, &guesses)
			}
			d.guessSecret(table, column, &guesses)
		case table.linkOf(column) != nil || column.Computed:
		case slices.Contains(table.key, column) && isSurrogate(table.Table, column):
			const reason = "the number is the same in every environment"
			guesses.references = append(guesses.references, reference{column, []string{"none"}, reason})
		case slices.Contains(table.key, column) || d.staysHome(table, column):
		case table.isSecret(column):
			d.guessSecret(table, column, &guesses)
		case looksAudit(column) && column != table.list:
			guesses.keepLocal(column, "audit columns that a new row must have")
		}
	}
	return guesses
}

func (g *columnGuesses) keepLocal(column *schema.Column, reason string) {
	g.local = append(g.local, column)
	g.localReasons.add(reason)
}

// refer adds to the last entry if that is of the same column, since references has each column once.
func (g *columnGuesses) refer(entry reference) {
	if last := len(g.references) - 1; last >= 0 && g.references[last].column == entry.column {
		g.references[last].forms = append(g.references[last].forms, entry.forms...)
		g.references[last].reason += "; " + entry.reason
		return
	}
	g.references = append(g.references, entry)
}

func (g *columnGuesses) hide(shown test, reason string) {
	// A condition has each column once, and two ids may share one type.
	at := slices.IndexFunc(g.where, func(other test) bool { return other.column == shown.column })
	if at >= 0 {
		g.where[at].values = slices.Concat(g.where[at].values, shown.values)
	} else {
		g.where = append(g.where, shown)
	}
	g.whereReasons.add(reason)
}

func (d *drafter) guessReference(table *tableDraft, ids *hiddenIDs, guesses *columnGuesses) {
	forms, hiddenTypes := d.usableForms(table, ids)
	if forms != nil {
		guesses.refer(reference{ids.column, yamlForms(forms), ids.evidence})
	}
	if hiddenTypes != nil {
		guesses.hide(test{column: ids.typeColumn, values: hiddenTypes, not: true},
			"not the rows that refer to tables which are left out")
	}
	switch {
	case ids.kind == IDInSetting && len(forms) < len(ids.forms):
		guesses.undecided = append(guesses.undecided,
			ids.column.Name+" seems to hold ids in some rows, for which transport catalog check proposes forms")
	case forms == nil || len(forms)+len(hiddenTypes) < len(ids.forms):
		guesses.undecided = append(guesses.undecided,
			ids.column.Name+" seems to hold ids, and the data does not show that all are of tables in this catalog")
	}
}

func (d *drafter) guessSecret(table *tableDraft, column *schema.Column, guesses *columnGuesses) {
	isTestable := func(t test) bool {
		var spelledBy []*schema.Column
		if fk := firstWithColumn(table.ForeignKeys, t.column); fk != nil {
			spelledBy = d.keyOf(fk.To)
		}
		return t.column == column || d.canTest(table, t.column, spelledBy)
	}
	for _, found := range table.seen.secrets {
		if found.column != column {
			continue
		}
		// Where a condition cannot tell the rows apart, all of them must be secret.
		entry := *found
		if !every(found.when, isTestable) {
			entry.when = nil
		}
		guesses.secrets = append(guesses.secrets, entry)
	}
}

// reasonToIgnore returns the empty string for a column that the draft does not list under ignore.
func (d *drafter) reasonToIgnore(table *tableDraft, column *schema.Column) string {
	if slices.Contains(table.key, column) || slices.Contains(table.ownerColumns(), column) || column.Computed {
		return ""
	}
	to := d.targetLeftOut(table, column)
	switch {
	case column.Uncarried:
		return column.Name + " is of type " + column.Declared + ", which cannot be carried exactly"
	case isOptionalAudit(column):
		return "audit columns"
	case to != nil:
		return column.Name + " refers to " + to.Label() + ", which is left out"
	case d.leadsToUnkept(table, column):
		return column.Name + " refers to " + table.linkOf(column).to[0].Label() + ", which no row needs"
	case slices.Contains(table.seen.tree, column):
		return "places in a tree"
	case d.isDerived(table, column):
		return "counts of rows that are no parts of it"
	case table.linkOf(column) != nil || d.staysHome(table, column) || !column.Optional():
		return ""
	case nameIs(column, stateName):
		return "state of the running application"
	case table.HasTriggers && d.isRespelling(table, column):
		return column.Name + " seems to be kept by a trigger"
	default:
		return ""
	}
}

// leadsToUnkept reports whether a column is part of a reference that the draft has not followed.
func (d *drafter) leadsToUnkept(table *tableDraft, column *schema.Column) bool {
	l := table.linkOf(column)
	return l != nil && l.typeColumn == nil && !d.isKept(l.to[0])
}

// isDerived reports whether the application works a column out from rows that need not travel with its own.
func (d *drafter) isDerived(table *tableDraft, column *schema.Column) bool {
	if slices.Contains(table.seen.tree, column) {
		return true
	}
	fk := d.countedBy(table.Table, d.sampleOf(table.Table), column)
	if fk == nil || table.linkOf(column) != nil {
		return false
	}
	isThatReference := func(l *link) bool { return l.columns[0] == fk.Columns[0] }
	return !d.isKept(fk.From) || !slices.ContainsFunc(d.drafts[fk.From].owners, isThatReference)
}

// isRespelling reports whether a column such as name_upper only has another in one letter case.
func (d *drafter) isRespelling(table *tableDraft, column *schema.Column) bool {
	name := snakeCase(column.Name)
	original := table.Column(strings.TrimSuffix(strings.TrimSuffix(name, "_upper"), "_lower"))
	if original == nil || original == column {
		return false
	}
	rows := d.sampleOf(table.Table)
	return rows.only(func(row int) bool {
		return !strings.EqualFold(rows.at(column, row).String(), rows.at(original, row).String())
	}).rows == 0
}

// staysHome reports whether a column is one by which rows are found or referred to, and so travels only in a key.
func (d *drafter) staysHome(table *tableDraft, column *schema.Column) bool {
	return column.Identity || slices.Contains(table.PrimaryKey, column) || d.isReferredTo(table, column)
}

// guessNewID returns the value of new_id and the reason for it, or nothing if Transport need not make ids.
func (d *drafter) guessNewID(table *tableDraft, identity *schema.Column) (value, reason string) {
	if len(table.PrimaryKey) != 1 {
		return "", ""
	}
	id := table.PrimaryKey[0]
	if slices.Contains(table.key, id) || table.linkOf(id) != nil || id == identity || id.Computed {
		return "", ""
	}
	if found := d.counterOf(table.Table); found != nil {
		return found.yaml(), "the application keeps its " + found.sense() + " id in " + found.table.Label()
	}
	reason = id.Name + " has no default; remove this if a trigger fills it"
	switch {
	case id.Identity || id.HasDefault:
		return "", ""
	case id.Type == entity.TypeInteger || id.Type == entity.TypeDecimal:
		return catalog.NewMaxPlusOne, reason
	default:
		return catalog.NewUUID, reason
	}
}
