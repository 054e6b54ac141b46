package cli

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"transport/internal/api"
	"transport/internal/bundle"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/exporter"
	"transport/internal/fault"
)

func (a *app) export() *cobra.Command {
	var p place
	var e api.Export
	var out, passphraseFile string
	command := &cobra.Command{
		Use: "export (--db DSN | --server URL) (--all | --select TABLE:GLOB...) --out FILE", Short: "Write a selection, with all that it depends on, to a bundle", Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			e.Environment = p.environment
			return a.withTarget(c.Context(), &p, use{access: dialect.ReadOnly}, func(target api.Target) error {
				return a.runExport(c.Context(), target, e, passphraseFile, out)
			})
		},
	}
	p.targetFlags(command)
	f := command.Flags()
	f.BoolVar(&e.All, "all", false, "export every entity")
	f.StringArrayVar(&e.Select, "select", nil, "export the entities whose key fits, as `TABLE:GLOB`")
	f.StringVar(&out, "out", "", "the bundle `FILE` to write")
	f.StringVar(&passphraseFile, "passphrase-file", "", "a `FILE` with the passphrase to encrypt with (or set TRANSPORT_PASSPHRASE)")
	f.BoolVar(&e.NoEncrypt, "no-encrypt", false, "write a bundle that anyone can read")
	f.BoolVar(&e.IncludeSecrets, "include-secrets", false, "put secret columns in the bundle")
	f.BoolVar(&e.NoDependencies, "no-dependencies", false, "leave out what the selection refers to; the target must have it")
	command.MarkFlagsOneRequired("all", "select")
	command.MarkFlagsOneRequired("out")
	command.MarkFlagsMutuallyExclusive("all", "select")
	command.MarkFlagsMutuallyExclusive("no-encrypt", "passphrase-file")
	return command
}

func (a *app) runExport(ctx context.Context, target api.Target, e api.Export, passphraseFile, out string) (err error) {
	var generated bool
	if !e.NoEncrypt {
		if e.Passphrase, generated, err = a.newPassphrase(ctx, passphraseFile); err != nil {
			return err
		}
	}
	var result exporter.Result
	work := &progress{out: a.err}
	work.spin("Exporting")
	err = writeBundle(out, func(w io.Writer) (err error) {
		result, err = target.Export(ctx, w, e)
		return err
	})
	if work.stop(); err != nil {
		return err
	}
	for _, warning := range result.Warnings {
		a.note("Warning: %s", warning)
	}
	say(a.out, "Exported %s to %s.", result.Summary(), out)
	if generated {
		a.note("Its passphrase, which is shown only now: %s", e.Passphrase)
	}
	return nil
}

func (a *app) newPassphrase(ctx context.Context, file string) (passphrase string, generated bool, err error) {
	if passphrase, err = secretFrom("passphrase", file, "TRANSPORT_PASSPHRASE"); err != nil || passphrase != "" {
		return passphrase, false, err
	}
	if !isTerminal(a.in) {
		return "", false, fault.New(fault.Usage, "There is no terminal on which to ask for a passphrase. Give one with --passphrase-file or TRANSPORT_PASSPHRASE, or use --no-encrypt.")
	}
	if passphrase, err = a.askNew(ctx, "Passphrase (leave it empty to generate one): "); err == nil && passphrase == "" {
		return bundle.NewPassphrase(), true, nil
	}
	return passphrase, false, err
}

// writeBundle puts a whole file at path, or leaves what was there.
func writeBundle(path string, write func(io.Writer) error) error {
	if err := checkReplaceable(path); err != nil {
		return err
	}
	temporary := path + "." + rand.Text()[:8] + ".tmp"
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fileFault("bundle", path, err)
	}
	defer os.Remove(temporary)
	if err = write(file); err == nil {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return fileFault("bundle", path, err)
	}
	return os.Rename(temporary, path)
}

// checkReplaceable keeps a slip in --out from replacing a database or a catalog.
func checkReplaceable(path string) error {
	info, err := os.Stat(path)
	if err != nil || info.Mode().IsRegular() && info.Size() == 0 {
		return nil // creating the file will say what is wrong
	}
	start := make([]byte, 2)
	if info.Mode().IsRegular() {
		file, err := os.Open(path)
		if err != nil {
			return fileFault("bundle", path, err)
		}
		defer file.Close()
		_, _ = file.Read(start) // what cannot be read is no bundle
	}
	if string(start) != "PK" {
		return fault.New(fault.Usage, "%s exists and is no bundle, so it is not replaced. Give --out the name of another file.", path)
	}
	return nil
}

func (a *app) inspect() *cobra.Command {
	var p place
	command := &cobra.Command{
		Use: "inspect BUNDLE", Short: "Check a bundle and show its manifest, without a passphrase", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			data, err := readBundle(args[0], p.limits)
			if err != nil {
				return err
			}
			file, err := bundle.Read(bytes.NewReader(data), p.limits)
			if err == nil && !file.Encrypted {
				_, err = file.Unlock("")
			}
			if err != nil {
				return err
			}
			return a.printManifest(file)
		},
	}
	p.limitFlags(command)
	command.Flags().BoolVar(&a.json, "json", false, "print one JSON object")
	return command
}

func (a *app) printManifest(file *bundle.File) error {
	m := file.Manifest
	if a.json {
		return a.printJSON(struct {
			bundle.Manifest
			Encrypted bool `json:"encrypted"`
		}{m, file.Encrypted})
	}
	yesNo := map[bool]string{true: "yes", false: "no"}
	rows := [][]string{
		{"Source", m.Environment}, {"Catalog", m.Catalog}, {"Exported", api.Time(m.Created) + " by " + m.Author},
		{"Encrypted", yesNo[file.Encrypted]}, {"Secrets", yesNo[m.Secrets]}, {"Format", entity.Number(m.Format)}, {"Content hash", m.ContentHash},
		{}, {"TABLE", "ROWS"},
	}
	for _, table := range slices.Sorted(maps.Keys(m.Counts)) {
		rows = append(rows, []string{table, entity.Number(m.Counts[table])})
	}
	return printTable(a.out, rows...)
}
