package kit

import (
	"log/slog"
	"testing"
	"time"

	"transport/internal/api"
	"transport/internal/audit"
	"transport/internal/auth"
	"transport/internal/bundle"
	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/exporter"
	"transport/internal/fault"
	"transport/internal/importer"
	"transport/internal/metrics"
	"transport/internal/plant"
	"transport/internal/unlock"
)

// Passphrase locks the tests' bundles.
const Passphrase = "correct horse battery"

// WorkFactor makes encryption cheap.
const WorkFactor = 6

// Env is one environment: a database, with the real importer and exporter on it.
type Env struct {
	api.Local
	T     testing.TB
	DSN   string
	DB    *database.DB
	Clock *Clock
	Log   *Buffer
}

// Open returns the environment of a database. An empty catalog is the built-in one.
func Open(t testing.TB, dsn, name, catalogText string) *Env {
	t.Helper()
	return OpenWith(t, dsn, name, catalogText, database.Options{Wait: time.Minute})
}

// OpenWith is [Open] with other limits on waiting.
func OpenWith(t testing.TB, dsn, name, catalogText string, options database.Options) *Env {
	t.Helper()
	options.Access = dialect.Create
	db, err := database.Open(t.Context(), dsn, options)
	Check(t, err)
	t.Cleanup(func() { Check(t, db.Close()) })
	file, err := plant.Catalog()
	if catalogText != "" {
		file, err = catalog.Parse("catalog.yaml", []byte(catalogText))
	}
	Check(t, err)
	e := &Env{T: t, DSN: dsn, DB: db, Clock: &Clock{}, Log: &Buffer{}}
	e.Exporter = &exporter.Exporter{
		DB:          db,
		Catalog:     file,
		Environment: name,
		Now:         e.Clock.Now,
		WorkFactor:  WorkFactor,
	}
	e.Caller = audit.Caller{Actor: "tester", Address: "test"}
	e.Role = auth.Admin
	e.Configure(func(c *importer.Config) { c.Direct = true })
	return e
}

// Configure replaces the importer with a new one that has the defaults, as change leaves them.
func (e *Env) Configure(change func(*importer.Config)) {
	c := importer.Config{
		Env: unlock.Env{
			Now:     e.Clock.Now,
			Log:     fault.Logger(slog.NewTextHandler(e.Log, nil)),
			Metrics: metrics.New(),
		},
		DB:          e.DB,
		Catalog:     e.Exporter.Catalog,
		Environment: e.Exporter.Environment,
		Limits:      bundle.DefaultLimits,
		SessionCap:  8,
		SessionTTL:  30 * time.Minute,
		Guards:      unlock.DefaultLimits,
	}
	change(&c)
	e.Importer = importer.New(c)
}

// New returns an environment on a new database, in which scripts have run.
func New(t testing.TB, d, catalogText string, scripts ...string) *Env {
	t.Helper()
	e := Open(t, NewDatabase(t, d), "test", catalogText)
	e.Exec(scripts...)
	return e
}

// Under returns the same environment under another catalog.
func (e *Env) Under(catalogText string) *Env {
	e.T.Helper()
	other := Open(e.T, e.DSN, e.Exporter.Environment, catalogText)
	other.Clock, other.Log = e.Clock, e.Log
	other.Exporter.Now = e.Clock.Now
	other.Configure(func(c *importer.Config) { c.Direct = true })
	return other
}

// Plant returns an environment with the empty tables of the built-in catalog.
func Plant(t testing.TB, d string) *Env {
	t.Helper()
	e := New(t, d, "")
	Check(t, plant.Migrate(t.Context(), e.DB))
	return e
}

// Demo returns the demo's two environments.
func Demo(t testing.TB) (staging, production *Env) {
	t.Helper()
	staging = Plant(t, SQLite)
	production = Plant(t, SQLite)
	staging.Exporter.Environment = "staging"
	production.Exporter.Environment = "production"
	Check(t, plant.FillStaging(t.Context(), staging.DB))
	Check(t, plant.FillProduction(t.Context(), production.DB))
	return staging, production
}
