package cli

import (
	"errors"
	"io/fs"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"transport/internal/api"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/fault"
)

// These are mistakes in flags and arguments.

func errUsage(command *cobra.Command, cause error) error {
	return fault.New(fault.Usage, "%s\nRun `%s --help` to see how it is used.",
		strings.TrimSpace(cause.Error()), command.CommandPath())
}

func errBadVariable(variable, flag string, cause error) error {
	return fault.New(fault.Usage, "%s is no value for --%s: %v. Correct or unset it.", variable, flag, cause)
}

func errNoDatabase() error {
	return fault.New(fault.Usage, "No database is named. Give it with --db or TRANSPORT_DB.")
}

func errNotOneTarget() error {
	return fault.New(fault.Usage, "Name one target: a database with --db, or a server with --server.")
}

func errCatalogWithServer() error {
	return fault.New(fault.Usage, "A server uses its own catalog. Leave out --catalog.")
}

func errBadImportID(text string) error {
	return fault.New(fault.Usage, "%q is not the number of an import. Take it from `transport history`.", text)
}

func errEmptyExpectPlan() error {
	return fault.New(fault.Usage, "--expect-plan is empty, which would accept any plan. "+
		"Give the digest that a preview showed.")
}

func errMapSyntax(text string) error {
	return fault.New(fault.Usage, `--map “%s” must be TABLE:FROM=TO, as in “site:Test bench=North works”. `+
		`Write \= for an equals sign in a key.`, text)
}

func errMapKey(text string, cause error) error {
	return fault.New(fault.Usage, "--map “%s” cannot be read: %v.", text, cause)
}

// These come of asking the user, or of being unable to.

func errInterrupted() error {
	return fault.New(fault.Internal, "Interrupted. "+
		"An import that a server had begun still runs to its end; otherwise nothing was changed.")
}

func errCannotAskForPassword() error {
	return fault.New(fault.Usage, "There is no terminal on which to ask for a password. Give it with --password-file.")
}

func errCannotAskForPassphrase() error {
	return fault.New(fault.Usage, "There is no terminal on which to ask for a passphrase. "+
		"Give one with --passphrase-file or TRANSPORT_PASSPHRASE, or use --no-encrypt.")
}

func errCannotAskToConfirm() error {
	return fault.New(fault.Usage, "Nothing was changed: there is no terminal on which to ask. "+
		"To apply this plan unattended, add --yes.")
}

func errNotConfirmed() error {
	return fault.New(fault.PlanBlocked, "Nothing was changed: the plan was not confirmed. Answer yes to apply it.")
}

func errEntriesDiffer() error {
	return fault.New(fault.Usage, "The two entries differ. Run the command again.")
}

func errPassphraseRequired(cause error) error {
	return fault.New(fault.PassphraseRequired, "%s Use --passphrase-file or TRANSPORT_PASSPHRASE.", cause)
}

// These are about files.

// explainFileError explains a file that cannot be used. It passes any other error on, and nil too.
func explainFileError(what, path string, err error) error {
	if isDiskFull(err) {
		return fault.New(fault.WriteFailed, "The %s %s cannot be written: its disk is full, or over a quota. "+
			"Free some space, or choose another place.", what, path)
	}
	pathErr, isAboutFile := errors.AsType[*fs.PathError](err)
	if !isAboutFile {
		return err
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fault.New(fault.NotFound, "The %s %s cannot be opened: there is no such file or folder. "+
			"Check the path.", what, path)
	}
	return fault.New(fault.Usage, "The %s %s cannot be used: %v. "+
		"Check the path and your rights to it.", what, path, pathErr.Err)
}

func isDiskFull(err error) bool {
	// These are Windows's two numbers for a full disk, and the one for a quota.
	const handleDiskFull, diskFull, quotaExceeded = 39, 112, 1295
	number, _ := errors.AsType[syscall.Errno](err)
	if runtime.GOOS == "windows" {
		return number == handleDiskFull || number == diskFull || number == quotaExceeded
	}
	return number == syscall.ENOSPC || number == syscall.EDQUOT || number == syscall.EFBIG
}

func errEmptySecretFile(what, path string) error {
	return fault.New(fault.Usage, "The %s file %s holds no text. Put the %[1]s in it, on one line.", what, path)
}

