package bundle

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/go-faster/jx"

	"transport/internal/entity"
)

// valueCount is the number of values in each row of a table.
func (d *decoder) valueCount(table *entity.Table) int {
	return len(table.Fields) + len(d.content.HomeColumns[table])
}

// readRow adds a row to the current entity's tree.
func (d *decoder) readRow(table *entity.Table) error {
	if table == nil {
		return errShape
	}
	d.values = d.values[:0]
	d.refs = d.refs[:0]
	d.embeddings = nil
	var owner *treeRow
	err := d.readList(d.valueCount(table), func(i int) (err error) {
		switch {
		case i >= len(table.Fields):
			return d.readValue()
		case owner == nil && table.IsOwner(i) && d.Next() == jx.Number:
			owner, err = d.readOwner(&table.Fields[i])
			return err
		default:
			return d.readField(table, i, 1)
		}
	})
	// An entity's first row has no owner, and every other must have named one.
	isRoot := len(d.tree) == 0
	if err != nil || isRoot != (owner == nil) || isRoot && table.IsList() {
		return cmp.Or(err, errShape)
	}

	added := treeRow{}
	var ownerRow *entity.Row
	var place int32
	if !isRoot {
		ownerRow, added.depth, place = owner.row, owner.depth+1, owner.addOwned(table)
	}
	added.row = d.keepRow(table, place)
	copy(added.row.Refs, d.refs)
	added.row.Place = place
	if d.embeddings != nil {
		added.row.Embedded = new(d.embeddings)
	}
	if added.row.Owner() != ownerRow {
		return errShape
	}
	d.tree = append(d.tree, added)
	d.rowCounts[table.Index]++
	d.size.Rows = int64(len(d.content.Set.Rows))
	d.size.Nesting = int64(added.depth)
	return d.size.CheckLimits(d.limits)
}

// addOwned counts one more of its rows, and returns that row's place if its table is a list.
func (t *treeRow) addOwned(table *entity.Table) (place int32) {
	t.ownedCount++
	if !table.IsList() {
		return 0
	}
	if t.places == nil {
		t.places = map[*entity.Table]int32{}
	}
	t.places[table]++
	return t.places[table]
}

// readField pushes a field's value, and its reference if it is one.
func (d *decoder) readField(table *entity.Table, field int, depth int64) error {
	switch f := &table.Fields[field]; {
	case f.Forms != nil:
		return d.readCellWithForms(table, field, depth)
	case f.To != nil:
		return d.readReference(f.To, depth)
	default:
		return d.readValue()
	}
}

// readOwner pushes the earlier row of the line at a position, which must be of a table that the field leads to.
func (d *decoder) readOwner(f *entity.Field) (*treeRow, error) {
	at, err := d.Int()
	if err != nil || at < 0 || at >= len(d.tree) {
		return nil, errShape
	}
	owner := &d.tree[at]
	if !f.CanLeadTo(owner.row.Table) {
		return nil, errShape
	}
	d.pushReference(owner.row)
	return owner, nil
}

// pushReference pushes the row that a reference leads to, and a NULL in the place of its value.
func (d *decoder) pushReference(to *entity.Row) {
	d.values = d.values.Append(nil)
	d.refs = append(d.refs, to)
}

// keepRow stores the values just read, in the row's stub if it has one. A second row with the
// same key is stored apart, so that the plan can report the two.
func (d *decoder) keepRow(table *entity.Table, place int32) *entity.Row {
	if !d.referredByKey[table.Index] {
		return d.content.Set.New(table, d.values)
	}
	// This must build the same id as findOrStub does.
	d.id = binary.AppendUvarint(d.id[:0], uint64(table.Index))
	for _, field := range table.Key {
		f := &table.Fields[field]
		if f.To != nil {
			d.id = appendRef(d.id, d.refs[f.Ref])
		}
		if f.To == nil || f.Forms.AllowOrdinary() {
			d.id = entity.Tuple(d.id).Append(d.values.At(field))
		}
	}
	d.id = binary.AppendUvarint(d.id, uint64(place))
	if row := d.rowsByID[string(d.id)]; row != nil && row.Stub {
		row.Stub = false
		row.Values = d.content.Set.Arena.Keep(d.values)
		return row
	}
	row := d.content.Set.New(table, d.values)
	d.rowsByID[string(d.id)] = row
	return row
}

