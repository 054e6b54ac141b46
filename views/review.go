package views

import (
	"github.com/a-h/templ"

	"transport/internal/control"
	"transport/internal/draft"
	"transport/internal/plan"
)

// Review is the last step.
type Review struct {
	Wizard
	Summary plan.Summary
	Digest  string
	// SecretEdits goes with Digest, which leaves secrets out.
	SecretEdits int
	Moves       Moves
	// Blockers are the first of BlockerCount, which leaves out the consent to deletes.
	Blockers     []Mention
	BlockerCount int
	// NeedsMapping is set if some of them are cleared on the Map step.
	NeedsMapping bool
	Warnings     []string
	Notes        []string
	Findings     Findings

	Prune Prune
	// Items is a page of the entities on the current tab, or of those that fit a search.
	Tabs  []Tab
	List  EntityList
	Items []Item
	Pager Pager

	ChoicesForAll ChoicesForAll
	Values        Values
	Secrets       Secrets
	AfterApply    []plan.AfterApply
	Consent       Consent
	Control       ReviewControl
}

// ReviewControl is what change control adds to the review.
type ReviewControl struct {
	control.Vetting
	Reason, Ticket draft.Field
	// Replaces is the request in whose place approval will be asked, or 0.
	Replaces int64
	// MayPassOver is set for a user who may apply in an emergency.
	MayPassOver bool
}

// asks reports whether the review ends in a request, and not in an apply.
func (c ReviewControl) asks() bool { return c.Policy.Approvals > 0 || c.Replaces != 0 }

// primaryLabel names the review's last step.
func (r Review) primaryLabel() string {
	return ifElse(r.Control.asks(), "Ask for approval", "Apply to "+visible(r.Environment))
}

// MoveFailureTo shows the step's failure in the entity that it is about, if that is unfolded on this page.
func (r *Review) MoveFailureTo(entityID string) {
	for _, item := range r.Items {
		if item.ID == entityID && item.Detail != nil && r.Message.Tone == Failure {
			item.Detail.Failure = r.Message.Text
			r.Message = Message{}
		}
	}
}

func (r Review) title() string {
	if r.Undoes != 0 {
		return "Undo import " + digits(r.Undoes)
	}
	return ifElse(r.Control.asks(), "Review and ask for approval", "Review and apply")
}

func (r Review) offersChoicesForAll() bool {
	anythingDiffers := r.ChoicesForAll.Conflicts+r.ChoicesForAll.Drifts > 0 || r.Secrets.CanReplace
	return anythingDiffers && r.Undoes == 0
}

// Secrets has the first of the target's secrets that differ from the bundle's, and of those that stay with a
// row which was paired by its place alone.
type Secrets struct {
	Differing, ByPlace           []plan.Secret
	DifferingCount, ByPlaceCount int
	// CanReplace is set if the bundle may have other values for any of them.
	CanReplace bool
}

// Moves is what has changed in the target during the review.
type Moves struct {
	// Round counts the times that the target was found to have moved.
	Round int
	// Rows are the first of Count. ListURL leads to all the entities among those.
	Rows    []Mention
	Count   int
	ListURL string
	// IsUnseen is set while the plan cannot be applied until the form is sent to SeenURL.
	IsUnseen bool
	SeenURL  string
}

// Mention is a text about an entity, with the URL that unfolds it. That is empty if the list has no such entity.
type Mention struct{ Text, URL string }

// EntityList heads the list of entities.
type EntityList struct {
	Title  string
	Search draft.Field
	// EndSearchURL is set while the list is that of a search.
	EndSearchURL string
}

// ChoicesForAll is the choices that hold for all entities.
type ChoicesForAll struct {
	// Conflicts and Drifts count the entities that OnConflict and OnDrift are about.
	Conflicts, Drifts   int
	OnConflict, OnDrift draft.Field
	OverwriteSecrets    draft.Field
	// AnyRemoved is set if some of the drift is an entity that was removed here.
	AnyRemoved bool
	// AnyRemoval is set if some is one that the bundle lacks, and AnyToMerge if some has a base.
	AnyRemoval, AnyToMerge bool
	// SaveURL leads back to these choices.
	SaveURL string
}

var onConflictOptions = []Option{
	{Value: "", Label: "Overwrite the selected, ask about dependencies"},
	{Value: string(plan.Overwrite), Label: "Overwrite them all"},
	{Value: string(plan.Skip), Label: "Skip them all"},
}

func (c ChoicesForAll) onDriftOptions() []Option {
	options := []Option{
		{Value: "", Label: ifElse(c.AnyRemoved, "Create the removed again, ask about others", "Ask about each")},
		{Value: string(plan.Skip), Label: "Skip: keep what was changed here"},
		{Value: string(plan.Overwrite), Label: "Overwrite what was changed here" +
			ifElse(c.AnyRemoval, ", and remove what the bundle lacks", "")},
	}
	if c.AnyToMerge || c.OnDrift.Text == string(plan.Merge) {
		options = append(options, Option{Value: string(plan.Merge), Label: "Merge: keep the changes of both sides"})
	}
	return options
}

// Prune is the offer to remove what the bundle lacks.
type Prune struct {
	Field draft.Field
	// HasSelection is clear for a bundle that cannot prune.
	HasSelection bool
	// FoundNone is set if the box is ticked, and the plan has no removal.
	FoundNone bool
	SaveURL   string
}

// savesAtOnce is for a field that refreshes the page when it changes.
func savesAtOnce(id string) templ.Attributes { return templ.Attributes{"id": id, "data-saves": true} }

// Consent is the two boxes beside Apply. The value of each stands for what it consents to, and a tick
// has lapsed if that has changed since.
type Consent struct {
	Deletes       draft.Field
	DeletesValue  string
	DeletesLapsed bool
	// DeletesURL leads to the entities that lose rows.
	DeletesURL string

	Confirm       draft.Field
	ConfirmValue  string
	ConfirmLapsed bool
}

// Tab counts the entities of one kind, and leads to their list.
type Tab struct {
	Label, URL string
	Count      int
	Current    bool
}