func errNoCertificate(path string) error {
	return fault.New(fault.Usage, "%s holds no certificate. "+
		"Give one in PEM form, which begins with -----BEGIN CERTIFICATE-----.", path)
}

func errOutIsNoBundle(path string) error {
	return fault.New(fault.Usage, "%s exists and is no bundle, so it is not replaced. "+
		"Give --out the name of another file.", path)
}

func errNotMadeByDemo(path string) error {
	return fault.New(fault.Usage, "%s exists and the demo did not make it, so it is not replaced. "+
		"Choose another folder with --dir.", path)
}

// These come of an output that cannot be written. Each says what was done all the same.

func errOutputLost(command *cobra.Command, cause error) error {
	return fault.New(fault.WriteFailed, "`%s` did its work, but its output could not be written: %v. "+
		"Free some space, or send the output elsewhere.", command.CommandPath(), withoutPath(cause))
}

func errPlanNotShown(cause error) error {
	return fault.New(fault.WriteFailed, "Nothing was changed: the plan could not be shown (%v). "+
		"Free some space, or send the output elsewhere.", withoutPath(cause))
}

func errAppliedUnreported(p *api.Plan, cause error) error {
	return fault.New(fault.WriteFailed, "The plan was applied to %s as import %d (%s), but the report could not "+
		"be written: %v. `transport history %[2]d` shows it.",
		p.Target, p.ImportID, api.Done(p.Summary), withoutPath(cause))
}

func errTokenNotShown(id string, cause, revokeErr error) error {
	if revokeErr != nil {
		return fault.New(fault.WriteFailed, "The token could not be written out (%v), nor revoked. "+
			"Run `transport token revoke %s`, then create another.", withoutPath(cause), id)
	}
	return fault.New(fault.WriteFailed, "The token could not be written out (%v), so it has been revoked. "+
		"Free some space or send the output elsewhere, then create another.", withoutPath(cause))
}

// withoutPath drops the name that Go gives to standard output, which is not where it leads.
func withoutPath(err error) error {
	if pathErr, isAboutFile := errors.AsType[*fs.PathError](err); isAboutFile {
		return pathErr.Err
	}
	return err
}

// These end a check or a trim.

func errImportCannotWork(failures int) error {
	return fault.New(fault.CheckFailed, "An import cannot be relied on here: %s. Each names its way out.",
		entity.Count(failures, "finding is a failure", "findings are failures"))
}

func errBadDate(text string) error {
	return fault.New(fault.Usage, "--before %q is no date. Write it like 2025-12-31, which is that day's start "+
		"in UTC, or like 2025-12-31T18:00+01:00.", text)
}

func errTrimNotConfirmed() error {
	return fault.New(fault.PlanBlocked, "Nothing was changed: the trim was not confirmed. Answer yes to make it.")
}

// These keep a server from starting.

func errBadLogFormat(format string) error {
	return fault.New(fault.Usage, "There is no log format %q. Choose json or text.", format)
}

func errBadTrustedProxy(text string) error {
	return fault.New(fault.Usage, "--trusted-proxy %q is no CIDR. Write one proxy like 10.0.0.5/32.", text)
}

func errBadServerCertificate(cause error) error {
	return fault.New(fault.Usage, "The server's certificate cannot be used: %v. "+
		"Give PEM files with both --tls-cert and --tls-key.", cause)
}

func errCannotReadCertificate(cause error) error {
	return fault.New(fault.Usage, "The server's certificate cannot be used: %v. "+
		"Let the account that runs Transport read that file.", cause)
}

func errCannotListen(cause error) error {
	return fault.New(fault.Usage, "The server cannot start: %v. "+
		"Stop what uses that address, or choose another with --listen.", cause)
}

func errSchemaBehind(db *database.DB, series database.Migrations, pending int, withPlant bool) error {
	const message = "The database's schema is behind: %s lacks %s. " +
		"Have a DBA run the output of `transport migrate --script %s%s`, then start again."
	plantFlag := ""
	if withPlant {
		plantFlag = " --plant"
	}
	lacking := entity.Count(pending, "migration", "migrations")
	return fault.New(fault.Usage, message, series.Table, lacking, db.Dialect(), plantFlag)
}
