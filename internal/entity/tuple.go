package entity

import (
	"encoding/binary"
	"math"
)

// Tuple is a list of values packed into one slice, each behind its length. A
// row then costs one allocation, in which the collector has nothing to follow.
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
	at := len(t)
	t = binary.AppendVarint(append(t, 0, byte(KindInt)), n)
	t[at] = byte(len(t) - at - 1)
	return t
}

// AppendFloat adds a floating-point number.
func (t Tuple) AppendFloat(f float64) Tuple {
	return binary.LittleEndian.AppendUint64(append(t, 9, byte(KindFloat)), math.Float64bits(f))
}

// AppendData adds text or bytes to t.
func AppendData[S ~string | ~[]byte](t Tuple, kind Kind, data S) Tuple {
	return append(append(binary.AppendUvarint(t, uint64(len(data)+1)), byte(kind)), data...)
}

// Cut returns the first value and the rest.
func (t Tuple) Cut() (Value, Tuple) {
	size, start := int(t[0]), 1
	if size >= 0x80 {
		long, n := binary.Uvarint(t)
		size, start = int(long), n
	}
	end := start + size
	return Value(t[start:end:end]), t[end:]
}

// At returns the i-th value.
func (t Tuple) At(i int) Value {
	v, rest := t.Cut()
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

// Arena keeps tuples in a few large blocks, all of which it can zero.
type Arena struct {
	blocks [][]byte
	free   []byte
}

// Keep returns a copy of t that lives in the arena.
func (a *Arena) Keep(t Tuple) Tuple {
	if len(t) > len(a.free) {
		a.free = make([]byte, max(len(t), 4096<<min(len(a.blocks), 8)))
		a.blocks = append(a.blocks, a.free)
	}
	n := copy(a.free, t)
	kept := a.free[:n:n]
	a.free = a.free[n:]
	return kept
}

// Zero overwrites every tuple in the arena.
func (a *Arena) Zero() {
	for _, block := range a.blocks {
		clear(block)
	}
}

// Slab hands out small slices from large ones, to spare an allocation a row.
type Slab[T any] struct {
	free []T
	size int
}

// Take returns n zero elements.
func (s *Slab[T]) Take(n int) []T {
	if n > len(s.free) {
		s.size = min(max(2*s.size, 16), 4096)
		s.free = make([]T, max(n, s.size))
	}
	taken := s.free[:n:n]
	s.free = s.free[n:]
	return taken
}
