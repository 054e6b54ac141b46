package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"transport/internal/api"
	"transport/internal/audit"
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

// place is the flags that name a database or a server.
type place struct {
	dsn, catalog, environment string
	server, tokenFile, caCert string
	limits                    bundle.Size
	wait                      int64
}

func (p *place) dbFlag(command *cobra.Command) {
	p.wait = 10
	settings(command, func(f *pflag.FlagSet) {
		f.StringVar(&p.dsn, "db", "", "the database's `DSN`: a SQLite file, postgres://… or sqlserver://…")
		f.Var(positive{&p.wait, 1}, "lock-wait-seconds", "how long to wait for another writer")
	})
}

func (p *place) catalogFlags(command *cobra.Command) {
	p.dbFlag(command)
	settings(command, func(f *pflag.FlagSet) {
		f.StringVar(&p.catalog, "catalog", "", "the catalog `FILE` (default: the built-in plant catalog)")
	})
}

func (p *place) environmentFlag(command *cobra.Command) {
	settings(command, func(f *pflag.FlagSet) {
		f.StringVar(&p.environment, "environment", "", "this environment's `NAME` (default: the database's)")
	})
}

func (p *place) targetFlags(command *cobra.Command) {
	p.catalogFlags(command)
	p.environmentFlag(command)
	settings(command, func(f *pflag.FlagSet) {
		f.StringVar(&p.server, "server", "", "a Transport server's `URL`, in place of --db")
		f.StringVar(&p.tokenFile, "token-file", "", "a `FILE` with the server's API token (or set TRANSPORT_TOKEN)")
		f.StringVar(&p.caCert, "ca-cert", "", "a PEM `FILE` of the authority that signed the server's certificate")
	})
}

func (p *place) limitFlags(command *cobra.Command) {
	p.limits = bundle.DefaultLimits
	settings(command, func(f *pflag.FlagSet) {
		f.Var(positive{&p.limits.Bundle, 1 << 20}, "max-bundle-mib", "the largest bundle file")
		f.Var(positive{&p.limits.Content, 1 << 20}, "max-content-mib", "the most that a bundle may unpack to")
		f.Var(positive{&p.limits.Line, 1 << 20}, "max-entity-mib", "the largest entity of a bundle")
		f.Var(positive{&p.limits.Rows, 1}, "max-rows", "the most rows of a bundle")
		f.Var(positive{&p.limits.Nesting, 1}, "max-nesting", "the deepest tree of a bundle")
	})
}

// positive is a flag that counts units of a value, at least one.
type positive struct {
	value *int64
	unit  int64
}

func (p positive) Type() string   { return "N" }
func (p positive) String() string { return strconv.FormatInt(*p.value/p.unit, 10) }

func (p positive) Set(text string) error {
	const most = 100_000_000 // no unit overflows below it
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 1 || n > most {
		return fmt.Errorf("it must be a whole number from 1 to %d", most)
	}
	*p.value = n * p.unit
	return nil
}

// withDB runs work on the database.
func (p *place) withDB(ctx context.Context, access dialect.Access, work func(*database.DB) error) error {
	if p.dsn == "" {
		return fault.New(fault.Usage, "No database is named. Give it with --db or TRANSPORT_DB.")
	}
	db, err := database.Open(ctx, p.dsn, database.Options{Access: access, Wait: time.Duration(p.wait) * time.Second})
	if err != nil {
		return err
	}
	defer db.Close()
	return work(db)
}

func (p *place) readCatalog() (*catalog.File, error) {
	if p.catalog == "" {
		return plant.Catalog()
	}
	data, err := readFile("catalog", p.catalog)
	if err != nil {
		return nil, err
	}
	return catalog.Parse(p.catalog, data)
}

// checkCatalog refuses a catalog that does not fit the database.
func (p *place) checkCatalog(ctx context.Context, db *database.DB, file *catalog.File) error {
	s, err := db.Inspect(ctx)
	if err != nil {
		return err
	}
	if p.catalog == "" {
		return plant.Check(s)
	}
	_, err = file.Bind(s)
	return err
}

// use says what a command does with its target.
type use struct {
	access  dialect.Access
	catalog catalogCheck
}

// catalogCheck says when a command makes sure that the catalog fits the database.
type catalogCheck int

const (
	checkedFirst catalogCheck = iota
	// checkedOnFailure spares a command that plans a second inspection of the schema. Planning
	// binds the catalog anyway, and fails if it does not fit.
	checkedOnFailure
	notChecked
)

// blameCatalog puts a catalog that does not fit in the place of a command's failure. Such a
// catalog is often why a bundle was refused, and its own message names the way out.
func (p *place) blameCatalog(ctx context.Context, db *database.DB, file *catalog.File, failure error) error {
	cannotInspect := fault.Is(failure, fault.Busy) || fault.Is(failure, fault.DatabaseUnavailable) || ctx.Err() != nil
	if failure == nil || cannotInspect || fault.Is(failure, fault.PlanBlocked) {
		return failure
	}
	if misfit := p.checkCatalog(ctx, db, file); misfit != nil {
		return misfit
	}
	return failure
}

// withTarget runs work on the database or the server, whichever was named.
func (a *app) withTarget(ctx context.Context, p *place, u use, work func(api.Target) error) error {
	switch {
	case (p.dsn == "") == (p.server == ""):
		return fault.New(fault.Usage, "Name one target: a database with --db, or a server with --server.")
	case p.server != "" && p.catalog != "":
		return fault.New(fault.Usage, "A server uses its own catalog. Leave out --catalog.")
	case p.server != "":
		client, err := p.client()
		if err != nil {
			return err
		}
		return work(client)
	}
	file, err := p.readCatalog()
	if err != nil {
		return err
	}
	return p.withDB(ctx, u.access, func(db *database.DB) error {
		if u.catalog == checkedFirst {
			if err := p.checkCatalog(ctx, db, file); err != nil {
				return err
			}
		}
		env := unlock.Env{Now: time.Now, Log: a.log, Metrics: metrics.New()}
		err := work(api.Local{
			Importer: importer.New(importer.Config{Env: env, DB: db, Catalog: file, Environment: p.environmentName(db), Limits: p.limits, SessionCap: 1, SessionTTL: time.Hour, Direct: true}),
			Exporter: a.exporter(p, db, file), Caller: localCaller(),
		})
		if u.catalog == checkedOnFailure {
			return p.blameCatalog(ctx, db, file, err)
		}
		return err
	})
}

func (p *place) environmentName(db *database.DB) string { return cmp.Or(p.environment, db.Name) }

func (a *app) exporter(p *place, db *database.DB, file *catalog.File) *exporter.Exporter {
	return &exporter.Exporter{DB: db, Catalog: file, Environment: p.environmentName(db), Now: time.Now, WorkFactor: a.WorkFactor}
}

func (p *place) client() (*api.Client, error) {
	token, err := secretFrom("token", p.tokenFile, "TRANSPORT_TOKEN")
	if err != nil {
		return nil, err
	}
	roots, err := readRoots(p.caCert)
	if err != nil {
		return nil, err
	}
	return api.NewClient(p.server, token, roots)
}

// localCaller is whoever runs the command, as far as the system says.
func localCaller() audit.Caller {
	caller := audit.Caller{Actor: "uid " + strconv.Itoa(os.Getuid()), Address: "command line"}
	if who, err := user.Current(); err == nil {
		caller.Actor = who.Username
	}
	return caller
}
