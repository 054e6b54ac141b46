package bundle

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/go-faster/jx"
	"github.com/klauspost/compress/gzip"

	"transport/internal/entity"
	"transport/internal/fault"
)

const (
	inputBufferSize = 64 << 10
	longestHeader   = 4 * mebibyte
)

// Decode reads what [Content.Encode] wrote, to its end. The caller zeroes it.
func Decode(r io.Reader, limits Size) (*Content, error) {
	unpacked, err := gzip.NewReader(r)
	if err != nil {
		return nil, damaged("its content cannot be unpacked").Because(err)
	}
	dec := &decoder{
		limits:   limits,
		input:    bufio.NewReaderSize(unpacked, inputBufferSize),
		rowsByID: map[string]*entity.Row{},
	}
	defer dec.zeroBuffers()
	if err := dec.readAll(); err != nil {
		if dec.content != nil {
			dec.content.Zero()
		}
		if fault.As(err) != nil {
			return nil, err
		}
		// The cause may quote the content, so it goes neither to the user nor to the log.
		return nil, damaged(fmt.Sprintf("line %d of its content cannot be read", dec.lineNumber))
	}
	return dec.content, nil
}

// decoder reads the content in one pass. A reference to a row that has not been read yet
// makes a stub, which is filled in if the row comes later.
type decoder struct {
	jx.Decoder
	input      *bufio.Reader
	lineNumber int
	limits     Size
	// size measures what has been read so far.
	size Size

	content      *Content
	tablesByName map[string]*entity.Table
	// referredByKey holds the tables whose rows a reference can name by their key.
	referredByKey map[*entity.Table]bool
	// rowsByID finds the rows of those tables. An id is a table's index followed by a key,
	// in which each reference is replaced by the position of its row.
	rowsByID map[string]*entity.Row
	// rowCounts is indexed by a table's Index.
	rowCounts []int
	// ownedLists provides the memory of each row's Owned.
	ownedLists entity.Slab[*entity.Row]

	// line, text, id and values are reused buffers. They hold plaintext, so zeroBuffers overwrites them.
	line, text, id []byte
	// values and refs collect the current row. They are stacks, because keys nest within it.
	values entity.Tuple
	refs   []*entity.Row
	// tree holds the rows of the current entity, in the order of its line.
	tree []treeRow
}

type treeRow struct {
	row *entity.Row
	// depth is the number of owners above the row.
	depth      int
	ownedCount int
}

var errShape = errors.New("a line does not fit the header")

func (d *decoder) zeroBuffers() {
	for _, buffer := range [][]byte{d.line, d.text, d.id, d.values} {
		clear(buffer[:cap(buffer)])
	}
	// The reader's own buffer is private, so it is overwritten by making it read zeros.
	d.input.Reset(bytes.NewReader(make([]byte, d.input.Size())))
	_, _ = d.input.Peek(d.input.Size())
}

func (d *decoder) readAll() error {
	if err := d.readHeader(); err != nil {
		return err
	}
	for {
		err := d.readLine()
		if errors.Is(err, io.EOF) {
			return d.checkCounts()
		}
		if err != nil {
			return err
		}
		if err := d.readEntity(); err != nil {
			return err
		}
	}
}

func (d *decoder) checkCounts() error {
	counts := map[string]int{}
	for i, count := range d.rowCounts {
		if count > 0 {
			counts[d.content.Tables[i].Name] = count
		}
	}
	if !maps.Equal(counts, d.content.Manifest.Counts) {
		return damaged("it holds other rows than its manifest counts")
	}
	return nil
}

