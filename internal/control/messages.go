package control

import (
	"fmt"
	"strings"

	"transport/internal/entity"
	"transport/internal/fault"
)

// What users type.

func errTooLong(what string, length, longest int) error {
	return fault.New(fault.Usage, "%s has %s characters, and may have %s. Shorten it.",
		what, entity.Number(length), entity.Number(longest))
}

// The policy.

// ErrBadApprovals refuses a number of approvals.
func ErrBadApprovals() error {
	return fault.New(fault.Usage, "The number of approvals must be a whole number from 0 to %d.", MostApprovals)
}

const noSignerYet = "No signer is trusted yet, so every bundle is refused until one is added."

func tooFewApprovers(approvers, needed int) string {
	return fmt.Sprintf("A request needs %s, and %s beside its requester could give one. Add approvers, unless "+
		"they come from the directory.", countApprovals(needed),
		entity.Count(approvers, "local account", "local accounts"))
}

func errApprovalRequired(environment string, approvals int) error {
	return fault.New(fault.ApprovalRequired, "Nothing was changed: a change to %s needs %s. Ask for approval in the "+
		"wizard or with `transport request`, and apply that request once it is approved.",
		environment, countApprovals(approvals))
}

func errReasonRequired(environment string) error {
	return fault.New(fault.Usage, "Nothing was changed: a change to %s needs a reason. "+
		"Give one in the field for it, or with --reason.", environment)
}

func errEmergencyNeedsAdmin(by Actor) error {
	return fault.New(fault.Forbidden, "Nothing was changed: an emergency needs the admin role, and “%s” is %s. "+
		"Ask for approval, or call an administrator.", by.Actor, by.Role.WithArticle())
}

func errEmergencyNeedsReason() error {
	return fault.New(fault.Usage, "Nothing was changed: an emergency needs a reason. "+
		"Give one in the field for it, or with --reason.")
}

// Signers.

func errBadSignerName() error {
	return fault.New(fault.Usage, "A signer's name has 1 to %d printable characters. Choose another.", LongestName)
}

func errSignerExists(name string) error {
	return fault.New(fault.Usage, "The signer “%s” exists already, with another key. "+
		"Add this key under another name, or remove that signer first.", name)
}

func errKeyIsTrusted(name string) error {
	return fault.New(fault.Usage, "That key is trusted already, as “%s”. To rename it, remove that signer first.", name)
}

func errNoSigner(name string) error {
	return fault.New(fault.NotFound, "There is no signer “%s”. Take the name from the list of signers.", name)
}

func errUnsigned(environment string, isOfFolder bool) error {
	if isOfFolder {
		return fault.New(fault.UntrustedBundle, "%s takes only bundles that a trusted signer has signed, and nobody "+
			"has signed this folder. Make a signed bundle of it with `transport pack --sign-key`.", environment)
	}
	return fault.New(fault.UntrustedBundle, "%s takes only bundles that a trusted signer has signed, and nobody has "+
		"signed this one. Have its author sign it with `transport sign`.", environment)
}

func errUnknownSigner(environment, fingerprint string) error {
	return fault.New(fault.UntrustedBundle, "The bundle is signed with the key %s, which %s does not trust. Have a "+
		"trusted signer sign it, or an administrator add that key as a signer.", fingerprint, environment)
}

// Asking and answering.

// ErrNeedsAccount refuses the holder of a database what only an account may do.
func ErrNeedsAccount() error {
	return fault.New(fault.Usage, "Only an account can ask for approval or answer a request, and --db has none. "+
		"Give --server with your own token.")
}

func errRequestNeedsReason() error {
	return fault.New(fault.Usage, "No request was made: it needs a reason, which its approvers read first. "+
		"Give one in the field for it, or with --reason.")
}

func errNoRequest(id int64) error {
	return fault.New(fault.NotFound,
		"There is no request %d in this environment. Take the number from the list of requests.", id)
}

func errPartIsGone(id int64, name Part) error {
	return fault.New(fault.RequestClosed, "Request %d no longer has its %s, as happens when it ends. "+
		"Look at the request again.", id, name)
}

func errOwnApproval(id int64) error {
	return fault.New(fault.Forbidden, "Request %d is your own, and nobody approves their own. "+
		"Have another approver look at it.", id)
}

func errOwnRejection(id int64) error {
	return fault.New(fault.Forbidden, "Request %d is your own. To end it, withdraw it.", id)
}

