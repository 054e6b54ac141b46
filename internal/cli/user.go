package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"transport/internal/api"
	"transport/internal/auth"
	"transport/internal/database"
	"transport/internal/database/dialect"
)

func (a *app) userCommand() *cobra.Command {
	return groupCommand("user", "Manage local accounts",
		a.userAddCommand(),
		a.userPasswdCommand(),
		a.userRoleCommand(),
		a.userRemoveCommand(),
		a.userListCommand(),
	)
}

func (a *app) userAddCommand() *cobra.Command {
	var role, passwordFile string
	command := &cobra.Command{
		Use:   "add NAME --role ROLE --db DSN",
		Short: "Add a local account",
		Args:  cobra.ExactArgs(1),
	}
	a.runOnAccounts(command, dialect.Create, func(ctx context.Context, accounts auth.Accounts, args []string) error {
		name := args[0]
		password, err := a.newPassword(ctx, passwordFile)
		if err != nil {
			return err
		}
		if err := accounts.Add(ctx, localCaller(), name, auth.Role(role), password); err != nil {
			return err
		}
		printLines(a.stdout, "Added %s as %s.", auth.NormalizeName(name), role)
		return nil
	})
	command.Flags().StringVar(&role, "role", "", "the account's `ROLE`: viewer, approver, operator or admin")
	command.MarkFlagsOneRequired("role")
	addPasswordFileFlag(command, &passwordFile)
	return command
}

func (a *app) userPasswdCommand() *cobra.Command {
	var passwordFile string
	command := &cobra.Command{
		Use:   "passwd NAME --db DSN",
		Short: "Change a password, and sign the account out everywhere",
		Args:  cobra.ExactArgs(1),
	}
	a.runOnAccounts(command, dialect.ReadWrite, func(ctx context.Context, accounts auth.Accounts, args []string) error {
		name := args[0]
		password, err := a.newPassword(ctx, passwordFile)
		if err != nil {
			return err
		}
		if err := accounts.SetPassword(ctx, localCaller(), name, password); err != nil {
			return err
		}
		printLines(a.stdout, "Changed the password of %s.", name)
		return nil
	})
	addPasswordFileFlag(command, &passwordFile)
	return command
}

func (a *app) userRoleCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "role NAME viewer|approver|operator|admin --db DSN",
		Short: "Change an account's role",
		Args:  cobra.ExactArgs(2),
	}
	a.runOnAccounts(command, dialect.ReadWrite, func(ctx context.Context, accounts auth.Accounts, args []string) error {
		name, role := args[0], args[1]
		if err := accounts.SetRole(ctx, localCaller(), name, auth.Role(role)); err != nil {
			return err
		}
		printLines(a.stdout, "Gave %s the role %s.", name, role)
		return nil
	})
	return command
}

func (a *app) userRemoveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "remove NAME --db DSN",
		Short: "Remove an account and its tokens",
		Args:  cobra.ExactArgs(1),
	}
	a.runOnAccounts(command, dialect.ReadWrite, func(ctx context.Context, accounts auth.Accounts, args []string) error {
		name := args[0]
		if err := accounts.Remove(ctx, localCaller(), name); err != nil {
			return err
		}
		printLines(a.stdout, "Removed %s.", name)
		return nil
	})
	return command
}

func (a *app) userListCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "list --db DSN",
		Short: "List the local accounts",
		Args:  cobra.ExactArgs(0),
	}
	a.runOnAccounts(command, dialect.ReadWrite, func(ctx context.Context, accounts auth.Accounts, _ []string) error {
		all, err := accounts.List(ctx)
		if err != nil {
			return err
		}
		rows := [][]string{{"NAME", "ROLE", "CREATED"}}
		for _, account := range all {
			rows = append(rows, []string{account.Name, string(account.Role), api.Time(account.Created)})
		}
		return printTable(a.stdout, rows...)
	})
	return command
}

// accountWork is what a command does with the accounts, given its arguments.
type accountWork func(ctx context.Context, accounts auth.Accounts, args []string) error

// runOnAccounts gives a command the flags that name a database, and has it run work on the accounts there.
// The command first makes Transport's own tables if they are missing, but never the plant's.
func (a *app) runOnAccounts(command *cobra.Command, access dialect.Access, work accountWork) {
	var settings targetSettings
	settings.addDatabaseFlags(command)
	command.RunE = func(c *cobra.Command, args []string) error {
		outliveClosedPipe()
		ctx := c.Context()
		return settings.withDB(ctx, access, func(db *database.DB) error {
			if err := db.Migrate(ctx, database.OwnMigrations); err != nil {
				return err
			}
			return work(ctx, auth.Accounts{DB: db, Now: time.Now, Trail: a.trailOf(db)}, args)
		})
	}
}

func addPasswordFileFlag(command *cobra.Command, path *string) {
	command.Flags().StringVar(path, "password-file", "", "a `FILE` with the password")
}

// newPassword reads a password from a file if one is named, and otherwise asks for it.
func (a *app) newPassword(ctx context.Context, path string) (string, error) {
	if path != "" {
		return readSecret("password", path)
	}
	if !isTerminal(a.stdin) {
		return "", errCannotAskForPassword()
	}
	return a.askNewSecret(ctx, "New password: ")
}
