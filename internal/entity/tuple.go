package entity

import (
	"encoding/binary"
	"math"
)

// Tuple is a list of values packed into one slice, each behind its length. A row
// then costs one allocation, in which the garbage collector has no pointers to follow.
type Tuple []byte

// TupleOf packs values.
func TupleOf(values ...Value) Tuple {
	var t Tuple
	for _, v := range values {
		t = t.Append(v)
	}
	return t
}

// Append adds v.
func (t Tuple) Append(v Value) Tuple {
	return append(binary.AppendUvarint(t, uint64(len(v))), v...)
}

// AppendInt adds an integer.
func (t Tuple) AppendInt(n int64) Tuple {
	// The length always fits one byte, which is filled in once the number is written.
	lengthAt := len(t)
	t = append(t, 0, byte(KindInt))
	t = binary.AppendVarint(t, n)
	t[lengthAt] = byte(len(t) - lengthAt - 1)
	return t
}

// AppendFloat adds a floating-point number.
func (t Tuple) AppendFloat(f float64) Tuple {
	const length = 1 + 8 // The kind takes one byte, and the number eight.
	t = append(t, length, byte(KindFloat))
	return binary.LittleEndian.AppendUint64(t, math.Float64bits(f))
}

// AppendData adds text or bytes to t.
func AppendData[S ~string | ~[]byte](t Tuple, kind Kind, data S) Tuple {
	t = binary.AppendUvarint(t, uint64(len(data)+1))
	t = append(t, byte(kind))
	return append(t, data...)
}

// Cut returns the first value and the rest.
func (t Tuple) Cut() (Value, Tuple) {
	size, start := int(t[0]), 1
	if size >= 0x80 {
		// The length takes more than one byte.
		long, n := binary.Uvarint(t)
		size, start = int(long), n
	}
	end := start + size
	return Value(t[start:end:end]), t[end:]
}

// At returns the i-th value.
func (t Tuple) At(i int) Value {
	// Nearly every length takes one byte, and such a value is stepped over without being cut out.
	start := 0
	for ; i > 0 && t[start] < 0x80; i-- {
		start += 1 + int(t[start])
	}
	v, rest := t[start:].Cut()
	for ; i > 0; i-- {
		v, rest = rest.Cut()
	}
	return v
}

// Split unpacks t, reusing buf. The values share t's memory.
func (t Tuple) Split(buf []Value) []Value {
	buf = buf[:0]
	for len(t) > 0 {
		var v Value
		v, t = t.Cut()
		buf = append(buf, v)
	}
	return buf
}
