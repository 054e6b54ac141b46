package undo

import (
	"context"
	"iter"

	"transport/internal/entity"
	"transport/internal/plan"
)

// History answers an undo's questions about what came after its import.
type History interface {
	// RenamedBetween returns what the imports after one have renamed, up to and including the last.
	RenamedBetween(after, last int64) []plan.Rename
	// UndoneBy returns the undo that has taken all of an import back, or 0.
	UndoneBy(ctx context.Context, id int64) (int64, error)
	// ImportsAfter yields the later imports and undos that changed anything, oldest first.
	ImportsAfter(ctx context.Context, id int64) iter.Seq2[LaterImport, error]
}

// LaterImport is an import or an undo that came after the one which is taken back.
type LaterImport struct {
	ID int64
	// Undoes is the import that it took back, or 0.
	Undoes int64
	Writes []Write
}

// Write is an entity as an import found it and as it left it. Either is nil where there was none.
type Write struct{ Before, After *entity.Row }
