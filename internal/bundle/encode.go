package bundle

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/go-faster/jx"
	"github.com/klauspost/compress/gzip"

	"transport/internal/entity"
	"transport/internal/secret"
)

const compressionLevel = 2

// Encode writes the content as compressed JSON lines, and fills in the counts of
// its manifest. Secrets are left out unless the manifest says otherwise.
func (c *Content) Encode(w io.Writer) (Size, error) {
	enc := encoder{content: c}
	c.Manifest.ContentHash = ""
	c.Manifest.Counts = map[string]int{}
	for _, root := range c.Entities {
		for row := range root.Tree() {
			c.Manifest.Counts[row.Table.Name]++
			enc.size.Rows++
		}
	}
	c.Manifest.Format = c.formatNeeded()

	packed, err := gzip.NewWriterLevel(w, compressionLevel)
	if err != nil {
		return Size{}, err
	}
	headerLine, err := json.Marshal(headerOf(c))
	if err != nil {
		return Size{}, err
	}
	defer enc.zeroBuffer()
	err = writeBehind(packed, func(w io.Writer) error { return enc.writeLines(w, headerLine) })
	return enc.size, errors.Join(err, packed.Close())
}

// encoder builds lines in its Writer's buffer.
type encoder struct {
	jx.Writer
	content *Content
	size    Size
	// lineStart is where the current line begins in the buffer.
	lineStart int
	// queue holds the rows of the current entity, in the order in which they are written.
	queue []queuedRow
	// deepKey is the last that was written, and keyDepth the deepest level that the current key has reached.
	deepKey  deepKey
	keyDepth int64
}

type queuedRow struct {
	row *entity.Row
	// owner is the position of the row's owner in the queue, or notOwned.
	owner int
	depth int
}

// notOwned is the owner of an entity's first row.
const notOwned = -1

func (e *encoder) zeroBuffer() {
	clear(e.Buf[:cap(e.Buf)])
	e.deepKey.zero()
}

// writeLines writes the header's line, then a line for each entity.
func (e *encoder) writeLines(w io.Writer, headerLine []byte) error {
	// A buffer that grew would leave its earlier plaintext behind, so it starts large enough for most lines.
	e.Buf = append(make([]byte, 0, handoverSize), headerLine...)
	if err := e.endLine(w); err != nil {
		return err
	}
	for _, root := range e.content.Entities {
		e.entity(root)
		if err := e.endLine(w); err != nil {
			return err
		}
	}
	return e.flush(w)
}

// endLine measures the current line, and writes the buffer if that is full enough.
func (e *encoder) endLine(w io.Writer) error {
	e.RawStr("\n")
	length := int64(len(e.Buf) - e.lineStart)
	e.size.Content += length
	e.size.Line = max(e.size.Line, length)
	e.lineStart = len(e.Buf)
	if len(e.Buf) < handoverSize/2 {
		return nil
	}
	return e.flush(w)
}

func (e *encoder) flush(w io.Writer) error {
	_, err := w.Write(e.Buf)
	e.Reset()
	e.lineStart = 0
	return err
}

// entity lists owned rows breadth first, so that nesting in the JSON stays flat
// and a table's rows mostly stand together.
func (e *encoder) entity(root entity.Entity) {
	e.RawStr(`{"table":`)
	e.Str(root.Table.Name)
	e.RawStr(`,"selected":`)
	e.Bool(root.Selected)
	e.queue = append(e.queue[:0], queuedRow{row: root.Row, owner: notOwned})
	for i := 0; i < len(e.queue); i++ {
		next := e.queue[i]
		switch {
		case i == 0:
			e.RawStr(`,"row":`)
		case i == 1:
			e.RawStr(`,"owned":[`)
			e.beginGroup(next.row.Table)
		case next.row.Table != e.queue[i-1].row.Table:
			e.RawStr(`]},`)
			e.beginGroup(next.row.Table)
		default:
			e.Comma()
		}
		e.row(next.row, next.owner)
		e.size.Nesting = max(e.size.Nesting, int64(next.depth))
		for _, owned := range next.row.Owned {
			e.queue = append(e.queue, queuedRow{row: owned, owner: i, depth: next.depth + 1})
		}
	}
	if len(e.queue) > 1 {
		e.RawStr(`]}]`)
	}
	e.ObjEnd()
}

