package auth

import (
	"time"

	"transport/internal/fault"
	"transport/internal/unlock"
)

// errWrongNameOrPassword does not say which, so that nobody learns what accounts exist.
var errWrongNameOrPassword = fault.New(fault.Unauthenticated, "Wrong name or password. Check both, and try again.")

func errSignInThrottled(byAccount bool, now time.Time, wait time.Duration) error {
	whose := "from your address"
	if byAccount {
		whose = "for this account"
	}
	const message = "Too many failed sign-ins %s. Try again after %s."
	return fault.New(fault.SignInThrottled, message, whose, unlock.FormatDeadline(now.Add(wait))).Retry(wait)
}

func errUnknownRole(role Role) error {
	return fault.New(fault.Usage, "There is no role %q. Choose viewer, approver, operator or admin.", role)
}

func errInvalidName() error {
	return fault.New(fault.Usage, "An account's name has 1 to 100 printable characters. Choose another.")
}

func errShortPassword() error {
	return fault.New(fault.Usage, "The password is under %d characters. Choose a longer one.", MinPassword)
}

func errAccountExists(name string) error {
	return fault.New(fault.Usage, "The account “%s” exists already. Choose another name, or change its password.", name)
}

func errUnknownAccount(name string) error {
	return fault.New(fault.NotFound, "There is no local account “%s”. Check the name in the list of accounts.", name)
}

func errLastAdmin(name string) error {
	return fault.New(fault.Usage, "“%s” is the last local administrator, and must stay one. Add another first.", name)
}

func errInvalidTokenSettings() error {
	const message = "A token's label has at most 100 printable characters, and its lifetime is not negative. " +
		"Correct it."
	return fault.New(fault.Usage, message)
}

func errTokenOfAnother(sender, account string) error {
	const message = "No token was made: you are signed in as “%s”, and a token of “%s” would act as someone else. " +
		"Sign in to that account to make one, or use “transport token create”."
	return fault.New(fault.Forbidden, message, sender, account)
}

// TokenAdviceForDirectoryUsers says why a directory user can make no token, and what to do instead.
const TokenAdviceForDirectoryUsers = "You are signed in through the directory, and a token belongs to a local " +
	"account. Add one for the pipeline, then use “transport token create”, or sign in to it if it is an admin."

func errDirectoryUserHasNoTokens() error {
	return fault.New(fault.Forbidden, "No token was made. %s", TokenAdviceForDirectoryUsers)
}

func errUnknownTokenID() error {
	return fault.New(fault.NotFound,
		"There is no such token, or it is revoked already. Take its id from the list of tokens.")
}

func errTokenRefused() error {
	const message = "The API token is missing, unknown, expired or revoked. " +
		"Have an administrator create one, and send it as a bearer token."
	return fault.New(fault.Unauthenticated, message)
}

func errInvalidDirectoryURL() error {
	return fault.New(fault.Usage, "--ldap-url must be like ldaps://host, or ldap://host for StartTLS.")
}

func errIncompleteDirectorySettings() error {
	const message = "Directory sign-in needs --ldap-base-dn, the group of at least one role, such as " +
		"--ldap-admin-group or --ldap-viewer-group, and a password file with any --ldap-bind-dn."
	return fault.New(fault.Usage, message)
}

func errInvalidFilter(filter string) error {
	const message = "The LDAP filter %s cannot be used. Write it in brackets, with {user} or {dn} in it."
	return fault.New(fault.Usage, message, filter)
}

func errDirectoryOutage(what outage, cause error) error {
	const message = "The directory %s, so your password was not checked. This does not count as a failed sign-in. " +
		"Try again later, or sign in with a local account; the server's log has the details."
	return fault.New(fault.DatabaseUnavailable, message, what).Retry(30 * time.Second).
		Because(outageError{error: cause, kind: what})
}

// causeOf returns what the log should say of an error, since a fault's message is written for a page.
func causeOf(err error) error {
	if f := fault.As(err); f != nil && f.Cause != nil {
		return f.Cause
	}
	return err
}

func errNotInAnyGroup() error {
	const message = "Your directory account is in no group that may use Transport. Ask an administrator to add you."
	return fault.New(fault.Forbidden, message)
}
