// Package entity holds configuration as plain data: values, rows that refer to
// one another, and their keys. It knows nothing of SQL or of files.
package entity

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"
)

// Kind is how a value is stored. What it means (a time, a decimal) is told by
// its column's [Type].
type Kind byte

// The kinds of value. Absent is not NULL: it stands where there is no value to
// write or compare, such as a secret that a bundle leaves out.
const (
	KindNull Kind = iota
	KindAbsent
	KindBool
	KindInt
	KindFloat
	KindText
	KindBytes
)

// Value is one exact value: its kind in the first byte, then its data. Values
// are byte slices so that plaintext can be zeroed. The nil Value is NULL.
type Value []byte

// Absent returns the value that stands for no value.
func Absent() Value { return Value{byte(KindAbsent)} }

// Bool returns a boolean value.
func Bool(b bool) Value {
	if b {
		return Value{byte(KindBool), 1}
	}
	return Value{byte(KindBool), 0}
}

// Int returns an integer value.
func Int(n int64) Value { return binary.AppendVarint(Value{byte(KindInt)}, n) }

// Float returns a floating-point value.
func Float(f float64) Value {
	return binary.LittleEndian.AppendUint64(Value{byte(KindFloat)}, math.Float64bits(f))
}

// Text returns a text value holding a copy of s.
func Text[S ~string | ~[]byte](s S) Value {
	return append(append(make(Value, 0, len(s)+1), byte(KindText)), s...)
}

// Bytes returns a binary value holding a copy of b.
func Bytes(b []byte) Value { return append(Value{byte(KindBytes)}, b...) }

// Kind returns how v is stored.
func (v Value) Kind() Kind {
	if len(v) == 0 {
		return KindNull
	}
	return Kind(v[0])
}

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return len(v) == 0 }

// IsAbsent reports whether v stands for no value.
func (v Value) IsAbsent() bool { return v.Kind() == KindAbsent }

// Bool returns the value of a KindBool.
func (v Value) Bool() bool { return v[1] == 1 }

// Int returns the value of a KindInt.
func (v Value) Int() int64 {
	n, _ := binary.Varint(v[1:])
	return n
}

// Float returns the value of a KindFloat.
func (v Value) Float() float64 { return math.Float64frombits(binary.LittleEndian.Uint64(v[1:])) }

// HasData reports whether the value is a KindText or a KindBytes.
func (v Value) HasData() bool { return v.Kind() == KindText || v.Kind() == KindBytes }

// Data returns the bytes of a KindText or KindBytes, without copying them.
func (v Value) Data() []byte { return v[1:] }

// Equal reports whether two values are stored alike. See [Type.Same] for
// whether they mean the same.
func (v Value) Equal(w Value) bool { return bytes.Equal(v, w) }

// String returns v as people write it. NULL and Absent are empty.
func (v Value) String() string {
	switch v.Kind() {
	case KindBool:
		return strconv.FormatBool(v.Bool())
	case KindInt:
		return strconv.FormatInt(v.Int(), 10)
	case KindFloat:
		return formatFloat(v.Float())
	case KindText:
		return string(v.Data())
	case KindBytes:
		return "0x" + hex.EncodeToString(v.Data())
	default:
		return ""
	}
}

// formatFloat uses an exponent only for a number that is very small or very large.
func formatFloat(f float64) string {
	size := math.Abs(f)
	if size == 0 || (size >= 1e-6 && size < 1e21) {
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	return strconv.FormatFloat(f, 'g', -1, 64)
}

// Compare orders values by kind, then by value, the same way on every database.
func (v Value) Compare(w Value) int {
	if c := cmp.Compare(v.Kind(), w.Kind()); c != 0 {
		return c
	}
	switch v.Kind() {
	case KindInt:
		return cmp.Compare(v.Int(), w.Int())
	case KindFloat:
		return cmp.Compare(v.Float(), w.Float())
	default:
		return bytes.Compare(v, w)
	}
}
