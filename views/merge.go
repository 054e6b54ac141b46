package views

import (
	"transport/internal/api"
	"transport/internal/plan"
)

// Conflicts are those of one merged entity.
type Conflicts struct {
	// Base is the import that both sides are held against.
	Base int64
	// Shown are the first of Count, of which Open have no side yet.
	Shown       []Conflict
	Count, Open int
}

// Conflict is one of them, as it is shown.
type Conflict struct {
	api.Conflict
	// ID names it to the server, and is the same in every plan.
	ID string
	// Contrast is set where the two values are too long, or too alike, to be told apart at a glance.
	Contrast *Column
	// HereRows and BundleRows are what each side has made of a whole row or list.
	HereRows, BundleRows []Row
	// Truncated is set where a long value, or a long list of rows, is shown only in part.
	Truncated bool
}

// The values of the buttons that take a side in every open conflict.
const (
	AllHere   = "all-here"
	AllBundle = "all-bundle"
)

func (c Conflict) buttonID(side plan.Side) string { return "take-" + c.ID + "-" + string(side) }

func (c Conflict) url(detail Detail) string { return detail.DecideURL + "&conflict=" + c.ID }
