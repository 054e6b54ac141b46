package cli

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"transport/internal/api"
	"transport/internal/bundle"
	"transport/internal/control"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/signature"
)

func (a *app) inspectCommand() *cobra.Command {
	var settings targetSettings
	command := &cobra.Command{
		Use:   "inspect (BUNDLE | DIR)",
		Short: "Check a bundle or a folder and show its manifest, without a passphrase",
		Args:  cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			return a.runInspect(c.Context(), args[0], &settings)
		},
	}
	settings.addLimitFlags(command)
	a.addJSONFlag(command)
	// This takes no variable, so that a script that has one set still needs no database here.
	command.Flags().StringVar(&settings.dsn, "db", "", "name the signer as the database at this `DSN` trusts it")
	return command
}

func (a *app) runInspect(ctx context.Context, path string, settings *targetSettings) error {
	limits := settings.limits
	data, err := readBundleOrFolder(path, limits)
	if err != nil {
		return err
	}
	file, err := bundle.Read(bytes.NewReader(data), limits)
	if err != nil {
		return err
	}
	// Content that needs no passphrase is checked too.
	if !file.Encrypted {
		if _, err := file.Unlock(""); err != nil {
			return err
		}
	}
	found := inspection{Manifest: file.Manifest, Encrypted: file.Encrypted}
	found.Signer = control.Identify(file.SignedBy, nil)
	if found.Signer == nil {
		return a.printInspection(found, found.Signer.Words())
	}
	if settings.dsn == "" {
		return a.printInspection(found, found.Signer.Fingerprint+" (--db says whether an environment trusts it)")
	}
	options := targetOptions{access: dialect.ReadOnly, catalogCheck: notChecked}
	return a.withTarget(ctx, settings, options, func(target api.Target) error {
		trusted, err := target.Signers(ctx)
		if err != nil {
			return err
		}
		found.Signer = control.Identify(file.SignedBy, trusted.Signers)
		return a.printInspection(found, found.Signer.Words())
	})
}

// inspection is what inspect prints as JSON.
type inspection struct {
	bundle.Manifest
	Encrypted bool `json:"encrypted"`
	// Signer is null if nobody signed.
	Signer *signature.Signer `json:"signer"`
}

func (a *app) printInspection(found inspection, signedBy string) error {
	manifest := found.Manifest
	if a.json {
		a.printJSON(found)
		return nil
	}
	rows := [][]string{
		{"Source", manifest.Environment},
		{"Catalog", manifest.Catalog},
		{"Exported", manifest.Made(api.Time)},
		{"Signed by", signedBy},
		{"Encrypted", yesOrNo(found.Encrypted)},
		{"Secrets", yesOrNo(manifest.Secrets)},
		{"Format", entity.Number(manifest.Format)},
		{"Content hash", manifest.ContentHash},
		{},
		{"TABLE", "ROWS"},
	}
	for _, table := range slices.Sorted(maps.Keys(manifest.Counts)) {
		rows = append(rows, []string{table, entity.Number(manifest.Counts[table])})
	}
	return printTable(a.stdout, rows...)
}

func yesOrNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}
