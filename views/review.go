package views

import "transport/internal/plan"

// Review is the last step.
type Review struct {
	Wizard
	Summary plan.Summary
	Digest  string
	// Blockers are the first of BlockerCount, which leaves out the consent to deletes.
	Blockers     []Blocker
	BlockerCount int
	Warnings     []string
	Notes        []string

	// Items is a page of the entities on CurrentTab that fit Search.
	Tabs       []Tab
	CurrentTab string
	Search     string
	Items      []Item
	Pager      Pager

	// FormQuery goes into the form's URL, so that the lists stay as they are once it is sent.
	FormQuery     string
	ChoicesForAll ChoicesForAll
	Values        Values
	// Secrets are the first of the SecretCount secrets that differ from the bundle's.
	Secrets     []plan.Secret
	SecretCount int
}

func (r Review) title() string {
	if r.Undoes != 0 {
		return "Undo import " + digits(r.Undoes)
	}
	return "Review and apply"
}

func (r Review) offersChoicesForAll() bool {
	anythingDiffers := r.ChoicesForAll.Conflicts+r.ChoicesForAll.Drifts+r.SecretCount > 0
	return anythingDiffers && r.Undoes == 0
}

// ChoicesForAll is the choices that hold for all entities.
type ChoicesForAll struct {
	// Conflicts and Drifts count the entities that OnConflict and OnDrift are about.
	Conflicts, Drifts   int
	OnConflict, OnDrift plan.Decision
	OverwriteSecrets    bool
	// AnyRemoved is set if some of the drift is an entity that was removed here.
	AnyRemoved bool
}

var onConflictOptions = []Option{
	{Value: "", Label: "Overwrite the selected, ask about dependencies"},
	{Value: string(plan.Overwrite), Label: "Overwrite them all"},
	{Value: string(plan.Skip), Label: "Skip them all"},
}

func (c ChoicesForAll) onDriftOptions() []Option {
	return []Option{
		{Value: "", Label: ifElse(c.AnyRemoved, "Create the removed again, ask about others", "Ask about each")},
		{Value: string(plan.Skip), Label: "Skip: keep what was changed here"},
		{Value: string(plan.Overwrite), Label: "Overwrite what was changed here"},
	}
}

// Tab counts the entities of one kind, and leads to their list.
type Tab struct {
	Label, URL string
	Count      int
	Current    bool
}

// Blocker is a blocker's message, with the URL of its entity if it has one.
type Blocker struct{ Message, URL string }
