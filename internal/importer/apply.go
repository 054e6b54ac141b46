package importer

import (
	"context"
	"time"

	"transport/internal/database"
	"transport/internal/fault"
	"transport/internal/history"
	"transport/internal/importsession"
	"transport/internal/target"
)

// carryOut applies a request and leaves the outcome in its run, even if the caller goes away.
// A committed apply releases the session.
func (im *Importer) carryOut(ctx context.Context, s *importsession.Session, r Request, run *Run) {
	ctx = context.WithoutCancel(ctx)
	start := time.Now()
	err := catchPanic(func() (err error) {
		run.importID, err = im.apply(ctx, s, r, run)
		return err
	})
	outcome := outcomeLabel(err, committed)
	im.Metrics.ApplyDuration.WithLabelValues(string(outcome)).Observe(time.Since(start).Seconds())
	im.Log.InfoContext(ctx, "apply",
		"outcome", outcome, "import", run.importID, "actor", r.Caller.Actor, "duration", time.Since(start))
	if err != nil {
		run.err = fault.Report(ctx, im.Log, err)
		return
	}
	im.Sessions.Abandon(s.ID, importsession.Applied)
}

// apply plans again under the import lock, and writes that plan whole or not at all.
// It leaves the plan in the session, and returns the import's number.
func (im *Importer) apply(ctx context.Context, s *importsession.Session, r Request, run *Run) (int64, error) {
	var id int64
	err := im.DB.Write(ctx, func(tx *database.Tx) error {
		// The reviewed plan goes first, so that two large ones are never held at once.
		s.SetPlan(nil)
		work, err := im.beginPlanning(ctx, tx)
		if err != nil {
			return err
		}
		if s.Plan, err = work.plan(ctx, s, r.ChoicesWithConsent()); err != nil {
			return err
		}
		if err := r.checkApplicable(s.Plan); err != nil {
			return err
		}
		id, err = im.write(ctx, work, s, r, run)
		return err
	})
	if err != nil {
		return 0, im.explain(ctx, s, r, err)
	}
	return id, nil
}

// write writes the session's plan and its record.
func (im *Importer) write(
	ctx context.Context, work *planning, s *importsession.Session, r Request, run *Run,
) (int64, error) {
	if err := work.tx.Migrate(ctx, database.OwnMigrations); err != nil {
		return 0, err
	}
	heading := history.Import{
		Time:        im.Now(),
		Actor:       r.Caller.Actor,
		Address:     r.Caller.Address,
		Source:      s.Content.Manifest.Environment,
		ContentHash: s.Content.Manifest.ContentHash,
		Undoes:      s.Undoes(),
		Run:         run.ID,
	}
	entry, err := work.ledger.Begin(ctx, s.Plan, heading, s.Plan.Replayable(r.ChoicesWithConsent()))
	if err != nil {
		return 0, err
	}
	defer entry.Wait()
	writer := target.Writer{Tx: work.tx, Plan: s.Plan, Progress: func(done, total int) {
		run.setProgress(done, total)
		if r.Progress != nil {
			r.Progress(done, total)
		}
	}}
	if err := writer.Write(ctx); err != nil {
		return 0, err
	}
	return entry.Save(ctx)
}
