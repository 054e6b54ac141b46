package importer

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/internal/secret"
	"transport/internal/target"
)

// explain turns the failure of an apply or a rehearsal into what may be shown and logged. Whatever
// kind of error it is, a trigger may have worded it and quoted a secret.
func (im *Importer) explain(ctx context.Context, s *importsession.Session, r Request, err error) error {
	if s.Plan == nil {
		// Nothing was written, so no trigger has run.
		return err
	}
	if step, inStep := errors.AsType[*target.StepError](err); inStep {
		return im.explainStep(ctx, s.Plan, step)
	}
	batch, inBatch := errors.AsType[*target.WriteError](err)
	_, atCommit := errors.AsType[database.CommitError](err)
	_, deferred := errors.AsType[database.DeferredError](err)
	reason, refused := im.DB.Refusal(err)
	switch {
	case refused && inBatch:
		return errRefused(im.nameRefusedRow(ctx, s, r, batch), im.redactReason(ctx, s.Plan, reason))
	case refused && (atCommit || deferred):
		return errRefused("the import at its commit"+afterSteps(s.Plan), im.redactReason(ctx, s.Plan, reason))
	default:
		return im.redactError(ctx, s.Plan, err)
	}
}

// explainStep words the failure of an after_apply step. Only trouble with the database itself is no refusal.
func (im *Importer) explainStep(ctx context.Context, p *plan.Plan, failure *target.StepError) error {
	refusal := func(format string, args ...any) error {
		step := fmt.Sprintf("the after_apply step on line %d of the catalog", failure.Step.Line)
		return fault.New(fault.ApplyRefused, format, append([]any{step}, args...)...)
	}
	const leaveItAlone = "A step runs within the import's transaction: take BEGIN, COMMIT and ROLLBACK out of it, " +
		"and out of what it calls."
	change, isForbidden := errors.AsType[target.ForbiddenChange](failure)
	reason, isRejected := im.DB.Rejection(failure.Err)
	switch {
	case isForbidden:
		return refusal("Nothing was changed: %s %s. A step, with the triggers that it fires, may change only "+
			"ignored columns and tables outside the catalog. Correct the step, or ignore those columns.", change)
	case errors.Is(failure, dialect.ErrControlsTransaction):
		return refusal("Nothing was changed: %s tried to begin or end a transaction. " + leaveItAlone)
	case errors.Is(failure, dialect.ErrRolledBack):
		return refusal("Nothing was imported: %s rolled the transaction back. If it committed anything of its own " +
			"after that, that is still there. " + leaveItAlone)
	case errors.Is(failure, dialect.ErrCommitted):
		return refusal("The plan's writes are in the database, unchecked: %s committed the transaction. History has " +
			"no record of them, so they cannot be undone. Preview the bundle again to see what is there. " +
			leaveItAlone)
	case isRejected:
		return refusal("Nothing was changed: %s failed. The database said: %s. Correct the step, then try again.",
			strings.TrimSuffix(im.redactReason(ctx, p, reason), "."))
	default:
		return im.redactError(ctx, p, failure)
	}
}

// afterSteps names the steps whose SQL has run, since what waits for the commit checks their writes too.
func afterSteps(p *plan.Plan) string {
	var lines []string
	for _, step := range p.AfterApply {
		if step.SQL != "" {
			lines = append(lines, "line "+strconv.Itoa(step.Line))
		}
	}
	if lines == nil {
		return ""
	}
	return ", with what after_apply wrote (" + strings.Join(lines, ", ") + " of the catalog)"
}

func (im *Importer) redactError(ctx context.Context, p *plan.Plan, err error) error {
	return im.DB.Redact(err, func(text string) string {
		// A database that is out of order cannot be read, and the user needs its words to mend it.
		redacted, _ := im.redact(ctx, p, text)
		return redacted
	})
}

// redactReason withholds the reason for a refusal if it cannot be held against every secret.
func (im *Importer) redactReason(ctx context.Context, p *plan.Plan, reason string) string {
	redacted, err := im.redact(ctx, p, reason)
	if err != nil {
		return "(withheld, since the secret columns could not be read to check it; the database's own log may have it)"
	}
	return redacted
}

// redact hides secrets in what the database said of a plan's writes. A trigger can read any row, so
// the secrets of those that the plan never read are looked up too. If that fails, only the plan's are hidden.
func (im *Importer) redact(ctx context.Context, p *plan.Plan, text string) (string, error) {
	redaction := secret.NewRedaction(text)
	redaction.HideRows(p.Incoming)
	redaction.HideRows(p.Target.Set.Rows)
	err := im.DB.Read(ctx, func(tx *database.Tx) error {
		return target.EachSecret(ctx, tx, p.Catalog, redaction.HideWhole)
	})
	return redaction.String(), err
}

func errRefused(what, reason string) error {
	return fault.New(fault.ApplyRefused, "Nothing was changed: the database refused %s. It said: %s. "+
		"Correct the data or skip the entity, then try again.", what, strings.TrimSuffix(reason, "."))
}

// nameRefusedRow names the row that a batch failed on. A failed transaction cannot go on, so it
// writes the plan again, that batch row by row, in a transaction that it rolls back.
func (im *Importer) nameRefusedRow(
	ctx context.Context, s *importsession.Session, r Request, batch *target.WriteError,
) string {
	if len(batch.Rows) == 1 {
		return nameWithEntity(batch.Rows[0])
	}
	name := "one of " + entity.Count(len(batch.Rows), "row", "rows") + " of " + batch.Rows[0].Table.Name
	// If the second try fails in any other way, the batch's name has to do.
	_ = im.DB.Rehearse(ctx, func(tx *database.Tx) error {
		work, err := im.beginPlanning(ctx, tx)
		if err != nil {
			return err
		}
		p, err := work.plan(ctx, s, r.ChoicesWithConsent())
		if err != nil {
			return err
		}
		defer p.Zero()
		if p.Digest != s.Plan.Digest {
			return nil
		}
		if unmoved, err := work.reader.Lock(ctx, p); err != nil || !unmoved {
			return err
		}
		writer := target.Writer{Tx: tx, Plan: p, Suspect: batch, Progress: func(int, int) {}}
		err = tx.GiveWay(ctx, func() error { return writer.Write(ctx) })
		if failed, ok := errors.AsType[*target.WriteError](err); ok && len(failed.Rows) == 1 {
			name = nameWithEntity(failed.Rows[0])
		}
		return nil
	})
	return name
}

func nameWithEntity(row *entity.Row) string {
	if row.Owner() == nil {
		return row.String()
	}
	return fmt.Sprintf("%s, part of %s", row, row.Root())
}
