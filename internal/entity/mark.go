package entity

import "hash/maphash"

// Mark stands for some bytes as the key of a large map, which then costs neither an
// allocation a row nor any work of the collector. Its 128 bits, seeded anew in each
// process, put a collision out of anyone's reach.
type Mark [2]uint64

var markSeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

// MarkOf returns the mark of data.
func MarkOf(data []byte) Mark {
	return Mark{maphash.Bytes(markSeeds[0], data), maphash.Bytes(markSeeds[1], data)}
}
