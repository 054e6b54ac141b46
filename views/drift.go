package views

import (
	"time"

	"transport/internal/api"
)

// Drift is a page of what was changed in an environment since its imports.
type Drift struct {
	Environment string
	Checked     time.Time
	HasImports  bool
	Summary     api.DriftSummary
	Search      string
	Entities    []Drifted
	Pager       Pager
}

// Drifted is one entity with some of its changes.
type Drifted struct {
	api.DriftedEntity
	Shown []Row
	// MoreURL has the rows that follow, if there are any.
	MoreURL string
}

var driftLabels = map[api.DriftStatus]string{api.Changed: "Changed", api.Removed: "Removed", api.Created: "Created"}
