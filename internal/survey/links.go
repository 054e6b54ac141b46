package survey

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/schema"
)

// link is a reference that is a column's whole value, whether the database declares it or not.
type link struct {
	columns []*schema.Column
	// to has several tables, or none that is known, where typeColumn says which.
	to                 []*schema.Table
	typeColumn         *schema.Column
	declared, cascades bool
	// required is set if every row must lead somewhere.
	required bool
	// hasExceptions is set if some values, such as 0, lead nowhere by design.
	hasExceptions bool
}

// isAlwaysSet reports whether every row leads somewhere. Many schemas allow a NULL that the application never writes.
func (l *link) isAlwaysSet(rows *sample) bool {
	return l.required || (!l.hasExceptions && rows.rows > 0 && rows.filled(l.columns[0]) == rows.rows)
}

// keyColumns returns the columns with which a link joins a key.
func (l *link) keyColumns() []*schema.Column {
	if l.typeColumn != nil {
		return []*schema.Column{l.typeColumn, l.columns[0]}
	}
	return slices.Clone(l.columns)
}

// observations are what a draft has seen in one table. They do not depend on which tables are kept.
type observations struct {
	// links has the foreign keys, then the references that only names and rows show.
	links []*link
	ids   []*hiddenIDs
	// settings has the columns whose values are ids in the rows of some names.
	settings []*hiddenIDs
	tree     []*schema.Column
	// secrets has an entry for each column that is secret in any row.
	secrets []*secretRows
	// live is the condition that rows meet unless they are soft-deleted, and liveValues are its values.
	live       *test
	liveValues []entity.Value
}

// observe looks at a table's rows, once.
func (d *drafter) observe(table *tableDraft) *observations {
	if table.seen != nil {
		return table.seen
	}
	seen := &observations{}
	table.seen = seen
	seen.live, seen.liveValues = notDeleted(table.Table, d.sampleOf(table.Table))
	rows := d.liveRows(table)
	seen.tree = d.treeColumns(table.Table, rows)
	for _, fk := range table.ForeignKeys {
		required := !slices.ContainsFunc(fk.Columns, func(column *schema.Column) bool { return column.Nullable })
		isRepeated := slices.ContainsFunc(seen.links, func(l *link) bool {
			return slices.Equal(l.columns, fk.Columns) && l.to[0] == fk.To
		})
		if !isRepeated {
			seen.links = append(seen.links, &link{
				columns: fk.Columns, to: []*schema.Table{fk.To},
				declared: true, cascades: fk.Cascades, required: required,
			})
		}
	}
	for _, column := range table.Columns {
		if slices.Contains(seen.tree, column) || table.linkOf(column) != nil || d.isReferredTo(table, column) {
			continue
		}
		idsIn := d.hiddenIDsIn
		secrets := d.secretsIn(table.Table, rows, column)
		if secrets != nil {
			seen.secrets = append(seen.secrets, secrets)
			idsIn = d.embeddedIDsIn
		}
		if looksSecret(table.Table, column) {
			continue
		}
		ids := idsIn(table.Table, rows, column)
		if ids != nil {
			seen.ids = append(seen.ids, ids)
			if l := linkOfIDs(ids); l != nil {
				seen.links = append(seen.links, l)
			}
		}
		if found := d.settingIDs(table.Table, rows, column); found != nil && table.linkOf(column) == nil {
			found.forms = completeForms(found.forms, secrets.testsItsColumn() || ids.testsItsColumn())
			seen.settings = append(seen.settings, found)
		}
	}
	return seen
}

// linkOfIDs returns nil for ids that stand inside a value, and for a plain id whose table is not known.
func linkOfIDs(found *hiddenIDs) *link {
	l := &link{columns: []*schema.Column{found.column}, typeColumn: found.typeColumn}
	for _, f := range found.forms {
		if f.to != nil && !f.isDoubtful && !slices.Contains(l.to, f.to) {
			l.to = append(l.to, f.to)
		}
		l.hasExceptions = l.hasExceptions || f.empty != "" || f.ordinary
	}
	l.required = !found.column.Nullable && !l.hasExceptions
	if found.kind == TypedID || (found.kind == UndeclaredID && l.to != nil) {
		return l
	}
	return nil
}

