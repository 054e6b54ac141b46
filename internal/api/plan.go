// Package api is the management API: its messages, the [Client] that sends them, and
// [Local], which answers them. Pages and the CLI render the same messages.
package api

import (
	"slices"

	"transport/internal/control"
	"transport/internal/entity"
	"transport/internal/history"
	"transport/internal/plan"
	"transport/internal/signature"
)

// Detail says how much of each entity a plan spells out.
type Detail string

// The levels of detail.
const (
	AllRows Detail = "all"
	// ChangedRows only counts the rows of a new entity, of which there may be millions.
	ChangedRows Detail = "changed"
	// Summary also only counts the rows of a deleted entity, and all rows of a plan that [Plan.IsLong].
	Summary Detail = "summary"
)

// Plan is what an import or an undo would change, or did.
type Plan struct {
	Digest   string        `json:"digest"`
	Source   string        `json:"source"`
	Target   string        `json:"target"`
	Summary  plan.Summary  `json:"summary"`
	Entities []Entity      `json:"entities"`
	Mappings []Mapping     `json:"mappings"`
	Blockers []Blocker     `json:"blockers"`
	Secrets  []plan.Secret `json:"secrets"`
	Notes    []string      `json:"notes"`
	// Warnings repeats the first of the notes, which the user must not miss.
	Warnings []string `json:"warnings,omitempty"`
	// Altered repeats the last of the notes as data. Only a plan that has been written can have any.
	Altered []plan.Alteration `json:"altered,omitempty"`
	// AfterApply are the catalog's steps that follow the writes.
	AfterApply []plan.AfterApply `json:"after_apply,omitempty"`
	Undoes     int64             `json:"undoes,omitempty"`
	ImportID   int64             `json:"import_id,omitempty"`
	// Rehearsed is set once the plan has been written, read back and rolled back without a fault.
	Rehearsed bool `json:"rehearsed,omitempty"`
	// Signer is nil if nobody signed the bundle, and for an undo.
	Signer *signature.Signer `json:"signer,omitempty"`
	// Policy is set if the target requires anything of a change.
	Policy *control.Policy `json:"policy,omitempty"`
	// RequestID is the request for approval that was made of the plan, or that it is applied under.
	RequestID int64 `json:"request_id,omitempty"`
	// Emergency is set once the plan is applied as one.
	Emergency bool `json:"emergency,omitempty"`
}

// OtherNotes returns the notes that are neither warnings nor alterations.
func (p *Plan) OtherNotes() []string {
	return slices.DeleteFunc(slices.Clone(p.Notes), func(note string) bool {
		isThisNote := func(a plan.Alteration) bool { return a.Note() == note }
		return slices.Contains(p.Warnings, note) || slices.ContainsFunc(p.Altered, isThisNote)
	})
}

// Mapping is how a mapped row is resolved, with its values if it is created.
type Mapping struct {
	history.Mapping
	Values []Value     `json:"values,omitempty"`
	Rows   []RowChange `json:"changes,omitempty"`
}

// Entity is what happens to one entity.
type Entity struct {
	Table    string      `json:"table"`
	Key      entity.Key  `json:"key"`
	Action   plan.Action `json:"action"`
	Selected bool        `json:"selected"`
	// TargetKey is set where a mapping or a copy gives it another key here.
	TargetKey entity.Key `json:"target_key,omitempty"`
	// RenamedFrom is the key that it has had here until now, where that is another.
	RenamedFrom entity.Key `json:"renamed_from,omitempty"`
	// Label is what people know it by, where the catalog gives one.
	Label  string `json:"label,omitempty"`
	UsedBy int    `json:"used_by,omitempty"`
	Drift  *Drift `json:"drift,omitempty"`
	// Removal is set if the import prunes, and its bundle lacks the entity. Key is then the target's.
	Removal *Removal    `json:"removal,omitempty"`
	Merge   *Merge      `json:"merge,omitempty"`
	Rows    RowCounts   `json:"rows"`
	Changes []RowChange `json:"changes,omitempty"`
	Values  []Value     `json:"values,omitempty"`
}

// Drift is what was changed in the target since an import left the entity.
type Drift struct {
	Import int64 `json:"import_id"`
	Both   bool  `json:"bundle_changed_too"`
	// Removed is set where the entity was deleted or renamed. There are no changes to list then.
	Removed bool `json:"removed,omitempty"`
	// CanMerge is set if a base is known.
	CanMerge bool        `json:"can_merge,omitempty"`
	Changes  []RowChange `json:"changes"`
}

// Value is a value of a new row that belongs to the target.
type Value struct {
	Table  string     `json:"table"`
	Key    entity.Key `json:"key"`
	Column string     `json:"column"`
	// Value is left out where nothing gives one.
	Value  Cell `json:"value,omitzero"`
	Secret bool `json:"secret,omitempty"`
}

// Blocker is one reason why a plan cannot be applied.
type Blocker struct {
	Kind  plan.BlockerKind `json:"kind"`
	Table string           `json:"table,omitempty"`
	Key   entity.Key       `json:"key,omitempty"`
	// Message gives the cause and the ways out, each with its flag if it has one.
	Message string `json:"message"`
	// Cause is the start of that, for a page.
	Cause string `json:"-"`
}

// KeyHere returns the key that the entity has, or will have, in the target.
func (e Entity) KeyHere() entity.Key {
	if e.TargetKey != nil {
		return e.TargetKey
	}
	return e.Key
}

// Name returns [Entity.KeyHere] as it is typed.
func (e Entity) Name() string { return e.KeyHere().String() }

// Words says whether the target alone changed the entity, or the bundle did too.
func (d Drift) Words() string {
	switch {
	case d.Removed:
		return "removed or renamed here"
	case d.Both:
		return "changed here and in the bundle"
	default:
		return "changed here only"
	}
}
