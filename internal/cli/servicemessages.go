package cli

import (
	"fmt"
	"path/filepath"
	"strings"

	"transport/internal/database"
	"transport/internal/fault"
)

// describeInstalled says what is left for the administrator to do.
func describeInstalled(service windowsService) string {
	account := service.accountName()
	lines := []string{fmt.Sprintf("Installed the service %s, which runs as %s and starts with Windows.",
		service.name, account)}
	if hasPassword(account) || strings.HasSuffix(account, "$") {
		lines = append(lines, "Give that account the right “Log on as a service”.")
	}
	lines = append(lines, "It must be able to read this program and each file that the flags name.")
	for _, argument := range service.arguments {
		if dsn, isDSN := strings.CutPrefix(argument, "--db="); isDSN && database.IsFilePath(dsn) {
			const grant = `Let it write to the database's folder: icacls "%s" /grant "%s:(OI)(CI)M"`
			lines = append(lines, fmt.Sprintf(grant, filepath.Dir(dsn), service.ownAccount()))
		}
	}
	return strings.Join(append(lines,
		fmt.Sprintf(`Start it now with: net start "%s"`, service.name),
		fmt.Sprintf("Its log is in Event Viewer, under Windows Logs, Application, with the source %s.", service.name),
	), "\n")
}

func errBadServiceName(name string) error {
	return fault.New(fault.Usage, "%q cannot name a service. Give --name up to 80 letters and digits, "+
		"with spaces, dots or hyphens between them.", name)
}

func errBadListenAddress(cause error) error {
	return fault.New(fault.Usage, "--listen cannot be used: %v. Write it like 127.0.0.1:8080.", cause)
}

func errAccountHasNoPassword(account string) error {
	return fault.New(fault.Usage, "The account %s takes no password. "+
		"Leave out --account-password-file, or name another with --account.", account)
}

func errCannotAskForAccountPassword(account string) error {
	return fault.New(fault.Usage, "There is no terminal on which to ask for the password of %s. "+
		"Give it with --account-password-file.", account)
}
