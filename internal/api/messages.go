package api

import (
	"context"
	"encoding/json"
	"io"
	"math"
	"net/http"
	"time"

	"transport/internal/database"
	"transport/internal/exporter"
	"transport/internal/fault"
	"transport/internal/history"
	"transport/internal/importer"
	"transport/internal/plan"
)

// Target is an environment, reached through its database or through its server.
type Target interface {
	// Run previews or applies an import or an undo. Where a plan was made, it is
	// returned even with an error.
	Run(ctx context.Context, job Job) (*Plan, error)
	Export(ctx context.Context, w io.Writer, e Export) (exporter.Result, error)
	History(ctx context.Context, f database.Search) (History, error)
	Record(ctx context.Context, id int64, detail Detail) (*Record, error)
}

// Job is a request, and how its plan is to be shown.
type Job struct {
	importer.Request
	Detail Detail
	// Confirm is shown a plan that nothing blocks, and returns an error unless the user accepts it.
	// A job that applies a plan needs it, unless its consent is confirmed already.
	Confirm func(*Plan) error
}

// Export asks for a bundle.
type Export struct {
	All            bool     `json:"all,omitempty"`
	Select         []string `json:"select,omitempty"`
	NoDependencies bool     `json:"no_dependencies,omitempty"`
	IncludeSecrets bool     `json:"include_secrets,omitempty"`
	Passphrase     string   `json:"passphrase,omitempty"`
	NoEncrypt      bool     `json:"no_encrypt,omitempty"`
	Environment    string   `json:"environment,omitempty"`
}

// Request returns the export as the exporter takes it.
func (e Export) Request(author string) exporter.Request {
	return exporter.Request{
		Selection: exporter.Selection{All: e.All, Patterns: e.Select, NoDependencies: e.NoDependencies},
		Author:    author, Environment: e.Environment, Secrets: e.IncludeSecrets, Passphrase: e.Passphrase, NoEncrypt: e.NoEncrypt,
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
}

// Record is one import with its changes.
type Record struct {
	history.Import
	Mappings []history.Mapping `json:"mappings"`
	Choices  json.RawMessage   `json:"choices"`
	Secrets  []plan.Secret     `json:"secrets"`
	Entities []Entity          `json:"entities"`
}

// Recorded describes an entity that an import wrote, without its rows, and returns those.
func Recorded(r history.Record, c history.Change) (Entity, []plan.RowChange) {
	changes := plan.Compare(c.Before, c.After, r.Renames...)
	row := c.Row()
	return Entity{Table: row.Table.Name, Key: row.Key(), Action: c.Action, Selected: true, Rows: Count(changes)}, changes
}

// Problem is a fault as application/problem+json.
type Problem struct {
	Title         string     `json:"title"`
	Status        int        `json:"status"`
	Code          fault.Code `json:"code"`
	Detail        string     `json:"detail"`
	CorrelationID string     `json:"correlation_id,omitempty"`
	RetryAfter    int        `json:"retry_after,omitempty"` // seconds
	Plan          *Plan      `json:"plan,omitempty"`
}

// ProblemOf returns a fault as it is sent.
func ProblemOf(ctx context.Context, f *fault.Error) Problem {
	return Problem{
		Title: http.StatusText(f.Code.Status()), Status: f.Code.Status(), Code: f.Code, Detail: f.Message,
		CorrelationID: fault.CorrelationID(ctx), RetryAfter: int(math.Ceil(f.RetryAfter.Seconds())),
	}
}

// Fault reverses [ProblemOf].
func (p Problem) Fault() *fault.Error {
	return fault.New(p.Code, "%s", p.Detail).Retry(time.Duration(p.RetryAfter) * time.Second)
}
