package entity

import "math/bits"

// Numbering gives each distinct key a number, counting from 0 in the order in which they are added.
//
// A map would do the same at three times the size, and with a miss of the processor's cache for every key.
// Rows are mostly looked for in the order in which they were added, so this tries the next number first.
type Numbering struct {
	keys []MapKey
	// table has each number plus one, at the place that its key gives or the next free one.
	table []int32
	last  int
}

// NewNumbering returns one that takes some keys before it has to grow.
func NewNumbering(size int) *Numbering {
	return &Numbering{keys: make([]MapKey, 0, size), table: make([]int32, 2<<bits.Len(uint(size)))}
}

// Find returns the number of a key, and whether it has one.
func (n *Numbering) Find(key []byte) (number int, found bool) {
	number, _ = n.search(MapKeyOf(key))
	return number, number >= 0
}

// Add returns the number of a key, and whether that is new.
func (n *Numbering) Add(key []byte) (number int, isNew bool) {
	hashed := MapKeyOf(key)
	number, place := n.search(hashed)
	if number >= 0 {
		return number, false
	}
	n.keys = append(n.keys, hashed)
	n.table[place] = int32(len(n.keys))
	if 2*len(n.keys) > len(n.table) {
		n.grow()
	}
	return len(n.keys) - 1, true
}

// search returns a key's number. If there is none, it returns -1 and the place for it.
func (n *Numbering) search(key MapKey) (number, place int) {
	if next := n.last + 1; next < len(n.keys) && n.keys[next] == key {
		n.last = next
		return next, 0
	}
	mask := len(n.table) - 1
	for place = int(key[0]) & mask; n.table[place] != 0; place = (place + 1) & mask {
		if number = int(n.table[place]) - 1; n.keys[number] == key {
			n.last = number
			return number, place
		}
	}
	return -1, place
}

func (n *Numbering) grow() {
	n.table = make([]int32, 2*len(n.table))
	mask := len(n.table) - 1
	for number, key := range n.keys {
		place := int(key[0]) & mask
		for n.table[place] != 0 {
			place = (place + 1) & mask
		}
		n.table[place] = int32(number + 1)
	}
}
