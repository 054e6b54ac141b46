package cli

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"transport/internal/bundle"
	"transport/internal/fault"
	"transport/internal/folder"
	"transport/internal/signature"
)

// signKeySettings names the key that signs bundles, if any does.
type signKeySettings struct{ file, passphraseFile string }

func (s *signKeySettings) defineFlags(f *pflag.FlagSet) {
	f.StringVar(&s.file, "sign-key", "", "sign with the OpenSSH private key in this `FILE`")
	f.StringVar(&s.passphraseFile, "sign-key-passphrase-file", "",
		"a `FILE` with that key's passphrase, in place of asking for it")
}

// checkNotEmpty keeps a variable that a script forgot to set from leaving a bundle unsigned.
func (s *signKeySettings) checkNotEmpty(flags *pflag.FlagSet) error {
	if flags.Changed("sign-key") && s.file == "" {
		return errEmptySignKey()
	}
	return nil
}

// read returns nil if no key is named. askForPassphrase is called if the key has one, and no file gives it.
func (s *signKeySettings) read(askForPassphrase func() (string, error)) (*signature.PrivateKey, error) {
	if s.file == "" && s.passphraseFile != "" {
		return nil, errKeyPassphraseWithoutKey()
	}
	if s.file == "" {
		return nil, nil
	}
	data, err := readText("signing key", s.file)
	if err != nil {
		return nil, err
	}
	defer clear(data)
	if s.passphraseFile != "" {
		askForPassphrase = func() (string, error) { return readSecret("passphrase", s.passphraseFile) }
	}
	return signature.ParsePrivateKey(s.file, data, askForPassphrase)
}

// readUnattended is [signKeySettings.read] where nobody could be asked.
func (s *signKeySettings) readUnattended() (*signature.PrivateKey, error) {
	return s.read(func() (string, error) { return "", errCannotAskForKeyPassphrase(s.file) })
}

func (a *app) readSignKey(ctx context.Context, settings *signKeySettings) (*signature.PrivateKey, error) {
	if !isTerminal(a.stdin) {
		return settings.readUnattended()
	}
	return settings.read(func() (string, error) { return a.askSecret(ctx, "Passphrase of the signing key: ") })
}

// signedWith ends the sentence about a bundle that was written.
func signedWith(key *signature.PrivateKey) string {
	if key == nil {
		return ""
	}
	return ", signed with " + key.Public().Fingerprint()
}

func (a *app) signCommand() *cobra.Command {
	var settings targetSettings
	var signKey signKeySettings
	command := &cobra.Command{
		Use:   "sign BUNDLE --sign-key FILE",
		Short: "Sign a bundle in place, without its passphrase",
		Args:  cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if err := signKey.checkNotEmpty(c.Flags()); err != nil {
				return err
			}
			outliveClosedPipe()
			return a.runSign(c.Context(), args[0], settings.limits, &signKey)
		},
	}
	settings.addLimitFlags(command)
	signKey.defineFlags(command.Flags())
	command.MarkFlagsOneRequired("sign-key")
	return command
}

func (a *app) runSign(ctx context.Context, path string, limits bundle.Size, signKey *signKeySettings) error {
	if folder.Is(path) {
		return errSignFolder()
	}
	data, err := readBundle(path, limits)
	if err != nil {
		return err
	}
	file, err := bundle.Read(bytes.NewReader(data), limits)
	if err != nil {
		return err
	}
	key, err := a.readSignKey(ctx, signKey)
	if err != nil {
		return err
	}
	// A link stays a link, and whoever could read the file still can.
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return explainFileError("bundle", path, err)
	}
	info, err := os.Stat(target)
	if err != nil {
		return explainFileError("bundle", path, err)
	}
	if err := writeBundle(target, func(w io.Writer) error { return file.WriteSigned(w, key) }); err != nil {
		return err
	}
	if err := os.Chmod(target, info.Mode().Perm()); err != nil {
		return explainFileError("bundle", path, err)
	}
	if file.SignedBy != nil {
		a.note("A bundle has one signature, so this replaces that of %s.", file.SignedBy.Fingerprint())
	} else if comment := file.OtherComment(); comment != "" {
		a.note("The signature replaces the archive's comment, which was: %s", comment)
	}
	printLines(a.stdout, "Signed %s with %s.", path, key.Public().Fingerprint())
	return nil
}

func errEmptySignKey() error {
	return fault.New(fault.Usage, "--sign-key is empty, which would sign nothing. Name the key's file.")
}

func errKeyPassphraseWithoutKey() error {
	return fault.New(fault.Usage, "--sign-key-passphrase-file needs --sign-key. Name the key's file too.")
}

func errCannotAskForKeyPassphrase(path string) error {
	return fault.New(fault.PassphraseRequired, "The signing key %s has a passphrase, and there is no terminal to ask "+
		"on. Give it with --sign-key-passphrase-file.", path)
}

func errSignFolder() error {
	return fault.New(fault.Usage, "A folder cannot be signed. Make a signed bundle of it with "+
		"`transport pack --sign-key`.")
}
