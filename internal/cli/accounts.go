package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"transport/internal/api"
	"transport/internal/auth"
	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/fault"
)

type accountWork func(ctx context.Context, accounts auth.Accounts, args []string) error

// accountCommand makes Transport's own tables if they are missing, and never the plant's.
func accountCommand(use, short string, args int, access dialect.Access, work accountWork) *cobra.Command {
	var p place
	command := &cobra.Command{
		Use: use + " --db DSN", Short: short, Args: cobra.ExactArgs(args),
		RunE: func(c *cobra.Command, args []string) error {
			return p.withDB(c.Context(), access, func(db *database.DB) error {
				if err := db.Migrate(c.Context(), database.OwnMigrations); err != nil {
					return err
				}
				return work(c.Context(), auth.Accounts{DB: db, Now: time.Now}, args)
			})
		},
	}
	p.dbFlag(command)
	return command
}

func (a *app) newPassword(ctx context.Context, file string) (string, error) {
	switch {
	case file != "":
		return readSecret("password", file)
	case isTerminal(a.in):
		return a.askNew(ctx, "New password: ")
	}
	return "", fault.New(fault.Usage, "There is no terminal on which to ask for a password. Give it with --password-file.")
}

// done says what was done, unless it failed.
func (a *app) done(err error, format string, args ...any) error {
	if err == nil {
		say(a.out, format, args...)
	}
	return err
}

func (a *app) user() *cobra.Command {
	var role, passwordFile string
	add := accountCommand("add NAME --role ROLE", "Add a local account", 1, dialect.Create, func(ctx context.Context, accounts auth.Accounts, args []string) error {
		password, err := a.newPassword(ctx, passwordFile)
		if err != nil {
			return err
		}
		return a.done(accounts.Add(ctx, localCaller(), args[0], auth.Role(role), password), "Added %s as %s.", auth.NormalizeName(args[0]), role)
	})
	add.Flags().StringVar(&role, "role", "", "the account's `ROLE`: admin or viewer")
	add.MarkFlagsOneRequired("role")
	passwd := accountCommand("passwd NAME", "Change a password, and sign the account out everywhere", 1, dialect.ReadWrite, func(ctx context.Context, accounts auth.Accounts, args []string) error {
		password, err := a.newPassword(ctx, passwordFile)
		if err != nil {
			return err
		}
		return a.done(accounts.SetPassword(ctx, localCaller(), args[0], password), "Changed the password of %s.", args[0])
	})
	for _, command := range []*cobra.Command{add, passwd} {
		command.Flags().StringVar(&passwordFile, "password-file", "", "a `FILE` with the password")
	}
	return group("user", "Manage local accounts", add, passwd,
		accountCommand("role NAME admin|viewer", "Change an account's role", 2, dialect.ReadWrite, func(ctx context.Context, accounts auth.Accounts, args []string) error {
			return a.done(accounts.SetRole(ctx, localCaller(), args[0], auth.Role(args[1])), "Gave %s the role %s.", args[0], args[1])
		}),
		accountCommand("remove NAME", "Remove an account and its tokens", 1, dialect.ReadWrite, func(ctx context.Context, accounts auth.Accounts, args []string) error {
			return a.done(accounts.Remove(ctx, localCaller(), args[0]), "Removed %s.", args[0])
		}),
		accountCommand("list", "List the local accounts", 0, dialect.ReadWrite, func(ctx context.Context, accounts auth.Accounts, _ []string) error {
			all, err := accounts.List(ctx)
			if err != nil {
				return err
			}
			rows := [][]string{{"NAME", "ROLE", "CREATED"}}
			for _, account := range all {
				rows = append(rows, []string{account.Name, string(account.Role), api.Time(account.Created)})
			}
			return printTable(a.out, rows...)
		}))
}

func (a *app) token() *cobra.Command {
	var label string
	var days uint16
	create := accountCommand("create USER", "Print a new API token of a local account, this once", 1, dialect.ReadWrite, func(ctx context.Context, accounts auth.Accounts, args []string) error {
		token, err := accounts.CreateToken(ctx, localCaller(), args[0], label, time.Duration(days)*24*time.Hour)
		return a.done(err, "%s", token)
	})
	create.Flags().StringVar(&label, "label", "", "`TEXT` that says what the token is for")
	create.Flags().Uint16Var(&days, "expires-days", 0, "end the token after `N` days (default: never)")
	return group("token", "Manage API tokens", create,
		accountCommand("revoke ID", "End a token at once", 1, dialect.ReadWrite, func(ctx context.Context, accounts auth.Accounts, args []string) error {
			return a.done(accounts.RevokeToken(ctx, localCaller(), args[0]), "Revoked token %s.", args[0])
		}),
		accountCommand("list", "List the tokens", 0, dialect.ReadWrite, func(ctx context.Context, accounts auth.Accounts, _ []string) error {
			all, err := accounts.Tokens(ctx)
			if err != nil {
				return err
			}
			rows := [][]string{{"ID", "ACCOUNT", "CREATED", "EXPIRES", "LABEL"}}
			for _, t := range all {
				rows = append(rows, []string{t.ID, t.Account, api.Time(t.Created), api.Time(t.Expires), t.Label})
			}
			return printTable(a.out, rows...)
		}))
}
