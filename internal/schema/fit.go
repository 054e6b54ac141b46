package schema

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/google/uuid"

	"transport/internal/entity"
)

// Fit returns v as c will store it, or why c cannot hold it exactly. The error
// never quotes v, which may be a secret. from is the type of the column that v
// comes from, or empty when a person typed it.
func (c *Column) Fit(v entity.Value, from entity.Type) (entity.Value, error) {
	switch {
	case v.IsAbsent(), v.IsNull() && c.Nullable:
		return v, nil
	case v.IsNull():
		return nil, errors.New("is NULL, which the column does not allow")
	}
	if c.Labels != nil && slices.Contains(c.Labels, v.String()) {
		return entity.Text(v.String()), nil
	}
	fitted, err := c.convert(v)
	spelt := v.Kind() == entity.KindText && (c.Type == entity.TypeBoolean || c.Type == entity.TypeBinary)
	if (err != nil || spelt) && c.Loose && from == c.Type && c.keeps(v) {
		return v, nil
	}
	return fitted, err
}

// Plain returns the one spelling of what c stores when it is given v. A reference
// may be written as another type than its column's.
func (c *Column) Plain(v entity.Value) entity.Value {
	if kind := v.Kind(); kind == entity.KindInt && c.Type == entity.TypeInteger || kind == entity.KindText && c.Type == entity.TypeText {
		return v
	}
	if fitted, err := c.Fit(v, c.Type); err == nil {
		v = fitted
	}
	return c.Type.Canonical(v)
}

// keeps reports whether a loose column stores an off-type value unchanged, as
// the source's column did.
func (c *Column) keeps(v entity.Value) bool {
	switch v.Kind() {
	case entity.KindFloat:
		return !math.IsNaN(v.Float())
	case entity.KindText:
		_, numeric := entity.ParseDecimal(string(v.Data()))
		return !numeric
	default:
		return true
	}
}

func (c *Column) convert(v entity.Value) (entity.Value, error) {
	switch c.Type {
	case entity.TypeText:
		return c.text(v)
	case entity.TypeInteger:
		return c.integer(v)
	case entity.TypeFloat:
		return c.float(v)
	case entity.TypeDecimal:
		return c.decimal(v)
	case entity.TypeBoolean:
		switch strings.ToLower(v.String()) {
		case "true", "1":
			return entity.Bool(true), nil
		case "false", "0":
			return entity.Bool(false), nil
		}
		return nil, errors.New("is neither true nor false")
	case entity.TypeBinary:
		return c.binary(v)
	case entity.TypeDate, entity.TypeTime, entity.TypeTimestamp, entity.TypeInstant:
		return c.time(v)
	case entity.TypeUUID:
		id, err := uuid.Parse(v.String())
		if err != nil {
			return nil, errors.New("is not a UUID")
		}
		if c.Loose {
			return v, nil
		}
		return entity.Text(id.String()), nil
	case entity.TypeJSON:
		if v.Kind() == entity.KindBytes || !json.Valid([]byte(v.String())) {
			return nil, errors.New("is not JSON")
		}
		return entity.Text(v.String()), nil
	default:
		return number(v), nil
	}
}

// number turns a boolean into the 0 or 1 that stands for it.
func number(v entity.Value) entity.Value {
	switch {
	case v.Kind() != entity.KindBool:
		return v
	case v.Bool():
		return entity.Int(1)
	default:
		return entity.Int(0)
	}
}

func (c *Column) text(v entity.Value) (entity.Value, error) {
	if v.Kind() == entity.KindBytes {
		return nil, errors.New("is binary, and the column holds text")
	}
	if v.Kind() != entity.KindText {
		v = entity.Text(v.String())
	}
	if c.Padded {
		v = v[:1+len(bytes.TrimRight(v.Data(), " "))]
	}
	data := v.Data()
	switch {
	case c.Loose:
		return v, nil
	case !utf8.Valid(data):
		return nil, errors.New("is not valid UTF-8")
	case c.NoNUL && bytes.IndexByte(data, 0) >= 0:
		return nil, errors.New("holds a NUL character, which this database cannot store")
	case c.Labels != nil:
		return nil, fmt.Errorf("is none of %s", strings.Join(c.Labels, ", "))
	case c.Length == 0 || len(data) <= c.Length:
		return v, nil
	}
	length := utf8.RuneCount(data)
	if c.UTF16 {
		length = len(utf16.Encode(bytes.Runes(data)))
	}
	if length > c.Length {
		return nil, fmt.Errorf("is longer than the column's %d characters", c.Length)
	}
	return v, nil
}

