package api

import (
	"context"
	"fmt"
	"io"

	"transport/internal/audit"
	"transport/internal/auth"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/exporter"
	"transport/internal/history"
	"transport/internal/importer"
	"transport/internal/importsession"
	"transport/internal/plan"
)

// Local is a [Target] on this process's own database, for one caller. It turns what the importer
// and the exporter give into messages, and decides nothing itself.
type Local struct {
	Importer *importer.Importer
	Exporter *exporter.Exporter
	Caller   audit.Caller
	Role     auth.Role
}

// Run implements [Target].
func (l Local) Run(ctx context.Context, job Job) (*Plan, error) {
	alreadyRead := func(func(io.Reader) error) (Job, error) { return job, nil }
	return l.RunStreamed(ctx, alreadyRead)
}

// JobReader reads a job that arrives together with its bundle, which it passes to load.
type JobReader func(load func(bundle io.Reader) error) (Job, error)

// RunStreamed is Run for a job that has yet to be read. It takes a session before it reads, so
// that the cap on sessions bounds the uploads too.
func (l Local) RunStreamed(ctx context.Context, read JobReader) (*Plan, error) {
	var described *Plan
	err := l.Importer.WithSession(ctx, func(s *importsession.Session) error {
		job, err := read(func(bundle io.Reader) error { return l.Importer.Load(ctx, s, bundle) })
		defer job.Choices.Zero()
		if err != nil {
			return err
		}
		describe := func(o importer.Outcome) *Plan { return Describe(o, l.Exporter.Environment, job.Detail) }
		job.Request = l.OfCaller(job.Request)
		if job.Confirm != nil {
			job.Consent.Ask = func(o importer.Outcome) error { return job.Confirm(describe(o)) }
		}
		outcome, err := l.Importer.Do(ctx, s, job.Request)
		if outcome.Plan != nil {
			described = describe(outcome)
		}
		return err
	})
	return described, err
}

// Export implements [Target]. A server notes the export in the audit trail, and the caller hands
// the bundle out only if that succeeded.
func (l Local) Export(ctx context.Context, w io.Writer, e Export) (exporter.Result, error) {
	if err := l.Actor().Require(auth.ToOperate); err != nil {
		return exporter.Result{}, err
	}
	result, err := l.Exporter.Export(ctx, w, e.Request(l.Caller.Actor))
	if err != nil || l.Importer.Direct {
		return result, err
	}
	secrets := "without secrets"
	if e.IncludeSecrets {
		secrets = "with secrets"
	}
	detail := fmt.Sprintf("%s, %s, bundle %s", result.Summary(), secrets, result.Manifest.ContentHash)
	return result, l.Importer.Trail.Record(ctx, l.Caller.Event(l.Importer.Now(), audit.Exported, detail))
}

// History implements [Target].
func (l Local) History(ctx context.Context, search database.Search) (History, error) {
	underWay, err := l.Importer.AwaitHistory(ctx)
	if err != nil {
		return History{}, err
	}
	var exists bool
	err = l.Importer.DB.Read(ctx, func(tx *database.Tx) (err error) {
		exists, err = history.Exists(ctx, tx)
		return err
	})
	if err != nil || !exists {
		return History{Imports: []history.Import{}, UnderWay: underWay}, err
	}
	imports, err := history.List(ctx, l.Importer.DB, search)
	return History{Imports: imports, UnderWay: underWay}, err
}

// Record implements [Target].
func (l Local) Record(ctx context.Context, id int64, detail Detail) (*Record, error) {
	record, err := l.Importer.Record(ctx, id)
	if err != nil {
		return nil, err
	}
	described := &Record{
		Import:     record.Import,
		Mappings:   neverNil(record.Mappings),
		Choices:    record.Choices,
		Secrets:    neverNil(record.Secrets),
		Entities:   []Entity{},
		Skipped:    neverNil(record.Skipped),
		Notes:      neverNil(record.Notes),
		AfterApply: record.AfterApply,
	}
	d := describer{keys: &entity.KeyCache{}}
	var comparer plan.Comparer
	for _, change := range record.Changes() {
		e, changes := d.recorded(record, change, &comparer)
		e.Changes = d.rows(detail.listed(change.Action, changes))
		described.Entities = append(described.Entities, e)
	}
	return described, nil
}
