package schema

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"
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
	// A loose column keeps a value of the wrong type as the source's column did. That goes
	// for one that cannot be converted, and for text that only spells a boolean or binary data.
	speltAsText := v.Kind() == entity.KindText && (c.Type == entity.TypeBoolean || c.Type == entity.TypeBinary)
	wrongType := err != nil || speltAsText
	if wrongType && c.AcceptsAnyType && from == c.Type && looseColumnKeeps(v) {
		return v, nil
	}
	return fitted, err
}

// Canonical returns the one spelling of what c stores when it is given v. A reference
// may be written as another type than its column's.
func (c *Column) Canonical(v entity.Value) entity.Value {
	switch {
	case c.Type == entity.TypeInteger && v.Kind() == entity.KindInt:
		return v
	case c.Type == entity.TypeText && v.Kind() == entity.KindText:
		return v
	}
	if fitted, err := c.Fit(v, c.Type); err == nil {
		v = fitted
	}
	return c.Type.Canonical(v)
}

// looseColumnKeeps reports whether a loose column stores a value of the wrong type unchanged.
func looseColumnKeeps(v entity.Value) bool {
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
		return c.fitText(v)
	case entity.TypeInteger:
		return c.fitInteger(v)
	case entity.TypeFloat:
		return c.fitFloat(v)
	case entity.TypeDecimal:
		return c.fitDecimal(v)
	case entity.TypeBoolean:
		return fitBoolean(v)
	case entity.TypeBinary:
		return c.fitBinary(v)
	case entity.TypeDate, entity.TypeTime, entity.TypeTimestamp, entity.TypeInstant:
		return c.fitTime(v)
	case entity.TypeUUID:
		return c.fitUUID(v)
	case entity.TypeJSON:
		return c.fitJSON(v)
	default:
		return boolAsNumber(v), nil
	}
}

// boolAsNumber turns a boolean into the 0 or 1 that stands for it, and leaves other values as they are.
func boolAsNumber(v entity.Value) entity.Value {
	switch {
	case v.Kind() != entity.KindBool:
		return v
	case v.Bool():
		return entity.Int(1)
	default:
		return entity.Int(0)
	}
}

