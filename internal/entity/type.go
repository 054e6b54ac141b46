package entity

import (
	"bytes"
	"encoding/json"
	"math"
	"math/big"
	"time"

	"github.com/google/uuid"
)

// Type is what a column's values mean, whatever the database calls it.
type Type string

// The column types. Decimals, times, UUIDs and JSON are held as text.
const (
	TypeText      Type = "text"
	TypeInteger   Type = "integer"
	TypeFloat     Type = "float"
	TypeDecimal   Type = "decimal"
	TypeBoolean   Type = "boolean"
	TypeBinary    Type = "binary"
	TypeDate      Type = "date"
	TypeTime      Type = "time"
	TypeTimestamp Type = "timestamp" // A timestamp has no zone.
	TypeInstant   Type = "instant"   // An instant has a zone.
	TypeUUID      Type = "uuid"
	TypeJSON      Type = "json"
	TypeAny       Type = "any" // SQLite lets a column declare no type.
)

// Same reports whether two values mean the same in a column of this type.
func (t Type) Same(a, b Value) bool { return a.Equal(b) || t.Canonical(a).Equal(t.Canonical(b)) }

// Canonical returns the one spelling of what v means in a column of this type:
// 1.5 for 1.50, UTC for a time in any zone. A value that the type cannot read,
// which SQLite allows, stands for itself.
func (t Type) Canonical(v Value) Value {
	if v.IsNull() || v.IsAbsent() {
		return v
	}
	switch t {
	case TypeDecimal:
		if d, ok := ParseDecimal(v.String()); ok {
			return Text(d.String())
		}
	case TypeFloat:
		return canonicalFloat(v)
	case TypeDate, TypeTime, TypeTimestamp, TypeInstant:
		if at, _, ok := ParseTime(v.String()); ok {
			return Text(at.UTC().Format(time.RFC3339Nano))
		}
	case TypeUUID:
		if id, err := uuid.Parse(v.String()); err == nil {
			return Text(id.String())
		}
	case TypeJSON:
		return canonicalJSON(v)
	}
	return v
}

// canonicalFloat returns one zero and one NaN, because SQLite stores -0 as 0 and a NaN has
// many bit patterns.
func canonicalFloat(v Value) Value {
	if v.Kind() != KindFloat {
		return v
	}
	switch {
	case v.Float() == 0:
		return Float(0)
	case math.IsNaN(v.Float()):
		return Float(math.NaN())
	default:
		return v
	}
}

// canonicalJSON sorts the members of objects, drops white space and respells numbers.
func canonicalJSON(v Value) Value {
	text := []byte(v.String())
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var doc any
	if !json.Valid(text) || decoder.Decode(&doc) != nil {
		return v
	}
	sorted, err := json.Marshal(canonicalNumbers(doc))
	if err != nil {
		return v
	}
	return Text(sorted)
}

func canonicalNumbers(doc any) any {
	switch doc := doc.(type) {
	case json.Number:
		if d, ok := ParseDecimal(string(doc)); ok {
			return json.Number(d.String())
		}
	case []any:
		for i := range doc {
			doc[i] = canonicalNumbers(doc[i])
		}
	case map[string]any:
		for name := range doc {
			doc[name] = canonicalNumbers(doc[name])
		}
	}
	return doc
}

// Compare orders values by what they mean in a column of this type, the same way on every database.
// NULL comes first, and text goes by its bytes.
func (t Type) Compare(a, b Value) int {
	if a.Kind() == b.Kind() && a.Kind() != KindText {
		return a.Compare(b)
	}
	switch t {
	case TypeText, TypeJSON:
	case TypeDate, TypeTime, TypeTimestamp, TypeInstant:
		one, _, isTime := ParseTime(a.String())
		if other, _, isOtherTime := ParseTime(b.String()); isTime && isOtherTime {
			return one.Compare(other)
		}
	default:
		one, isNumber := exactNumber(a)
		if other, isOtherNumber := exactNumber(b); isNumber && isOtherNumber {
			return one.Cmp(other)
		}
	}
	return a.Compare(b)
}

func exactNumber(v Value) (*big.Rat, bool) {
	decimal, ok := ParseDecimal(v.String())
	if !ok {
		return nil, false
	}
	return new(big.Rat).SetString(decimal.String())
}
