package exporter

import (
	"hash/fnv"
	"slices"
	"strconv"

	"transport/internal/entity"
)

// Listing stands for which entities a selection held when a user was shown them, and not for their values.
type Listing struct {
	ID string
	// hashes has one for each entity, in rising order. Without them, a refusal cannot say what differs.
	hashes []uint64
}

func hashOf(row *entity.Row) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(row.Table.Name + ":" + row.Key().String()))
	return hash.Sum64()
}

// Listing returns the listing of what was found.
func (f *Found) Listing() Listing {
	var listing Listing
	for _, e := range f.Entities {
		listing.hashes = append(listing.hashes, hashOf(e.Row))
	}
	slices.Sort(listing.hashes)
	id := fnv.New64a()
	for _, hash := range listing.hashes {
		_, _ = id.Write([]byte(strconv.FormatUint(hash, 16) + " "))
	}
	listing.ID = strconv.FormatUint(id.Sum64(), 16)
	return listing
}

// holdAgainst refuses other entities than were listed, unless nothing was.
func (f *Found) holdAgainst(listed Listing) error {
	if listed.ID == "" || listed.ID == f.Listing().ID {
		return nil
	}
	if listed.hashes == nil {
		return otherEntities(nil, 0)
	}
	var added []*entity.Row
	for _, e := range f.Entities {
		if _, wasListed := slices.BinarySearch(listed.hashes, hashOf(e.Row)); !wasListed {
			added = append(added, e.Row)
		}
	}
	gone := len(listed.hashes) + len(added) - len(f.Entities)
	return otherEntities(added, gone)
}
