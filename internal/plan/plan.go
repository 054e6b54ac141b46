// Package plan is the plain data of an import: the user's choices, and the plan that says what
// would change and what stands in the way. Package planner makes plans.
package plan

import (
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
)

// Action is what a plan does to an entity or to one of its rows.
type Action string

// The actions. Only a row can move, and only an entity can be unchanged, skipped or blocked.
const (
	Create    Action = "create"
	Update    Action = "update"
	Delete    Action = "delete"
	Move      Action = "move"
	Unchanged Action = "unchanged"
	Skipped   Action = "skip"
	Blocked   Action = "blocked"
)

// Plan is every change of one import, and all that stands in its way.
type Plan struct {
	// Pairing has the incoming rows, each with the row of the target that it stands for.
	Pairing
	// Target is what was read of the target.
	Target *entity.Snapshot

	// Digest changes whenever what would be written or overwritten does.
	Digest  string
	Summary Summary
	// Entities leaves out those of mapped tables. Those that the source lacks come last.
	Entities []*Entity
	// Mappings are the mapped rows that the import needs, parents first.
	Mappings []*Mapping
	// NamedParents are what the user chose for the parents of those that they named. The import does not
	// need them, but a remembered mapping holds only while its parents are resolved.
	NamedParents []*Mapping
	// Created are the mapped rows that the plan creates, as entities.
	Created []*Entity
	// Originals are the target's entities that stay as they are, since the source's come as copies.
	// It leaves out those that have drift.
	Originals []*entity.Row
	// Forgotten are the entities that were removed here by hand, and that a pruning bundle lacks too.
	Forgotten []Vanished
	// Moved are the target's rows that leave one entity for another.
	Moved    map[*entity.Row]bool
	Blockers []Blocker
	Secrets  []Secret
	Renames  []Rename
	// AfterApply are the catalog's steps that these writes call for, in the order in which they run.
	AfterApply []AfterApply
	// Warnings are the notes that the user must not miss.
	Warnings []string
	Notes    []string
	// RestoresLess is set on an undo that the catalog, or a lack of consent, keeps from restoring a value.
	RestoresLess bool
	// Altered is filled in once the plan has been written and read back.
	Altered []Alteration

	// Applicable is set if nothing stands in the plan's way. Only then may Steps be written.
	Applicable bool
	Steps      []Step

	// Arenas hold the values that were made for the incoming rows.
	Arenas []*entity.Arena
}

// Summary counts entities by action. Mapped rows are counted apart.
type Summary struct {
	Create    int `json:"create"`
	Update    int `json:"update"`
	Delete    int `json:"delete"`
	Unchanged int `json:"unchanged"`
	Skip      int `json:"skip"`
	Blocked   int `json:"blocked"`
	// RowsDeleted counts the deleted rows of every entity.
	RowsDeleted int `json:"rows_deleted"`
	// MappedCreated counts the mapped rows created on request.
	MappedCreated int `json:"mapped_created"`
}

// Changes counts the entities and mapped rows that are written.
func (s Summary) Changes() int { return s.Create + s.Update + s.Delete + s.MappedCreated }

// Secret names a secret of the target from which the bundle's differs.
type Secret struct {
	Table    string     `json:"table"`
	Key      entity.Key `json:"key"`
	Column   string     `json:"column"`
	Replaced bool       `json:"replaced"`
	// ByPlace is set on one that stays with a row of a list which was paired by its place alone.
	// The bundle may have no value for it then.
	ByPlace bool `json:"by_place,omitempty"`
}

// Rename is a row that keeps its id under a new key.
type Rename struct {
	Table  string     `json:"table"`
	From   entity.Key `json:"from"`
	To     entity.Key `json:"to"`
	FromID Hash       `json:"from_id"`
	ToID   Hash       `json:"to_id"`
}

// AfterApply is a step of the catalog that follows the writes.
type AfterApply struct {
	// Tables are those of the step's that the plan writes.
	Tables []string `json:"tables"`
	// SQL runs in the transaction, and Tell is shown with the result. Either may be empty.
	SQL  string `json:"sql,omitempty"`
	Tell string `json:"tell,omitempty"`
	// Line is where the catalog file has the step.
	Line int `json:"line"`
}

// Step is one statement's worth of writes, all alike.
type Step struct {
	Action Action // Create, Update or Delete
	Table  *catalog.Table
	// Fields are the fields that the step writes.
	Fields []int
	// Placeholders are those of Fields that get a passing value, which stays until a later step
	// writes the real one or deletes the row.
	Placeholders []int
	// Rows are incoming rows, or the target's where they are deleted.
	Rows []*entity.Row
	// MadeAgain is set if the rows that are created have predecessors, from which they take what they lack.
	MadeAgain bool
}

// AllEntities returns the mapped rows that the plan creates, followed by its other entities.
func (p *Plan) AllEntities() []*Entity { return slices.Concat(p.Created, p.Entities) }

// AllNotes returns the warnings, the other notes, and what the read-back has found.
func (p *Plan) AllNotes() []string {
	notes := slices.Concat(p.Warnings, p.Notes)
	for _, a := range p.Altered {
		notes = append(notes, a.Note())
	}
	return notes
}

// Obstacles returns the blockers that consent alone cannot clear. Those that it can come last, so
// the result is a part of Blockers and no copy: a page asks for it, and there may be one for each row.
func (p *Plan) Obstacles() []Blocker {
	end := len(p.Blockers)
	for end > 0 && p.Blockers[end-1].Offers(AllowDeletes) {
		end--
	}
	return p.Blockers[:end:end]
}

// Zero overwrites the values that the plan made or read from the target. A nil plan has none.
func (p *Plan) Zero() {
	if p == nil {
		return
	}
	p.Target.Zero()
	for _, arena := range p.Arenas {
		arena.Zero()
	}
}
