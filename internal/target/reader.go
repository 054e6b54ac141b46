// Package target reads entities from an application's tables, and writes a plan
// to them. It asks a query of each table, never of each row.
package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/plan"
)

// Reader gathers linked rows from one transaction, each row once.
type Reader struct {
	// Set holds all that was read. A reference that leads nowhere, to several
	// rows or round in a circle of keys points at a stub.
	Set entity.Set

	tx      *database.Tx
	catalog *catalog.Catalog
	// tables has an entry for each table of the catalog.
	tables []*tableRows
	// states has an entry for each row of Set.
	states         []rowState
	indexes        map[columnSpan]*referenceIndex
	stubReasons    map[*entity.Row]string
	identityBuffer []byte
	// lists has the rows of each list that has been read, the hidden ones too.
	lists map[list][]*entity.Row
	// hold is set if what is read must stay as it is until the transaction ends.
	hold bool
	// uses is what was last counted by [Reader.Uses].
	uses plan.Uses
}

// tableRows is what has been read of one table.
type tableRows struct {
	rows []*entity.Row
	// whole is set once the table has been read without a filter.
	whole bool
	// byIdentity lets a later read recognise the rows of earlier ones. It is filled only when such
	// a read begins, because most tables are read once.
	byIdentity map[string]*entity.Row
	// indexed counts the rows that have been entered in byIdentity.
	indexed int
	// rules is worked out when the first row is linked, by when a source has added its own.
	rules *tableRules
}

// rowState is a set of flags that say what has been done with a row.
type rowState uint8

const (
	// keyLinked is set once the references in the row's key, and its owner, are linked.
	keyLinked rowState = 1 << iota
	// othersLinked is set once its other references are linked.
	othersLinked
	// ownedRead is set once the rows that it owns are read.
	ownedRead
	// listedByOwner is set once it is in its owner's Owned.
	listedByOwner
	// loopCheckBegun and loopCheckDone are set as cutLoops enters and leaves the row.
	loopCheckBegun
	loopCheckDone
	// judged is set once it is known whether a where hides the row.
	judged
)

// Bind checks a catalog file against the tables that a transaction sees.
func Bind(ctx context.Context, tx *database.Tx, file *catalog.File) (*catalog.Catalog, error) {
	tables, err := tx.Inspect(ctx)
	if err != nil {
		return nil, err
	}
	return file.Bind(tables)
}

// NewReader returns a Reader that has read nothing.
func NewReader(tx *database.Tx, c *catalog.Catalog) *Reader {
	r := &Reader{
		tx:          tx,
		catalog:     c,
		indexes:     map[columnSpan]*referenceIndex{},
		stubReasons: map[*entity.Row]string{},
		lists:       map[list][]*entity.Row{},
	}
	for range c.Tables {
		r.tables = append(r.tables, &tableRows{})
	}
	return r
}

// GoOnIn makes the reader use a later transaction, in which all that it has read must be unchanged.
func (r *Reader) GoOnIn(tx *database.Tx) { r.tx = tx }

// Known is a number that grows whenever the reader learns something that it will not ask for again.
func (r *Reader) Known() int {
	known := len(r.Set.Rows) + len(r.lists)
	for _, table := range r.tables {
		if table.whole {
			known++
		}
	}
	return known
}

// Snapshot returns all that has been read so far, with the given entities.
func (r *Reader) Snapshot(entities []entity.Entity) *entity.Snapshot {
	return &entity.Snapshot{Tables: r.catalog.Shapes(), Entities: entities, Set: &r.Set}
}

// Rows returns what has been read of a table, without the rows that are known to be hidden.
func (r *Reader) Rows(t *catalog.Table) []*entity.Row { return withoutHidden(r.tables[t.Index].rows) }

// Table reads a whole table, as far as is needed to know its keys and owners. It leaves out hidden rows.
func (r *Reader) Table(ctx context.Context, t *catalog.Table) ([]*entity.Row, error) {
	rows, err := r.read(ctx, t)
	if err != nil {
		return nil, err
	}
	err = r.linkKeys(ctx, rows)
	return withoutHidden(rows), err
}

// read returns at least the rows that pass the filters, not yet linked.
func (r *Reader) read(ctx context.Context, table *catalog.Table, filters ...dialect.Filter) ([]*entity.Row, error) {
	known := r.tables[table.Index]
	wantsAll := len(filters) == 0
	if known.whole && (wantsAll || Large(len(known.rows))) {
		return known.rows, nil
	}
	known.indexByIdentity(table)
	// The first read of a table finds exactly the rows that are then known of it, so it grows no second list.
	isFirstRead := len(known.rows) == 0
	var found []*entity.Row
	query := dialect.Query{Table: table.Schema, Columns: table.Stored, Filters: filters, Hold: r.hold}
	err := r.tx.Select(ctx, query, func(values entity.Tuple) error {
		var row *entity.Row
		if len(known.byIdentity) > 0 {
			r.identityBuffer = appendColumns(r.identityBuffer[:0], values, table.Identity)
			row = known.byIdentity[string(r.identityBuffer)]
		}
		if row == nil {
			row = r.add(table, values)
			known.rows = append(known.rows, row)
		}
		if !isFirstRead {
			found = append(found, row)
		}
		return nil
	})
	if isFirstRead {
		found = slices.Clone(known.rows)
	}
	if wantsAll {
		known.whole = true
	}
	return found, err
}

// indexByIdentity enters the rows that byIdentity does not have yet.
func (t *tableRows) indexByIdentity(table *catalog.Table) {
	if t.byIdentity == nil {
		t.byIdentity = map[string]*entity.Row{}
	}
	for _, row := range t.rows[t.indexed:] {
		identity := appendColumns(nil, row.Values, table.Identity)
		t.byIdentity[string(identity)] = row
	}
	t.indexed = len(t.rows)
}

// appendColumns appends the values at positions to a tuple.
func appendColumns(to, values entity.Tuple, positions []int) entity.Tuple {
	for _, at := range positions {
		to = to.Append(values.At(at))
	}
	return to
}

func (r *Reader) add(table *catalog.Table, values entity.Tuple) *entity.Row {
	r.states = append(r.states, 0)
	return r.Set.New(table.Table, values)
}

func (r *Reader) marked(row *entity.Row, flag rowState) bool { return r.states[row.N]&flag != 0 }

// mark sets a flag on a row, and reports whether it was clear.
func (r *Reader) mark(row *entity.Row, flag rowState) bool {
	wasClear := !r.marked(row, flag)
	r.states[row.N] |= flag
	return wasClear
}

// byTable sorts rows into a list for each table of the catalog.
func (r *Reader) byTable(rows []*entity.Row) [][]*entity.Row {
	byTable := make([][]*entity.Row, len(r.tables))
	for _, row := range rows {
		byTable[row.Table.Index] = append(byTable[row.Table.Index], row)
	}
	return byTable
}
