package plan

import (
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

// Folds gives, for each key column with a collation, one spelling of each text that has several.
type Folds map[*schema.Column]map[string]entity.Value

// Uses says what refers to some of the target's rows. A row that nothing refers to is left out.
type Uses map[*entity.Row][]Use

// Use counts the rows that refer to one row by one foreign key.
type Use struct {
	*schema.ForeignKey
	Count int
}

// Baselines says how imports left some of the target's entities.
type Baselines map[*entity.Row]*Baseline
