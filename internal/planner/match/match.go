// Package match is the planner's stage that finds which row of the target each incoming row is:
// by the user's mapping or rename, then by its identity, or else by its key. The rows of a list are
// paired by what they hold. Where it cannot know, the row waits.
package match

import (
	"maps"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/conform"
)

// Result pairs the incoming rows with the target's.
type Result struct {
	plan.Pairing
	// MappingOf says how each incoming row of a mapped table was resolved.
	MappingOf map[*entity.Row]*plan.Mapping
	// Renamed are the target's rows that have another key in the source, by the user's word or by their identity.
	Renamed map[*entity.Row]bool
	// Identified are the target's rows that were found by their identity.
	Identified map[*entity.Row]bool
	// ByPlace are the incoming rows of lists that nothing but their place pairs with their match.
	ByPlace map[*entity.Row]bool
	// Unmatchable is that of the earlier stage. Those rows wait.
	Unmatchable map[*entity.Row]bool
	// Collisions are the incoming rows that have one key in the target.
	Collisions []Collision
	// Displacements are the renames that were allowed onto a key that another row holds. A rule must block
	// each unless that row is deleted.
	Displacements []Displacement
	// Successions are the incoming rows that take the key which a renamed row gives up.
	Successions []Displacement
	// IdentityHolders are the incoming rows whose identity a mapping has left to another row of the target.
	IdentityHolders []Displacement
	// Copies are those of the source's whose original is an entity of the target, which stays as it is.
	Copies []conform.Copy
	// Removals has an entry for each entity that should go.
	Removals []Removal
	// Problems are those of the earlier stage, and why rows could not be matched.
	Problems plan.Problems
	// Collated is set if the target holds any two spellings of a key equal.
	Collated bool

	// isUndo is set if the source is the record of an import. That has the import's renames, so neither
	// identities nor the content of lists are needed, and both could pair rows otherwise than the import did.
	isUndo  bool
	pins    map[*entity.Row]conform.Pin
	waiting []bool
	// byTargetKey finds the rows that choices name.
	byTargetKey *conform.KeyIndex
}

// TargetHas reports whether a key is that of a row which was read. All those of mapped tables were.
func (r *Result) TargetHas(table *entity.Table, key entity.Key) bool {
	return len(r.byTargetKey.Find(table, key)) > 0
}

// Waiting reports whether it is not yet known which row of the target an incoming row is.
func (r *Result) Waiting(row *entity.Row) bool { return r.waiting[row.N] }

// IsPinned reports whether a merge has settled which row of the target an incoming row is, if any.
func (r *Result) IsPinned(row *entity.Row) bool {
	_, isPinned := r.pins[row]
	return isPinned
}

// Collision is an incoming row with the key of an earlier one.
type Collision struct{ First, Second *entity.Row }

// Displacement is an incoming row that takes the key of the target's row Holder.
type Displacement struct{ Row, Holder *entity.Row }

// Removal is an entity that should go, with the target's entities that have exactly its key.
type Removal struct {
	Source *entity.Row
	Here   []*entity.Row
}

// matcher is the state of one run of the stage.
type matcher struct {
	*Result
	choices    conform.Choices
	slots      *slots
	visited    []bool
	identities identities
	lists      lists
}

// Rows matches a source's rows with those of a snapshot that holds what the source wants.
func Rows(source *conform.Result, target *entity.Snapshot, folds plan.Folds) *Result {
	count := len(source.Incoming)
	r := &Result{
		Pairing:     plan.Pairing{Rows: source.Rows, Matches: make([]*entity.Row, count)},
		MappingOf:   map[*entity.Row]*plan.Mapping{},
		Renamed:     map[*entity.Row]bool{},
		Identified:  map[*entity.Row]bool{},
		ByPlace:     map[*entity.Row]bool{},
		Unmatchable: source.Unmatchable,
		Removals:    findRemovals(source.Removed, target),
		Problems:    maps.Clone(source.Problems),
		Collated:    len(folds) > 0,
		isUndo:      source.FromTarget,
		pins:        source.Pins,
		waiting:     make([]bool, count),
		byTargetKey: conform.NewKeyIndex(target.Set.Rows, (*entity.Row).Key),
	}
	for row := range source.Unmatchable {
		r.waiting[row.N] = true
	}
	m := &matcher{
		Result:  r,
		choices: source.Choices,
		slots:   newSlots(&r.Pairing, target.Set.Rows, folds),
		visited: make([]bool, count),
	}
	if !r.isUndo {
		m.identities = newIdentities(r.Incoming, target.Set.Rows)
	}
	// Renames claim their rows first, which frees the old keys for new rows.
	for _, row := range source.Choices.RowsWithMappings() {
		if !row.Table.Mapped {
			m.claimRenamed(row)
		}
	}
	for row, pin := range source.Pins {
		r.Matches[row.N] = pin.Here
		m.visited[row.N] = row.Stub
		if pin.ByPlace {
			r.ByPlace[row] = true
		}
	}
	for _, row := range r.Incoming {
		m.match(row)
	}
	m.findDisplaced()
	m.findIdentityHolders()
	for _, c := range source.Copies {
		s := m.slots.of(c.Original)
		if s.holder != nil && s.twin == nil && s.holder.Owner() == nil && !m.Renamed[s.holder] {
			r.Copies = append(r.Copies, conform.Copy{Incoming: c.Incoming, Original: s.holder})
		}
	}
	return r
}

