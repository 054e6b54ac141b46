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
	Incoming *entity.Row
	// Here is the entity in the target. Where there is none, it is a stub with the key that it would have.
	Here *entity.Row
	// MaybeRenamed has a rename for each row of the entity's key that is matched with one under another
	// key or spelling. Someone may have made it by hand, and history then knows the old key.
	MaybeRenamed []Rename
}

// IsMetBy reports whether a baseline answers for all that the import could overwrite or delete.
func (w BaseWanted) IsMetBy(base *Baseline) bool {
	return w.Here.Stub || base.Covers(w.Incoming) && base.knowsTablesOf(w.Here)
}

// Baselines says how imports left some entities, by the incoming version of each.
type Baselines map[*entity.Row]*Baseline
