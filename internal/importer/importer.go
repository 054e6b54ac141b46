// Package importer is the one import path of the wizard, the API and the CLI:
// open, unlock, plan, apply, abandon. The guards are in it, so none can skip them.
package importer

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"transport/internal/audit"
	"transport/internal/bundle"
	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/fault"
	"transport/internal/history"
	"transport/internal/importsession"
	"transport/internal/metrics"
	"transport/internal/plan"
	"transport/internal/target"
	"transport/internal/unlock"
)

// Config says how an Importer behaves.
type Config struct {
	unlock.Env
	DB         *database.DB
	Catalog    *catalog.File
	Limits     bundle.Size
	SessionCap int
	SessionTTL time.Duration
	Guards     unlock.Limits
	// Direct turns the guards off, for a user who holds the database anyway.
	Direct bool
}

// Importer imports into one database.
type Importer struct {
	Config
	Sessions *importsession.Store
	guards   *unlock.Guards
	// unlocks bounds the memory that scrypt takes.
	unlocks chan struct{}
	runs    runs
}

// New returns an Importer with no open session.
func New(c Config) *Importer {
	metrics.Expect(c.Metrics.Unlocks, unlocked, fault.WrongPassphrase, fault.BundleLocked, fault.UnlockThrottled)
	return &Importer{
		Config: c, guards: unlock.NewGuards(c.DB, c.Guards, c.Env), unlocks: make(chan struct{}, 2),
		Sessions: importsession.NewStore(importsession.Config{Cap: c.SessionCap, TTL: c.SessionTTL, Now: c.Now, Log: c.Log, Metrics: c.Metrics}),
	}
}

// Once runs work in a session of its own, and releases that however work ends.
func (im *Importer) Once(ctx context.Context, work func(*importsession.Session) error) error {
	s, err := im.Sessions.Open(ctx, "")
	if err != nil {
		return err
	}
	defer s.Done()
	defer im.Sessions.Abandon(s.ID, importsession.Finished)
	return work(s)
}

// Load reads a bundle into a new session.
func (im *Importer) Load(s *importsession.Session, r io.Reader) (err error) {
	if s.File, err = bundle.Read(r, im.Limits); err == nil {
		err = s.File.CheckCatalog(im.Catalog.Name)
	}
	if err != nil {
		im.Sessions.Abandon(s.ID, importsession.Refused)
	}
	return err
}

// LoadUndo readies a new session to take an import back.
func (im *Importer) LoadUndo(ctx context.Context, s *importsession.Session, id int64) error {
	record, err := im.Record(ctx, id)
	if err == nil && !strings.EqualFold(record.Catalog, im.Catalog.Name) {
		err = fault.New(fault.Usage, "Import %d was made under the catalog “%s”, not “%s”. Give that catalog with --catalog.", id, record.Catalog, im.Catalog.Name)
	}
	if err != nil {
		im.Sessions.Abandon(s.ID, importsession.Refused)
		return err
	}
	s.Content, s.Undo = record.Before, &plan.Undo{Import: id, After: record.After, Renames: record.Renames}
	s.Content.Manifest = bundle.Manifest{Catalog: record.Catalog, Environment: record.Source, ContentHash: record.ContentHash}
	return nil
}

// Record returns what history has of an import.
func (im *Importer) Record(ctx context.Context, id int64) (record history.Record, err error) {
	err = im.DB.Read(ctx, func(tx *database.Tx) error {
		if kept, err := tx.Has(ctx, "transport_import"); err != nil {
			return err
		} else if !kept {
			return history.ErrNoImport(id)
		}
		record, err = history.Load(ctx, tx, id)
		return err
	})
	if err == nil { // the catalog may know of more secrets than it did then
		im.Catalog.MarkSecrets(slices.Concat(record.Before.Tables, record.After.Tables))
	}
	return record, err
}

const unlocked fault.Code = "success"

// Unlock decrypts a session's bundle, past the lockout and the throttle. An
// unencrypted one is only read, and spends nothing.
func (im *Importer) Unlock(ctx context.Context, c audit.Caller, s *importsession.Session, passphrase string) error {
	switch {
	case s.File == nil || !s.File.Encrypted && s.Content != nil:
		return nil
	case s.File.Encrypted && passphrase == "":
		return bundle.ErrPassphraseRequired()
	}
	decrypt := func() error {
		select {
		case im.unlocks <- struct{}{}:
			defer func() { <-im.unlocks }()
		case <-ctx.Done():
			return ctx.Err()
		}
		content, err := s.File.Unlock(passphrase)
		if err == nil {
			s.SetContent(content)
		}
		return err
	}
	if im.Direct || !s.File.Encrypted {
		return decrypt()
	}
	err := im.guards.Attempt(ctx, s.File.Manifest.ContentHash, unlock.Bucket(c.IP()), decrypt)
	im.noteUnlock(context.WithoutCancel(ctx), c, s, err)
	return err
}

