package plan

import (
	"slices"
	"strings"

	"transport/internal/entity"
)

// Side is one of the two versions between which a merge chooses. Empty means that none was taken.
type Side string

// The sides.
const (
	Here   Side = "here"
	Bundle Side = "bundle"
)

// Take settles the conflicts of one row, or only that in one of its columns.
type Take struct {
	Table  string     `json:"table"`
	Key    entity.Key `json:"key"`
	Column string     `json:"column,omitempty"`
	Side   Side       `json:"side"`
}

// IsAbout reports whether two takes name the same thing, whichever side each takes.
func (t Take) IsAbout(other Take) bool {
	return SameRow(t.Table, t.Key, other.Table, other.Key) && strings.EqualFold(t.Column, other.Column)
}

// Merged is how an entity's two versions were joined.
type Merged struct {
	// Base is the import that left the version against which both are held.
	Base int64
	// Offered is the bundle's version, which becomes the next base. It is nil for a removal.
	Offered   *entity.Row
	Conflicts []Conflict
	// JoinedByPlace names the rows of lists that get values from both sides, and have no identity to pair them by.
	JoinedByPlace []Name
	// NothingWritten is set if one side lacks the whole entity, and the target stays as it is.
	NothingWritten bool
}

// Open returns the conflicts in which no side is taken.
func (m *Merged) Open() []Conflict {
	return slices.DeleteFunc(slices.Clone(m.Conflicts), func(c Conflict) bool { return c.Side != "" })
}

// ConflictKind says what the two sides disagree on. Kinds are part of the API.
type ConflictKind string

// The kinds of conflict.
const (
	// InValue is a value that each side changed in its own way.
	InValue ConflictKind = "value"
	// RemovedHere and RemovedInBundle are rows that the other side changed, or has come to refer to.
	RemovedHere     ConflictKind = "removed_here"
	RemovedInBundle ConflictKind = "removed_in_bundle"
	// OnlyHere and OnlyInBundle are rows of a table that the base lacks.
	OnlyHere     ConflictKind = "only_here"
	OnlyInBundle ConflictKind = "only_in_bundle"
	// InOrder is a list whose two versions do not give one order. Its key is that of the list's owner.
	InOrder ConflictKind = "order"
)

// Conflict is something on which a merge needs the user's word.
type Conflict struct {
	Kind ConflictKind
	// Take names the conflict as a choice must, and has the side that was taken.
	Take
	// These are the versions of the row, or of each row of the list. A side that lacks the row has none.
	Base, Here, Bundle []*entity.Row
	// Renames are those made since the base.
	Renames []Rename
}

// ChangesHere returns what the target has made of the base's rows.
func (c Conflict) ChangesHere() []RowChange { return c.changesTo(c.Here) }

// ChangesInBundle returns what the source has made of them.
func (c Conflict) ChangesInBundle() []RowChange { return c.changesTo(c.Bundle) }

func (c Conflict) changesTo(side []*entity.Row) []RowChange {
	at := func(rows []*entity.Row, i int) *entity.Row {
		if i < len(rows) {
			return rows[i]
		}
		return nil
	}
	var changes []RowChange
	for i := range max(len(c.Base), len(side)) {
		changes = append(changes, Compare(at(c.Base, i), at(side, i), c.Renames...)...)
	}
	return changes
}
