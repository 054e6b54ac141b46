package views

import "transport/internal/browse"

// Export is the export page.
type Export struct {
	Message Message
	Tables  []ExportTable

	// Rows is a page of the entities of Table that fit Search.
	Table  string
	Search string
	Page   int
	Pager  Pager
	Rows   []Pick
	// HiddenPicks are the values of the ticked boxes that are not on this page.
	HiddenPicks []string

	NoDependencies bool
	// Problem is why the selection cannot be exported.
	Problem  string
	Warnings []string
	// Selected and Dependencies count the bundle's entities. Reasons lists the first of them.
	Selected     int
	Dependencies int
	Reasons      []Reason

	IncludeSecrets bool
	// OwnPassphrase is set if the user types a passphrase in place of the generated one.
	OwnPassphrase       bool
	GeneratedPassphrase string
	// OverLimits is set once a download was held back for its size. The button then downloads it anyway.
	OverLimits bool
}

// Pick is a box that selects entities.
type Pick struct {
	ID, Value, Label string
	Ticked, Disabled bool
}

// ExportTable is a table that can be selected whole.
type ExportTable struct {
	browse.Table
	Pick
}

// Reason says why an entity is in a bundle.
type Reason struct {
	Entity Link
	// UsedBy is the entity that depends on it. It is empty if the entity is selected.
	UsedBy Link
}
