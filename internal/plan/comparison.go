package plan

import "transport/internal/entity"

// Comparison is how a source and a target differ, with nothing decided and no history.
type Comparison struct {
	// Entities are those that differ, in the order of their keys.
	Entities []Compared
	// Mapped are those of mapped tables, which belong to their environments and so are no difference.
	Mapped []Compared
	// Same counts the entities that do not differ.
	Same int
	// Arena holds the values that were made for the source's rows.
	Arena *entity.Arena
}

// Compared is one entity in which two sides differ. A side that lacks it is nil.
type Compared struct {
	Source, Target *entity.Row
	// Changes lead from the target's version to the source's.
	Changes []RowChange
	// Problem says why the target's version cannot be told, if it cannot.
	Problem string
}
