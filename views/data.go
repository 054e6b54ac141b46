package views

import (
	"transport/internal/api"
	"transport/internal/audit"
	"transport/internal/auth"
	"transport/internal/browse"
	"transport/internal/bundle"
	"transport/internal/history"
	"transport/internal/plan"
)

// Step is a step of the wizard.
type Step int

// The steps. An undo has only the last ones.
const (
	UploadStep Step = iota
	UnlockStep
	MapStep
	ApplyStep
	Finished
)

var stepNames = []string{"Upload", "Unlock", "Map", "Apply"}

// Wizard is what every step shows.
type Wizard struct {
	Step        Step
	Session     string
	Environment string
	Source      string
	// Undoes is the import that is being taken back, or 0.
	Undoes  int64
	Message Message
}

// Upload is the first step.
type Upload struct {
	Wizard
	MostBytes int64
	TooLarge  string
}

// Unlock is the second step.
type Unlock struct {
	Wizard
	Manifest  bundle.Manifest
	Encrypted bool
}

// Map is the third step.
type Map struct {
	Wizard
	Action     string
	Groups     []MappingGroup
	Pager      Pager
	Unresolved int
	Values     Values
}

// MappingGroup is the mappings of one table.
type MappingGroup struct {
	Table    string
	Mappings []Mapping
}

// Mapping offers the rows to which one row may be mapped.
type Mapping struct {
	Field, From, Current string
	Status               plan.MappingStatus
	Options              []Option
	// Typed is set where there are too many to list.
	Typed bool
}

// Values is a page of the values of new rows.
type Values struct {
	Fields []Field
	Pager  Pager
}

// Field is one value that the user may change.
type Field struct {
	// ID changes with the value, so that a browser keeps what was typed over no other.
	ID, Name, Table, Key, Column, Value string
	Secret, Boolean, Multiline          bool
	// Fixed is set on a value too long to edit, of which Value is the start.
	Fixed                   bool
	Missing, Required, Null bool
}

// Review is the last step.
type Review struct {
	Wizard
	Summary plan.Summary
	Digest  string
	Tabs    []Tab
	// Blockers are the first of BlockerCount, which leaves out the consent to deletes.
	Blockers     []Blocker
	BlockerCount int
	Notes        []string
	// Query keeps the list as it is across a form.
	Query, Search, Show string
	Items               []Item
	Pager               Pager
	Values              Values
	Secrets             []plan.Secret
	SecretCount         int
	Choices             Standing
}

// Standing is the choices for all entities, and which of them matter.
type Standing struct {
	Conflicts, Drifts   int
	OnConflict, OnDrift plan.Decision
	OverwriteSecrets    bool
}

// Tab counts the entities of one kind, and lists them.
type Tab struct {
	Label, URL string
	Count      int
	Current    bool
}

// Blocker is a blocker, with the address of its entity if it has one.
type Blocker struct{ Message, URL string }

// Progress is an apply that is running.
type Progress struct {
	Wizard
	URL         string
	Done, Total int
}

// Report is a whole plan, for a change ticket.
type Report struct {
	Plan     *api.Plan
	Manifest bundle.Manifest
	By, At   string
	// Blockers leave out the consent to deletes, which the review asks for with Apply.
	Blockers []string
	Items    []Item
	// FullURL has every row of new entities too, where this has not.
	FullURL string
}

// Imports is a page of history.
type Imports struct {
	Search  string
	Imports []history.Import
	Pager   Pager
}

// Record is one import.
type Record struct {
	history.Import
	CanUndo  bool
	Mappings []history.Mapping
	Secrets  []plan.Secret
	Choices  string
	Search   string
	Items    []Item
	Pager    Pager
}

// Audit is a page of the audit trail.
type Audit struct {
	Search string
	Events []audit.Event
	Pager  Pager
}

// Keys is a page of one table's rows.
type Keys struct {
	Table, Search string
	Rows          []Link
	Pager         Pager
}

// Entity is one entity of this environment.
type Entity struct {
	Link
	Twins        string
	Rows         []Row
	Pager        Pager
	Uses, UsedBy Neighbours
}

// Neighbours are the first entities that use another or are used by it.
type Neighbours struct {
	Links []Link
	// Others counts, in words, those that are not listed.
	Others []string
}

// Export is the export page.
type Export struct {
	Message       Message
	Tables        []ExportTable
	Table, Search string
	Page          int
	Pager         Pager
	Rows          []Pick
	// Elsewhere are the picks that have no box on this page.
	Elsewhere      []string
	NoDependencies bool
	// Problem is why the selection cannot be exported.
	Problem                string
	Warnings               []string
	Selected, Dependencies int
	Reasons                []Reason

	Secrets, Own, Anyway bool
	Generated            string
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

// Reason says why an entity is in a bundle. Because is empty if it is selected.
type Reason struct{ Entity, Because Link }

// Accounts is the page of local accounts and tokens.
type Accounts struct {
	Message   Message
	Accounts  []auth.Account
	Tokens    []auth.Token
	NewToken  string
	Directory bool
}
