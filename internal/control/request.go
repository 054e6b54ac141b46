package control

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"transport/internal/audit"
	"transport/internal/auth"
	"transport/internal/bundle"
	"transport/internal/history"
	"transport/internal/plan"
	"transport/internal/signature"
)

// Lifetime is how long a request waits for its first approval, and how long that approval then lasts.
const Lifetime = 72 * time.Hour

// State is where a request stands.
type State string

// The states. A request has ended unless it is in one of the first three.
const (
	Pending  State = "pending"
	Approved State = "approved"
	// Void is said of one whose target has moved. It keeps its bundle, so that its requester can ask again.
	Void      State = "void"
	Applied   State = "applied"
	Rejected  State = "rejected"
	Withdrawn State = "withdrawn"
	Lapsed    State = "lapsed"
	// Replaced is said of one whose requester has asked again.
	Replaced State = "replaced"
)

// Request asks that one plan may be applied. What it asks for never changes.
type Request struct {
	ID          int64     `json:"id"`
	State       State     `json:"state"`
	RequestedBy string    `json:"requested_by"`
	RequestedAt time.Time `json:"requested_at"`
	Reason      string    `json:"reason"`
	Ticket      string    `json:"ticket,omitempty"`
	Digest      string    `json:"digest"`
	CatalogHash string    `json:"catalog_hash"`
	Subject
	Approvals []history.Approval `json:"approvals"`
	// ApprovalsNeeded follows the policy. It is 0 once the request has ended.
	ApprovalsNeeded int       `json:"approvals_needed,omitempty"`
	LapsesAt        time.Time `json:"lapses_at"`
	// These three say when, by whom and with what words the request was ended, or found void.
	EndedAt time.Time `json:"ended_at,omitzero"`
	EndedBy string    `json:"ended_by,omitempty"`
	Comment string    `json:"comment,omitempty"`
	// ImportID is that of the import which has spent it.
	ImportID   int64 `json:"import_id,omitempty"`
	ReplacedBy int64 `json:"replaced_by,omitempty"`
}

// Subject is what a request is about. It is stored as JSON, which is a released format.
type Subject struct {
	Source string `json:"source"`
	// Undoes is the import to take back. It is 0 if there is a Bundle.
	Undoes    int64             `json:"undoes,omitempty"`
	Bundle    *bundle.Manifest  `json:"bundle,omitempty"`
	Encrypted bool              `json:"encrypted,omitempty"`
	Signer    *signature.Signer `json:"signer,omitempty"`
	Summary   plan.Summary      `json:"summary"`
	// TypedSecrets must be given again by whoever applies the request.
	TypedSecrets []TypedSecret `json:"typed_secrets,omitempty"`
	// AfterImport is the newest import that there was when the plan was made.
	AfterImport int64 `json:"after_import,omitempty"`
	// Replaces is the earlier request in whose place this one asks.
	Replaces int64 `json:"replaces,omitempty"`
	// Replanned is set once the request is void.
	Replanned *Replanned `json:"replanned,omitempty"`
	// Emergency is set once it has been applied as one.
	Emergency bool `json:"emergency,omitempty"`
}

// Replanned is what a request's bundle and choices gave once the target had moved.
type Replanned struct {
	Digest      string       `json:"digest"`
	Summary     plan.Summary `json:"summary"`
	Blockers    int          `json:"blockers"`
	AfterImport int64        `json:"after_import,omitempty"`
	// Failure says why the choices gave no plan at all. The rest is then empty.
	Failure string `json:"failure,omitempty"`
}

// IsApplicable reports whether there is a plan that nothing blocks.
func (r Replanned) IsApplicable() bool { return r.Failure == "" && r.Blockers == 0 }

// IsOpen reports whether the request may yet be applied.
func (r Request) IsOpen() bool { return r.State == Pending || r.State == Approved }

// HasEnded reports whether nothing more can be done with the request.
func (r Request) HasEnded() bool { return !r.IsOpen() && r.State != Void }

// IsApprovedBy reports whether an account has approved.
func (r Request) IsApprovedBy(name string) bool {
	return slices.ContainsFunc(r.Approvals, func(a history.Approval) bool { return a.By == name })
}

// AwaitsApprovalBy reports whether the request lacks an approval that an actor could give.
func (r Request) AwaitsApprovalBy(actor Actor) bool {
	isAnothers := r.RequestedBy != actor.Actor
	return r.State == Pending && actor.Role.Has(auth.ToApprove) && isAnothers && !r.IsApprovedBy(actor.Actor)
}

// WaitsFor reports whether the next step is an actor's: to approve, to apply their own request, or to ask again.
func (r Request) WaitsFor(actor Actor) bool {
	isOwn := r.RequestedBy == actor.Actor && actor.Role.Has(auth.ToOperate)
	return r.AwaitsApprovalBy(actor) || isOwn && (r.State == Approved || r.State == Void)
}

// What names the change that is asked for.
func (s Subject) What() string {
	if s.Undoes != 0 {
		return fmt.Sprintf("undo of import %d", s.Undoes)
	}
	return "import from " + s.Source
}

// Standing says where the request stands, in a few words.
func (r Request) Standing() string {
	switch r.State {
	case Pending:
		return "waits for " + countApprovals(r.ApprovalsNeeded-len(r.Approvals))
	case Approved:
		return "approved by " + history.Approvers(r.Approvals)
	case Void:
		return "void, since the target has moved"
	case Applied:
		if r.Emergency {
			return fmt.Sprintf("applied as import %d, in an %s", r.ImportID, history.EmergencyWord)
		}
		return fmt.Sprintf("applied as import %d", r.ImportID)
	case Replaced:
		return fmt.Sprintf("replaced by request %d", r.ReplacedBy)
	case Lapsed:
		return string(r.State)
	}
	return string(r.State) + " by " + r.EndedBy
}

// Line is the request as a list shows it.
func (r Request) Line() string {
	return strings.Join([]string{
		fmt.Sprint("Request ", r.ID), audit.FormatTime(r.RequestedAt), r.RequestedBy, r.What(), r.Reason, r.Ticket,
		string(r.State), r.Standing(),
	}, " ")
}

// Control returns what an import under the request records of it.
func (r Request) Control() history.Control {
	return history.Control{
		Reason:      r.Reason,
		Ticket:      r.Ticket,
		RequestID:   r.ID,
		RequestedBy: r.RequestedBy,
		RequestedAt: r.RequestedAt,
		Approvals:   r.Approvals,
		Signer:      r.Signer,
	}
}
