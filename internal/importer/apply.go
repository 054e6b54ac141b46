package importer

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"transport/internal/audit"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/history"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/internal/target"
)

// Order is one request to apply a session's bundle.
type Order struct {
	Caller  audit.Caller
	Choices plan.Choices
	// Expect is the digest of the plan that was reviewed. Empty takes any plan.
	Expect string
	// Progress, if set, is told how many rows are written.
	Progress func(done, total int)
}

// Blocked returns the fault of a plan that cannot be applied, or nil.
func Blocked(p *plan.Plan) error {
	if p.Applicable() {
		return nil
	}
	return ErrBlocked(len(p.Blockers))
}

// ErrBlocked is the fault of a plan with so many blockers.
func ErrBlocked(blockers int) error {
	return fault.New(fault.PlanBlocked, "The plan has %s, so nothing was changed. Each names its way out.", entity.Count(blockers, "blocker", "blockers"))
}

// ErrStale is the fault of a plan other than the one expected.
func ErrStale() error {
	return fault.New(fault.PlanStale, "Nothing was changed: the plan is stale, since this environment or the choices have changed after it was reviewed. Review the new plan, then apply that.")
}

// Apply plans again under the import lock, and writes that plan whole or not at
// all. It leaves the plan in the session, and returns the import's id. Once it has
// begun, it runs to its end even if its caller goes away.
func (im *Importer) Apply(ctx context.Context, s *importsession.Session, o Order) (int64, error) {
	run := im.runs.begin(s)
	im.run(ctx, s, o, run)
	return run.Outcome()
}

func (im *Importer) apply(ctx context.Context, s *importsession.Session, o Order, run *Run) (id int64, err error) {
	err = im.DB.Write(ctx, func(tx *database.Tx) error {
		s.SetPlan(nil) // a large one is not held twice
		if s.Plan, err = im.plan(ctx, tx, s, o.Choices, nil); err != nil {
			return err
		}
		if o.Expect != "" && o.Expect != s.Plan.Digest {
			return ErrStale()
		}
		if err := Blocked(s.Plan); err != nil {
			return err
		}
		id, err = im.write(ctx, tx, s, o, run)
		return err
	})
	if err != nil {
		return 0, im.explain(ctx, s, o, err)
	}
	return id, nil
}

func (im *Importer) write(ctx context.Context, tx *database.Tx, s *importsession.Session, o Order, run *Run) (int64, error) {
	if err := tx.Migrate(ctx, database.Own); err != nil {
		return 0, err
	}
	record := history.Import{
		Time: im.Now(), Actor: o.Caller.Actor, Address: o.Caller.Address, Run: run.ID,
		Source: s.Content.Manifest.Environment, ContentHash: s.Content.Manifest.ContentHash,
	}
	if s.Undo != nil {
		record.Undoes = s.Undo.Import
	}
	entry, err := history.Begin(ctx, tx, s.Plan, record, s.Plan.Replayable(o.Choices))
	if err != nil {
		return 0, err
	}
	defer entry.Wait()
	writer := target.Writer{Tx: tx, Plan: s.Plan, Progress: func(done, total int) {
		run.progress(done, total)
		if o.Progress != nil {
			o.Progress(done, total)
		}
	}}
	if err := writer.Write(ctx); err != nil {
		return 0, err
	}
	return entry.Save(ctx)
}

// explain turns the database's refusal into a fault that names the entity.
func (im *Importer) explain(ctx context.Context, s *importsession.Session, o Order, err error) error {
	batch, inBatch := errors.AsType[*target.WriteError](err)
	_, atCommit := errors.AsType[database.CommitError](err)
	reason, refused := im.DB.Refusal(err)
	switch {
	case atCommit && fault.Is(err, fault.DatabaseUnavailable):
		return fault.New(fault.DatabaseUnavailable, "The connection to the database was lost during the commit. The import was applied whole or not at all: history shows which.").Retry(fault.As(err).RetryAfter)
	case !refused || fault.As(err) != nil || !inBatch && !atCommit:
		return err
	}
	what := "the import at its commit"
	if inBatch {
		what = "one of " + entity.Count(len(batch.Rows), "row", "rows") + " of " + batch.Rows[0].Table.Name
		if name := im.culprit(ctx, s, o, batch); name != "" {
			what = name
		}
	}
	// The cause is not kept, since a trigger's words may quote a secret.
	return fault.New(fault.ApplyRefused, "Nothing was changed: the database refused %s. It said: %s. Correct the data or skip the entity, then try again.",
		what, strings.TrimSuffix(s.Plan.Redact(reason), "."))
}

func describe(row *entity.Row) string {
	if row.Owner() == nil {
		return row.String()
	}
	return fmt.Sprintf("%s, part of %s", row, row.Root())
}

var errRehearsal = errors.New("a rehearsal is always rolled back")

// culprit names the row that a batch failed on. A failed transaction cannot go
// on, so it writes the plan again in one that it rolls back.
func (im *Importer) culprit(ctx context.Context, s *importsession.Session, o Order, batch *target.WriteError) (name string) {
	if len(batch.Rows) == 1 {
		return describe(batch.Rows[0])
	}
	_ = im.DB.Write(ctx, func(tx *database.Tx) error { // what matters is whether name was found
		p, err := im.plan(ctx, tx, s, o.Choices, nil)
		if err != nil {
			return err
		}
		defer p.Zero()
		if p.Digest != s.Plan.Digest {
			return errRehearsal
		}
		writer := target.Writer{Tx: tx, Plan: p, Suspect: batch, Progress: func(int, int) {}}
		if failed, ok := errors.AsType[*target.WriteError](writer.Write(ctx)); ok && len(failed.Rows) == 1 {
			name = describe(failed.Rows[0])
		}
		return errRehearsal
	})
	return name
}
