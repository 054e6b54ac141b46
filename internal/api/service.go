package api

import (
	"context"
	"fmt"
	"io"

	"transport/internal/audit"
	"transport/internal/database"
	"transport/internal/exporter"
	"transport/internal/fault"
	"transport/internal/history"
	"transport/internal/importer"
	"transport/internal/importsession"
)

// Service is a [Target] on this process's own database, for one caller.
type Service struct {
	Importer *importer.Importer
	Exporter *exporter.Exporter
	Caller   audit.Caller
}

// Run implements [Target].
func (v Service) Run(ctx context.Context, job Job) (*Plan, error) {
	return v.RunFrom(ctx, func(load func(io.Reader) error) (Job, error) {
		if job.Bundle == nil {
			return job, nil
		}
		return job, load(job.Bundle)
	})
}

// RunFrom is Run for a job that arrives with its bundle, which read passes to load.
// The session is released however it ends.
func (v Service) RunFrom(ctx context.Context, read func(load func(io.Reader) error) (Job, error)) (p *Plan, err error) {
	err = v.Importer.Once(ctx, func(s *importsession.Session) error {
		job, err := read(func(r io.Reader) error { return v.Importer.Load(s, r) })
		defer job.Choices.Zero()
		if err == nil && s.File == nil {
			err = v.Importer.LoadUndo(ctx, s, job.Undo)
		}
		if err == nil {
			p, err = v.carry(ctx, s, job)
		}
		return err
	})
	return p, err
}

func (v Service) carry(ctx context.Context, s *importsession.Session, job Job) (*Plan, error) {
	if !job.Apply || job.Confirm != nil {
		if err := v.Importer.UnlockAndPlan(ctx, v.Caller, s, job.Passphrase, job.Choices); err != nil {
			return nil, err
		}
		p := Describe(s, v.Exporter.Environment, job.Detail)
		if !job.Apply {
			return p, nil
		}
		if err := job.confirm(p); err != nil {
			return p, err
		}
	} else if err := v.Importer.Unlock(ctx, v.Caller, s, job.Passphrase); err != nil {
		return nil, err
	}
	id, err := v.Importer.Apply(ctx, s, importer.Order{Caller: v.Caller, Choices: job.Choices, Expect: job.Expect, Progress: job.Progress})
	if s.Plan == nil || err != nil && fault.As(err).Code.Status() != fault.PlanBlocked.Status() {
		return nil, err
	}
	p := Describe(s, v.Exporter.Environment, job.Detail)
	p.ImportID = id
	return p, err
}

// confirm binds the job to a plan that its user has seen and accepted.
func (job *Job) confirm(p *Plan) error {
	switch {
	case job.Expect != "" && job.Expect != p.Digest:
		return importer.ErrStale()
	case len(p.Blockers) > 0:
		return importer.ErrBlocked(len(p.Blockers))
	}
	job.Expect = p.Digest
	return job.Confirm(p)
}

// Export implements [Target]. A server notes it in the audit trail, and the caller
// hands the bundle out only if that succeeded.
func (v Service) Export(ctx context.Context, w io.Writer, e Export) (exporter.Result, error) {
	result, err := v.Exporter.Export(ctx, w, e.Request(v.Caller.Actor))
	if err != nil || v.Importer.Direct {
		return result, err
	}
	detail := fmt.Sprintf("%s, %s secrets, bundle %s", result.Summary(), map[bool]string{true: "with", false: "without"}[e.IncludeSecrets], result.Manifest.ContentHash)
	return result, audit.Record(ctx, v.Importer.DB, v.Caller.Event(v.Importer.Now(), audit.Exported, detail))
}

// History implements [Target].
func (v Service) History(ctx context.Context, f database.Search) (History, error) {
	var kept bool
	err := v.Importer.DB.Read(ctx, func(tx *database.Tx) (err error) {
		kept, err = tx.Has(ctx, "transport_import")
		return err
	})
	if err != nil || !kept {
		return History{Imports: []history.Import{}}, err
	}
	imports, err := history.List(ctx, v.Importer.DB, f)
	return History{imports}, err
}

// Record implements [Target].
func (v Service) Record(ctx context.Context, id int64, detail Detail) (*Record, error) {
	r, err := v.Importer.Record(ctx, id)
	if err != nil {
		return nil, err
	}
	m := &Record{Import: r.Import, Mappings: list(r.Mappings), Choices: r.Choices, Secrets: list(r.Secrets), Entities: []Entity{}}
	for _, c := range r.Changes() {
		e, changes := Recorded(r, c)
		e.Changes = detail.rows(c.Action, changes)
		m.Entities = append(m.Entities, e)
	}
	return m, nil
}
