package importer

import (
	"context"
	"fmt"
	"time"

	"transport/internal/audit"
	"transport/internal/control"
	"transport/internal/database"
	"transport/internal/fault"
	"transport/internal/history"
	"transport/internal/importsession"
	"transport/internal/target"
)

// carryOut applies or rehearses a request, and leaves the outcome in its run.
func (im *Importer) carryOut(ctx context.Context, s *importsession.Session, r Request, run *Run) {
	var err error
	if r.Rehearse {
		err = im.rehearse(ctx, s, r, run)
	} else {
		err = im.apply(ctx, s, r, run)
	}
	if err != nil {
		run.err = fault.Report(ctx, im.Log, err)
	}
}

// apply commits a request's plan, even if the caller goes away, and then releases the session.
func (im *Importer) apply(ctx context.Context, s *importsession.Session, r Request, run *Run) error {
	ctx = context.WithoutCancel(ctx)
	start := time.Now()
	err := catchPanic(func() (err error) {
		run.importID, err = im.planAndWrite(ctx, im.DB.Write, s, r, run)
		return err
	})
	if err != nil && r.RequestID != 0 {
		err = catchPanic(func() error { return im.voidIfMoved(ctx, s, r, err) })
	}
	outcome := outcomeLabel(err, committed)
	im.Metrics.ApplyDuration.WithLabelValues(string(outcome)).Observe(time.Since(start).Seconds())
	im.Log.InfoContext(ctx, "apply",
		"outcome", outcome, "import", run.importID, "actor", r.Caller.Actor, "duration", time.Since(start))
	if err == nil {
		im.Sessions.Abandon(s.ID, importsession.Applied)
	}
	return err
}

// rehearse does all that apply does in the database, the record included, and rolls it back.
func (im *Importer) rehearse(ctx context.Context, s *importsession.Session, r Request, run *Run) error {
	if err := im.auditRehearsal(ctx, s, r); err != nil {
		return err
	}
	start := time.Now()
	err := catchPanic(func() error {
		_, err := im.planAndWrite(ctx, im.DB.Rehearse, s, r, run)
		return err
	})
	im.Log.InfoContext(ctx, "rehearsal",
		"outcome", outcomeLabel(err, rehearsed), "actor", r.Caller.Actor, "duration", time.Since(start))
	return err
}

// auditRehearsal comes first, since triggers may act beyond the transaction, however that ends.
// Without a policy, a rehearsal on the database itself writes nothing, as a preview and an export do.
func (im *Importer) auditRehearsal(ctx context.Context, s *importsession.Session, r Request) error {
	if im.Direct && !s.Vetting.Policy.IsOn() {
		return nil
	}
	manifest := s.Content.Manifest
	detail := fmt.Sprintf("import from %s, bundle %s", manifest.Environment, manifest.ContentHash)
	if s.Undo != nil {
		detail = fmt.Sprintf("undo of import %d", s.Undoes())
	}
	return im.Trail.Record(ctx, r.Caller.Event(im.Now(), audit.Rehearsed, detail))
}

// transactor runs work under the import lock, and then commits or rolls back.
type transactor func(ctx context.Context, work func(*database.Tx) error) error

// planAndWrite plans again under the import lock, and writes that plan whole or not at all.
// It leaves the plan in the session, and returns the import's number.
func (im *Importer) planAndWrite(
	ctx context.Context, transact transactor, s *importsession.Session, r Request, run *Run,
) (int64, error) {
	id, err := im.writeWhenFree(ctx, transact, s, r, run)
	if im.DB.MayHaveCommitted(err) {
		return im.settleCommit(ctx, s, run, err)
	}
	if err != nil {
		return 0, im.explain(ctx, s, r, err)
	}
	return id, nil
}

// writeWhenFree starts over whenever a write gets into a deadlock, for as long as a writer waits.
// The rollback in between lets the application finish.
func (im *Importer) writeWhenFree(
	ctx context.Context, transact transactor, s *importsession.Session, r Request, run *Run,
) (id int64, err error) {
	const pause = 300 * time.Millisecond
	var deadline time.Time
	for {
		wasWriting := false
		err := transact(ctx, func(tx *database.Tx) error {
			admitted, err := im.admit(ctx, tx, s, r)
			if err != nil {
				return err
			}
			work, err := im.planAndLock(ctx, tx, s, r)
			if err != nil {
				return err
			}
			wasWriting = true
			if deadline.IsZero() {
				deadline = time.Now().Add(im.DB.Wait())
			}
			return tx.GiveWay(ctx, func() (err error) {
				id, err = im.write(ctx, work, s, r, run, admitted)
				return err
			})
		})
		if !wasWriting || !fault.Is(err, fault.Busy) || time.Now().After(deadline) {
			return id, err
		}
		time.Sleep(pause)
	}
}

// admit asks change control under the import lock, which every change to the policy or to a request waits for.
func (im *Importer) admit(
	ctx context.Context, tx *database.Tx, s *importsession.Session, r Request,
) (history.Control, error) {
	return im.Control.Admit(ctx, tx, control.Change{
		Actor:         r.actor(),
		Justification: r.Justification,
		File:          s.File,
		Undoes:        s.Undoes(),
		RequestID:     r.RequestID,
		Digest:        r.Expect,
		Rehearsal:     r.Rehearse,
	})
}

// mostPlans is how often one apply plans before it gives way to the application.
const mostPlans = 5

// planAndLock plans until it holds the locks of a plan whose rows have not moved. It leaves that plan in the session.
func (im *Importer) planAndLock(
	ctx context.Context, tx *database.Tx, s *importsession.Session, r Request,
) (*planning, error) {
	for range mostPlans {
		// The earlier plan goes first, so that two large ones are never held at once.
		s.SetPlan(nil)
		work, err := im.beginPlanning(ctx, tx)
		if err != nil {
			return nil, err
		}
		if s.Plan, err = work.plan(ctx, s, r.ChoicesWithConsent()); err != nil {
			return nil, planningError{err}
		}
		if err := r.checkApplicable(s.Plan); err != nil {
			followStalePlan(s, r)
			return nil, err
		}
		if unmoved, err := work.reader.Lock(ctx, s.Plan); err != nil || unmoved {
			return work, err
		}
	}
	return nil, database.ErrRowsInUse()
}

// write writes the session's plan and its record, and spends the request that it is under.
func (im *Importer) write(
	ctx context.Context, work *planning, s *importsession.Session, r Request, run *Run, admitted history.Control,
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
		Exported:    s.Content.ExportTime(),
		Undoes:      s.Undoes(),
		Run:         run.ID,
		Control:     admitted,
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
	s.Plan.Altered = writer.Altered
	if r.RequestID != 0 {
		if err := im.Control.Spend(ctx, work.tx, r.actor(), admitted, entry.ID()); err != nil {
			return 0, err
		}
	}
	return entry.Save(ctx, im.Trail)
}
