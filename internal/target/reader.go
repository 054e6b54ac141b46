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
)

// Reader gathers linked rows from one transaction, each row once.
type Reader struct {
	// Set holds all that was read. A reference that leads nowhere, to several
	// rows or round in a circle of keys points at a stub.
	Set     entity.Set
	tx      *database.Tx
	catalog *catalog.Catalog
	tables  []*loaded
	state   []state // by row
	lookups map[lookupKey]*lookup
	why     map[*entity.Row]string
	id      []byte
}

// loaded is the rows read of one table.
type loaded struct {
	rows  []*entity.Row
	whole bool
	// known has the identities of the first indexed rows. Most tables are read
	// once, and never pay for it.
	known   map[string]*entity.Row
	indexed int
}

type state uint8

const (
	keyLinked state = 1 << iota // its key and its owner are linked
	allLinked
	ownedRead
	adopted // its owner lists it
	visiting
	visited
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
	r := &Reader{tx: tx, catalog: c, lookups: map[lookupKey]*lookup{}, why: map[*entity.Row]string{}}
	for range c.Tables {
		r.tables = append(r.tables, &loaded{})
	}
	return r
}

// Snapshot returns all that has been read so far, with the given entities.
func (r *Reader) Snapshot(entities []entity.Entity) *entity.Snapshot {
	return &entity.Snapshot{Tables: r.catalog.Shapes(), Entities: entities, Set: &r.Set}
}

// Rows returns what has been read of a table.
func (r *Reader) Rows(t *catalog.Table) []*entity.Row { return r.tables[t.Index].rows }

func (r *Reader) add(t *catalog.Table, values entity.Tuple) *entity.Row {
	r.state = append(r.state, 0)
	return r.Set.New(t.Table, values)
}

// mark sets a flag on a row, and reports whether it was clear.
func (r *Reader) mark(row *entity.Row, flag state) bool {
	was := r.state[row.N]
	r.state[row.N] |= flag
	return was&flag == 0
}

func appendColumns(id entity.Tuple, values entity.Tuple, positions []int) entity.Tuple {
	for _, at := range positions {
		id = id.Append(values.At(at))
	}
	return id
}

// read returns at least the rows that pass the filters, not yet linked.
func (r *Reader) read(ctx context.Context, t *catalog.Table, filters ...dialect.Filter) ([]*entity.Row, error) {
	l := r.tables[t.Index]
	if l.whole && (len(filters) == 0 || Large(len(l.rows))) {
		return l.rows, nil
	}
	if l.known == nil {
		l.known = map[string]*entity.Row{}
	}
	for ; l.indexed < len(l.rows); l.indexed++ {
		row := l.rows[l.indexed]
		l.known[string(appendColumns(nil, row.Values, t.Identity))] = row
	}
	var found []*entity.Row
	err := r.tx.Select(ctx, dialect.Query{Table: t.Schema, Columns: t.Stored, Filters: filters, Lock: true}, func(values entity.Tuple) error {
		var row *entity.Row
		if len(l.known) > 0 {
			r.id = appendColumns(r.id[:0], values, t.Identity)
			row = l.known[string(r.id)]
		}
		if row == nil {
			row = r.add(t, values)
			l.rows = append(l.rows, row)
		}
		found = append(found, row)
		return nil
	})
	l.whole = l.whole || len(filters) == 0
	return found, err
}

// Table reads a whole table, as far as is needed to know its keys and owners.
func (r *Reader) Table(ctx context.Context, t *catalog.Table) ([]*entity.Row, error) {
	rows, err := r.read(ctx, t)
	if err != nil {
		return nil, err
	}
	return rows, r.linkKeys(ctx, rows)
}

// Entities completes the entities that rows belong to: all that they own, and
// the keys of all that those refer to. It returns them, each once.
func (r *Reader) Entities(ctx context.Context, rows []*entity.Row) ([]*entity.Row, error) {
	if err := r.linkKeys(ctx, rows); err != nil {
		return nil, err
	}
	var roots []*entity.Row
	seen := map[*entity.Row]bool{}
	for _, row := range rows {
		if root := row.Root(); !seen[root] {
			seen[root], roots = true, append(roots, root)
		}
	}
	for level := roots; len(level) > 0; {
		level = slices.DeleteFunc(slices.Clone(level), func(row *entity.Row) bool { return row.Stub || !r.mark(row, ownedRead) })
		referred, err := r.link(ctx, level, allLinked)
		if err == nil {
			err = r.linkKeys(ctx, referred)
		}
		if err == nil {
			level, err = r.readOwned(ctx, level)
		}
		if err != nil {
			return nil, err
		}
	}
	return roots, nil
}

// readOwned fills in the rows that owners own directly, and returns them.
func (r *Reader) readOwned(ctx context.Context, owners []*entity.Row) ([]*entity.Row, error) {
	var all []*entity.Row
	byTable := r.byTable(owners)
	waiting := map[*entity.Row]bool{}
	for _, t := range r.catalog.Tables {
		if t.Owner == entity.NoOwner || len(byTable[t.Link(t.Owner).Target.Index]) == 0 {
			continue
		}
		link := t.Link(t.Owner)
		for _, owner := range byTable[link.Target.Index] {
			waiting[owner] = true
		}
		rows, err := r.Rows(t), error(nil)
		if !r.tables[t.Index].whole {
			rows, err = r.read(ctx, t, referringTo(link.ForeignKey, byTable[link.Target.Index], link.Referred)...)
		}
		if err == nil {
			err = r.linkKeys(ctx, rows)
		}
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			// Rows without a primary key that share a key come back as one row, twice.
			if owner := row.Owner(); waiting[owner] && r.mark(row, adopted) {
				owner.Owned, all = append(owner.Owned, row), append(all, row)
			}
		}
	}
	for owner := range waiting {
		slices.SortFunc(owner.Owned, entity.Compare)
	}
	return all, nil
}

func (r *Reader) byTable(rows []*entity.Row) [][]*entity.Row {
	byTable := make([][]*entity.Row, len(r.tables))
	for _, row := range rows {
		byTable[row.Table.Index] = append(byTable[row.Table.Index], row)
	}
	return byTable
}