// readLine fills d.line, or returns io.EOF after the last line. It checks the limits after each
// part of a line, so that an endless line cannot exhaust memory.
func (d *decoder) readLine() error {
	d.line = d.line[:0]
	d.lineNumber++
	for {
		part, err := d.input.ReadSlice('\n')
		d.line = append(d.line, part...)
		d.size.Content += int64(len(part))
		d.size.Line = int64(len(d.line))
		if tooLarge := d.size.CheckLimits(d.limits); tooLarge != nil {
			return tooLarge
		}
		if errors.Is(err, io.EOF) && len(d.line) > 0 {
			// The last line need not end with a line break.
			return nil
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

func (d *decoder) readHeader() error {
	if err := d.readLine(); err != nil {
		return err
	}
	if len(d.line) > longestHeader {
		return errHeader
	}
	var head header
	err := json.Unmarshal(d.line, &head)
	if err != nil {
		return err
	}
	d.content, d.tablesByName, err = head.content()
	if err != nil {
		return err
	}
	d.rowCounts = make([]int, len(head.Tables))
	d.referredByKey = map[*entity.Table]bool{}
	for _, table := range d.content.Tables {
		for _, field := range table.RefFields {
			// An owner is named by its position in the line, and not by its key.
			if field != table.Owner {
				d.markReferredByKey(table.Fields[field].To)
			}
		}
	}
	return nil
}

// markReferredByKey marks a table, and the tables whose keys nest within its key.
func (d *decoder) markReferredByKey(table *entity.Table) {
	if table == nil || d.referredByKey[table] {
		return
	}
	d.referredByKey[table] = true
	for _, field := range table.Key {
		d.markReferredByKey(table.Fields[field].To)
	}
}

// readEntity adds the entity in d.line to the content.
func (d *decoder) readEntity() error {
	d.ResetBytes(d.line)
	d.tree = d.tree[:0]
	var root entity.Entity
	if err := d.ObjBytes(d.memberReader(&root)); err != nil {
		return err
	}
	// A line holds at least one row, and nothing after its object.
	if len(d.tree) == 0 || d.Next() != jx.Invalid {
		return errShape
	}
	// An owner comes before its rows, so its list is ready by the time that they join it.
	for _, node := range d.tree {
		node.row.Owned = d.ownedLists.Take(node.ownedCount)[:0]
		if owner := node.row.Owner(); owner != nil {
			owner.Owned = append(owner.Owned, node.row)
		}
	}
	root.Row = d.tree[0].row
	d.content.Entities = append(d.content.Entities, root)
	return nil
}

// memberReader returns a function that reads the members of one JSON object: an entity, or one
// group of its owned rows.
func (d *decoder) memberReader(root *entity.Entity) func(*jx.Decoder, []byte) error {
	var table *entity.Table
	return func(_ *jx.Decoder, member []byte) (err error) {
		switch string(member) {
		case "table":
			var name []byte
			name, err = d.StrBytes()
			table = d.tablesByName[string(name)]
		case "selected":
			root.Selected, err = d.Bool()
		case "row":
			err = d.readRow(table)
		case "rows":
			err = d.Arr(func(*jx.Decoder) error { return d.readRow(table) })
		case "owned":
			err = d.Arr(func(*jx.Decoder) error { return d.ObjBytes(d.memberReader(root)) })
		default:
			err = errShape
		}
		return err
	}
}

// readList reads an array that must have exactly the given length.
func (d *decoder) readList(length int, readElement func(i int) error) error {
	elements, err := d.ArrIter()
	if err != nil {
		return err
	}
	i := 0
	for ; elements.Next(); i++ {
		if i == length {
			return errShape
		}
		if err := readElement(i); err != nil {
			return err
		}
	}
	if elements.Err() != nil || i != length {
		return errShape
	}
	return nil
}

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
	isRoot := len(d.tree) == 0
	depth := 0
	err := d.readList(d.valueCount(table), func(i int) error {
		switch {
		case i >= len(table.Fields) || table.Fields[i].To == nil:
			return d.readValue()
		case i != table.Owner:
			return d.readReference(table.Fields[i].To, 1)
		case isRoot:
			// An entity's first row has no owner.
			d.pushReference(nil)
			return d.Null()
		default:
			owner, err := d.readOwner(table.Fields[i].To)
			if err != nil {
				return err
			}
			owner.ownedCount++
			d.pushReference(owner.row)
			depth = owner.depth + 1
			return nil
		}
	})
	if err != nil {
		return err
	}
	// Every row but the first must have named an owner.
	if !isRoot && depth == 0 {
		return errShape
	}
	row := d.keepRow(table)
	copy(row.Refs, d.refs)
	d.tree = append(d.tree, treeRow{row: row, depth: depth})
	d.rowCounts[table.Index]++
	d.size.Rows = int64(len(d.content.Set.Rows))
	d.size.Nesting = int64(depth)
	return d.size.CheckLimits(d.limits)
}

// readOwner reads the position of an earlier row of the line, which must be of the given table.
func (d *decoder) readOwner(table *entity.Table) (*treeRow, error) {
	at, err := d.Int()
	if err != nil || at < 0 || at >= len(d.tree) {
		return nil, errShape
	}
	owner := &d.tree[at]
	if owner.row.Table != table {
		return nil, errShape
	}
	return owner, nil
}

// pushReference pushes the row that a reference leads to, and a NULL in the place of its value.
func (d *decoder) pushReference(to *entity.Row) {
	d.values = d.values.Append(nil)
	d.refs = append(d.refs, to)
}

// keepRow stores the values just read, in the row's stub if it has one. A second row with the
// same key is stored apart, so that the plan can report the two.
func (d *decoder) keepRow(table *entity.Table) *entity.Row {
	if !d.referredByKey[table] {
		return d.content.Set.New(table, d.values)
	}
	// This must build the same id as findOrStub does.
	d.id = binary.AppendUvarint(d.id[:0], uint64(table.Index))
	for _, field := range table.Key {
		if f := table.Fields[field]; f.To != nil {
			d.id = appendRef(d.id, d.refs[f.Ref])
		} else {
			d.id = entity.Tuple(d.id).Append(d.values.At(field))
		}
	}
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

// readReference reads a key of the given table, and pushes the row that it names.
func (d *decoder) readReference(table *entity.Table, depth int64) error {
	if d.Next() != jx.Array {
		return d.readEmptyReference()
	}
	d.size.Nesting = depth
	if depth > d.limits.Nesting {
		return d.size.CheckLimits(d.limits)
	}
	valuesStart, refsStart := len(d.values), len(d.refs)
	err := d.readList(len(table.Key), func(i int) error {
		if to := table.Fields[table.Key[i]].To; to != nil {
			return d.readReference(to, depth+1)
		}
		return d.readValue()
	})
	if err != nil {
		return err
	}
	// The key's parts are on top of the stacks. The row that they name takes their place.
	row := d.findOrStub(table, d.values[valuesStart:], d.refs[refsStart:])
	d.values = d.values[:valuesStart]
	d.refs = d.refs[:refsStart]
	d.pushReference(row)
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
func (d *decoder) findOrStub(table *entity.Table, keyValues entity.Tuple, keyRefs []*entity.Row) *entity.Row {
	d.id = binary.AppendUvarint(d.id[:0], uint64(table.Index))
	valuesLeft, refsLeft := keyValues, keyRefs
	for _, field := range table.Key {
		var value entity.Value
		value, valuesLeft = valuesLeft.Cut()
		if table.Fields[field].To != nil {
			d.id = appendRef(d.id, refsLeft[0])
			refsLeft = refsLeft[1:]
		} else {
			d.id = entity.Tuple(d.id).Append(value)
		}
	}
	if row := d.rowsByID[string(d.id)]; row != nil {
		return row
	}
	stub := d.newStub(table, keyValues, keyRefs)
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

// readValue pushes a plain value.
func (d *decoder) readValue() (err error) {
	switch d.Next() {
	case jx.String:
		d.text, err = d.StrAppend(d.text[:0])
		d.values = entity.AppendData(d.values, entity.KindText, d.text)
	case jx.Number:
		err = d.readNumber()
	case jx.Bool:
		var b bool
		b, err = d.Bool()
		d.values = d.values.Append(entity.Bool(b))
	case jx.Object:
		err = d.readTaggedValue()
	default:
		d.values = d.values.Append(nil)
		err = d.Null()
	}
	return err
}

// readNumber pushes a float if the number has a point or an exponent, and otherwise an integer.
func (d *decoder) readNumber() error {
	digits, err := d.Raw()
	if err != nil {
		return err
	}
	digits = bytes.TrimSpace(digits)
	if slices.ContainsFunc(digits, isPointOrExponent) {
		f, err := strconv.ParseFloat(string(digits), 64)
		d.values = d.values.AppendFloat(f)
		return err
	}
	n, err := strconv.ParseInt(string(digits), 10, 64)
	d.values = d.values.AppendInt(n)
	return err
}

// isPointOrExponent relies on "e" and "E" being the only bytes of a JSON number that sort after "9".
func isPointOrExponent(c byte) bool { return c == '.' || c > '9' }

// readTaggedValue pushes a value for which JSON has no form of its own. It is written as an
// object whose one member names its kind. An empty object is the absent value.
func (d *decoder) readTaggedValue() error {
	start := len(d.values)
	err := d.ObjBytes(func(_ *jx.Decoder, tag []byte) error {
		if isSecondMember := len(d.values) > start; isSecondMember {
			return errShape
		}
		switch string(tag) {
		case "binary":
			return d.readBase64(entity.KindBytes)
		case "text":
			return d.readBase64(entity.KindText)
		case "float":
			return d.readQuotedFloat()
		default:
			return errShape
		}
	})
	if len(d.values) == start {
		d.values = d.values.Append(entity.Absent())
	}
	return err
}

func (d *decoder) readBase64(kind entity.Kind) error {
	data, err := d.Base64()
	d.values = entity.AppendData(d.values, kind, data)
	clear(data)
	return err
}

// readQuotedFloat pushes a float that JSON cannot write as a number, such as NaN.
func (d *decoder) readQuotedFloat() error {
	text, readErr := d.Str()
	f, parseErr := strconv.ParseFloat(text, 64)
	d.values = d.values.AppendFloat(f)
	return errors.Join(readErr, parseErr)
}
