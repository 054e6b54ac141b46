package planner

import (
	"maps"

	"transport/internal/entity"
	"transport/internal/plan"
)

// fingerprints keeps those of entities from one plan of a basis to the next. The values stay as they are,
// so a fingerprint changes only if a row that its entity refers to gets another key.
type fingerprints struct {
	hasher *plan.Hasher
	byRoot map[*entity.Row]plan.Hash
	// referredIDs has, for each incoming row that is referred to, the id of the row that stands for it.
	referredIDs map[*entity.Row]plan.Hash
}

// follow readies the fingerprints for a plan whose references have been pointed at the target.
func (f *fingerprints) follow(p *pointing) {
	f.hasher = plan.NewHasher()
	referredIDs := make(map[*entity.Row]plan.Hash, len(p.standsFor))
	for referred, staying := range p.standsFor {
		referredIDs[referred] = f.hasher.ID(staying)
	}
	if f.byRoot == nil || !maps.Equal(referredIDs, f.referredIDs) {
		f.byRoot = map[*entity.Row]plan.Hash{}
	}
	f.referredIDs = referredIDs
}

func (f *fingerprints) of(root *entity.Row) plan.Hash {
	fingerprint, known := f.byRoot[root]
	if !known {
		fingerprint = f.hasher.Fingerprint(root)
		f.byRoot[root] = fingerprint
	}
	return fingerprint
}
