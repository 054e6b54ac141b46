// Package importer is the one service behind the imports and undos of the wizard, the API and the
// CLI. The unlock guards, the rules of consent and change control are in it, so no front end can skip them.
//
// Each front end fills in a [Request]. The API and the CLI pass it to [Importer.Do], which goes
// from the bundle to the outcome in one call. The wizard takes a session through the same steps
// page by page, and passes the review's form to [Importer.Submit].
package importer

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"transport/internal/audit"
	"transport/internal/bundle"
	"transport/internal/catalog"
	"transport/internal/control"
	"transport/internal/database"
	"transport/internal/fault"
	"transport/internal/history"
	"transport/internal/importsession"
	"transport/internal/metrics"
	"transport/internal/target"
	"transport/internal/undo"
	"transport/internal/unlock"
)

// Config says how an Importer behaves.
type Config struct {
	unlock.Env
	DB      *database.DB
	Catalog *catalog.File
	// Environment is the name of the environment that is imported into.
	Environment string
	Limits      bundle.Size
	SessionCap  int
	SessionTTL  time.Duration
	Guards      unlock.Limits
	// Direct turns the guards off, for a user who holds the database anyway.
	Direct bool
}

// Importer imports into one database.
type Importer struct {
	Config
	Sessions *importsession.Store
	Control  *control.Service
	Trail    audit.Trail
	guards   *unlock.Guards
	// unlocking has an element for each running unlock, which bounds the memory that scrypt takes.
	unlocking chan struct{}
	runs      recentRuns
}

const mostUnlocksAtOnce = 2

// New returns an Importer with no open session.
func New(c Config) *Importer {
	metrics.InitLabels(c.Metrics.Unlocks, unlocked, fault.WrongPassphrase, fault.BundleLocked, fault.UnlockThrottled)
	trail := audit.Trail{DB: c.DB, Log: c.Log}
	return &Importer{
		Config: c,
		Trail:  trail,
		Control: &control.Service{
			DB:          c.DB,
			Trail:       trail,
			Now:         c.Now,
			Environment: c.Environment,
			CatalogHash: c.Catalog.Hash(),
			Direct:      c.Direct,
		},
		guards:    unlock.NewGuards(c.DB, c.Guards, c.Env),
		unlocking: make(chan struct{}, mostUnlocksAtOnce),
		Sessions: importsession.NewStore(importsession.Config{
			Cap:     c.SessionCap,
			TTL:     c.SessionTTL,
			Now:     c.Now,
			Log:     c.Log,
			Metrics: c.Metrics,
		}),
	}
}

// Close lets every running apply finish, and releases all sessions.
func (im *Importer) Close() {
	im.Sessions.AbandonAll(importsession.Shutdown)
	for _, run := range im.runs.all() {
		<-run.ended
	}
}

// WithSession runs work in a session of its own, and releases that however work ends.
func (im *Importer) WithSession(ctx context.Context, work func(*importsession.Session) error) error {
	s, err := im.Sessions.Open(ctx, "")
	if err != nil {
		return err
	}
	defer s.Done()
	defer im.Sessions.Abandon(s.ID, importsession.Finished)
	return work(s)
}

// Load reads a bundle into a new session. If the bundle is refused, the session is released.
func (im *Importer) Load(ctx context.Context, s *importsession.Session, r io.Reader) (err error) {
	s.File, err = bundle.Read(r, im.Limits)
	if err == nil {
		err = s.File.CheckCatalog(im.Catalog.Name)
	}
	if err == nil {
		err = im.Vet(ctx, s)
	}
	// A command with --db prints the refusal itself.
	if fault.Is(err, fault.UntrustedBundle) && !im.Direct {
		im.Log.WarnContext(ctx, "an untrusted bundle was refused", "why", err)
	}
	if err != nil {
		im.Sessions.Abandon(s.ID, importsession.Refused)
	}
	return err
}

// Vet brings up to date what a session knows of the policy and of its bundle's signer. It refuses a bundle that
// the policy does not trust.
func (im *Importer) Vet(ctx context.Context, s *importsession.Session) error {
	vetting, err := im.Control.Vet(ctx, s.File)
	if err == nil || fault.Is(err, fault.UntrustedBundle) {
		s.Vetting = vetting
	}
	return err
}

// LoadUndo readies a new session to take an import back. If that is refused, the session is released.
func (im *Importer) LoadUndo(ctx context.Context, s *importsession.Session, id int64) error {
	record, err := im.Record(ctx, id)
	if err == nil && record.Trimmed {
		err = history.ErrTrimmed(id)
	}
	if err == nil && !strings.EqualFold(record.Catalog, im.Catalog.Name) {
		err = fault.New(fault.Usage, "Import %d was made under the catalog “%s”, not “%s”. "+
			"Give that catalog with --catalog.", id, record.Catalog, im.Catalog.Name)
	}
	if err == nil {
		err = im.reread(ctx, record)
	}
	if err == nil {
		err = im.Vet(ctx, s)
	}
	if err != nil {
		im.Sessions.Abandon(s.ID, importsession.Refused)
		return err
	}

	s.Undo = undo.New(id, record.Before, record.After, record.Renames)
	s.Content = &bundle.Content{
		Manifest: bundle.Manifest{Catalog: record.Catalog, Environment: record.Source, ContentHash: record.ContentHash},
		Snapshot: *s.Undo.Source,
	}
	return nil
}

// reread reads a record under the words that the catalog has gained since.
func (im *Importer) reread(ctx context.Context, record history.Record) error {
	return im.DB.Read(ctx, func(tx *database.Tx) error {
		bound, err := target.Bind(ctx, tx, im.Catalog)
		if err != nil {
			return err
		}
		if err := target.Reread(ctx, tx, bound, record.Before); err != nil {
			return err
		}
		return target.Reread(ctx, tx, bound, record.After)
	})
}

// Record returns what history has of an import.
func (im *Importer) Record(ctx context.Context, id int64) (history.Record, error) {
	record, err := im.readRecord(ctx, id)
	if !fault.Is(err, fault.NotFound) {
		return record, err
	}
	if err := im.awaitImport(ctx); err != nil {
		return history.Record{}, err
	}
	return im.readRecord(ctx, id)
}

func (im *Importer) readRecord(ctx context.Context, id int64) (history.Record, error) {
	var record history.Record
	err := im.DB.Read(ctx, func(tx *database.Tx) error {
		exists, err := history.Exists(ctx, tx)
		if err != nil {
			return err
		}
		if !exists {
			return history.ErrNoImport(id)
		}
		record, err = history.Load(ctx, tx, id)
		return err
	})
	if err != nil {
		return history.Record{}, err
	}
	// The catalog may know of more secrets than it did at the time of the import.
	secrets := im.Catalog.SecretColumns()
	secrets.Mark(slices.Concat(record.Before.Tables, record.After.Tables))
	record.Choices = record.Choices.WithoutColumns(secrets.Has)
	return record, nil
}

// Details is [Importer.Record] without the rows, for a database that has history's tables.
func (im *Importer) Details(ctx context.Context, id int64) (history.Details, error) {
	details, err := history.GetDetails(ctx, im.DB, id)
	details.Choices = details.Choices.WithoutColumns(im.Catalog.SecretColumns().Has)
	return details, err
}
