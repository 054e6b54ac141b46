package entity

import "hash/maphash"

// MapKey is a hash of some bytes, for use in their place as the key of a large map. Such a map
// needs no allocation for each row, and gives the garbage collector no pointers to follow.
// The hash has 128 bits and is seeded anew in each process, so nobody can arrange a collision.
type MapKey [2]uint64

var mapKeySeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

// MapKeyOf returns the key that stands for data.
func MapKeyOf(data []byte) MapKey {
	return MapKey{maphash.Bytes(mapKeySeeds[0], data), maphash.Bytes(mapKeySeeds[1], data)}
}
