package cli

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"transport/internal/bundle"
	"transport/internal/database"
)

const defaultLockWait = 10 * time.Second

// targetSettings names the database or the server that a command works on, and says how to use it.
// A command adds the flags of only those settings that it needs.
type targetSettings struct {
	dsn      string
	lockWait time.Duration
	// catalogPath is empty for the built-in catalog.
	catalogPath string
	environment string
	limits      bundle.Size

	serverURL  string
	tokenFile  string
	caCertFile string
}

func (t *targetSettings) addDatabaseFlags(command *cobra.Command) {
	t.lockWait = defaultLockWait
	addFlagsWithVariables(command, func(f *pflag.FlagSet) {
		f.StringVar(&t.dsn, "db", "", "the database's `DSN`: a SQLite file, postgres://…, sqlserver://… or Server=…;…")
		f.Var(durationFlag(&t.lockWait, time.Second), "lock-wait-seconds", "how long to wait for another writer")
	})
}

func (t *targetSettings) addDatabaseAndCatalogFlags(command *cobra.Command) {
	t.addDatabaseFlags(command)
	addFlagsWithVariables(command, func(f *pflag.FlagSet) {
		f.StringVar(&t.catalogPath, "catalog", "", "the catalog `FILE` (default: the built-in plant catalog)")
	})
}

func (t *targetSettings) addEnvironmentFlag(command *cobra.Command) {
	addFlagsWithVariables(command, func(f *pflag.FlagSet) {
		f.StringVar(&t.environment, "environment", "", "this environment's `NAME` (default: the database's)")
	})
}

// addTargetFlags adds the flags of a command that works on either a database or a server.
func (t *targetSettings) addTargetFlags(command *cobra.Command) {
	t.addDatabaseAndCatalogFlags(command)
	t.addEnvironmentFlag(command)
	addFlagsWithVariables(command, func(f *pflag.FlagSet) {
		f.StringVar(&t.serverURL, "server", "", "a Transport server's `URL`, in place of --db")
		f.StringVar(&t.tokenFile, "token-file", "", "a `FILE` with the server's API token (or set TRANSPORT_TOKEN)")
		f.StringVar(&t.caCertFile, "ca-cert", "", "a PEM `FILE` of the authority that signed the server's certificate")
	})
}

func (t *targetSettings) addLimitFlags(command *cobra.Command) {
	t.limits = bundle.DefaultLimits
	addFlagsWithVariables(command, func(f *pflag.FlagSet) {
		f.Var(mebibytesFlag(&t.limits.Bundle), "max-bundle-mib", "the largest bundle file")
		f.Var(mebibytesFlag(&t.limits.Content), "max-content-mib", "the most that a bundle may unpack to")
		f.Var(mebibytesFlag(&t.limits.Line), "max-entity-mib", "the largest entity of a bundle")
		f.Var(countFlag(&t.limits.Rows), "max-rows", "the most rows of a bundle")
		f.Var(countFlag(&t.limits.Nesting), "max-nesting", "the deepest tree of a bundle")
	})
}

func (t *targetSettings) usesBuiltInCatalog() bool { return t.catalogPath == "" }

func (t *targetSettings) environmentName(db *database.DB) string {
	return cmp.Or(t.environment, db.Name)
}
