// Package plan works out what an import would change. It does no I/O: a [Draft]
// says what it needs to know of the target, and is told.
package plan

import (
	"fmt"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
)

// Action is what a plan does to an entity or to one of its rows.
type Action string

// The actions. Only an undo deletes an entity, and only a row can move.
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
	Catalog *catalog.Catalog
	// Digest changes whenever what would be written or overwritten does.
	Digest   string
	Summary  Summary
	Entities []*Entity
	Mappings []*Mapping
	Blockers []Blocker
	Secrets  []Secret
	Renames  []Rename
	Notes    []string
	// Steps are the writes in order. A plan with blockers is never written.
	Steps []Step

	draft *Draft
}

// Summary counts entities by action, mapped ones apart.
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

// Entity is what happens to one entity.
type Entity struct {
	Table    string
	Key      entity.Key // as the source has it
	Selected bool
	Action   Action
	// Intent is what the action would be if nothing blocked or skipped it.
	Intent Action
	// Choice is what the user chose for this entity alone.
	Choice EntityChoice
	// Before is the target's entity and After the bundle's. Either may be nil.
	Before, After *entity.Row
	Drift         *Drift
	// UsedBy counts the target's rows that refer to a differing dependency.
	UsedBy int
	// Undecided is set while the user must say whether to overwrite it.
	Undecided bool
	// Waiting is set while a mapping or an ambiguous key hides what would happen.
	Waiting bool
	// Unneeded is set on a dependency of nothing that is imported.
	Unneeded bool

	sum     Hash          // of After, once it is worked out
	left    []*entity.Row // the rows of Before that After lacks
	mapping *Mapping
	needed  bool
}

// Name names the entity in a message.
func (e *Entity) Name() string { return entity.Name(e.Table, e.Key) }

// Written reports whether the plan changes the entity.
func (e *Entity) Written() bool {
	return e.Action == Create || e.Action == Update || e.Action == Delete
}

// Taken reports whether the target ends up with the bundle's version.
func (e *Entity) Taken() bool {
	return e.After != nil && (e.Written() || e.Action == Unchanged && e.mapping == nil && !e.Unneeded)
}

// BlockerKind names a kind of blocker. Kinds are part of the API.
type BlockerKind string

// The kinds of blocker.
const (
	UnresolvedMapping  BlockerKind = "unresolved_mapping"
	UndecidedConflict  BlockerKind = "undecided_conflict"
	UndecidedDrift     BlockerKind = "undecided_drift"
	DeletesNeedConsent BlockerKind = "deletes_need_consent"
	MissingReference   BlockerKind = "missing_reference"
	AmbiguousKey       BlockerKind = "ambiguous_key"
	KeyCollision       BlockerKind = "key_collision"
	ValueDoesNotFit    BlockerKind = "value_does_not_fit"
	ColumnMismatch     BlockerKind = "column_mismatch"
	MissingSecret      BlockerKind = "missing_secret"
	StillReferenced    BlockerKind = "still_referenced"
	OtherOwner         BlockerKind = "other_owner"
	Cycle              BlockerKind = "cycle"
	ChangedSince       BlockerKind = "changed_since"
)

// Blocker is one reason why a plan cannot be applied, and the way out.
type Blocker struct {
	Kind    BlockerKind `json:"kind"`
	Table   string      `json:"table,omitempty"`
	Key     entity.Key  `json:"key,omitempty"`
	Message string      `json:"message"`
}

// Secret is a secret of the target from which the bundle's differs.
type Secret struct {
	Table    string     `json:"table"`
	Key      entity.Key `json:"key"`
	Column   string     `json:"column"`
	Replaced bool       `json:"replaced"`
}

// Rename is a row that keeps its id under a new key.
type Rename struct {
	Table  string     `json:"table"`
	From   entity.Key `json:"from"`
	To     entity.Key `json:"to"`
	FromID Hash       `json:"from_id"`
	ToID   Hash       `json:"to_id"`
}

// Zero overwrites the values that the plan made or read from the target.
func (p *Plan) Zero() {
	if p != nil {
		p.draft.Zero()
	}
}

// Stored returns the target's row that a row of the plan stands for, or the row
// itself where it is new.
func (p *Plan) Stored(row *entity.Row) *entity.Row { return p.draft.stored(row) }

// IsNew reports whether a row is the bundle's, and has no match in the target.
func (p *Plan) IsNew(row *entity.Row) bool {
	n := p.draft.node(row)
	return n != nil && n.match == nil
}

// Applicable reports whether nothing stands in the plan's way.
func (p *Plan) Applicable() bool { return len(p.Blockers) == 0 && len(p.draft.stopped) == 0 }

// IsUndo reports whether the plan takes an import back.
func (p *Plan) IsUndo() bool { return p.draft.undo != nil }

// Deletes reports whether the plan deletes any row of an entity.
func (p *Plan) Deletes(e *Entity) bool {
	return slices.ContainsFunc(e.left, func(row *entity.Row) bool { return p.draft.doomed[row] == e })
}

// Created returns the mapped rows that the plan creates, as entities.
func (p *Plan) Created() []*Entity {
	var created []*Entity
	for _, m := range p.Mappings {
		if m.Status == Creating {
			created = append(created, m.Entity)
		}
	}
	return created
}

// block records a blocker once, however many entities it stops.
func (d *Draft) block(e *Entity, kind BlockerKind, format string, args ...any) {
	b := Blocker{Kind: kind, Message: fmt.Sprintf(format, args...)}
	if e != nil {
		b.Table, b.Key = e.Table, e.Key
		d.stopped = append(d.stopped, e)
	}
	if !d.said[b.Message] {
		d.said[b.Message] = true
		d.plan.Blockers = append(d.plan.Blockers, b)
	}
}
