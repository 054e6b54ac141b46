package importer

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"

	"transport/internal/bundle"
	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/history"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/internal/planner"
	"transport/internal/target"
)

// unlockAndPlan is [Importer.Unlock], then [Importer.Plan]. While a large bundle is being opened,
// it reads ahead in the tables of which the manifest says that most is needed.
func (im *Importer) unlockAndPlan(ctx context.Context, s *importsession.Session, r Request) error {
	if !mayReadAhead(s, r.Choices) {
		if err := im.Unlock(ctx, r.Caller, s, r.Passphrase); err != nil {
			return err
		}
		return im.Plan(ctx, s, r.ChoicesWithConsent())
	}
	reading, stopReading := context.WithCancel(ctx)
	defer stopReading()
	var unlocking sync.WaitGroup
	var unlockErr error
	unlocking.Go(func() {
		unlockErr = catchPanic(func() error { return im.Unlock(ctx, r.Caller, s, r.Passphrase) })
		if unlockErr != nil {
			stopReading()
		}
	})
	// The session must not be released while it is being unlocked, even if planning panics.
	defer unlocking.Wait()
	planErr := im.DB.Read(reading, func(tx *database.Tx) error {
		work, err := im.beginPlanning(reading, tx)
		if err != nil {
			return err
		}
		readErr := catchPanic(func() error { return work.reader.ReadAhead(reading, s.File.Manifest.Counts) })
		unlocking.Wait()
		if err := cmp.Or(unlockErr, readErr); err != nil {
			work.zero()
			return err
		}
		return work.keepPlan(reading, s, r.ChoicesWithConsent())
	})
	unlocking.Wait()
	return cmp.Or(unlockErr, planErr)
}

func mayReadAhead(s *importsession.Session, choices plan.Choices) bool {
	// The rules of a later format, and a prune's tables, must be known before any row is read.
	if s.File == nil || s.File.Manifest.Format > 1 || choices.Prune {
		return false
	}
	for _, rows := range s.File.Manifest.Counts {
		if target.Large(rows) {
			return true
		}
	}
	return false
}

// catchPanic turns a panic into an error, so that what was read is still zeroed, and so that a
// panic in a goroutine of its own does not end the server.
func catchPanic(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}

// planning is the target and its history as one transaction sees them. It makes one plan.
type planning struct {
	tx      *database.Tx
	catalog *catalog.Catalog
	reader  *target.Reader
	ledger  *history.Ledger
	// basis is filled in as the plan is made.
	basis *importsession.Basis
}

// refuseNewerDatabase refuses one that a newer release has migrated.
func refuseNewerDatabase(ctx context.Context, tx *database.Tx) error {
	_, err := tx.Pending(ctx, database.OwnMigrations)
	return err
}

func (im *Importer) beginPlanning(ctx context.Context, tx *database.Tx) (*planning, error) {
	if err := refuseNewerDatabase(ctx, tx); err != nil {
		return nil, err
	}
	bound, err := target.Bind(ctx, tx, im.Catalog)
	if err != nil {
		return nil, err
	}
	ledger, err := history.OpenLedger(ctx, tx, bound)
	if err != nil {
		return nil, err
	}
	reader := target.NewReader(tx, bound)
	basis := &importsession.Basis{Reader: reader}
	return &planning{tx: tx, catalog: bound, reader: reader, ledger: ledger, basis: basis}, nil
}

// zero overwrites what was read of the target, and made for the plan. Once there is a plan, zeroing that does it.
func (w *planning) zero() {
	w.reader.Set.Arena.Zero()
	if w.basis.Basis != nil {
		w.basis.Zero()
	}
}

func (w *planning) keepPlan(ctx context.Context, s *importsession.Session, choices plan.Choices) error {
	p, err := w.plan(ctx, s, choices)
	if err != nil {
		return err
	}
	s.SetPlan(p)
	s.Choices = choices
	return nil
}

// plan plans a session's import or undo. The caller zeroes the plan.
func (w *planning) plan(ctx context.Context, s *importsession.Session, choices plan.Choices) (p *plan.Plan, err error) {
	defer func() {
		if p == nil {
			w.zero()
		}
	}()
	if s.Content == nil {
		return nil, bundle.ErrPassphraseRequired()
	}
	in := planner.Input{
		Catalog:           w.catalog,
		Source:            &s.Content.Snapshot,
		SourceHash:        s.Content.Manifest.ContentHash,
		SourceEnvironment: s.Content.Manifest.Environment,
		Choices:           choices,
	}
	tables, err := w.tx.Inspect(ctx)
	if err != nil {
		return nil, err
	}
	if s.Undo != nil {
		w.basis.Basis, err = s.Undo.Begin(ctx, in, w.reader)
	} else {
		err = w.beginImport(ctx, in, s.Content)
	}
	if err != nil {
		return nil, err
	}
	if tables.Caveat != "" {
		w.basis.Warnings = append(w.basis.Warnings, tables.Caveat)
	}
	return planOn(ctx, w.basis, w.ledger, s, choices)
}

func planOn(
	ctx context.Context, basis *importsession.Basis, ledger *history.Ledger,
	s *importsession.Session, choices plan.Choices,
) (p *plan.Plan, err error) {
	if s.Undo != nil {
		p, err = s.Undo.Plan(ctx, basis.Basis, choices, basis.Reader, ledger)
	} else {
		p, err = basis.Plan(ctx, choices, basis.Reader)
	}
	if err != nil {
		return nil, err
	}
	p.Warnings = slices.Concat(p.Warnings, warnOfUnusedMappings(p, choices, basis.UnusedMappings), basis.Warnings)
	return p, nil
}

// beginImport makes the basis of a bundle's import, with what history knows of that bundle and of its environment.
func (w *planning) beginImport(ctx context.Context, in planner.Input, content *bundle.Content) error {
	remembered, err := history.Remembered(ctx, w.tx, w.catalog.Name, content.Manifest.Environment)
	if err != nil {
		return fmt.Errorf("remembered mappings: %w", err)
	}
	if in.Choices.RememberedMappings {
		in.Choices.Mappings = slices.Concat(in.Choices.Mappings, remembered.Chosen())
	} else {
		w.basis.UnusedMappings = remembered.Chosen()
	}
	in.EarlierMatches = remembered.Matches()
	in.AlreadyRenamed = w.ledger.Renames.OfBundle(in.SourceHash)
	newer, err := w.ledger.NewerImport(ctx, content)
	if err != nil {
		return err
	}
	if newer != nil {
		w.basis.Warnings = append(w.basis.Warnings, plan.BundleIsOlder(content.ExportTime(), newer.ID, newer.Exported))
	}
	w.basis.Basis, err = planner.Begin(ctx, in, w.reader, w.ledger)
	return err
}