func (im *Importer) noteUnlock(ctx context.Context, c audit.Caller, s *importsession.Session, err error) {
	outcome := outcomeOf(err, unlocked)
	im.Metrics.Unlocks.WithLabelValues(string(outcome)).Inc()
	var events []audit.Kind
	switch outcome {
	case fault.WrongPassphrase:
		events = append(events, audit.UnlockFailed)
	case fault.BundleLocked:
		im.Sessions.Abandon(s.ID, importsession.LockedOut)
		if unlock.JustLocked(err) {
			events = append(events, audit.UnlockFailed, audit.LockedOut)
		}
	case fault.BadBundle, fault.TooLarge:
		im.Sessions.Abandon(s.ID, importsession.Refused)
	}
	im.Log.InfoContext(ctx, "unlock", "outcome", outcome, "actor", c.Actor, "client", unlock.Bucket(c.IP()), "bundle", s.File.Manifest.ContentHash)
	for _, kind := range events {
		if err := audit.Record(ctx, im.DB, c.Event(im.Now(), kind, "bundle "+s.File.Manifest.ContentHash)); err != nil {
			im.Log.WarnContext(ctx, "an audit event was not stored", "event", kind, "error", err)
		}
	}
}

func outcomeOf(err error, success fault.Code) fault.Code {
	switch f := fault.As(err); {
	case err == nil:
		return success
	case f != nil:
		return f.Code
	default:
		return fault.Internal
	}
}

// Plan works out what the session's bundle would change under choices, and keeps
// both in the session. On an error the session stays as it was.
func (im *Importer) Plan(ctx context.Context, s *importsession.Session, choices plan.Choices) error {
	return im.DB.Read(ctx, func(tx *database.Tx) error { return im.keepPlan(ctx, tx, s, choices, nil) })
}

func (im *Importer) keepPlan(ctx context.Context, tx *database.Tx, s *importsession.Session, choices plan.Choices, first func(*target.Reader) error) error {
	p, err := im.plan(ctx, tx, s, choices, first)
	if err == nil {
		s.SetPlan(p)
		s.Choices = choices
	}
	return err
}

// plan touches the session's content only after first, which may be nil, has returned.
func (im *Importer) plan(ctx context.Context, tx *database.Tx, s *importsession.Session, choices plan.Choices, first func(*target.Reader) error) (p *plan.Plan, err error) {
	if _, err := tx.Pending(ctx, database.Own); err != nil {
		return nil, err
	}
	bound, err := target.Bind(ctx, tx, im.Catalog)
	if err != nil {
		return nil, err
	}
	reader := target.NewReader(tx, bound)
	defer func() {
		if p == nil {
			reader.Set.Arena.Zero()
		}
	}()
	if first != nil {
		if err := first(reader); err != nil {
			return nil, err
		}
	}
	if s.Content == nil {
		return nil, bundle.ErrPassphraseRequired()
	}
	if choices.RememberedMappings && s.Undo == nil {
		remembered, err := history.Remembered(ctx, tx, bound.Name, s.Content.Manifest.Environment)
		if err != nil {
			return nil, fmt.Errorf("remembered mappings: %w", err)
		}
		choices.Mappings = slices.Concat(choices.Mappings, remembered)
	}
	renamed, err := history.AllRenames(ctx, tx)
	if err != nil {
		return nil, err
	}
	input := plan.Input{Catalog: bound, Source: s.Content, Choices: choices, Undo: s.Undo}
	if s.Undo == nil {
		input.Renamed = renamed.Of(s.Content.Manifest.ContentHash)
	} else {
		input.Renamed = renamed.Since(s.Undo.Import)
	}
	draft, err := plan.Begin(input)
	if err != nil {
		return nil, err
	}
	if p, err = finish(ctx, tx, reader, draft, renamed); err != nil {
		draft.Zero()
		return nil, err
	}
	return p, nil
}

// finish tells a draft all that it asks of the target and of history.
func finish(ctx context.Context, tx *database.Tx, reader *target.Reader, draft *plan.Draft, renamed history.Renames) (p *plan.Plan, err error) {
	if err := reader.Match(ctx, draft); err != nil {
		return nil, err
	}
	var a plan.Answers
	questions := draft.Questions()
	if a.Uses, err = reader.Uses(ctx, questions.Uses); err != nil {
		return nil, err
	}
	if a.Baselines, err = history.Baselines(ctx, tx, questions.Baselines, renamed); err != nil {
		return nil, err
	}
	p = draft.Finish(a)
	return p, history.NoteRemoved(ctx, tx, p)
}
