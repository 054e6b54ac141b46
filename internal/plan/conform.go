package plan

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"transport/internal/bundle"
	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/fault"
)

// shape says where a target table's values stand in a source table's rows.
type shape struct {
	table *catalog.Table
	from  []int // by stored column: its position in the source, or -1
	lost  []int // the source's fields that the target has no place for
}

// conform adds the rows of content to want, in the shape of the target.
func (d *Draft) conform(content *bundle.Content) error {
	shapes := make([]*shape, len(content.Tables))
	first := len(d.want.Rows)
	var packed entity.Tuple
	defer func() { clear(packed[:cap(packed)]) }()
	for _, from := range content.Set.Rows {
		s := shapes[from.Table.Index]
		if s == nil {
			var err error
			if s, err = d.shapeOf(from.Table, content.HomeColumns[from.Table]); err != nil {
				return err
			}
			shapes[from.Table.Index] = s
		}
		row := d.want.New(s.table.Table, nil)
		row.Stub, row.Values = from.Stub, from.Values
		if packed = d.fit(row, from, s, packed[:0]); !bytes.Equal(packed, from.Values) {
			row.Values = d.want.Arena.Keep(packed)
		}
	}
	rows := d.want.Rows[first:]
	var owned entity.Slab[*entity.Row]
	for i, from := range content.Set.Rows {
		row := rows[i]
		for ref, field := range row.Table.Refs {
			if at := shapes[from.Table.Index].from[field]; at >= 0 && from.Ref(at) != nil {
				row.Refs[ref] = rows[from.Ref(at).N]
			}
		}
		row.Owned = owned.Take(len(from.Owned))
		for i, child := range from.Owned {
			row.Owned[i] = rows[child.N]
		}
	}
	return nil
}

func (d *Draft) fit(row, from *entity.Row, s *shape, packed entity.Tuple) entity.Tuple {
	values := from.Values.Split(d.scratch)
	d.scratch = values
	for field, at := range s.from {
		switch {
		case at < 0:
			packed = packed.Append(entity.Absent())
		case field >= len(row.Table.Fields) || row.Table.Fields[field].To != nil:
			packed = packed.Append(values[at])
		default:
			packed = packed.Append(d.fitted(row, field, values[at], from.Table.Fields[at].Type))
		}
	}
	for _, at := range s.lost {
		f := from.Table.Fields[at]
		if !values[at].IsAbsent() && (!values[at].IsNull() || f.To != nil && from.Ref(at) != nil) {
			d.flaw(row, ColumnMismatch, wholeRow, "The bundle has values for %s.%s, and this environment has no such column. Add the column here, or put it under `ignore` in the source's catalog and export again.", row.Table.Name, f.Name)
		}
	}
	return packed
}

// fitted returns v as its column will store it, or notes why it cannot.
func (d *Draft) fitted(row *entity.Row, field int, v entity.Value, from entity.Type) entity.Value {
	column := d.catalog.Of(row).Stored[field]
	fitted, err := column.Fit(v, from)
	if err == nil {
		return fitted
	}
	d.flaw(row, ValueDoesNotFit, field, "%s: the value of %s %v (it is declared %s). Change the value or the column, or skip the entity.", nameHere, column.Name, err, column.Declared)
	return v
}

// nameHere stands in a flaw's message for its row's name, which is costly to make.
const nameHere = "\x00"

func (d *Draft) flaw(row *entity.Row, kind BlockerKind, field int, format string, args ...any) {
	d.flaws[row] = append(d.flaws[row], flaw{kind, field, fmt.Sprintf(format, args...)})
}

func (d *Draft) shapeOf(from *entity.Table, home []string) (*shape, error) {
	differs := func(how string) error {
		return fault.New(fault.BadBundle, "The bundle was exported under another version of the catalog “%s”: table %s %s. Use the same catalog in both environments, and export again.",
			d.catalog.Name, entity.Visible(from.Name), how)
	}
	t := d.catalog.Table(from.Name)
	if t == nil {
		return nil, differs("is not in this one")
	}
	s := &shape{table: t}
	for i, f := range t.Fields {
		at := from.Field(f.Name)
		if s.from = append(s.from, at); at < 0 {
			continue
		}
		if to := from.Fields[at].To; (to == nil) != (f.To == nil) || to != nil && d.catalog.Table(to.Name) != t.Link(i).Target {
			return nil, differs("does not refer to the same table by " + f.Name)
		}
		if from.Fields[at].Secret && f.To == nil {
			t.Fields[i].Secret = true
		}
		if from.Fields[at].Type == entity.TypeJSON && f.Type == entity.TypeText && !t.InKey(i) {
			t.Fields[i].Type = entity.TypeJSON // in a database that has it only as text
		}
	}
	if len(t.Key) != len(from.Key) || slices.ContainsFunc(t.Key, func(field int) bool { return !from.InKey(s.from[field]) }) {
		return nil, differs("has another key")
	}
	if (t.Owner == entity.NoOwner) != (from.Owner == entity.NoOwner) || t.Owner != entity.NoOwner && s.from[t.Owner] != from.Owner {
		return nil, differs("has another owner")
	}
	for at, f := range from.Fields {
		if !slices.Contains(s.from, at) && !slices.Contains(t.Ignored, t.Schema.Column(f.Name)) {
			s.lost = append(s.lost, at)
		}
	}
	if d.undo != nil {
		for _, c := range t.Stored[len(t.Fields):] {
			at := slices.IndexFunc(home, func(name string) bool { return strings.EqualFold(name, c.Name) })
			if at >= 0 {
				at += len(from.Fields)
			}
			s.from = append(s.from, at)
		}
	}
	return s, nil
}
