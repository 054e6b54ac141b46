package importer

import (
	"context"
	"time"

	"transport/internal/database"
	"transport/internal/fault"
	"transport/internal/history"
	"transport/internal/importsession"
)

// A database may go on with a commit after its connection is cut, and holds the import lock until it is
// done. So whoever would say that an import is not there waits for that lock first, and then looks.

// settleCommit finds out what came of a commit that got no answer.
func (im *Importer) settleCommit(
	ctx context.Context, s *importsession.Session, run *Run, failure error,
) (int64, error) {
	deadline := time.Now().Add(im.DB.Patience())
	for {
		id, err := im.ImportOfRun(ctx, run.ID)
		switch {
		case err == nil && id != 0:
			im.Log.WarnContext(ctx, "the commit got no answer, and was made all the same", "import", id)
			return id, nil
		case err == nil:
			return 0, errNotCommitted(fault.Report(ctx, im.Log, im.redactError(ctx, s.Plan, failure)))
		case time.Now().After(deadline):
			run.unsettled = true
			// The session's pages would say that nothing has been changed.
			im.Sessions.Abandon(s.ID, importsession.Finished)
			return 0, errOutcomeUnknown()
		}
		time.Sleep(time.Second)
	}
}

// ImportOfRun returns the number of the import that an apply on any node has committed, or 0 if it has
// not. The fault is busy if that cannot be told yet.
func (im *Importer) ImportOfRun(ctx context.Context, runID string) (id int64, err error) {
	if id, err = im.lookForRun(ctx, runID); err != nil || id != 0 {
		return id, err
	}
	if err := im.awaitImport(ctx); err != nil {
		return 0, err
	}
	return im.lookForRun(ctx, runID)
}

func (im *Importer) lookForRun(ctx context.Context, runID string) (id int64, err error) {
	err = im.DB.Read(ctx, func(tx *database.Tx) error {
		// A first import makes history's tables with its own commit.
		exists, err := history.Exists(ctx, tx)
		if err == nil && exists {
			id, err = history.OfRun(ctx, tx, runID)
		}
		return err
	})
	return id, err
}

func (im *Importer) awaitImport(ctx context.Context) error {
	err := im.DB.AwaitImport(ctx)
	if fault.Is(err, fault.Busy) {
		return errStillApplying()
	}
	return err
}

// AwaitHistory waits for an import that is being applied, and reports whether it goes on after all.
func (im *Importer) AwaitHistory(ctx context.Context) (underWay bool, err error) {
	err = im.DB.AwaitImport(ctx)
	if fault.Is(err, fault.Busy) {
		return true, nil
	}
	return false, err
}

func errNotCommitted(cause *fault.Error) error {
	return fault.New(cause.Code, "Nothing was changed: the commit did not get through. %s", cause.Message).
		Retry(cause.RetryAfter)
}

func errOutcomeUnknown() error {
	return fault.New(fault.DatabaseUnavailable, "It is not known yet whether the import was applied: "+
		"the database did not answer its commit, and cannot say since. It is applied whole or not at all. "+
		"Once the database answers, history shows which.").Retry(30 * time.Second)
}

func errStillApplying() error {
	return fault.New(fault.Busy, "An import is still being applied, so history cannot say yet "+
		"whether this one is there. Look again in a moment.").Retry(5 * time.Second)
}
