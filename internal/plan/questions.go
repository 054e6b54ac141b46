package plan

import (
	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/schema"
)

// Wanted is what the target must be searched for.
type Wanted struct {
	// Like asks for the rows that have the keys of these.
	Like []*entity.Row
	// Keys asks for the rows that mappings name.
	Keys map[*entity.Table][]entity.Key
	// WithIDs asks for the rows that have the ids which these bring along.
	WithIDs []*entity.Row
	// Whole asks for every row of some tables, each with its entity.
	Whole []*catalog.Table
}

// Folds gives, for each column with a collation, one spelling of each text that has several.
type Folds map[*schema.Column]map[string]entity.Value

// Uses says what refers to some of the target's rows. A row that nothing refers to is left out.
type Uses map[*entity.Row][]Use

// Use counts the rows that refer to one row by one foreign key.
type Use struct {
	*schema.ForeignKey
	Count int
}

// HoldersWanted asks which of the target's rows have some values in one unique index.
type HoldersWanted struct {
	Table *catalog.Table
	Parts []PartWanted
}

// PartWanted is the values that are claimed in one field of a unique index.
type PartWanted struct {
	Field int
	// Column has the collation by which the index compares the field.
	Column *schema.Column
	// Values may repeat. Those of a reference are what its first column would store.
	Values []entity.Value
}

// Holders answers a [HoldersWanted].
type Holders struct {
	// Rows are at least those that have a wanted value in every part, with their references linked.
	Rows []*entity.Row
	// Folds is by the column of each part.
	Folds Folds
}

// BaseWanted asks how imports left an entity.
type BaseWanted struct {
	// Incoming is the version that the import would leave.
	Incoming *entity.Row
	// Here is the entity in the target. Where there is none, it is a stub with the key that it would have.
	Here *entity.Row
	// Guesses are the ways in which rows of its key may have been renamed by hand, in which case
	// history knows the entity under the old key.
	Guesses []RenameGuess
	// ByIdentity is set if only its identity matches the entity, so that history may know it under any key.
	ByIdentity bool
	// EvenIfUntouched asks for the baseline also where the entity is still as it was left.
	EvenIfUntouched bool
}

// RenameGuess is renames that may have been made by hand. Most are only mappings between two
// environments, so each counts only where it leads to a fingerprint.
type RenameGuess struct {
	// Group is the same for the guesses that can be tried at once, since each is about another row.
	Group   GuessGroup
	Renames []Rename
}

// GuessGroup names guesses by the table of the renamed rows, and by which of a row's former keys they try.
// It is zero for the guesses that several rows of one key were renamed, and for those of lapsed mappings.
type GuessGroup struct {
	Table *entity.Table
	Nth   int
}

// IsMetBy reports whether a baseline answers for all that the import could overwrite or delete.
func (w BaseWanted) IsMetBy(base *Baseline) bool {
	return w.Here.Stub || base.Covers(w.Incoming) && base.KnowsTablesOf(w.Here)
}

// Baselines says how imports left some entities, by the incoming version of each.
type Baselines map[*entity.Row]*Baseline