func (c *Column) integer(v entity.Value) (entity.Value, error) {
	if v = number(v); v.Kind() != entity.KindInt {
		d, ok := entity.ParseDecimal(v.String())
		n, err := strconv.ParseInt(d.String(), 10, 64)
		if !ok || err != nil {
			return nil, errors.New("is not a 64-bit whole number")
		}
		v = entity.Int(n)
	}
	if c.Bits == 0 || c.Bits == 64 {
		return v, nil
	}
	low, high := -int64(1)<<(c.Bits-1), int64(1)<<(c.Bits-1)-1
	if c.Bits == 8 {
		low, high = 0, 255
	}
	if n := v.Int(); n < low || n > high {
		return nil, fmt.Errorf("is outside the column's range of %d to %d", low, high)
	}
	return v, nil
}

var errRounded = errors.New("has more digits than the column keeps")

func (c *Column) float(v entity.Value) (entity.Value, error) {
	if v = number(v); v.Kind() != entity.KindFloat {
		d, ok := entity.ParseDecimal(v.String())
		f, err := strconv.ParseFloat(d.String(), 64)
		if !ok || err != nil {
			return nil, errors.New("is not a number")
		}
		if strconv.FormatFloat(f, 'f', -1, 64) != d.String() {
			return nil, errRounded
		}
		v = entity.Float(f)
	}
	switch f := v.Float(); {
	case math.IsNaN(f) && c.Loose:
		return nil, errors.New("is NaN, which this database cannot store")
	case c.Bits == 32 && !math.IsNaN(f) && Widen(float32(f)) != f:
		return nil, errRounded
	}
	return v, nil
}

// Widen returns the float64 that prints as f does, so that a 32-bit 0.1 travels as 0.1.
func Widen(f float32) float64 {
	wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(f), 'g', -1, 32), 64)
	return wide
}

func (c *Column) decimal(v entity.Value) (entity.Value, error) {
	v = number(v)
	d, ok := entity.ParseDecimal(v.String())
	switch {
	case !ok:
		return nil, errors.New("is not a number")
	case c.Loose && v.Kind() != entity.KindText:
		return v, nil
	case c.Loose: // SQLite keeps a decimal as an integer or as a float
		if n, err := c.integer(v); err == nil {
			return n, nil
		}
		return c.float(v)
	case c.Precision > 0 && (len(d.Fraction) > c.Scale || len(d.Whole) > c.Precision-c.Scale):
		return nil, errRounded
	case v.Kind() == entity.KindText && !bytes.ContainsAny(v.Data(), "eE"):
		return v, nil
	}
	return entity.Text(d.String()), nil
}

func (c *Column) binary(v entity.Value) (entity.Value, error) {
	if v.Kind() != entity.KindBytes {
		digits, marked := strings.CutPrefix(v.String(), "0x")
		data, err := hex.DecodeString(digits)
		if !marked || err != nil {
			return nil, errors.New("is not binary data, which is written like 0x1f2e")
		}
		v = entity.Bytes(data)
	}
	if c.Length > 0 && len(v.Data()) > c.Length {
		return nil, fmt.Errorf("is longer than the column's %d bytes", c.Length)
	}
	return v, nil
}

var farDate = regexp.MustCompile(`^\d{5,}-\d\d-\d\d|^\d{4}-\d\d-\d\d.* BC$`)

func (c *Column) time(v entity.Value) (entity.Value, error) {
	at, zoned, ok := entity.ParseTime(v.String())
	switch {
	case !ok && c.AnyYear && farDate.MatchString(v.String()):
		return v, nil
	case !ok:
		return nil, errors.New("is not a date or time like 2025-12-31 23:59:00")
	case c.Loose:
		return v, nil
	case (at.Year() == 0) != (c.Type == entity.TypeTime):
		return nil, fmt.Errorf("is not a %s", c.Type)
	case c.Type == entity.TypeInstant && !zoned:
		return nil, errors.New("names no time zone, and the column needs one")
	case c.Type != entity.TypeInstant:
		at = at.UTC()
	}
	stored := entity.Text(c.Type.FormatTime(at))
	if !c.Type.Same(stored, v) || !c.onTick(at.Nanosecond()) {
		return nil, errors.New("is more precise than the column")
	}
	return stored, nil
}

func (c *Column) onTick(nanoseconds int) bool {
	if c.Tick == ThirdTick { // which read as whole milliseconds
		return slices.Contains([]int{0, 3e6, 7e6}, nanoseconds%1e7)
	}
	return c.Tick == 0 || nanoseconds%c.Tick == 0
}
