package cli

import (
	"context"

	"github.com/spf13/cobra"

	"transport/internal/api"
	"transport/internal/control"
	"transport/internal/database/dialect"
	"transport/internal/signature"
)

func (a *app) signerCommand() *cobra.Command {
	return groupCommand("signer", "Manage the keys whose bundles an environment trusts",
		a.signerAddCommand(),
		a.signerRemoveCommand(),
		a.signerListCommand(),
	)
}

func (a *app) signerAddCommand() *cobra.Command {
	var keyFile string
	command := &cobra.Command{
		Use:   "add NAME --key FILE.pub (--db DSN | --server URL)",
		Short: "Trust an OpenSSH public key",
		Args:  cobra.ExactArgs(1),
	}
	a.runOnControl(command, dialect.ReadWrite, func(ctx context.Context, target api.Target, args []string) error {
		text, err := readText("public key", keyFile)
		if err != nil {
			return err
		}
		// Reading it here keeps a private key that was named by mistake from being sent anywhere.
		key, err := signature.ParsePublicKey(string(text))
		if err != nil {
			return err
		}
		added, err := target.AddSigner(ctx, api.NewSigner{Name: args[0], Key: key.String()})
		return a.reportSigner("Added the signer %s.", added, err)
	})
	command.Flags().StringVar(&keyFile, "key", "", "the public key's `FILE`")
	command.MarkFlagsOneRequired("key")
	return command
}

func (a *app) signerRemoveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "remove NAME (--db DSN | --server URL)",
		Short: "Stop trusting a key at once, also for the requests that are open",
		Args:  cobra.ExactArgs(1),
	}
	a.runOnControl(command, dialect.ReadWrite, func(ctx context.Context, target api.Target, args []string) error {
		removed, err := target.RemoveSigner(ctx, args[0])
		return a.reportSigner("Removed the signer %s.", removed, err)
	})
	return command
}

func (a *app) reportSigner(format string, signer control.TrustedSigner, failure error) error {
	switch {
	case failure != nil:
	case a.json:
		a.printJSON(signer)
	default:
		printLines(a.stdout, format, signer.Words())
	}
	return failure
}

func (a *app) signerListCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "list (--db DSN | --server URL)",
		Short: "List the trusted signers",
		Args:  cobra.NoArgs,
	}
	a.runOnControl(command, dialect.ReadOnly, func(ctx context.Context, target api.Target, _ []string) error {
		trusted, err := target.Signers(ctx)
		if err != nil {
			return err
		}
		if a.json {
			a.printJSON(trusted)
			return nil
		}
		rows := [][]string{{"NAME", "KEY", "ADDED", "BY"}}
		for _, signer := range trusted.Signers {
			rows = append(rows, []string{signer.Name, signer.Fingerprint, api.Time(signer.AddedAt), signer.AddedBy})
		}
		return printTable(a.stdout, rows...)
	})
	return command
}
