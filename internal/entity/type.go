package entity

import (
	"bytes"
	"encoding/json"
	"math"
	"regexp"
	"strconv"
	"strings"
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
	TypeTimestamp Type = "timestamp" // without a zone
	TypeInstant   Type = "instant"   // with a zone
	TypeUUID      Type = "uuid"
	TypeJSON      Type = "json"
	TypeAny       Type = "any" // a SQLite column that declares no type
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
		// SQLite stores -0 as 0, and a NaN has many bit patterns.
		switch {
		case v.Kind() != KindFloat:
		case v.Float() == 0:
			return Float(0)
		case math.IsNaN(v.Float()):
			return Float(math.NaN())
		}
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

// Decimal is an exact number, without leading or trailing zeros.
type Decimal struct {
	Negative        bool
	Whole, Fraction string
}

var decimalSyntax = regexp.MustCompile(`^([+-]?)(\d*)\.?(\d*)(?:[eE]([+-]?\d{1,3}))?$`)

// ParseDecimal reads a number without rounding it.
func ParseDecimal(text string) (Decimal, bool) {
	m := decimalSyntax.FindStringSubmatch(text)
	if m == nil || m[2]+m[3] == "" {
		return Decimal{}, false
	}
	exponent, _ := strconv.Atoi(m[4])
	digits, point := m[2]+m[3], len(m[2])+exponent
	if point < 0 {
		digits, point = strings.Repeat("0", -point)+digits, 0
	}
	digits += strings.Repeat("0", max(0, point-len(digits)))
	d := Decimal{Whole: strings.TrimLeft(digits[:point], "0"), Fraction: strings.TrimRight(digits[point:], "0")}
	d.Negative = m[1] == "-" && d.Whole+d.Fraction != ""
	return d, true
}

func (d Decimal) String() string {
	text := d.Whole
	if text == "" {
		text = "0"
	}
	if d.Fraction != "" {
		text += "." + d.Fraction
	}
	if d.Negative {
		return "-" + text
	}
	return text
}

// ParseTime reads an ISO 8601 date, time or both, and reports whether it names
// a zone. A time of day alone falls in the year 0.
func ParseTime(text string) (at time.Time, zoned, ok bool) {
	if len(text) > 10 && text[10] == ' ' {
		text = text[:10] + "T" + text[11:]
	}
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly, time.TimeOnly, "15:04"} {
		for _, zone := range []string{"", "Z07:00", " Z07:00", "Z07", "Z0700"} {
			if at, err := time.Parse(layout+zone, text); err == nil {
				return at, zone != "", true
			}
		}
	}
	return time.Time{}, false, false
}

// FormatTime writes a time as a value of this type travels.
func (t Type) FormatTime(at time.Time) string {
	switch t {
	case TypeDate:
		return at.Format(time.DateOnly)
	case TypeTime:
		return at.Format("15:04:05.999999999")
	case TypeInstant:
		return at.Format("2006-01-02 15:04:05.999999999-07:00")
	default:
		return at.Format("2006-01-02 15:04:05.999999999")
	}
}
