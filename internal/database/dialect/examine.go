package dialect

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"transport/internal/entity"
	"transport/internal/schema"
)

// Examiner is what a dialect can say of whether an import would work. None of it changes anything.
type Examiner interface {
	// Examine looks at the server and at the link to it. It works on a server that is too old, too.
	Examine(ctx context.Context, db *sqlx.DB, dsn string) (Server, error)
	// CheckRights returns a finding for each right that is missing. The transaction is one
	// that BeginImport has started, and is rolled back.
	CheckRights(ctx context.Context, tx *sqlx.Tx, needs Needs) ([]Finding, error)
	// FirstColumnsOfIndexes names the column with which each of a table's indexes begins.
	FirstColumnsOfIndexes(ctx context.Context, tx *sqlx.Tx, table *schema.Table) ([]string, error)
	// Probes returns one for each type that the dialect treats in a way of its own.
	Probes(ctx context.Context, tx *sqlx.Tx) ([]Probe, error)
}

// Verdict says what a finding means for an import.
type Verdict string

// The verdicts. Only a failure keeps an import from working.
const (
	Passed  Verdict = "ok"
	Warning Verdict = "warning"
	Failed  Verdict = "failed"
)

// Finding is what one check found. Unless it passed, its detail ends with the way out.
type Finding struct {
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
}

// Pass returns a finding that all is well.
func Pass(detail string) Finding { return Finding{Verdict: Passed, Detail: detail} }

// Warn returns a finding with which an import works all the same.
func Warn(detail string) Finding { return Finding{Verdict: Warning, Detail: detail} }

// Fail returns a finding with which no import works.
func Fail(detail string) Finding { return Finding{Verdict: Failed, Detail: detail} }

// Server is what was found of a server.
type Server struct {
	Version, Encryption, Isolation Finding
	// Clock is the server's time. It is zero where the database has no clock of its own.
	Clock time.Time
}

// Needs is what an import has to be allowed.
type Needs struct {
	Write []*schema.Table
	Read  []*schema.Table
	// Migrate is set if Transport's own tables have yet to be made or changed.
	Migrate bool
}

// Probe is a temporary table in which to try one type out.
type Probe struct {
	// Create makes the table.
	Create string
	Table  *schema.Table
	// Number tells the rows apart. Drivers read a column that may be NULL in another way than one that may not.
	Number, Required, Optional *schema.Column
}

// NewProbe returns a probe of a column's type. The statement begins with create, and the type is spelt as declared.
func NewProbe(create string, table schema.Table, declared string, column schema.Column) Probe {
	number := &schema.Column{Name: "n", Type: entity.TypeInteger}
	number.Native.Type = "int"
	required, optional := column, column
	required.Name, required.Nullable = "required", false
	optional.Name, optional.Nullable = "optional", true
	table.Columns = []*schema.Column{number, &required, &optional}
	return Probe{
		Create:   create + " (n int NOT NULL, required " + declared + " NOT NULL, optional " + declared + " NULL)",
		Table:    &table,
		Number:   number,
		Required: &required,
		Optional: &optional,
	}
}
