package views

import (
	"strconv"

	"transport/internal/api"
	"transport/internal/control"
	"transport/internal/history"
	"transport/internal/plan"
)

// Requests lists the requests for approval.
type Requests struct {
	Actor  control.Actor
	Policy api.Policy
	// Waiting are those whose next step is the actor's.
	Waiting []control.Request
	Search  string
	All     []control.Request
	Pager   Pager
}

// nextStep names what the user is to do with a request that waits for them.
func nextStep(request control.Request) string {
	switch request.State {
	case control.Approved:
		return "Apply"
	case control.Void:
		return "See what differs in"
	}
	return "Review"
}

// stateClasses has the class of each state's badge. One that has ended without an import has none.
var stateClasses = map[control.State]string{
	control.Pending:  "update",
	control.Approved: "good",
	control.Void:     "warning",
	control.Applied:  "good",
	control.Rejected: "blocked",
}

func requestURL(id int64) string { return "/requests/" + digits(id) }

// Request is one request, with the review of its plan.
type Request struct {
	control.Request
	Environment string
	Message     Message
	// IsRefusal is set if Message is about a form of this page, and so stands beside that.
	IsRefusal bool
	Offers    Offers
	// Comment is what a refused form held.
	Comment string
	// PageToken goes with the form that opens the wizard.
	PageToken   string
	Differences *Differences

	Consents   []string
	Warnings   []string
	Notes      []string
	NotesPager Pager

	Tabs   []Tab
	Search string
	Items  []Item
	Pager  Pager

	Mappings      []history.Mapping
	MappingsPager Pager
	Values        []*api.StartingValue
	ValuesPager   Pager
	Secrets       []plan.Secret
	UnsetSecrets  api.UnsetSecrets
	AfterApply    []plan.AfterApply
}

// formURL leads a refusal back to the forms.
func (r Request) formURL(action string) string { return requestURL(r.ID) + "/" + action + "#answer" }

// Offers says what the user may do with a request.
type Offers struct {
	Approve, Reject, Withdraw, Apply bool
	// AskAgain makes a new request at once, and Revise by way of the wizard.
	AskAgain, Revise bool
	IsOwn            bool
}

func (o Offers) any() bool { return o.Approve || o.Reject || o.Withdraw || o.Apply || o.Revise }

// SecretField names the field of one of a request's typed secrets.
func SecretField(position int) string { return "secret_" + strconv.Itoa(position) }

// Differences is what has made a request void.
type Differences struct {
	// Entities are the first of Count, and Blockers the first of BlockerCount.
	Entities     []Difference
	Count        int
	Notes        []string
	Blockers     []string
	BlockerCount int
}

// Difference is one entity of those, with the first of its rows on each side.
type Difference struct {
	api.Difference
	Before, After []Row
	Truncated     bool
}
