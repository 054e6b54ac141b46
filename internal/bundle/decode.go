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

// Decode reads what [Content.Encode] wrote, to its end. The caller zeroes it.
func Decode(r io.Reader, limits Size) (*Content, error) {
	unpacked, err := gzip.NewReader(r)
	if err != nil {
		return nil, damaged("its content cannot be unpacked").Because(err)
	}
	d := &decoder{limits: limits, input: bufio.NewReaderSize(unpacked, 64<<10), known: map[string]*entity.Row{}}
	defer d.zeroBuffers()
	if err := d.all(); err != nil {
		if d.content != nil {
			d.content.Zero()
		}
		if fault.As(err) != nil {
			return nil, err
		}
		// The cause may quote the content, so it goes neither to the user nor to the log.
		return nil, damaged(fmt.Sprintf("line %d of its content cannot be read", d.number))
	}
	return d.content, nil
}

type decoder struct {
	jx.Decoder
	limits, size Size
	input        *bufio.Reader
	number       int // of the line
	content      *Content
	named        map[string]*entity.Table
	// known finds rows by key, in the tables that are referred to by key.
	known    map[string]*entity.Row
	referred map[*entity.Table]bool
	counts   []int
	owned    entity.Slab[*entity.Row]

	// Scratch space. Rows and keys nest, so values and refs are stacks.
	line, text, id []byte
	values         entity.Tuple
	refs           []*entity.Row
	tree           []placed
}

type placed struct {
	row          *entity.Row
	depth, owned int
}

var errShape = errors.New("a line does not fit the header")

func (d *decoder) zeroBuffers() {
	for _, buffer := range [][]byte{d.line, d.text, d.id, d.values} {
		clear(buffer[:cap(buffer)])
	}
	d.input.Reset(bytes.NewReader(make([]byte, d.input.Size())))
	_, _ = d.input.Peek(d.input.Size()) // overwrites the reader's own buffer
}

