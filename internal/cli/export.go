package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"transport/internal/api"
	"transport/internal/bundle"
	"transport/internal/database/dialect"
	"transport/internal/exporter"
)

func (a *app) exportCommand() *cobra.Command {
	var settings targetSettings
	var export api.Export
	var file bundleFileOptions
	var dir string
	command := &cobra.Command{
		Use: "export (--db DSN | --server URL) " +
			"(--all | --select TABLE:GLOB...) [--with TABLE...] [--exclude TABLE:GLOB...] (--out FILE | --dir DIR)",
		Short: "Write a selection, with all that it depends on, to a bundle or a folder",
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			toFolder := c.Flags().Changed("dir")
			if err := checkFolderFlags(export, file); toFolder && err != nil {
				return err
			}
			if err := file.signKey.checkNotEmpty(c.Flags()); err != nil {
				return err
			}
			outliveClosedPipe()
			tuneCollectorForOnePlan(whileReading)
			export.Environment = settings.environment
			options := targetOptions{access: dialect.ReadOnly}
			return a.withTarget(c.Context(), &settings, options, func(target api.Target) error {
				defer a.lookForFindings(c.Context(), target)()
				if toFolder {
					return a.runFolderExport(c.Context(), target, export, dir)
				}
				return a.runExport(c.Context(), target, export, file)
			})
		},
	}
	settings.addTargetFlags(command)
	f := command.Flags()
	f.BoolVar(&export.All, "all", false, "export every entity")
	f.StringArrayVar(&export.Select, "select", nil, "export the entities whose key fits, as `TABLE:GLOB`")
	f.StringArrayVar(&export.With, "with", nil, "also export the entities of `TABLE` that refer to something selected")
	f.StringArrayVar(&export.Exclude, "exclude", nil,
		"leave out the entities whose key fits, as `TABLE:GLOB`, even if others refer to them")
	file.addFlags(command)
	f.StringVar(&dir, "dir", "", "write YAML files for Git to the folder `DIR`, in place of a bundle")
	f.BoolVar(&export.IncludeSecrets, "include-secrets", false, "put secret columns in the bundle")
	f.BoolVar(&export.NoDependencies, "no-dependencies", false,
		"leave out what the selection refers to; the target must have it")
	command.MarkFlagsOneRequired("all", "select")
	command.MarkFlagsOneRequired("out", "dir")
	command.MarkFlagsMutuallyExclusive("all", "select")
	return command
}

// bundleFileOptions is what the flags of a command that writes a bundle ask for.
type bundleFileOptions struct {
	outPath, passphraseFile string
	noEncrypt               bool
	signKey                 signKeySettings
}

func (o *bundleFileOptions) addFlags(command *cobra.Command) {
	f := command.Flags()
	o.signKey.defineFlags(f)
	f.StringVar(&o.outPath, "out", "", "the bundle `FILE` to write")
	f.StringVar(&o.passphraseFile, "passphrase-file", "",
		"a `FILE` with the passphrase to encrypt with (or set TRANSPORT_PASSPHRASE)")
	f.BoolVar(&o.noEncrypt, "no-encrypt", false, "write a bundle that anyone can read")
	command.MarkFlagsMutuallyExclusive("no-encrypt", "passphrase-file")
}

// runExport signs here even what a server has exported, so that the key goes nowhere.
func (a *app) runExport(ctx context.Context, target api.Target, export api.Export, file bundleFileOptions) error {
	key, err := a.readSignKey(ctx, &file.signKey)
	if err != nil {
		return err
	}
	var generated bool
	export.NoEncrypt = file.noEncrypt
	if !export.NoEncrypt {
		export.Passphrase, generated, err = a.newPassphrase(ctx, file.passphraseFile)
		if err != nil {
			return err
		}
	}
	var result exporter.Result
	spinner := &progress{out: a.stderr}
	spinner.spin("Exporting")
	err = writeSignedBundle(file.outPath, key, func(w io.Writer) (err error) {
		result, err = target.Export(ctx, w, export)
		return err
	})
	spinner.stop()
	if err != nil {
		return err
	}
	for _, warning := range result.Warnings {
		a.note("Warning: %s", warning)
	}
	printLines(a.stdout, "Exported %s to %s%s.", result.Summary(), file.outPath, signedWith(key))
	if generated {
		a.showPassphrase(export.Passphrase)
	}
	return nil
}

func (a *app) showPassphrase(generated string) {
	a.note("Its passphrase, which is shown only now: %s", generated)
}

// newPassphrase takes a passphrase from a file, the environment or the terminal.
// It generates one if the user enters none.
func (a *app) newPassphrase(ctx context.Context, path string) (passphrase string, generated bool, err error) {
	passphrase, err = secretFrom("passphrase", path, "TRANSPORT_PASSPHRASE")
	if err != nil || passphrase != "" {
		return passphrase, false, err
	}
	if !isTerminal(a.stdin) {
		return "", false, errCannotAskForPassphrase()
	}
	passphrase, err = a.askNewSecret(ctx, "Passphrase (leave it empty to generate one): ")
	if err != nil || passphrase != "" {
		return passphrase, false, err
	}
	return bundle.NewPassphrase(), true, nil
}