// appendRef adds a reference to an id. Positions count from 1, so that 0 can stand for NULL.
func appendRef(id []byte, row *entity.Row) []byte {
	if row == nil {
		return append(id, 0)
	}
	return binary.AppendUvarint(id, uint64(row.N)+1)
}

// readKey is [decoder.readReference] part by part.
func (d *decoder) readKey(table *entity.Table, depth int64) error {
	if d.Next() != jx.Array {
		return d.readEmptyReference()
	}
	if err := d.reachLevel(depth); err != nil {
		return err
	}
	valuesStart, refsStart := len(d.values), len(d.refs)
	parts := len(table.Key)
	if table.IsList() {
		parts++
	}
	var place int32
	err := d.readList(parts, func(i int) (err error) {
		if i < len(table.Key) {
			return d.readField(table, table.Key[i], depth+1)
		}
		place, err = d.Int32()
		return err
	})
	if err != nil || place < 0 {
		return cmp.Or(err, errShape)
	}
	// The key's parts are on top of the stacks. The row that they name takes their place.
	row := d.findOrStub(table, d.values[valuesStart:], d.refs[refsStart:], place)
	d.values = d.values[:valuesStart]
	d.refs = d.refs[:refsStart]
	d.pushReference(row)
	if !row.Stub {
		return nil
	}
	return d.size.CheckLimits(d.limits)
}

// readEmptyReference reads a reference that names no row, which must be NULL or absent.
func (d *decoder) readEmptyReference() error {
	start := len(d.values)
	d.refs = append(d.refs, nil)
	if err := d.readValue(); err != nil {
		return err
	}
	if v := d.values[start:].At(0); !v.IsNull() && !v.IsAbsent() {
		return errShape
	}
	return nil
}

// findOrStub returns the row with a key, or a new stub if there is none yet. keyValues has a
// place for each field of the key, and keyRefs for each reference among them.
func (d *decoder) findOrStub(
	table *entity.Table, keyValues entity.Tuple, keyRefs []*entity.Row, place int32,
) *entity.Row {
	d.id = binary.AppendUvarint(d.id[:0], uint64(table.Index))
	valuesLeft, refsLeft := keyValues, keyRefs
	for _, field := range table.Key {
		var value entity.Value
		value, valuesLeft = valuesLeft.Cut()
		f := &table.Fields[field]
		if f.To != nil {
			d.id = appendRef(d.id, refsLeft[0])
			refsLeft = refsLeft[1:]
		}
		if f.To == nil || f.Forms.AllowOrdinary() {
			d.id = entity.Tuple(d.id).Append(value)
		}
	}
	d.id = binary.AppendUvarint(d.id, uint64(place))
	if row := d.rowsByID[string(d.id)]; row != nil {
		return row
	}
	stub := d.newStub(table, keyValues, keyRefs)
	stub.Place = place
	d.rowsByID[string(d.id)] = stub
	return stub
}

// newStub adds a row in which every value outside the key is absent.
func (d *decoder) newStub(table *entity.Table, keyValues entity.Tuple, keyRefs []*entity.Row) *entity.Row {
	values := slices.Repeat([]entity.Value{entity.Absent()}, d.valueCount(table))
	for i, value := range keyValues.Split(nil) {
		values[table.Key[i]] = value
	}
	stub := d.content.Set.New(table, entity.TupleOf(values...))
	stub.Stub = true
	for _, field := range table.Key {
		if f := table.Fields[field]; f.To != nil {
			stub.Refs[f.Ref] = keyRefs[0]
			keyRefs = keyRefs[1:]
		}
	}
	// A stub takes more memory than its key took of the file, so it counts towards the limits.
	const pointerSize = 8
	d.size.Rows = int64(len(d.content.Set.Rows))
	d.size.Content += int64(len(stub.Values) + pointerSize*len(stub.Refs))
	return stub
}
