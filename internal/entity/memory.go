package entity

// Set owns the memory of the rows read from one bundle or one database.
type Set struct {
	Rows  []*Row
	Arena Arena
	rows  Slab[Row]
	refs  Slab[*Row]
}

// New adds a row with a copy of values and no references.
func (s *Set) New(table *Table, values Tuple) *Row {
	row := &s.rows.Take(1)[0]
	*row = Row{
		Table:  table,
		Values: s.Arena.Keep(values),
		Refs:   s.refs.Take(len(table.RefFields)),
		N:      int32(len(s.Rows)),
	}
	s.Rows = append(s.Rows, row)
	return row
}

// Arena keeps tuples in a few large blocks, all of which it can zero.
type Arena struct {
	blocks [][]byte
	free   []byte
	// spare are zeroed blocks from before a reset.
	spare [][]byte
}

// Keep returns a copy of t that lives in the arena.
func (a *Arena) Keep(t Tuple) Tuple {
	if len(t) > len(a.free) {
		a.free = a.nextBlock(len(t))
		a.blocks = append(a.blocks, a.free)
	}
	n := copy(a.free, t)
	kept := a.free[:n:n]
	a.free = a.free[n:]
	return kept
}

func (a *Arena) nextBlock(leastSize int) []byte {
	if len(a.spare) > 0 && len(a.spare[0]) >= leastSize {
		block := a.spare[0]
		a.spare = a.spare[1:]
		return block
	}
	// Blocks double in size, from 4 KiB up to 1 MiB.
	return make([]byte, max(leastSize, 4096<<min(len(a.blocks), 8)))
}

// Reset zeroes the arena, and lets later tuples take the place of those that it had.
func (a *Arena) Reset() {
	a.Zero()
	*a = Arena{spare: a.blocks}
}

// Zero overwrites every tuple in the arena.
func (a *Arena) Zero() {
	for _, block := range a.blocks {
		clear(block)
	}
}

// Slab hands out small slices from large ones, so that a row needs no allocation of its own.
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
