// Package doctor finds out whether an import can work on a database, and changes nothing there.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/fault"
)

// Check names what is looked at. The names are part of the JSON, and never change.
type Check string

// The checks, in the order of a report.
const (
	Connection Check = "connection"
	Version    Check = "version"
	Encryption Check = "encryption"
	Isolation  Check = "isolation"
	Clock      Check = "clock"
	Catalog    Check = "catalog"
	Indexes    Check = "indexes"
	Migrations Check = "migrations"
	Visibility Check = "visibility"
	Lock       Check = "lock"
	Rights     Check = "rights"
	Values     Check = "values"
	Directory  Check = "directory"
)

var databaseChecks = []Check{
	Connection, Version, Encryption, Isolation, Clock, Catalog, Indexes, Migrations, Visibility, Lock, Rights, Values,
}

// NotRun is the verdict on a check that needs what an earlier one found wanting.
const NotRun dialect.Verdict = "not_run"

// Finding is one result of one check.
type Finding struct {
	Check Check `json:"check"`
	dialect.Finding
}

// Report is all that was found.
type Report struct {
	// OK is set if nothing failed.
	OK       bool      `json:"ok"`
	Findings []Finding `json:"findings"`
}

// Count returns how many findings have a verdict.
func (r Report) Count(verdict dialect.Verdict) int {
	isOther := func(f Finding) bool { return f.Verdict != verdict }
	return len(slices.DeleteFunc(slices.Clone(r.Findings), isOther))
}

// Setup is what is examined. Each function's error becomes a finding.
type Setup struct {
	OpenDB      func(context.Context) (*database.DB, error)
	ReadCatalog func() (*catalog.File, error)
	// BuiltIn is set if the catalog is the built-in one.
	BuiltIn bool
	// VerifyDirectory is nil if there is no directory.
	VerifyDirectory func(context.Context) error
	Now             func() time.Time
}

// examination is the state of one call of [Examine].
type examination struct {
	Setup
	db       *database.DB
	findings []Finding
}

// Examine runs every check that can be run.
func Examine(ctx context.Context, setup Setup) Report {
	e := &examination{Setup: setup}
	e.examineDatabase(ctx)
	for _, check := range databaseChecks {
		if !slices.ContainsFunc(e.findings, func(f Finding) bool { return f.Check == check }) {
			e.add(check, dialect.Finding{Verdict: NotRun, Detail: "Mend what failed, and run this again."})
		}
	}
	slices.SortStableFunc(e.findings, func(a, b Finding) int {
		return slices.Index(databaseChecks, a.Check) - slices.Index(databaseChecks, b.Check)
	})
	if e.VerifyDirectory != nil {
		e.conclude(Directory, e.VerifyDirectory(ctx),
			"It takes the service account, and has the base DN and each group.")
	}
	report := Report{Findings: e.findings}
	report.OK = report.Count(dialect.Failed) == 0
	return report
}

func (e *examination) add(check Check, findings ...dialect.Finding) {
	for _, finding := range findings {
		e.findings = append(e.findings, Finding{Check: check, Finding: finding})
	}
}

// failed adds the finding of an error, and reports whether there is one.
func (e *examination) failed(check Check, err error) bool {
	switch {
	case err == nil:
		return false
	case fault.As(err) != nil:
		e.add(check, dialect.Fail(fault.As(err).Message))
	default:
		e.add(check, dialect.Fail("The database refused this check: "+strings.TrimSuffix(err.Error(), ".")+
			". An import would meet the same. "+reportIt))
	}
	return true
}

const reportIt = "Unless a DBA sees the cause, report it as a fault of Transport, with this output."

// conclude adds the finding of an error, or else that the check passed. It reports whether it did.
func (e *examination) conclude(check Check, err error, passed string) bool {
	if e.failed(check, err) {
		return false
	}
	e.add(check, dialect.Pass(passed))
	return true
}

func (e *examination) examineDatabase(ctx context.Context) {
	db, err := e.OpenDB(ctx)
	if e.failed(Connection, err) {
		return
	}
	defer db.Close()
	e.db = db
	before := e.Now()
	server, err := db.Examine(ctx)
	if !e.conclude(Connection, err, "The database "+db.Name+" answers.") {
		return
	}
	e.add(Clock, clockFinding(server.Clock, before, e.Now()))
	e.add(Version, server.Version)
	e.add(Encryption, server.Encryption)
	e.add(Isolation, server.Isolation)
	if server.Version.Verdict == dialect.Failed {
		return
	}
	tables, err := db.Inspect(ctx)
	if e.failed(Catalog, err) {
		return
	}
	needs := e.checkMigrations(ctx, tables)
	bound := e.checkCatalog(ctx, tables)
	if bound != nil {
		e.checkIndexes(ctx, bound)
		e.checkVisibility(tables, bound, needs.Write)
		addNeedsOf(bound, &needs)
	}
	if server.Isolation.Verdict != dialect.Failed && e.checkLockAndRights(ctx, needs, bound != nil) {
		e.checkValues(ctx, needs.Write)
	}
}

// mostSkew is how far apart two clocks may be before sign-ins and lockouts noticeably differ between nodes.
const mostSkew = time.Minute

// clockFinding holds the server's time against this machine's before and after it was asked for.
func clockFinding(server, before, after time.Time) dialect.Finding {
	const wayOut = "Each node's own clock dates history, and ends sign-ins and lockouts. Give them all one time source."
	switch {
	case server.IsZero():
		return dialect.Pass("The database has no clock but this machine's.")
	case before.Sub(server) > mostSkew:
		ahead := before.Sub(server).Round(time.Second)
		return dialect.Warn(fmt.Sprintf("This machine's clock is %s ahead of the database's. %s", ahead, wayOut))
	case server.Sub(after) > mostSkew:
		behind := server.Sub(after).Round(time.Second)
		return dialect.Warn(fmt.Sprintf("This machine's clock is %s behind the database's. %s", behind, wayOut))
	}
	return dialect.Pass("This machine's clock is within a minute of the database's.")
}
