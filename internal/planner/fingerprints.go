package planner

import (
	"maps"
	"runtime"
	"slices"
	"sync"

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

// prepare works out those of many entities on all cores.
func (f *fingerprints) prepare(roots []*entity.Row) {
	roots = slices.DeleteFunc(roots, func(root *entity.Row) bool {
		_, known := f.byRoot[root]
		return known
	})
	const leastShare = 500
	if len(roots) < 2*leastShare {
		return
	}
	hashes := make([]plan.Hash, len(roots))
	share := max(leastShare, len(roots)/runtime.GOMAXPROCS(0)+1)
	var hashing sync.WaitGroup
	for start := 0; start < len(roots); start += share {
		hashing.Go(func() {
			hasher := plan.NewHasher()
			for i := start; i < min(start+share, len(roots)); i++ {
				hashes[i] = hasher.Fingerprint(roots[i])
			}
		})
	}
	hashing.Wait()
	for i, root := range roots {
		f.byRoot[root] = hashes[i]
	}
}

func (f *fingerprints) of(root *entity.Row) plan.Hash {
	fingerprint, known := f.byRoot[root]
	if !known {
		fingerprint = f.hasher.Fingerprint(root)
		f.byRoot[root] = fingerprint
	}
	return fingerprint
}