// liveRows returns a table's sample without the soft-deleted rows.
func (d *drafter) liveRows(table *tableDraft) *sample {
	rows := d.sampleOf(table.Table)
	if table.seen.live == nil {
		return rows
	}
	return rows.only(func(row int) bool {
		return slices.ContainsFunc(table.seen.liveValues, rows.at(table.seen.live.column, row).Equal)
	})
}

// isReferredTo reports whether a column is one by which other rows refer to a table's.
func (d *drafter) isReferredTo(table *tableDraft, column *schema.Column) bool {
	return slices.ContainsFunc(d.inbound[table.Table], func(fk *schema.ForeignKey) bool {
		return slices.Contains(fk.ToColumns, column)
	})
}

// linkOf returns the first of the table's links that a column is part of, or nil.
func (t *tableDraft) linkOf(column *schema.Column) *link {
	for _, l := range t.seen.links {
		if slices.Contains(l.columns, column) {
			return l
		}
	}
	return nil
}

// idsOf returns nil for a column in which no undeclared ids were seen.
func (t *tableDraft) idsOf(column *schema.Column) *hiddenIDs {
	for _, found := range t.seen.ids {
		if found.column == column {
			return found
		}
	}
	return nil
}

// allIDsOf returns what was seen of the ids within a column's values, and then of those that are whole settings.
func (t *tableDraft) allIDsOf(column *schema.Column) []*hiddenIDs {
	return slices.DeleteFunc(slices.Concat(t.seen.ids, t.seen.settings), func(found *hiddenIDs) bool {
		return found.column != column
	})
}

func (t *tableDraft) isSecret(column *schema.Column) bool {
	return slices.ContainsFunc(t.seen.secrets, func(found *secretRows) bool { return found.column == column })
}

// targetLeftOut returns the table to which a column refers and that cannot be in the catalog, or nil.
// An id whose table depends on a type has none, since where can leave out just those rows.
func (d *drafter) targetLeftOut(table *tableDraft, column *schema.Column) *schema.Table {
	for _, l := range table.seen.links {
		if l.typeColumn == nil && slices.Contains(l.columns, column) && !d.mayKeep(l.to[0]) {
			return l.to[0]
		}
	}
	return nil
}

// hasTypedPair reports whether a table has an id and a type that are named as a pair.
func (d *drafter) hasTypedPair(table *schema.Table) bool {
	has, isKnown := d.typedPairs[table]
	if !isKnown {
		has = slices.ContainsFunc(table.Columns, func(column *schema.Column) bool {
			stem, _ := idStem(column.Name)
			isPaired := func(other *schema.Column) bool { return sharesStem(other, stem) }
			return stem != "" && firstWithColumn(table.ForeignKeys, column) == nil &&
				slices.ContainsFunc(table.Columns, isPaired)
		})
		d.typedPairs[table] = has
	}
	return has
}

// usableForms returns those forms of a column that the catalog can have, and the types that lead elsewhere.
func (d *drafter) usableForms(table *tableDraft, found *hiddenIDs) (forms []form, hiddenTypes []string) {
	// Forms would make the key depend on a condition, which other guesses have taken to be plain.
	if found.kind == IDInSetting && slices.Contains(table.key, found.column) {
		return nil, nil
	}
	for _, f := range found.forms {
		switch {
		case f.when != nil && !d.canTest(table, f.when.column, found.spelledBy):
			return nil, nil
		case f.isDoubtful:
		case f.ordinary || (f.to != nil && d.isKept(f.to)):
			forms = append(forms, f)
		case f.to != nil && found.kind == TypedID:
			hiddenTypes = append(hiddenTypes, f.when.values...)
		}
	}
	if every(forms, func(f form) bool { return f.ordinary }) {
		return nil, nil
	}
	return forms, hiddenTypes
}

// canTest reports whether a condition can test a column. For a reference, that must lead to the key which
// the condition was spelled by.
func (d *drafter) canTest(table *tableDraft, column *schema.Column, spelledBy []*schema.Column) bool {
	if table.isSecret(column) || d.reasonToIgnore(table, column) != "" {
		return false
	}
	if l := table.linkOf(column); l != nil {
		return l.declared && d.isKept(l.to[0]) && slices.Equal(d.drafts[l.to[0]].key, spelledBy) &&
			d.drafts[l.to[0]].owners == nil
	}
	return slices.Contains(table.key, column) || !d.staysHome(table, column)
}
