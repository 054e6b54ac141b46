package cli

import (
	"context"
	"os"
	"os/user"
	"strconv"
	"time"

	"transport/internal/api"
	"transport/internal/audit"
	"transport/internal/auth"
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

// targetOptions says how a command opens its target, if that is a database.
type targetOptions struct {
	access       dialect.Access
	catalogCheck catalogCheck
}

// catalogCheck says when a command makes sure that the catalog fits the database.
type catalogCheck int

const (
	checkedFirst catalogCheck = iota
	// checkedOnFailure is for commands that plan. Planning binds the catalog anyway, and fails if
	// it does not fit, so checking first would inspect the schema twice.
	checkedOnFailure
	notChecked
)

// withTarget runs work on the database or the server, whichever was named.
func (a *app) withTarget(
	ctx context.Context, settings *targetSettings, options targetOptions, work func(api.Target) error,
) error {
	hasDatabase := settings.dsn != ""
	hasServer := settings.serverURL != ""
	if hasDatabase == hasServer {
		return errNotOneTarget()
	}
	if hasDatabase {
		return a.withLocalTarget(ctx, settings, options, work)
	}
	if !settings.usesBuiltInCatalog() {
		return errCatalogWithServer()
	}
	client, err := settings.newClient()
	if err != nil {
		return err
	}
	return work(client)
}

func (a *app) withLocalTarget(
	ctx context.Context, settings *targetSettings, options targetOptions, work func(api.Target) error,
) error {
	file, err := settings.readCatalog()
	if err != nil {
		return err
	}
	return settings.withDB(ctx, options.access, func(db *database.DB) error {
		if options.catalogCheck == checkedFirst {
			if err := settings.checkCatalog(ctx, db, file); err != nil {
				return err
			}
		}
		err := work(a.newLocalTarget(settings, db, file))
		if options.catalogCheck == checkedOnFailure {
			return settings.blameCatalog(ctx, db, file, err)
		}
		return err
	})
}

func (a *app) newLocalTarget(settings *targetSettings, db *database.DB, file *catalog.File) api.Local {
	return api.Local{
		Importer: importer.New(importer.Config{
			Env:         unlock.Env{Now: time.Now, Log: a.log, Metrics: metrics.New()},
			DB:          db,
			Catalog:     file,
			Environment: settings.environmentName(db),
			Limits:      settings.limits,
			SessionCap:  1,
			SessionTTL:  time.Hour,
			Direct:      true,
		}),
		Exporter: a.newExporter(settings, db, file),
		Caller:   localCaller(),
		// Whoever holds the database could give themselves any role.
		Role: auth.Admin,
	}
}

func (a *app) newExporter(settings *targetSettings, db *database.DB, file *catalog.File) *exporter.Exporter {
	return &exporter.Exporter{
		DB:          db,
		Catalog:     file,
		Environment: settings.environmentName(db),
		Now:         time.Now,
		WorkFactor:  a.WorkFactor,
	}
}

func (t *targetSettings) newClient() (*api.Client, error) {
	token, err := secretFrom("token", t.tokenFile, "TRANSPORT_TOKEN")
	if err != nil {
		return nil, err
	}
	roots, err := readRoots(t.caCertFile)
	if err != nil {
		return nil, err
	}
	return api.NewClient(t.serverURL, token, roots)
}

// localCaller is whoever runs the command, as far as the system says.
func localCaller() audit.Caller {
	caller := audit.Caller{Actor: "uid " + strconv.Itoa(os.Getuid()), Address: "command line"}
	if account, err := user.Current(); err == nil {
		caller.Actor = account.Username
	}
	return caller
}

// trailOf returns a database's audit trail, for a command that holds the database.
func (a *app) trailOf(db *database.DB) audit.Trail { return audit.Trail{DB: db, Log: a.log} }

// withDB runs work on the database.
func (t *targetSettings) withDB(ctx context.Context, access dialect.Access, work func(*database.DB) error) error {
	if t.dsn == "" {
		return errNoDatabase()
	}
	db, err := database.Open(ctx, t.dsn, database.Options{Access: access, Wait: t.lockWait})
	if err != nil {
		return err
	}
	defer db.Close()
	return work(db)
}

// withReadTx runs work in a transaction that only reads.
func (t *targetSettings) withReadTx(ctx context.Context, work func(*database.DB, *database.Tx) error) error {
	return t.withDB(ctx, dialect.ReadOnly, func(db *database.DB) error {
		return db.Read(ctx, func(tx *database.Tx) error { return work(db, tx) })
	})
}

func (t *targetSettings) readCatalog() (*catalog.File, error) {
	if t.usesBuiltInCatalog() {
		return plant.Catalog()
	}
	data, err := readFile("catalog", t.catalogPath)
	if err != nil {
		return nil, err
	}
	return catalog.Parse(t.catalogPath, data)
}

// checkCatalog refuses a catalog that does not fit the database.
func (t *targetSettings) checkCatalog(ctx context.Context, db *database.DB, file *catalog.File) error {
	tables, err := db.Inspect(ctx)
	if err != nil {
		return err
	}
	if t.usesBuiltInCatalog() {
		return plant.Check(tables)
	}
	_, err = file.Bind(tables)
	return err
}

// blameCatalog puts a catalog that does not fit in the place of a command's failure. Such a
// catalog is often why a bundle was refused, and its own message names the way out. It comes even
// before a busy database, since trying again would not help.
func (t *targetSettings) blameCatalog(ctx context.Context, db *database.DB, file *catalog.File, failure error) error {
	cannotInspect := fault.Is(failure, fault.DatabaseUnavailable) || ctx.Err() != nil
	if failure == nil || cannotInspect || fault.Is(failure, fault.PlanBlocked) {
		return failure
	}
	if misfit := t.checkCatalog(ctx, db, file); misfit != nil {
		return misfit
	}
	return failure
}
