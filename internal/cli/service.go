package cli

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// windowsService is a service as its administrator describes it.
type windowsService struct {
	name string
	// account is empty for the service's own virtual account.
	account  string
	password string
	// arguments are the flags of `transport serve`, and may hold the database's password.
	arguments []string
}

// serviceManager is the system's list of services, which only Windows has.
type serviceManager interface {
	// install leaves nothing behind if it fails.
	install(service windowsService) error
	// uninstall calls stopping if it has to wait for the service to stop.
	uninstall(ctx context.Context, name string, stopping func()) error
	close()
}

func (a *app) serviceCommand() *cobra.Command {
	return groupCommand("service", "Run the server as a Windows service",
		a.installServiceCommand(), a.uninstallServiceCommand(), a.runServiceCommand())
}

// newServiceCommand returns a command that does work on Windows, on the service that --name names.
func newServiceCommand(use, short string, work func(ctx context.Context, name string) error) *cobra.Command {
	var name string
	command := &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			if err := checkServiceName(name); err != nil {
				return err
			}
			return work(c.Context(), name)
		},
	}
	command.Flags().StringVar(&name, "name", "Transport", "the service's `NAME`")
	return command
}

func (a *app) installServiceCommand() *cobra.Command {
	settings := newServerSettings()
	var service windowsService
	var passwordFile string
	var flags *pflag.FlagSet
	install := func(ctx context.Context, name string) error {
		manager, err := openServiceManager()
		if err != nil {
			return err
		}
		defer manager.close()
		service.name = name
		if service.arguments, err = serveArguments(flags); err != nil {
			return err
		}
		if err := settings.checkWithoutConnecting(ctx); err != nil {
			return err
		}
		if service.password, err = a.readAccountPassword(ctx, service.accountName(), passwordFile); err != nil {
			return err
		}
		if err := manager.install(service); err != nil {
			return err
		}
		printLines(a.stdout, "%s", describeInstalled(service))
		return nil
	}
	command := newServiceCommand("install --db DSN", "Install a service that serves with these flags", install)
	flags = command.Flags()
	settings.addServerFlags(command)
	flags.StringVar(&service.account, "account", "",
		"the Windows `ACCOUNT` to run as, such as PLANT\\transport (default: NT SERVICE\\ and the service's name)")
	flags.StringVar(&passwordFile, "account-password-file", "", "a `FILE` with its password (default: ask)")
	return command
}

func (a *app) readAccountPassword(ctx context.Context, account, file string) (string, error) {
	switch {
	case !hasPassword(account) && file != "":
		return "", errAccountHasNoPassword(account)
	case !hasPassword(account):
		return "", nil
	case file != "":
		return readSecret("password", file)
	case !isTerminal(a.stdin):
		return "", errCannotAskForAccountPassword(account)
	}
	return a.askNewSecret(ctx, "Password of "+account+": ")
}

func (a *app) uninstallServiceCommand() *cobra.Command {
	uninstall := func(ctx context.Context, name string) error {
		manager, err := openServiceManager()
		if err != nil {
			return err
		}
		defer manager.close()
		stopping := func() { a.note("Stopping the service %s. A running apply ends first.", name) }
		if err := manager.uninstall(ctx, name, stopping); err != nil {
			return err
		}
		printLines(a.stdout, "Removed the service %s and its settings. The database is as it was.", name)
		return nil
	}
	return newServiceCommand("uninstall", "Stop the service and remove it", uninstall)
}

// runServiceCommand is the command that Windows starts.
func (a *app) runServiceCommand() *cobra.Command {
	command := newServiceCommand("run", "Serve as the installed service", a.runService)
	command.Hidden = true
	return command
}
