package api

import (
	"context"
	"io"

	"transport/internal/database"
	"transport/internal/exporter"
	"transport/internal/history"
	"transport/internal/plan"
)

// Target is an environment, reached through its database or through its server.
type Target interface {
	// Run previews or applies an import or an undo, or asks for its approval. Where a plan was made, it is
	// returned even with an error.
	Run(ctx context.Context, job Job) (*Plan, error)
	Export(ctx context.Context, w io.Writer, e Export) (exporter.Result, error)
	History(ctx context.Context, search database.Search) (History, error)
	Record(ctx context.Context, id int64, detail Detail) (*Record, error)
	// Drift lists what was changed since imports left it. Patterns, if there are any, select the entities.
	Drift(ctx context.Context, patterns []string) (*DriftReport, error)
	ChangeControl
}

// Export asks for a bundle.
type Export struct {
	All            bool     `json:"all,omitempty"`
	Select         []string `json:"select,omitempty"`
	Exclude        []string `json:"exclude,omitempty"`
	With           []string `json:"with,omitempty"`
	NoDependencies bool     `json:"no_dependencies,omitempty"`
	IncludeSecrets bool     `json:"include_secrets,omitempty"`
	Passphrase     string   `json:"passphrase,omitempty"`
	NoEncrypt      bool     `json:"no_encrypt,omitempty"`
	Environment    string   `json:"environment,omitempty"`
	// WithinLimits is for the export page, which asks before it hands out a bundle that is over the limits.
	WithinLimits bool `json:"-"`
	// Expect is for that page too, which exports only the entities that it has listed.
	Expect exporter.Listing `json:"-"`
}

// Request returns the export as the exporter takes it.
func (e Export) Request(author string) exporter.Request {
	return exporter.Request{
		Selection: exporter.Selection{
			All:            e.All,
			Patterns:       e.Select,
			Exclude:        e.Exclude,
			With:           e.With,
			NoDependencies: e.NoDependencies,
		},
		Author:       author,
		Environment:  e.Environment,
		Secrets:      e.IncludeSecrets,
		Passphrase:   e.Passphrase,
		NoEncrypt:    e.NoEncrypt,
		WithinLimits: e.WithinLimits,
		Expect:       e.Expect,
	}
}

// The headers that describe an exported bundle.
const (
	SelectedHeader     = "Transport-Selected"
	DependenciesHeader = "Transport-Dependencies"
	WarningHeader      = "Transport-Warning"
)

// History is a page of imports, newest first.
type History struct {
	Imports []history.Import `json:"imports"`
	// UnderWay is set if an import was still being applied after the wait for it.
	UnderWay bool `json:"import_under_way,omitempty"`
}

// Record is one import with its changes.
type Record struct {
	history.Import
	Mappings []history.Mapping `json:"mappings"`
	Choices  plan.Choices      `json:"choices"`
	Secrets  []plan.Secret     `json:"secrets"`
	Entities []Entity          `json:"entities"`
	Skipped  []history.Skipped `json:"skipped"`
	Notes    []string          `json:"notes"`
	// AfterApply are the catalog's steps that followed the writes.
	AfterApply []plan.AfterApply `json:"after_apply,omitempty"`
}

// Recorded describes an entity that an import wrote, without its rows. It returns their changes apart.
func Recorded(r history.Record, c history.Change) (Entity, []plan.RowChange) {
	return describer{}.recorded(r, c, new(plan.Comparer))
}

func (d describer) recorded(r history.Record, c history.Change, comparer *plan.Comparer) (Entity, []plan.RowChange) {
	changes := comparer.CompareRecorded(c.Before, c.After, r.Renames...)
	row := c.Row()
	described := Entity{
		Table:    row.Table.Name,
		Key:      d.keys.Of(row),
		Action:   c.Action,
		Selected: true,
		Rows:     Count(changes),
	}
	described.Label = described.Key.Label()
	if c.Before != nil && !d.keys.Of(c.Before).Equal(described.Key) {
		described.RenamedFrom = d.keys.Of(c.Before)
	}
	return described, changes
}
