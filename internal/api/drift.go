package api

import (
	"context"
	"strings"
	"time"

	"transport/internal/compare"
	"transport/internal/entity"
	"transport/internal/plan"
)

// DriftReport is what was changed in an environment since its imports.
type DriftReport struct {
	Target   string          `json:"target"`
	Checked  time.Time       `json:"checked"`
	Summary  DriftSummary    `json:"summary"`
	Entities []DriftedEntity `json:"entities"`
	// NoImports is set if nothing was ever imported, so that nothing can have drifted.
	NoImports bool `json:"no_imports,omitempty"`
}

// DriftStatus says what has become of an entity.
type DriftStatus string

// The statuses.
const (
	Changed DriftStatus = "changed"
	// Removed is said of one that was renamed too.
	Removed DriftStatus = "removed"
	// Created is said of one that an import left the environment without.
	Created DriftStatus = "created"
)

// DriftSummary counts the entities by their status.
type DriftSummary struct {
	Changed int `json:"changed"`
	Removed int `json:"removed"`
	Created int `json:"created"`
}

// DriftedEntity is one entity that is not as an import left it.
type DriftedEntity struct {
	Table  string      `json:"table"`
	Key    entity.Key  `json:"key"`
	Label  string      `json:"label,omitempty"`
	Status DriftStatus `json:"status"`
	// Import left it, at that time and from that source.
	Import   int64       `json:"import_id"`
	Imported time.Time   `json:"imported"`
	Source   string      `json:"source"`
	Rows     RowCounts   `json:"rows"`
	Changes  []RowChange `json:"changes"`
}

// Drift implements [Target].
func (l Local) Drift(ctx context.Context, patterns []string) (*DriftReport, error) {
	drift, err := compare.FindDrift(ctx, l.Importer.DB, l.Importer.Catalog, patterns)
	if err != nil {
		return nil, err
	}
	defer drift.Zero()
	report := &DriftReport{
		Target:    l.Exporter.Environment,
		Checked:   l.Importer.Now().UTC().Truncate(time.Second),
		Summary:   SummarizeDrift(drift),
		Entities:  make([]DriftedEntity, len(drift.Entities)),
		NoImports: !drift.HasImports,
	}
	d := describer{keys: &entity.KeyCache{}}
	for i, drifted := range drift.Entities {
		report.Entities[i] = OutlineDrifted(drifted)
		report.Entities[i].Changes = d.rows(drifted.Changes)
	}
	return report, nil
}

// OutlineDrifted describes an entity without its rows.
func OutlineDrifted(d compare.Drifted) DriftedEntity {
	key := d.Row().Key()
	return DriftedEntity{
		Table:    d.Row().Table.Name,
		Key:      key,
		Label:    key.Label(),
		Status:   statusOf(d),
		Import:   d.Since.ID,
		Imported: d.Since.Time,
		Source:   d.Since.Source,
		Rows:     Count(d.Changes),
	}
}

func statusOf(d compare.Drifted) DriftStatus {
	switch {
	case d.Here == nil:
		return Removed
	case d.Left == nil:
		return Created
	default:
		return Changed
	}
}

// Action returns what a plan would call such a change.
func (s DriftStatus) Action() plan.Action {
	return map[DriftStatus]plan.Action{Changed: plan.Update, Removed: plan.Delete, Created: plan.Create}[s]
}

// SummarizeDrift counts the entities.
func SummarizeDrift(drift *compare.Drift) DriftSummary {
	counts := map[DriftStatus]int{}
	for _, drifted := range drift.Entities {
		counts[statusOf(drifted)]++
	}
	return DriftSummary{Changed: counts[Changed], Removed: counts[Removed], Created: counts[Created]}
}

func (s DriftSummary) String() string {
	parts := []string{entity.Number(s.Changed) + " changed", entity.Number(s.Removed) + " removed or renamed"}
	if s.Created > 0 {
		parts = append(parts, entity.Number(s.Created)+" created where an import left none")
	}
	return strings.Join(parts, ", ")
}

// DriftLimits goes with every report.
const DriftLimits = "Local and secret values, mapped rows and entities that no import has listed are not looked at."

// NoDrift says that an environment has none, and why.
func NoDrift(environment string, hasImports bool) string {
	if !hasImports {
		return "No drift: nothing has been imported into " + environment + " yet."
	}
	return "No drift: what imports left in " + environment + " is unchanged."
}
