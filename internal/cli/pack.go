package cli

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"transport/internal/bundle"
	"transport/internal/entity"
)

// packOptions is what the flags of pack ask for.
type packOptions struct {
	settings targetSettings
	bundleFileOptions
}

func (a *app) packCommand() *cobra.Command {
	var options packOptions
	command := &cobra.Command{
		Use:   "pack DIR --out FILE",
		Short: "Check a folder and make a bundle of it",
		Args:  cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if err := options.signKey.checkNotEmpty(c.Flags()); err != nil {
				return err
			}
			outliveClosedPipe()
			return a.runPack(c.Context(), args[0], options)
		},
	}
	options.settings.addLimitFlags(command)
	options.addFlags(command)
	command.MarkFlagsOneRequired("out")
	return command
}

func (a *app) runPack(ctx context.Context, dir string, options packOptions) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return errPackNeedsFolder(dir)
	}
	// The folder is read first, so that nobody types a passphrase only to hear of a mistake.
	content, err := readFolder(dir, options.settings.limits)
	if err != nil {
		return err
	}
	key, err := a.readSignKey(ctx, &options.signKey)
	if err != nil {
		return err
	}
	lock := bundle.Lock{WorkFactor: a.WorkFactor}
	var generated bool
	if !options.noEncrypt {
		if lock.Passphrase, generated, err = a.newPassphrase(ctx, options.passphraseFile); err != nil {
			return err
		}
		if err := bundle.CheckPassphrase(lock.Passphrase); err != nil {
			return err
		}
	}
	err = writeSignedBundle(options.outPath, key, func(w io.Writer) error {
		size, err := bundle.Write(w, content, lock)
		if err != nil {
			return err
		}
		return size.CheckLimits(options.settings.limits)
	})
	if err != nil {
		return err
	}
	entities := entity.Count(len(content.Entities), "entity", "entities")
	printLines(a.stdout, "Packed %s to %s%s.", entities, options.outPath, signedWith(key))
	if generated {
		a.showPassphrase(lock.Passphrase)
	}
	return nil
}
