package api

import (
	"context"
	"fmt"

	"transport/internal/audit"
	"transport/internal/control"
	"transport/internal/database"
	"transport/internal/history"
	"transport/internal/plan"
)

// ChangeControl is the part of a [Target] that keeps its policy, its signers and its requests.
// A request is made and applied by [Target.Run].
type ChangeControl interface {
	Requests(ctx context.Context, search database.Search) (Requests, error)
	Request(ctx context.Context, id int64, detail Detail) (*Request, error)
	Answer(ctx context.Context, id int64, answer control.Answer, comment string) (control.Request, error)
	// AskAgain makes a new request in the place of a void one.
	AskAgain(ctx context.Context, id int64) (control.Request, error)
	Policy(ctx context.Context) (Policy, error)
	SetPolicy(ctx context.Context, change control.PolicyChange) (Policy, error)
	Signers(ctx context.Context) (Signers, error)
	AddSigner(ctx context.Context, signer NewSigner) (control.TrustedSigner, error)
	RemoveSigner(ctx context.Context, name string) (control.TrustedSigner, error)
	// VerifyAudit looks for tampering. The trail must have the hash in head, unless that is empty.
	VerifyAudit(ctx context.Context, head string) (audit.Verdict, error)
}

// Requests is a page of requests, newest first.
type Requests struct {
	Requests []control.Request `json:"requests"`
}

// Request is one request with all that it asks for.
type Request struct {
	control.Request
	Choices plan.Choices `json:"choices"`
	Plan    *Plan        `json:"plan"`
	// Differences is set once the request has been found void.
	Differences *Differences `json:"differences,omitempty"`
	// Cautions say why an open request may no longer be applied.
	Cautions []string `json:"cautions,omitempty"`
	// Review is the stored plan, which the pages read a part at a time.
	Review *Review `json:"-"`
}

// Comment goes with an answer to a request.
type Comment struct {
	Comment string `json:"comment,omitempty"`
}

// Policy is an environment's, with what may keep every import from meeting it.
type Policy struct {
	control.Policy
	Target   string   `json:"target"`
	Cautions []string `json:"cautions,omitempty"`
}

// Sentence says what the policy requires.
func (p Policy) Sentence() string {
	if !p.IsOn() {
		return "Change control is off in " + p.Target + ": an import needs no approval, reason or signature."
	}
	return "An import into " + p.Target + " needs " + p.Words() + "."
}

// Signers lists the trusted signers.
type Signers struct {
	Signers []control.TrustedSigner `json:"signers"`
}

// NewSigner asks to trust a key.
type NewSigner struct {
	Name string `json:"name"`
	// Key is the text of a .pub file.
	Key string `json:"key"`
}

// Consents lists what the request's choices consent to.
func (r *Request) Consents() []string {
	var consents []string
	if r.Choices.AllowDeletes && r.Summary.RowsDeleted > 0 {
		consents = append(consents, "to delete rows")
	}
	if r.Choices.Prune && r.Undoes == 0 {
		consents = append(consents, "to remove what the bundle lacks")
	}
	if r.Choices.OverwriteSecrets {
		consents = append(consents, "to replace secrets")
	}
	return consents
}

// NextStep says what a request waits for, and how the command line does that.
func NextStep(r control.Request) string {
	switch r.State {
	case control.Pending:
		who := "An approver"
		if len(r.Approvals) > 0 {
			who = "It has that of " + history.Approvers(r.Approvals) + ", which counts once. Another approver"
		}
		return fmt.Sprintf("Request %d (%s) %s, until %s. %s gives one on the Requests page, or with "+
			"`transport approve %[1]d`.", r.ID, ToChange(r.Summary), r.Standing(), Time(r.LapsesAt), who)
	case control.Approved:
		return fmt.Sprintf("Request %d is %s. Apply it before %s, on its page or with "+
			"`transport import --request %[1]d`.", r.ID, r.Standing(), Time(r.LapsesAt))
	case control.Void:
		if !r.Replanned.IsApplicable() {
			return fmt.Sprintf("Request %d is %s. Its choices are no longer enough, so %s must review it again on the "+
				"request's page, or make a new request.", r.ID, r.Standing(), r.RequestedBy)
		}
		return fmt.Sprintf("Request %d is %s. %s can ask for the new plan on its page, or with "+
			"`transport request --again %[1]d`.", r.ID, r.Standing(), r.RequestedBy)
	case control.Lapsed:
		return fmt.Sprintf("Request %d has lapsed.", r.ID)
	}
	return fmt.Sprintf("Request %d was %s.", r.ID, r.Standing())
}
