package importer

import (
	"cmp"
	"context"

	"transport/internal/database"
	"transport/internal/history"
	"transport/internal/importsession"
	"transport/internal/plan"
)

// Most steps of a review only decide to overwrite or skip something. Such a plan is made on the basis of the
// one before, while the other core checks that the target still gives the same rows.

// Plan works out what the session's source would change under choices, and keeps both in the
// session. Once a review has begun, it also notes what has moved in the target since the plan shown.
// On an error the session stays as it was.
func (im *Importer) Plan(ctx context.Context, s *importsession.Session, choices plan.Choices) error {
	return im.DB.Read(ctx, func(tx *database.Tx) error {
		if s.Basis != nil && choices.SharesBasisWith(s.Choices) {
			if planned, err := planOnKeptBasis(ctx, tx, s, choices); planned || err != nil {
				return err
			}
		}
		return im.planOnNewBasis(ctx, tx, s, choices)
	})
}

func (im *Importer) planOnNewBasis(
	ctx context.Context, tx *database.Tx, s *importsession.Session, choices plan.Choices,
) error {
	latest, err := latestImport(ctx, tx)
	if err != nil {
		return err
	}
	reads, err := tx.BeginJournal(ctx)
	if err != nil {
		return err
	}
	work, err := im.beginPlanning(ctx, tx)
	if err != nil {
		return err
	}
	// A table that is read whole is quicker to check again, too.
	if mayReadAhead(s, choices) {
		if err := work.reader.ReadAhead(ctx, s.File.Manifest.Counts); err != nil {
			work.zero()
			return err
		}
	}
	p, err := work.plan(ctx, s, choices)
	if err != nil {
		return err
	}
	tx.EndJournal()
	if s.Review.Begun() {
		if err := im.followTarget(ctx, tx, s, p); err != nil {
			p.Zero()
			return err
		}
	}
	s.SetPlan(p)
	s.Choices, s.Basis = choices, work.basis
	s.Basis.Reads, s.Basis.LatestImport = reads, latest
	return nil
}

// planOnKeptBasis reports whether the target was as the session's basis has it. If not, it has changed nothing.
func planOnKeptBasis(
	ctx context.Context, tx *database.Tx, s *importsession.Session, choices plan.Choices,
) (planned bool, err error) {
	basis := s.Basis
	if alike, err := hasTablesAndHistoryOf(ctx, tx, basis); !alike {
		return false, err
	}
	ledger, err := history.OpenLedger(ctx, tx, s.Plan.Catalog)
	if err != nil {
		return false, err
	}
	laterReads, err := tx.BeginJournal(ctx)
	if err != nil {
		return false, err
	}
	restore := basis.Checkpoint()
	// The basis is put back only if all goes well, since a failure may leave its reader in the middle of a read.
	s.Basis = nil
	defer func() {
		if !planned {
			restore()
		}
	}()

	var hasSameRows bool
	checked := make(chan error, 1)
	go func() {
		checked <- catchPanic(func() (err error) {
			hasSameRows, err = tx.HasRowsOf(ctx, basis.Reads)
			return err
		})
	}()
	knownBefore := basis.Reader.Known()
	basis.Reader.GoOnIn(tx)
	var p *plan.Plan
	planErr := catchPanic(func() (err error) {
		p, err = planOn(ctx, basis, ledger, s, choices)
		return err
	})
	if checkErr := <-checked; checkErr != nil || !hasSameRows {
		return false, cmp.Or(checkErr, ctx.Err())
	}
	if planErr != nil {
		return false, planErr
	}
	// Each plan asks its own questions anew. Only what the reader has kept of the answers could go stale.
	if basis.Reader.Known() != knownBefore {
		basis.Reads.Append(laterReads)
	}
	s.Review.FollowDecision(p)
	s.Plan, s.Choices, s.Basis = p, choices, basis
	return true, nil
}

func hasTablesAndHistoryOf(ctx context.Context, tx *database.Tx, basis *importsession.Basis) (bool, error) {
	if alike, err := tx.HasTablesOf(ctx, basis.Reads); !alike {
		return false, err
	}
	if err := refuseNewerDatabase(ctx, tx); err != nil {
		return false, err
	}
	latest, err := latestImport(ctx, tx)
	return err == nil && latest == basis.LatestImport, err
}

func latestImport(ctx context.Context, tx *database.Tx) (int64, error) {
	if exists, err := history.Exists(ctx, tx); !exists {
		return 0, err
	}
	return history.Latest(ctx, tx)
}