func errNotOwnWithdrawal(r Request) error {
	return fault.New(fault.Forbidden, "Only “%s”, who made request %d, or an administrator may withdraw it. "+
		"An approver may reject it.", r.RequestedBy, r.ID)
}

func errOnlyRequesterAsksAgain(r Request) error {
	return fault.New(fault.Forbidden, "Only “%s”, who made request %d, may ask again in its place. "+
		"Ask them, or make a request of your own.", r.RequestedBy, r.ID)
}

// fate says what has become of a request that is open no more, and what to do.
func (r Request) fate() string {
	switch r.State {
	case Applied:
		return fmt.Sprintf("was applied already, as import %d by %s. An approval is spent by one apply.",
			r.ImportID, r.EndedBy)
	case Void:
		return fmt.Sprintf("is void, since the target has moved. It shows what differs, and %s can ask again.",
			r.RequestedBy)
	case Replaced:
		return fmt.Sprintf("was replaced by request %d. Go on with that one.", r.ReplacedBy)
	case Lapsed:
		return fmt.Sprintf("has lapsed, as one does after %.0f hours. Make a new request.", Lifetime.Hours())
	}
	return "was " + r.Standing() + ". If the change is still wanted, make a new request."
}

func errClosed(r Request) error {
	return fault.New(fault.RequestClosed, "Nothing was done: request %d %s", r.ID, r.fate())
}

func errNotVoid(r Request) error {
	return fault.New(fault.Usage, "Request %d is not void, so there is nothing to ask again: it is %s. "+
		"To ask for something else, withdraw it and make a new request.", r.ID, r.State)
}

func errReplannedIsBlocked(r Request) error {
	return fault.New(fault.PlanBlocked, "No request was made: the choices of request %d no longer give a plan that "+
		"can be applied. Press “Review it again” on its page, or make a new request with other choices.", r.ID)
}

// Applying.

func errNoLongerApproved(r Request) error {
	return fault.New(fault.ApprovalRequired, "Nothing was changed: request %d %s", r.ID, r.fate())
}

func errNotApprovedYet(r Request) error {
	return fault.New(fault.ApprovalRequired, "Nothing was changed: request %d has %d of the %s that it needs. "+
		"Apply it once it is approved.", r.ID, len(r.Approvals), countApprovals(r.ApprovalsNeeded))
}

func errReworded(id int64) error {
	return fault.New(fault.Usage, "Nothing was changed: request %d was approved with its own reason and ticket, "+
		"which history will show. Leave out --reason and --ticket.", id)
}

func errOtherCatalog(id int64) error {
	return fault.New(fault.ApprovalRequired, "Nothing was changed: request %d was made under another catalog than "+
		"the one in use here. Apply it under that catalog or, if the catalog has changed, make a new request.", id)
}

// ErrOtherChange refuses another bundle, undo or plan than a request's.
func ErrOtherChange(id int64) error {
	return fault.New(fault.ApprovalRequired, "Nothing was changed: request %d is for another bundle, undo or plan. "+
		"Apply the request as it is, or make a new one.", id)
}

func errOtherChoices(id int64) error {
	return fault.New(fault.ApprovalRequired, "Nothing was changed: request %d brings its own choices and consent, "+
		"and no others are approved. Give nothing but its typed secrets, or make a new request.", id)
}

func errOtherSecret(id int64, secret TypedSecret) error {
	return fault.New(fault.ApprovalRequired, "Nothing was changed: request %d has no typed secret %s, so that is not "+
		"approved. Leave it out, or make a new request.", id, secret.Name())
}

func errSecretInFile(secret TypedSecret) error {
	return fault.New(fault.Usage, "Nothing was changed: the secret %s names a file, and a server opens no path. "+
		"Send it as {value: TEXT}.", secret.Name())
}

func errSecretTwice(secret TypedSecret) error {
	return fault.New(fault.Usage, "Nothing was changed: the secret %s is given twice. Keep one.", secret.Name())
}

func errSecretsMissing(id int64, missing []TypedSecret) error {
	const mostNamed = 10
	var names []string
	for _, secret := range missing[:min(len(missing), mostNamed)] {
		names = append(names, secret.Name())
	}
	if more := len(missing) - len(names); more > 0 {
		names = append(names, "and "+entity.Number(more)+" more")
	}
	return fault.New(fault.PlanBlocked, "Nothing was changed: request %d stores no typed secret, so whoever applies "+
		"it gives these again: %s. Type them, or give them under `secrets` in a choices file.",
		id, strings.Join(names, ", "))
}
