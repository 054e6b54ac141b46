package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"transport/internal/api"
	"transport/internal/auth"
	"transport/internal/database/dialect"
)

func (a *app) tokenCommand() *cobra.Command {
	return groupCommand("token", "Manage API tokens",
		a.tokenCreateCommand(),
		a.tokenRevokeCommand(),
		a.tokenListCommand(),
	)
}

func (a *app) tokenCreateCommand() *cobra.Command {
	var label string
	var days uint16
	command := &cobra.Command{
		Use:   "create USER --db DSN",
		Short: "Print a new API token of a local account, this once",
		Args:  cobra.ExactArgs(1),
	}
	a.runOnAccounts(command, dialect.ReadWrite, func(ctx context.Context, accounts auth.Accounts, args []string) error {
		lifetime := time.Duration(days) * 24 * time.Hour
		token, err := accounts.CreateToken(ctx, localCaller(), args[0], label, lifetime)
		if err != nil {
			return err
		}
		printLines(a.stdout, "%s", token)
		if a.stdout.err == nil {
			return nil
		}
		// Nobody can use a token that was not shown, or be sure that nobody else has it.
		id := auth.IDOfToken(token)
		return errTokenNotShown(id, a.stdout.err, accounts.RevokeToken(ctx, localCaller(), id))
	})
	command.Flags().StringVar(&label, "label", "", "`TEXT` that says what the token is for")
	command.Flags().Uint16Var(&days, "expires-days", 0, "end the token after `N` days (default: never)")
	return command
}

func (a *app) tokenRevokeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "revoke ID --db DSN",
		Short: "End a token at once",
		Args:  cobra.ExactArgs(1),
	}
	a.runOnAccounts(command, dialect.ReadWrite, func(ctx context.Context, accounts auth.Accounts, args []string) error {
		id := args[0]
		if err := accounts.RevokeToken(ctx, localCaller(), id); err != nil {
			return err
		}
		printLines(a.stdout, "Revoked token %s.", id)
		return nil
	})
	return command
}

func (a *app) tokenListCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "list --db DSN",
		Short: "List the tokens",
		Args:  cobra.ExactArgs(0),
	}
	a.runOnAccounts(command, dialect.ReadWrite, func(ctx context.Context, accounts auth.Accounts, _ []string) error {
		all, err := accounts.Tokens(ctx)
		if err != nil {
			return err
		}
		rows := [][]string{{"ID", "ACCOUNT", "CREATED", "EXPIRES", "LABEL"}}
		for _, t := range all {
			rows = append(rows, []string{t.ID, t.Account, api.Time(t.Created), api.Time(t.Expires), t.Label})
		}
		return printTable(a.stdout, rows...)
	})
	return command
}
