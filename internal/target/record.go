package target

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/schema"
)

// A record of history was made under the catalog of its day. A word that was added since finds there what the
// target held: its own ids in the place of references, rows that are now hidden, and keys in the place of an order.

// rereading is the state of one call of [Reread].
type rereading struct {
	*Reader
	record *entity.Snapshot
	// tables gives the record's table for each of the catalog that it has.
	tables map[*entity.Table]*entity.Table
	// rows has the record's rows by table. It is filled when it is first needed.
	rows map[*entity.Table][]*entity.Row
	// stubs has the record's row for each of the target that was asked for.
	stubs map[*entity.Row]*entity.Row
	// byColumn finds the record's own rows by what they have in a column.
	byColumn map[*schema.Column]map[string]*entity.Row
}

// Reread changes a record so that it reads as if it had been made under a catalog's words.
// It asks the database only if the catalog has gained any.
func Reread(ctx context.Context, tx *database.Tx, c *catalog.Catalog, record *entity.Snapshot) error {
	r := &rereading{
		Reader:   NewReader(tx, c),
		record:   record,
		tables:   map[*entity.Table]*entity.Table{},
		stubs:    map[*entity.Row]*entity.Row{},
		byColumn: map[*schema.Column]map[string]*entity.Row{},
	}
	defer r.Set.Arena.Zero()
	var known []*catalog.Table
	for _, recorded := range record.Tables {
		if table := c.Table(recorded.Name); table != nil {
			r.tables[table.Table] = recorded
		}
	}
	for _, table := range c.InKeyOrder() {
		if r.tables[table.Table] != nil {
			known = append(known, table)
		}
	}
	for _, table := range known {
		if err := r.rereadReferences(ctx, table); err != nil {
			return err
		}
		recorded := r.tables[table.Table]
		if field := table.IdentityField(); field >= 0 {
			recorded.SetIdentityField(recorded.Field(table.Fields[field].Name))
		}
		hasNewWhere := len(table.Where) > 0 && table.Where.String() != recorded.Where.String()
		if hasNewWhere {
			r.dropHidden(table)
		}
		switch {
		case table.IsList() && !strings.EqualFold(table.ListOrder, recorded.ListOrder) && recorded.IsOwned():
			if err := r.makeList(ctx, table); err != nil {
				return err
			}
		case hasNewWhere && recorded.IsList():
			recorded.HasNewPlaces = true
			r.renumber(recorded, func(a, b *entity.Row) int { return cmp.Compare(a.Place, b.Place) })
		}
	}
	return nil
}

func (r *rereading) rowsOf(recorded *entity.Table) []*entity.Row {
	if r.rows == nil {
		r.rows = map[*entity.Table][]*entity.Row{}
		for _, row := range r.record.Set.Rows {
			r.rows[row.Table] = append(r.rows[row.Table], row)
		}
	}
	return r.rows[recorded]
}

// cellOf returns a column of a record's row, which may be one that stayed home.
func (r *rereading) cellOf(row *entity.Row, column string) entity.Cell {
	isColumn := func(name string) bool { return strings.EqualFold(name, column) }
	if at := slices.IndexFunc(r.record.HomeColumns[row.Table], isColumn); at >= 0 && row.Table.Field(column) < 0 {
		return entity.Cell{Value: row.Values.At(len(row.Table.Fields) + at), Type: entity.TypeAny}
	}
	return row.Cell(column)
}

// dropHidden takes the rows that a table's where hides out of their entities.
func (r *rereading) dropHidden(table *catalog.Table) {
	for _, row := range r.rowsOf(r.tables[table.Table]) {
		cellOf := func(column string) entity.Cell { return r.cellOf(row, column) }
		if owner := row.Owner(); owner != nil && !row.Stub && table.Where.Judge(cellOf) == entity.Fails {
			owner.Owned = slices.DeleteFunc(owner.Owned, func(owned *entity.Row) bool { return owned == row })
			for part := range row.Tree() {
				part.Stub = true
			}
		}
	}
}

// tableFor returns the record's table for one of the catalog. It adds one that the record did not know, which
// then has no rows but those that are referred to.
func (r *rereading) tableFor(table *entity.Table) *entity.Table {
	if table == nil || r.tables[table] != nil {
		return r.tables[table]
	}
	added := *table
	added.Index, added.LeftAlone, added.Fields = len(r.record.Tables), true, slices.Clone(table.Fields)
	r.tables[table] = &added
	r.record.Tables = append(r.record.Tables, &added)
	for i, f := range added.Fields {
		added.Fields[i].To, added.Fields[i].Forms = r.tableFor(f.To), r.formsFor(f.Forms)
	}
	return &added
}

func (r *rereading) formsFor(forms *entity.Forms) *entity.Forms {
	if forms == nil {
		return nil
	}
	inRecord := func(forms []entity.Form) []entity.Form {
		forms = slices.Clone(forms)
		for i := range forms {
			forms[i].To = r.tableFor(forms[i].To)
		}
		return forms
	}
	return &entity.Forms{Whole: inRecord(forms.Whole), Embedded: inRecord(forms.Embedded)}
}

// ownRow returns the row of the record that has a value in a column, or nil. Only the record of what an
// import overwrote has ids. Its rows come first, since the import may have renamed or deleted them.
func (r *rereading) ownRow(table *catalog.Table, column *schema.Column, value entity.Value) *entity.Row {
	if r.byColumn[column] == nil {
		r.byColumn[column] = map[string]*entity.Row{}
		for _, row := range r.rowsOf(r.tables[table.Table]) {
			if held := r.cellOf(row, column.Name).Value; !row.Stub && !held.IsAbsent() && !held.IsNull() {
				r.byColumn[column][column.Canonical(held).String()] = row
			}
		}
	}
	return r.byColumn[column][column.Canonical(value).String()]
}

// rowFor returns the record's row for one of the target, which is a new stub unless the record has it.
func (r *rereading) rowFor(here *entity.Row) *entity.Row {
	if here == nil || r.stubs[here] != nil {
		return r.stubs[here]
	}
	table := r.catalog.Of(here)
	if at := table.Identity[0]; len(table.Identity) == 1 && at >= len(table.Fields) && !here.Stub {
		if own := r.ownRow(table, table.Stored[at], here.Values.At(at)); own != nil {
			return own
		}
	}
	recorded := r.tableFor(here.Table)
	values := slices.Repeat([]entity.Value{absent}, len(recorded.Fields)+len(r.record.HomeColumns[recorded]))
	parents := make([]*entity.Row, len(recorded.RefFields))
	for _, field := range recorded.Key {
		f := recorded.Fields[field]
		at := here.Table.Field(f.Name)
		if at < 0 {
			continue
		}
		values[field] = here.Values.At(at)
		if edge, isReference := here.Edge(at); isReference && f.To != nil {
			values[field], parents[f.Ref] = nil, r.rowFor(edge.To)
		}
	}
	stub := r.record.Set.New(recorded, entity.TupleOf(values...))
	stub.Stub, stub.Place, stub.Refs = true, here.Place, parents
	r.stubs[here] = stub
	r.rows[recorded] = append(r.rows[recorded], stub)
	return stub
}
