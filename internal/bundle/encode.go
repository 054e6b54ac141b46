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

// Encode writes the content as compressed JSON lines, and fills in the counts of
// its manifest. Secrets are left out unless the manifest says otherwise.
func (c *Content) Encode(w io.Writer) (Size, error) {
	e := encoder{content: c}
	c.Manifest.Format, c.Manifest.ContentHash, c.Manifest.Counts = Format, "", map[string]int{}
	for _, root := range c.Entities {
		for row := range root.Tree() {
			c.Manifest.Counts[row.Table.Name]++
			e.size.Rows++
		}
	}
	packed, err := gzip.NewWriterLevel(w, 2)
	if err != nil {
		return Size{}, err
	}
	if e.Buf, err = json.Marshal(headerOf(c)); err != nil {
		return Size{}, err
	}
	defer func() { clear(e.Buf[:cap(e.Buf)]) }()
	for i := 0; err == nil && i <= len(c.Entities); i++ {
		if i > 0 {
			e.entity(c.Entities[i-1])
		}
		e.RawStr("\n")
		e.size.Content += int64(len(e.Buf))
		e.size.Line = max(e.size.Line, int64(len(e.Buf)))
		_, err = packed.Write(e.Buf)
		e.Reset()
	}
	return e.size, errors.Join(err, packed.Close())
}

type encoder struct {
	jx.Writer
	content *Content
	size    Size
	queue   []queued
}

type queued struct {
	row          *entity.Row
	owner, depth int
}

// entity lists owned rows breadth first, so that nesting in the JSON stays flat
// and a table's rows mostly stand together.
func (e *encoder) entity(root entity.Entity) {
	e.RawStr(`{"table":`)
	e.Str(root.Table.Name)
	e.RawStr(`,"selected":`)
	e.Bool(root.Selected)
	e.RawStr(`,"row":`)
	e.queue = append(e.queue[:0], queued{root.Row, -1, 0})
	for i := 0; i < len(e.queue); i++ {
		q := e.queue[i]
		switch {
		case i == 0:
		case i == 1:
			e.RawStr(`,"owned":[`)
			e.group(q.row.Table)
		case q.row.Table != e.queue[i-1].row.Table:
			e.RawStr(`]},`)
			e.group(q.row.Table)
		default:
			e.Comma()
		}
		e.row(q.row, q.owner)
		e.size.Nesting = max(e.size.Nesting, int64(q.depth))
		for _, owned := range q.row.Owned {
			e.queue = append(e.queue, queued{owned, i, q.depth + 1})
		}
	}
	if len(e.queue) > 1 {
		e.RawStr(`]}]`)
	}
	e.ObjEnd()
}

func (e *encoder) group(t *entity.Table) {
	e.RawStr(`{"table":`)
	e.Str(t.Name)
	e.RawStr(`,"rows":[`)
}

func (e *encoder) row(row *entity.Row, owner int) {
	t, rest := row.Table, row.Values
	e.ArrStart()
	for i := range len(t.Fields) + len(e.content.HomeColumns[t]) {
		var v entity.Value
		v, rest = rest.Cut()
		if i > 0 {
			e.Comma()
		}
		switch {
		case i >= len(t.Fields):
			e.value(v)
		case i == t.Owner && owner >= 0:
			e.Int(owner)
		case secret.Is(row, i) && !e.content.Manifest.Secrets:
			e.value(entity.Absent())
		case t.Fields[i].To != nil && !v.IsAbsent():
			e.key(row.Ref(i), 1)
		default:
			e.value(v)
		}
	}
	e.ArrEnd()
}

func (e *encoder) key(row *entity.Row, depth int64) {
	if row == nil {
		e.Null()
		return
	}
	e.size.Nesting = max(e.size.Nesting, depth)
	e.ArrStart()
	for i, field := range row.Table.Key {
		if i > 0 {
			e.Comma()
		}
		if row.Table.Fields[field].To != nil {
			e.key(row.Ref(field), depth+1)
		} else {
			e.value(row.Values.At(field))
		}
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

// float always writes a point or an exponent, which tells it from an integer.
func (e *encoder) float(f float64) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		e.RawStr(`{"float":"` + strconv.FormatFloat(f, 'g', -1, 64) + `"}`)
		return
	}
	start := len(e.Buf)
	if e.Buf = strconv.AppendFloat(e.Buf, f, 'g', -1, 64); !bytes.ContainsAny(e.Buf[start:], ".e") {
		e.RawStr(".0")
	}
}
