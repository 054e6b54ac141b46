package review

import (
	"hash/maphash"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/secret"
)

// Sighting is what one plan found in the target. It has only hashes of that, so it outlives the plan.
type Sighting struct {
	matches map[Subject]match
	// versions is by the id of each entity of the target that is matched.
	versions map[plan.Hash]version
}

// match is the row of the target that a row of the source stands for.
type match struct {
	// id is zero where there is none.
	id      plan.Hash
	waiting bool
}

// version changes with all that an import could overwrite of an entity.
type version struct {
	fingerprint plan.Hash
	secrets     uint64
}

// secretSeed keeps a secret's hash from being of any use outside this process.
var secretSeed = maphash.MakeSeed()

// Sight returns what a plan found in the target.
func Sight(p *plan.Plan) *Sighting {
	s := &Sighting{matches: map[Subject]match{}, versions: map[plan.Hash]version{}}
	hasher := plan.NewHasher()
	for _, e := range p.Entities {
		id := hasher.ID(e.Here)
		s.matches[Of(e)] = match{id: id, waiting: e.Waiting}
		if e.Here != nil {
			s.versions[id] = version{fingerprint: hasher.Fingerprint(e.Here), secrets: hashSecrets(e.Here)}
		}
	}
	s.addMappings(p, hasher)
	return s
}

func (s *Sighting) addMappings(p *plan.Plan, hasher *plan.Hasher) {
	for _, m := range p.Mappings {
		s.matches[OfMapping(p, m)] = match{id: hasher.ID(p.Match(m.Row)), waiting: !m.Resolved()}
	}
}

// hashSecrets covers what a fingerprint leaves out, and an import may replace with consent.
func hashSecrets(root *entity.Row) uint64 {
	var sum uint64
	for row := range root.Tree() {
		for field := range row.Table.Fields {
			if secret.Is(row, field) && !row.Table.Fields[field].Local {
				sum += maphash.Bytes(secretSeed, row.Values.At(field))
			}
		}
	}
	return sum
}

// otherMatches returns the subjects that both sightings have, and match differently.
func (s *Sighting) otherMatches(other *Sighting) []Subject {
	var subjects []Subject
	for subject, here := range s.matches {
		if there, inBoth := other.matches[subject]; inBoth && there != here {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}

// otherVersions returns the subjects whose match is known in another version.
func (s *Sighting) otherVersions(known map[plan.Hash]version) []Subject {
	var subjects []Subject
	for subject, here := range s.matches {
		now, isEntity := s.versions[here.id]
		if earlier, isKnown := known[here.id]; isEntity && isKnown && earlier != now {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}