// claimRenamed matches a row with the one that the user says it was. If the target has no such
// row, the rename may have been applied before, which matching by key will show.
func (m *matcher) claimRenamed(row *entity.Row) {
	rename := m.choices.MappingOf[row]
	found := m.byTargetKey.FindByID(row.Table, rename.To, rename.ToID)
	switch {
	case len(found) == 0:
	case len(found) > 1:
		m.waitAsAmbiguous(row, found[0], found[1])
	case m.Renamed[found[0]]:
		m.wait(row, plan.RenamedTwice(m.SourceName(row), found[0]))
	default:
		m.Matches[row.N] = found[0]
		if !row.Stub {
			m.Renamed[found[0]] = true
		}
	}
}

// match matches a row, after the rows that its key refers to.
func (m *matcher) match(row *entity.Row) {
	m.claimByIdentity(row.Table)
	if m.visited[row.N] {
		return
	}
	m.visited[row.N] = true
	for edge := range row.KeyEdges() {
		if edge.To == nil {
			continue
		}
		m.match(edge.To)
		if m.Waiting(edge.To) {
			m.waiting[row.N] = true
		}
	}
	switch {
	case row.Table.Mapped:
		m.matchMapped(row)
	case m.Waiting(row):
	case row.Table.IsList() && !row.Stub:
		m.pairList(row.Owner(), row.Table)
	default:
		m.matchByKey(row)
	}
}

func (m *matcher) matchByKey(row *entity.Row) {
	s := m.land(row)
	if here := m.Match(row); m.Identified[here] && (s.holder == here || s.twin == here) {
		// It has kept its key, so any other row with that key is no concern of its own.
		delete(m.Renamed, here)
		return
	}
	// A row that is being renamed gives its key up.
	if m.Renamed[s.holder] {
		if !row.Stub && m.Match(row) != s.holder {
			m.Successions = append(m.Successions, Displacement{Row: row, Holder: s.holder})
		}
		s.holder, s.twin = s.twin, nil
	}
	rename, isRename := m.choices.MappingOf[row]
	switch {
	case m.Match(row) != nil:
		m.checkNewKey(row, s.holder, rename)
	case s.holder != nil && s.holder.Hidden():
		m.wait(row, plan.RowIsHiddenBySource(m.SourceName(row)))
	case s.twin != nil:
		m.waitAsAmbiguous(row, s.twin, s.holder)
	case s.holder == nil && isRename:
		m.wait(row, plan.RenameOfMissingRow(m.SourceName(row), rename.To))
	default:
		m.Matches[row.N] = s.holder
	}
}

// checkNewKey notes a rename onto a key that another row of the target holds.
func (m *matcher) checkNewKey(row, holder *entity.Row, rename plan.MappingChoice) {
	if holder == nil || row.Stub {
		return
	}
	if rename.MayDisplace || m.Identified[m.Match(row)] {
		m.Displacements = append(m.Displacements, Displacement{Row: row, Holder: holder})
		return
	}
	m.Problems.Add(row, plan.WholeRow, plan.RenameOntoHeldKey(m.SourceName(row), m.Match(row), holder))
}

// land returns the slot of a row's key, and notes whether another incoming row got there first.
func (m *matcher) land(row *entity.Row) slot {
	s := m.slots.of(row)
	if row.Stub {
		return *s
	}
	if s.incoming == nil {
		s.incoming = row
	} else {
		m.Collisions = append(m.Collisions, Collision{First: s.incoming, Second: row})
	}
	return *s
}

func (m *matcher) wait(row *entity.Row, why plan.Blocker) {
	m.waiting[row.N] = true
	m.Problems.Add(row, plan.WholeRow, why)
}

func (m *matcher) waitAsAmbiguous(row, one, other *entity.Row) {
	table := m.Catalog.Of(row)
	m.wait(row, plan.KeyFitsSeveralRows(m.SourceName(row), one, other, table.Locate(one), table.Locate(other)))
}

func findRemovals(removed []*entity.Row, target *entity.Snapshot) []Removal {
	if len(removed) == 0 {
		return nil
	}
	hasher := plan.NewHasher()
	roots := map[plan.Hash][]*entity.Row{}
	for _, row := range target.Set.Rows {
		if !row.Stub && !row.Hidden() && row.Owner() == nil {
			id := hasher.ID(row)
			roots[id] = append(roots[id], row)
		}
	}
	removals := make([]Removal, len(removed))
	for i, root := range removed {
		removals[i] = Removal{Source: root, Here: roots[hasher.ID(root)]}
	}
	return removals
}
