package target

import (
	"context"
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/entity"
)

// turn says when a reference is linked.
type turn uint8

const (
	// afterKey is the turn of a reference that only a whole entity needs.
	afterKey turn = iota
	// withKey is that of the key, the owner, the label, and whatever a condition tests or orders a list by.
	withKey
	// afterTests is that of any of those which depends on a condition itself.
	afterTests
)

// tableRules says what linking a table's rows takes.
type tableRules struct {
	// turns has an entry for each reference.
	turns []turn
	// tested lists the references that conditions test.
	tested  []int
	mayHide bool
	// needsMoreThanKey is clear if linking the key is all that there is to do.
	needsMoreThanKey bool
}

func (r *Reader) rulesOf(table *catalog.Table) *tableRules {
	known := r.tables[table.Index]
	if known.rules != nil {
		return known.rules
	}
	rules := &tableRules{turns: make([]turn, len(table.RefFields)), mayHide: table.MayHide()}
	rules.needsMoreThanKey = rules.mayHide || table.IsList()
	for ref, field := range table.RefFields {
		isTested := tests(table.Table, table.Fields[field].Name)
		settlesTies := table.IsList() && !table.HasRisingIDs()
		switch {
		case !inKeyOrOwner(table.Table, field) && !isTested && field != table.LabelField() && !settlesTies:
		case table.Fields[field].Forms.AreConditional():
			rules.turns[ref] = afterTests
			rules.needsMoreThanKey = true
		default:
			rules.turns[ref] = withKey
			rules.needsMoreThanKey = rules.needsMoreThanKey || isTested || field == table.LabelField()
			if isTested && table.CanBeTested(field) {
				rules.tested = append(rules.tested, field)
			}
		}
	}
	known.rules = rules
	return rules
}

// tests reports whether any condition of a table tests a column.
func tests(table *entity.Table, column string) bool {
	conditions := []entity.Condition{table.Where}
	for _, f := range table.Fields {
		conditions = append(conditions, f.SecretWhen...)
		if f.Forms != nil {
			for _, form := range slices.Concat(f.Forms.Whole, f.Forms.Embedded, f.Forms.Exempt) {
				conditions = append(conditions, form.When)
			}
		}
	}
	isOfColumn := func(test entity.Test) bool { return strings.EqualFold(test.Column, column) }
	return slices.ContainsFunc(slices.Concat(conditions...), isOfColumn)
}

func (r *Reader) appendThoseWithRules(to []*entity.Row, rowsByTable [][]*entity.Row) []*entity.Row {
	for i, rows := range rowsByTable {
		if len(rows) > 0 && r.rulesOf(r.catalog.Tables[i]).needsMoreThanKey {
			to = append(to, rows...)
		}
	}
	return to
}

// linkUnderRules finishes the keys of rows whose tested references are linked, and reads the lists that
// they are in. It returns the rows that this leads to.
func (r *Reader) linkUnderRules(ctx context.Context, rows []*entity.Row) ([]*entity.Row, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	for _, row := range rows {
		for _, field := range r.rulesOf(r.catalog.Of(row)).tested {
			if to := row.Ref(field); to != nil {
				r.cutLoops(to)
			}
		}
	}
	reached, err := r.link(ctx, r.byTable(rows), afterTests)
	if err != nil {
		return nil, err
	}
	siblings, err := r.readSiblings(ctx, rows)
	return append(reached, siblings...), err
}

// applyRules hides rows and gives them their places, once all that they lead to is linked.
func (r *Reader) applyRules(rows []*entity.Row) {
	for _, row := range rows {
		r.cutLoops(row)
		for _, to := range row.Refs {
			if to != nil {
				r.cutLoops(to)
			}
		}
	}
	for _, row := range rows {
		r.judge(row)
	}
	r.place(rows)
}

// judge hides a row that does not meet its table's where, or whose owner is hidden.
func (r *Reader) judge(row *entity.Row) {
	table := r.catalog.Of(row)
	if !r.rulesOf(table).mayHide || !r.mark(row, judged) {
		return
	}
	if owner := row.Owner(); owner != nil {
		r.judge(owner)
		row.HiddenBy = owner.HiddenBy
	}
	cellOf := func(column string) entity.Cell { return table.CellOf(row, column) }
	switch {
	case table.OwnWhere.Judge(cellOf) == entity.Fails:
		row.HiddenBy = entity.OwnCatalog
	case !row.Hidden() && row.Owner() != nil && table.Where.Judge(cellOf) == entity.Fails:
		row.HiddenBy = entity.SourceCatalog
	}
}

// withoutHidden leaves rows as they are, and makes a copy only if it must.
func withoutHidden(rows []*entity.Row) []*entity.Row {
	if !slices.ContainsFunc(rows, (*entity.Row).Hidden) {
		return rows
	}
	return slices.DeleteFunc(slices.Clone(rows), (*entity.Row).Hidden)
}