// beginGroup begins a run of owned rows that are all of one table.
func (e *encoder) beginGroup(table *entity.Table) {
	e.RawStr(`{"table":`)
	e.Str(table.Name)
	e.RawStr(`,"rows":[`)
}

// row writes a row's fields, then the columns that stay home if the content has any.
// An owner is written as its position in the line, and any other reference as a key.
func (e *encoder) row(row *entity.Row, owner int) {
	table := row.Table
	rest := row.Values
	ownerField := -1
	if owner != notOwned {
		ownerField = row.OwnerField()
	}
	e.ArrStart()
	for i := range len(table.Fields) + len(e.content.HomeColumns[table]) {
		var value entity.Value
		value, rest = rest.Cut()
		if i > 0 {
			e.Comma()
		}
		switch {
		case i >= len(table.Fields):
			e.value(value)
		case i == ownerField:
			e.Int(owner)
		case secret.Is(row, i) && !e.content.Manifest.Secrets:
			e.value(entity.Absent())
		case table.Fields[i].Forms != nil:
			e.cellWithForms(row, i, 1)
		case table.Fields[i].To != nil && !value.IsAbsent():
			e.key(row.Ref(i), 1)
		default:
			e.value(value)
		}
	}
	e.ArrEnd()
}

// key writes a row's key as a list, in which a reference is the nested key of its own row.
func (e *encoder) key(row *entity.Row, depth int64) {
	if row == nil {
		e.Null()
		return
	}
	start := len(e.Buf)
	if depth == 1 {
		e.keyDepth = 0
	}
	if row == e.deepKey.row {
		e.Raw(e.deepKey.text)
		e.keyDepth = max(e.keyDepth, depth-1+e.deepKey.levels)
	} else {
		e.keyDepth = max(e.keyDepth, depth)
		e.keyParts(row, depth)
	}
	if depth == 1 {
		e.size.Nesting = max(e.size.Nesting, e.keyDepth)
		e.deepKey.remember(row, e.Buf[start:], e.keyDepth)
	}
}

func (e *encoder) keyParts(row *entity.Row, depth int64) {
	e.ArrStart()
	for i, field := range row.Table.Key {
		if i > 0 {
			e.Comma()
		}
		switch f := &row.Table.Fields[field]; {
		case f.Forms != nil && (row.Ref(field) != nil || f.Forms.AllowOrdinary()):
			e.cellWithForms(row, field, depth+1)
		case f.To != nil:
			e.key(row.Ref(field), depth+1)
		default:
			e.value(row.Values.At(field))
		}
	}
	if row.Table.IsList() {
		e.Comma()
		e.Int32(row.Place)
	}
	e.ArrEnd()
}

func (e *encoder) value(v entity.Value) {
	switch v.Kind() {
	case entity.KindNull:
		e.Null()
	case entity.KindAbsent:
		e.RawStr("{}")
	case entity.KindBool:
		e.Bool(v.Bool())
	case entity.KindInt:
		e.Int64(v.Int())
	case entity.KindFloat:
		e.float(v.Float())
	case entity.KindText:
		if utf8.Valid(v.Data()) {
			e.ByteStr(v.Data())
		} else {
			e.base64("text", v.Data())
		}
	case entity.KindBytes:
		e.base64("binary", v.Data())
	}
}

func (e *encoder) base64(name string, data []byte) {
	e.RawStr(`{"` + name + `":`)
	e.Base64(data)
	e.ObjEnd()
}

// float always writes a point or an exponent, which tells a float from an integer.
func (e *encoder) float(f float64) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		e.RawStr(`{"float":"` + strconv.FormatFloat(f, 'g', -1, 64) + `"}`)
		return
	}
	start := len(e.Buf)
	e.Buf = strconv.AppendFloat(e.Buf, f, 'g', -1, 64)
	if !bytes.ContainsAny(e.Buf[start:], ".e") {
		e.RawStr(".0")
	}
}
