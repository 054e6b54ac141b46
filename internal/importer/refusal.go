package importer

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/importsession"
	"transport/internal/target"
)

// explain turns the database's refusal of an apply into a fault that names the row.
// It returns any other error as it is.
func (im *Importer) explain(ctx context.Context, s *importsession.Session, r Request, err error) error {
	batch, inBatch := errors.AsType[*target.WriteError](err)
	_, atCommit := errors.AsType[database.CommitError](err)
	if atCommit && fault.Is(err, fault.DatabaseUnavailable) {
		return fault.New(fault.DatabaseUnavailable, "The connection to the database was lost during the commit. "+
			"The import was applied whole or not at all: history shows which.").Retry(fault.As(err).RetryAfter)
	}
	reason, refused := im.DB.Refusal(err)
	if !refused || fault.As(err) != nil {
		return err
	}
	var what string
	switch {
	case inBatch:
		what = im.nameRefusedRow(ctx, s, r, batch)
	case atCommit:
		what = "the import at its commit"
	default:
		return err
	}
	// The cause is not kept, since a trigger's words may quote a secret.
	return fault.New(fault.ApplyRefused, "Nothing was changed: the database refused %s. It said: %s. "+
		"Correct the data or skip the entity, then try again.", what, strings.TrimSuffix(s.Plan.Redact(reason), "."))
}

var errRollBack = errors.New("this transaction is never committed")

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
	_ = im.DB.Write(ctx, func(tx *database.Tx) error {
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
			return errRollBack
		}
		writer := target.Writer{Tx: tx, Plan: p, Suspect: batch, Progress: func(int, int) {}}
		if failed, ok := errors.AsType[*target.WriteError](writer.Write(ctx)); ok && len(failed.Rows) == 1 {
			name = nameWithEntity(failed.Rows[0])
		}
		return errRollBack
	})
	return name
}

func nameWithEntity(row *entity.Row) string {
	if row.Owner() == nil {
		return row.String()
	}
	return fmt.Sprintf("%s, part of %s", row, row.Root())
}
