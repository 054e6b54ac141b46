package cli

import (
	"bytes"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"transport/internal/api"
	"transport/internal/bundle"
	"transport/internal/entity"
)

func (a *app) inspectCommand() *cobra.Command {
	var settings targetSettings
	command := &cobra.Command{
		Use:   "inspect (BUNDLE | DIR)",
		Short: "Check a bundle or a folder and show its manifest, without a passphrase",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.runInspect(args[0], settings.limits)
		},
	}
	settings.addLimitFlags(command)
	a.addJSONFlag(command)
	return command
}

func (a *app) runInspect(path string, limits bundle.Size) error {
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
	return a.printManifest(file)
}

// inspection is what inspect prints as JSON.
type inspection struct {
	bundle.Manifest
	Encrypted bool `json:"encrypted"`
}

func (a *app) printManifest(file *bundle.File) error {
	manifest := file.Manifest
	if a.json {
		a.printJSON(inspection{Manifest: manifest, Encrypted: file.Encrypted})
		return nil
	}
	rows := [][]string{
		{"Source", manifest.Environment},
		{"Catalog", manifest.Catalog},
		{"Exported", manifest.Made(api.Time)},
		{"Encrypted", yesOrNo(file.Encrypted)},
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
