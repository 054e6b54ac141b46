package target

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/schema"
)

// linkKeys links the keys and owners of rows, and of all that those refer to.
func (r *Reader) linkKeys(ctx context.Context, rows []*entity.Row) error {
	for next := rows; len(next) > 0; {
		var err error
		if next, err = r.link(ctx, next, keyLinked); err != nil {
			return err
		}
	}
	for _, row := range rows {
		r.cutLoops(row)
	}
	return nil
}

func inKeyOrOwner(t *entity.Table, field int) bool { return field == t.Owner || t.InKey(field) }

// cutLoops keeps a key or an owner from leading back to its own row.
func (r *Reader) cutLoops(row *entity.Row) {
	if !r.mark(row, visiting) {
		return
	}
	for i, ref := range row.Refs {
		switch field := row.Table.RefFields[i]; {
		case ref == nil || r.state[ref.N]&visited != 0 || !inKeyOrOwner(row.Table, field):
		case r.state[ref.N]&visiting != 0:
			row.Refs[i] = r.stub(r.catalog.Of(ref), "a loop back to "+r.catalog.Of(ref).Locate(ref))
		default:
			r.cutLoops(ref)
		}
	}
	r.mark(row, visited)
}

// stub stands for a row that cannot be found, and says why in place of its key.
func (r *Reader) stub(t *catalog.Table, why string) *entity.Row {
	values := make([]entity.Value, len(t.Stored))
	for i := range values {
		if i >= len(t.Fields) || t.Fields[i].To == nil {
			values[i] = entity.Text("(" + why + ")")
		}
	}
	row := r.add(t, entity.TupleOf(values...))
	row.Stub, r.state[row.N], r.why[row] = true, keyLinked|allLinked|visiting|visited, why
	return row
}

// Why says what a reference that points at a stub leads to.
func (r *Reader) Why(stub *entity.Row) string { return r.why[stub] }

// link resolves the key references of rows, or else their other ones, and
// returns the rows that they lead to whose keys are not linked yet.
func (r *Reader) link(ctx context.Context, rows []*entity.Row, which state) ([]*entity.Row, error) {
	byTable := make([][]*entity.Row, len(r.tables))
	for _, row := range rows {
		if r.mark(row, which) {
			byTable[row.Table.Index] = append(byTable[row.Table.Index], row)
		}
	}
	var reached []*entity.Row
	for i, rows := range byTable {
		t := r.catalog.Tables[i]
		for ref, field := range t.RefFields {
			if len(rows) == 0 || inKeyOrOwner(t.Table, field) != (which == keyLinked) {
				continue
			}
			if err := r.resolve(ctx, rows, &t.Links[ref], ref); err != nil {
				return nil, err
			}
			for _, row := range rows {
				if to := row.Refs[ref]; to != nil && r.state[to.N]&keyLinked == 0 {
					reached = append(reached, to)
				}
			}
		}
	}
	return reached, nil
}

func (r *Reader) resolve(ctx context.Context, rows []*entity.Row, link *catalog.Link, ref int) error {
	var missing []*entity.Row
	index := r.lookup(link)
	// A column that is not unique may have more rows than have been read.
	trusted := r.tables[link.Target.Index].whole || slices.ContainsFunc(link.To.Uniques, func(unique []*schema.Column) bool {
		return !slices.ContainsFunc(unique, func(c *schema.Column) bool { return !slices.Contains(link.ToColumns, c) })
	})
	for _, row := range rows {
		id, null := index.id(row.Values, link.Own)
		if null {
			continue
		}
		if row.Refs[ref] = index.rows[string(id)]; row.Refs[ref] == nil || !trusted {
			missing = append(missing, row)
		}
	}
	if len(missing) > 0 && !r.tables[link.Target.Index].whole {
		if _, err := r.read(ctx, link.Target, filtersOf(link.ToColumns, missing, link.Own)...); err != nil {
			return err
		}
		index = r.lookup(link)
	}
	for _, row := range missing {
		id, _ := index.id(row.Values, link.Own)
		to, found := index.rows[string(id)]
		if row.Refs[ref] = to; to == nil {
			why := map[bool]string{false: "no row", true: "several rows"}[found]
			row.Refs[ref] = r.stub(link.Target, fmt.Sprintf("%s with %s %s", why, link.ToColumns[0].Name, row.Values.At(link.Own[0])))
		}
	}
	return nil
}

type lookupKey struct{ first, last *schema.Column }

// lookup finds rows by the columns that a reference stores. A nil row marks
// values that several rows have.
type lookup struct {
	columns []*schema.Column
	rows    map[string]*entity.Row
	indexed int
	buffer  []byte
}

func (r *Reader) lookup(link *catalog.Link) *lookup {
	key := lookupKey{link.ToColumns[0], link.ToColumns[len(link.ToColumns)-1]}
	l := r.lookups[key]
	if l == nil || !slices.Equal(l.columns, link.ToColumns) {
		l = &lookup{columns: link.ToColumns, rows: map[string]*entity.Row{}}
		r.lookups[key] = l
	}
	for rows := r.Rows(link.Target); l.indexed < len(rows); l.indexed++ {
		row := rows[l.indexed]
		if id, null := l.id(row.Values, link.Referred); !null {
			if _, twice := l.rows[string(id)]; twice {
				row = nil
			}
			l.rows[string(id)] = row
		}
	}
	return l
}

// id spells values as text, since a reference may be stored as another type than
// what it refers to, or in another spelling that the collation holds equal.
func (l *lookup) id(values entity.Tuple, positions []int) (id []byte, null bool) {
	l.buffer = l.buffer[:0]
	for i, at := range positions {
		switch v, column := values.At(at), l.columns[i]; {
		case v.IsNull():
			return nil, true
		case v.Kind() == entity.KindInt:
			l.buffer = strconv.AppendInt(l.buffer, v.Int(), 10)
		case v.Kind() == entity.KindText && column.Collation != "":
			l.buffer = append(l.buffer, foldLike(column, v.Data())...)
		default:
			l.buffer = append(l.buffer, column.Type.Canonical(v).String()...)
		}
		l.buffer = append(l.buffer, 0)
	}
	return l.buffer, false
}

func foldLike(column *schema.Column, text []byte) []byte {
	if column.IgnoresCase {
		text = bytes.ToLower(text)
	}
	if column.IgnoresPadding {
		text = bytes.TrimRight(text, " ")
	}
	return text
}