func (d *decoder) all() error {
	if err := d.header(); err != nil {
		return err
	}
	for {
		if err := d.readLine(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if err := d.entity(); err != nil {
			return err
		}
	}
	counts := map[string]int{}
	for i, n := range d.counts {
		if n > 0 {
			counts[d.content.Tables[i].Name] = n
		}
	}
	if !maps.Equal(counts, d.content.Manifest.Counts) {
		return damaged("it holds other rows than its manifest counts")
	}
	return nil
}

func (d *decoder) readLine() error {
	d.line, d.number = d.line[:0], d.number+1
	for {
		part, err := d.input.ReadSlice('\n')
		d.line = append(d.line, part...)
		d.size.Content, d.size.Line = d.size.Content+int64(len(part)), int64(len(d.line))
		if tooLarge := d.size.Within(d.limits); tooLarge != nil {
			return tooLarge
		}
		if errors.Is(err, io.EOF) && len(d.line) > 0 {
			return nil
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

func (d *decoder) header() (err error) {
	var h header
	if err := d.readLine(); err != nil {
		return err
	}
	if len(d.line) > 4<<20 {
		return errHeader
	}
	if err := json.Unmarshal(d.line, &h); err != nil {
		return err
	}
	if d.content, d.named, err = h.content(); err != nil {
		return err
	}
	d.counts, d.referred = make([]int, len(h.Tables)), map[*entity.Table]bool{}
	for _, t := range d.content.Tables {
		for _, field := range t.Refs {
			if field != t.Owner {
				d.refer(t.Fields[field].To)
			}
		}
	}
	return nil
}

func (d *decoder) refer(t *entity.Table) {
	if t == nil || d.referred[t] {
		return
	}
	d.referred[t] = true
	for _, field := range t.Key {
		d.refer(t.Fields[field].To)
	}
}

func (d *decoder) entity() error {
	d.ResetBytes(d.line)
	d.tree = d.tree[:0]
	var root entity.Entity
	if err := d.ObjBytes(d.member(&root)); err != nil {
		return err
	}
	if len(d.tree) == 0 || d.Next() != jx.Invalid {
		return errShape
	}
	for _, p := range d.tree {
		p.row.Owned = d.owned.Take(p.owned)[:0]
		if owner := p.row.Owner(); owner != nil {
			owner.Owned = append(owner.Owned, p.row)
		}
	}
	root.Row = d.tree[0].row
	d.content.Entities = append(d.content.Entities, root)
	return nil
}

// member reads the members of an entity, or of one group of its owned rows.
func (d *decoder) member(root *entity.Entity) func(*jx.Decoder, []byte) error {
	var table *entity.Table
	return func(_ *jx.Decoder, name []byte) (err error) {
		switch string(name) {
		case "table":
			name, err = d.StrBytes()
			table = d.named[string(name)]
		case "selected":
			root.Selected, err = d.Bool()
		case "row":
			err = d.row(table)
		case "rows":
			err = d.Arr(func(*jx.Decoder) error { return d.row(table) })
		case "owned":
			err = d.Arr(func(*jx.Decoder) error { return d.ObjBytes(d.member(root)) })
		default:
			err = errShape
		}
		return err
	}
}

// list reads an array of exactly n elements.
func (d *decoder) list(n int, each func(i int) error) error {
	elements, err := d.ArrIter()
	i := 0
	for ; err == nil && elements.Next(); i++ {
		if i == n {
			return errShape
		}
		err = each(i)
	}
	if err == nil && (elements.Err() != nil || i != n) {
		return errShape
	}
	return err
}

func (d *decoder) row(t *entity.Table) error {
	if t == nil {
		return errShape
	}
	d.values, d.refs = d.values[:0], d.refs[:0]
	depth := 0
	err := d.list(len(t.Fields)+len(d.content.HomeColumns[t]), func(i int) error {
		switch {
		case i >= len(t.Fields) || t.Fields[i].To == nil:
			return d.value()
		case i != t.Owner:
			return d.reference(t.Fields[i].To, 1)
		case len(d.tree) == 0:
			d.values, d.refs = d.values.Append(nil), append(d.refs, nil)
			return d.Null()
		}
		at, err := d.Int()
		if err != nil || at < 0 || at >= len(d.tree) || d.tree[at].row.Table != t.Fields[i].To {
			return errShape
		}
		d.tree[at].owned++
		d.values, d.refs, depth = d.values.Append(nil), append(d.refs, d.tree[at].row), d.tree[at].depth+1
		return nil
	})
	if err != nil {
		return err
	}
	if len(d.tree) > 0 && depth == 0 {
		return errShape
	}
	row := d.fillStub(t)
	copy(row.Refs, d.refs)
	d.tree = append(d.tree, placed{row: row, depth: depth})
	d.counts[t.Index]++
	d.size.Rows, d.size.Nesting = int64(len(d.content.Set.Rows)), int64(depth)
	return d.size.Within(d.limits)
}

// fillStub returns the row just read, in the place of its stub if it has one.
// A second row with the same key gets its own place, for the plan to name.
func (d *decoder) fillStub(t *entity.Table) *entity.Row {
	if !d.referred[t] {
		return d.content.Set.New(t, d.values)
	}
	d.id = binary.AppendUvarint(d.id[:0], uint64(t.Index))
	for _, field := range t.Key {
		if f := t.Fields[field]; f.To != nil {
			d.id = appendRef(d.id, d.refs[f.Ref])
		} else {
			d.id = entity.Tuple(d.id).Append(d.values.At(field))
		}
	}
	if row := d.known[string(d.id)]; row != nil && row.Stub {
		row.Stub, row.Values = false, d.content.Set.Arena.Keep(d.values)
		return row
	}
	row := d.content.Set.New(t, d.values)
	d.known[string(d.id)] = row
	return row
}

func appendRef(id []byte, row *entity.Row) []byte {
	if row == nil {
		return append(id, 0)
	}
	return binary.AppendUvarint(id, uint64(row.N)+1)
}

// reference pushes the row that a key names, and a placeholder for its value.
func (d *decoder) reference(t *entity.Table, depth int64) error {
	if d.Next() != jx.Array {
		at := len(d.values)
		d.refs = append(d.refs, nil)
		if err := d.value(); err != nil {
			return err
		}
		if v := d.values[at:].At(0); !v.IsNull() && !v.IsAbsent() {
			return errShape
		}
		return nil
	}
	if d.size.Nesting = depth; depth > d.limits.Nesting {
		return d.size.Within(d.limits)
	}
	values, refs := len(d.values), len(d.refs)
	err := d.list(len(t.Key), func(i int) error {
		if to := t.Fields[t.Key[i]].To; to != nil {
			return d.reference(to, depth+1)
		}
		return d.value()
	})
	if err != nil {
		return err
	}
	row := d.find(t, d.values[values:], d.refs[refs:])
	d.values, d.refs = d.values[:values].Append(nil), append(d.refs[:refs], row)
	return d.size.Within(d.limits)
}

// find returns the row with a key, or a stub that waits for it.
func (d *decoder) find(t *entity.Table, parts entity.Tuple, refs []*entity.Row) *entity.Row {
	d.id = binary.AppendUvarint(d.id[:0], uint64(t.Index))
	rest, next := parts, refs
	for _, field := range t.Key {
		var v entity.Value
		if v, rest = rest.Cut(); t.Fields[field].To != nil {
			d.id, next = appendRef(d.id, next[0]), next[1:]
		} else {
			d.id = entity.Tuple(d.id).Append(v)
		}
	}
	if row := d.known[string(d.id)]; row != nil {
		return row
	}
	values := slices.Repeat([]entity.Value{entity.Absent()}, len(t.Fields)+len(d.content.HomeColumns[t]))
	for i, v := range parts.Split(nil) {
		values[t.Key[i]] = v
	}
	row := d.content.Set.New(t, entity.TupleOf(values...))
	for _, field := range t.Key {
		if f := t.Fields[field]; f.To != nil {
			row.Refs[f.Ref], refs = refs[0], refs[1:]
		}
	}
	row.Stub, d.known[string(d.id)] = true, row
	// A stub takes more memory than its key took of the file.
	d.size.Rows, d.size.Content = int64(len(d.content.Set.Rows)), d.size.Content+int64(len(row.Values)+8*len(row.Refs))
	return row
}

func (d *decoder) value() (err error) {
	switch d.Next() {
	case jx.String:
		d.text, err = d.StrAppend(d.text[:0])
		d.values = entity.AppendData(d.values, entity.KindText, d.text)
	case jx.Number:
		err = d.numeral()
	case jx.Bool:
		var b bool
		b, err = d.Bool()
		d.values = d.values.Append(entity.Bool(b))
	case jx.Object:
		err = d.special()
	default:
		d.values, err = d.values.Append(nil), d.Null()
	}
	return err
}

func (d *decoder) numeral() error {
	digits, err := d.Raw()
	if err != nil {
		return err
	}
	if digits = bytes.TrimSpace(digits); slices.ContainsFunc(digits, func(c byte) bool { return c == '.' || c > '9' }) {
		f, err := strconv.ParseFloat(string(digits), 64)
		d.values = d.values.AppendFloat(f)
		return err
	}
	n, err := strconv.ParseInt(string(digits), 10, 64)
	d.values = d.values.AppendInt(n)
	return err
}

// special reads a value for which JSON has no form of its own.
func (d *decoder) special() error {
	start := len(d.values)
	err := d.ObjBytes(func(_ *jx.Decoder, name []byte) error {
		kind, encoded := map[string]entity.Kind{"binary": entity.KindBytes, "text": entity.KindText}[string(name)]
		if len(d.values) > start || !encoded && string(name) != "float" {
			return errShape
		}
		if encoded {
			data, err := d.Base64()
			d.values = entity.AppendData(d.values, kind, data)
			clear(data)
			return err
		}
		text, err := d.Str()
		f, malformed := strconv.ParseFloat(text, 64)
		d.values = d.values.AppendFloat(f)
		return errors.Join(err, malformed)
	})
	if len(d.values) == start {
		d.values = d.values.Append(entity.Absent())
	}
	return err
}
