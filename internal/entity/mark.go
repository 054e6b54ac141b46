package entity

import "hash/maphash"

// Mark is a hash of some bytes, for use in their place as the key of a large map. Such a map
// needs no allocation for each row, and gives the garbage collector no pointers to follow.
// The hash has 128 bits and is seeded anew in each process, so nobody can arrange a collision.
type Mark [2]uint64

var markSeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

// MarkOf returns the mark of data.
func MarkOf(data []byte) Mark {
	return Mark{maphash.Bytes(markSeeds[0], data), maphash.Bytes(markSeeds[1], data)}
}
