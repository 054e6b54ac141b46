package cli

import (
	"bytes"
	"context"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"transport/internal/api"
	"transport/internal/bundle"
	"transport/internal/compare"
	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/fault"
)

// diffOptions is what the flags of diff ask for.
type diffOptions struct {
	settings        targetSettings
	patterns        []string
	mappings        []string
	passphraseFiles []string
	verbose         bool
}

func (a *app) diffCommand() *cobra.Command {
	options := &diffOptions{settings: targetSettings{lockWait: defaultLockWait}}
	command := &cobra.Command{
		Use:   "diff A B",
		Short: "Compare any two of a database, a bundle and a folder",
		Long: "Compare any two of a database, a bundle and a folder. Changes read from A to B.\n\n" +
			"It only reads, and exits with 0 if there is no difference and with 6 if there is some.",
		Args: cobra.ExactArgs(2),
		RunE: func(c *cobra.Command, args []string) error { return a.runDiff(c.Context(), options, args[0], args[1]) },
	}
	addFlagsWithVariables(command, func(f *pflag.FlagSet) {
		f.StringVar(&options.settings.catalogPath, "catalog", "",
			"the catalog `FILE` of a database (default: the built-in plant catalog)")
	})
	options.settings.addLimitFlags(command)
	a.addJSONFlag(command)
	f := command.Flags()
	f.BoolVarP(&options.verbose, "verbose", "v", false, "list every row of an entity that only one side has")
	f.StringArrayVar(&options.patterns, "select", nil, "only the entities whose key fits, as `TABLE:GLOB`")
	f.StringArrayVar(&options.mappings, "map", nil, "take a row of A for one of B, as `TABLE:FROM=TO`")
	f.StringArrayVar(&options.passphraseFiles, "passphrase-file", nil,
		"a `FILE` with the bundles' passphrase; twice for A's and B's (or set TRANSPORT_PASSPHRASE)")
	return command
}

func (a *app) runDiff(ctx context.Context, options *diffOptions, pathA, pathB string) (err error) {
	request := compare.Request{Patterns: options.patterns}
	for _, text := range options.mappings {
		mapping, err := parseMapping(text)
		if err != nil {
			return err
		}
		request.Mappings = append(request.Mappings, mapping)
	}
	if request.Catalog, err = options.settings.readCatalog(); err != nil {
		return err
	}
	tuneCollectorForOnePlan(whileReading)
	var sides [2]diffSide
	for i, path := range []string{pathA, pathB} {
		sides[i], err = a.openSide(ctx, options, path, options.passphraseFile(i))
		defer sides[i].close()
		if err == nil && sides[i].DB != nil {
			err = options.settings.checkCatalog(ctx, sides[i].DB, request.Catalog)
		}
		if err != nil {
			return errInSide("AB"[i:i+1], err)
		}
	}
	request.A, request.B = sides[0].Side, sides[1].Side
	if request.A.DB == nil && request.B.DB == nil && options.settings.usesBuiltInCatalog() {
		// The two say themselves which catalog they have, and the built-in one need not be it.
		request.Catalog = nil
	}

	spinner := &progress{out: a.stderr}
	spinner.spin("Comparing")
	diff, err := compare.Sides(ctx, request)
	spinner.stop()
	if err != nil {
		return err
	}
	defer diff.Zero()
	comparison := api.DescribeDiff(diff, sides[0].name, sides[1].name, a.detail(options.verbose))
	if a.json {
		a.printJSON(comparison)
	} else {
		printComparison(a.stdout, comparison)
	}
	return differsIf(len(comparison.Entities) > 0)
}

// passphraseFile returns that of the first side or of the second. One file does for both.
func (o *diffOptions) passphraseFile(side int) string {
	if len(o.passphraseFiles) == 0 {
		return ""
	}
	return o.passphraseFiles[min(side, len(o.passphraseFiles)-1)]
}

// diffSide is an open side. Its name has no password in it.
type diffSide struct {
	compare.Side
	name string
}

func (s diffSide) close() {
	if s.DB != nil {
		_ = s.DB.Close() // It was only read.
	}
	if s.Content != nil {
		s.Content.Zero()
	}
}

func (a *app) openSide(ctx context.Context, options *diffOptions, path, passphraseFile string) (diffSide, error) {
	isFile := database.IsFilePath(path)
	if _, err := os.Stat(path); isFile && err != nil {
		return diffSide{}, explainFileError("database, bundle or folder", path, err)
	}
	if isFile && !isSQLiteFile(path) {
		content, err := a.readContent(ctx, path, options.settings.limits, passphraseFile)
		return diffSide{Side: compare.Side{Content: content}, name: path}, err
	}
	db, err := database.Open(ctx, path, database.Options{Access: dialect.ReadOnly, Wait: options.settings.lockWait})
	if err != nil {
		return diffSide{}, err
	}
	side := diffSide{Side: compare.Side{DB: db}, name: db.Name}
	if isFile {
		side.name = path
	}
	return side, nil
}

// isSQLiteFile goes by the words with which every such file begins. One that cannot be read is none.
func isSQLiteFile(path string) bool {
	const signature = "SQLite format 3\x00"
	// Looking into a pipe would take its first bytes away.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(signature))
	_, _ = file.Read(start)
	return string(start) == signature
}

func (a *app) readContent(
	ctx context.Context, path string, limits bundle.Size, passphraseFile string,
) (*bundle.Content, error) {
	data, err := readBundleOrFolder(path, limits)
	if err != nil {
		return nil, err
	}
	file, err := bundle.Read(bytes.NewReader(data), limits)
	clear(data)
	if err != nil {
		return nil, err
	}
	defer file.Zero()
	var passphrase string
	if file.Encrypted {
		passphrase, err = secretFrom("passphrase", passphraseFile, "TRANSPORT_PASSPHRASE")
		if err == nil && passphrase == "" && isTerminal(a.stdin) {
			passphrase, err = a.askSecret(ctx, "Passphrase of "+path+": ")
		}
		if err != nil {
			return nil, err
		}
	}
	content, err := file.Unlock(passphrase)
	if fault.Is(err, fault.PassphraseRequired) {
		return nil, errPassphraseRequired(err)
	}
	return content, err
}

// errInSide says which of the two sides a fault is about.
func errInSide(side string, err error) error {
	if f := fault.As(err); f != nil {
		f.Message = side + ": " + f.Message
	}
	return err
}