func (c *Column) fitText(v entity.Value) (entity.Value, error) {
	if v.Kind() == entity.KindBytes {
		return nil, errors.New("is binary, and the column holds text")
	}
	if v.Kind() != entity.KindText {
		v = entity.Text(v.String())
	}
	if c.Padded {
		trimmed := bytes.TrimRight(v.Data(), " ")
		v = v[:1+len(trimmed)] // The first byte of a value is its kind.
	}
	data := v.Data()
	switch {
	case c.AcceptsAnyType:
		return v, nil
	case !utf8.Valid(data):
		return nil, errors.New("is not valid UTF-8")
	case c.NoNUL && bytes.IndexByte(data, 0) >= 0:
		return nil, errors.New("holds a NUL character, which this database cannot store")
	case c.CodePage != nil && bytes.ContainsFunc(data, c.lacksCharacter):
		return nil, errNotInCodePage
	case c.Labels != nil:
		// Fit has already accepted a value that is one of the labels.
		return nil, fmt.Errorf("is none of %s", strings.Join(c.Labels, ", "))
	case c.Length == 0 || len(data) <= c.Length:
		return v, nil
	}
	if c.UTF8 {
		return nil, fmt.Errorf("is longer than the column's %d bytes", c.Length)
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

var errNotInCodePage = errors.New("has a character that the database's encoding lacks")

// lacksCharacter leaves control characters to the database, since tables of code pages disagree on those.
func (c *Column) lacksCharacter(char rune) bool {
	_, held := c.CodePage.EncodeRune(char)
	return !held && !unicode.IsControl(char)
}

func (c *Column) fitInteger(v entity.Value) (entity.Value, error) {
	v = boolAsNumber(v)
	if v.Kind() != entity.KindInt {
		decimal, ok := entity.ParseDecimal(v.String())
		n, err := strconv.ParseInt(decimal.String(), 10, 64)
		if !ok || err != nil {
			return nil, errors.New("is not a 64-bit whole number")
		}
		v = entity.Int(n)
	}
	if c.Bits == 0 || c.Bits == 64 {
		return v, nil
	}
	high := int64(1)<<(c.Bits-1) - 1
	low := -high - 1
	if c.Bits == 8 {
		low, high = 0, 255
	}
	if n := v.Int(); n < low || n > high {
		return nil, fmt.Errorf("is outside the column's range of %d to %d", low, high)
	}
	return v, nil
}

var errRounded = errors.New("has more digits than the column keeps")

func (c *Column) fitFloat(v entity.Value) (entity.Value, error) {
	v = boolAsNumber(v)
	if v.Kind() != entity.KindFloat {
		decimal, ok := entity.ParseDecimal(v.String())
		f, err := strconv.ParseFloat(decimal.String(), 64)
		if !ok || err != nil {
			return nil, errors.New("is not a number")
		}
		if strconv.FormatFloat(f, 'f', -1, 64) != decimal.String() {
			return nil, errRounded
		}
		v = entity.Float(f)
	}
	f := v.Float()
	switch {
	case math.IsNaN(f) && c.AcceptsAnyType:
		return nil, errors.New("is NaN, which this database cannot store")
	case c.Finite && math.IsNaN(f):
		return nil, errors.New("is NaN, which this database cannot store")
	case c.Finite && math.IsInf(f, 0):
		return nil, errors.New("is infinite, which this database cannot store")
	case c.Bits == 32 && !math.IsNaN(f) && Widen(float32(f)) != f:
		return nil, errRounded
	case c.Finite && c.isSubnormal(f):
		return nil, errors.New("is closer to zero than the column can store")
	}
	return v, nil
}

func (c *Column) isSubnormal(f float64) bool {
	if c.Bits == 32 {
		return f != 0 && float32(math.Abs(f)) < 0x1p-126
	}
	return f != 0 && math.Abs(f) < 0x1p-1022
}

// Widen returns the float64 that prints as f does, so that a 32-bit 0.1 travels as 0.1.
func Widen(f float32) float64 {
	printed := strconv.FormatFloat(float64(f), 'g', -1, 32)
	wide, _ := strconv.ParseFloat(printed, 64) // What FormatFloat wrote always parses.
	return wide
}

func (c *Column) fitDecimal(v entity.Value) (entity.Value, error) {
	v = boolAsNumber(v)
	decimal, ok := entity.ParseDecimal(v.String())
	switch {
	case !ok:
		return nil, errors.New("is not a number")
	case c.AcceptsAnyType && v.Kind() != entity.KindText:
		return v, nil
	case c.AcceptsAnyType:
		// SQLite keeps a decimal as an integer or as a float.
		if n, err := c.fitInteger(v); err == nil {
			return n, nil
		}
		return c.fitFloat(v)
	case !c.holdsDigits(len(decimal.Whole), len(decimal.Fraction)):
		return nil, errRounded
	case !c.holdsDecimal(decimal):
		return nil, c.errOutsideRange()
	case v.Kind() == entity.KindText && !bytes.ContainsAny(v.Data(), "eE"):
		return v, nil
	}
	return entity.Text(decimal.String()), nil
}

// holdsDigits reports whether a decimal column has room for so many digits before and after the point.
func (c *Column) holdsDigits(before, after int) bool {
	if c.Precision <= 0 {
		return true
	}
	return before <= c.Precision-c.Scale && after <= c.Scale
}

func (c *Column) holdsDecimal(decimal entity.Decimal) bool {
	if c.Lowest == "" {
		return true
	}
	// All three are decimals, so each can be read.
	number, _ := new(big.Rat).SetString(decimal.String())
	lowest, _ := new(big.Rat).SetString(c.Lowest)
	highest, _ := new(big.Rat).SetString(c.Highest)
	return number.Cmp(lowest) >= 0 && number.Cmp(highest) <= 0
}

func (c *Column) errOutsideRange() error {
	return fmt.Errorf("is outside the column's range of %s to %s", c.Lowest, c.Highest)
}

func fitBoolean(v entity.Value) (entity.Value, error) {
	switch strings.ToLower(v.String()) {
	case "true", "1":
		return entity.Bool(true), nil
	case "false", "0":
		return entity.Bool(false), nil
	}
	return nil, errors.New("is neither true nor false")
}

func (c *Column) fitUUID(v entity.Value) (entity.Value, error) {
	id, err := uuid.Parse(v.String())
	if err != nil {
		return nil, errors.New("is not a UUID")
	}
	if c.AcceptsAnyType {
		return v, nil
	}
	return entity.Text(id.String()), nil
}

func (c *Column) fitJSON(v entity.Value) (entity.Value, error) {
	if v.Kind() == entity.KindBytes || !json.Valid([]byte(v.String())) {
		return nil, errors.New("is not JSON")
	}
	if c.CodePage != nil && strings.ContainsFunc(v.String(), c.lacksCharacter) {
		return nil, errNotInCodePage
	}
	return entity.Text(v.String()), nil
}

func (c *Column) fitBinary(v entity.Value) (entity.Value, error) {
	if v.Kind() != entity.KindBytes {
		digits, hasPrefix := strings.CutPrefix(v.String(), "0x")
		data, err := hex.DecodeString(digits)
		if !hasPrefix || err != nil {
			return nil, errors.New("is not binary data, which is written like 0x1f2e")
		}
		v = entity.Bytes(data)
	}
	if c.Length > 0 && len(v.Data()) > c.Length {
		return nil, fmt.Errorf("is longer than the column's %d bytes", c.Length)
	}
	if c.Padded && len(v.Data()) < c.Length {
		return nil, fmt.Errorf("is shorter than the column's %d bytes, and would be filled up with zeros", c.Length)
	}
	return v, nil
}
