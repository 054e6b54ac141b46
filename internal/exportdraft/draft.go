// Package exportdraft keeps what a user has chosen on the export page, in memory, and sees to it
// that a download is of what their page showed.
package exportdraft

import (
	"crypto/rand"
	"net/url"
	"time"

	"transport/internal/draft"
	"transport/internal/exporter"
)

// These are the names of the page's fields, but for the boxes of picks.
const (
	SearchField         = "q"
	NoDependenciesField = "no_dependencies"
	SecretsField        = "secrets"
	LockField           = "lock"
	PassphraseField     = "passphrase"
	AgainField          = "again"
)

// Ticked is the text of a box that is ticked.
const Ticked = "on"

// Draft is the export page of one account in one browser. It is used only within [Store.Use].
type Draft struct {
	// ID tells the draft from an earlier one of its browser. It is no secret.
	ID    string
	Edits draft.Draft
	// Outcome is for the next page alone.
	Outcome Outcome
	// Held is the bundle that was exported last, or nil.
	Held *Bundle
	// Listed is what the newest page has listed.
	Listed exporter.Listing

	choices Choices
	lock    lock

	// revision counts the changes to the choices. All those after changedSince came from the page changedBy.
	revision     int
	changedBy    string
	changedSince int
	// selectionRevision is the last revision that may have changed which entities travel.
	selectionRevision int
	// place is where the last form led, which came from the page placeLedBy.
	place      url.Values
	placeLedBy string

	account  string
	lastUsed time.Time
}

// Outcome is what became of a form.
type Outcome struct {
	// Lost says that the form, or the browser, had a draft that is gone.
	Lost error
	// Refusal is why there was no download.
	Refusal error
	// Focus is the id of the element that the page should move to.
	Focus string
}

// Page is what one rendering of the page showed, as its form tells.
type Page struct {
	// ID is new for each rendering. A page sends several forms if the user acts before the answers come.
	ID       string
	DraftID  string
	Revision int
	Lock     Lock
}

func newDraft(account string, now time.Time) *Draft {
	return &Draft{ID: rand.Text(), choices: newChoices(), lock: newLock(), account: account, lastUsed: now}
}

// StartAgain forgets everything, and makes a new passphrase.
func (d *Draft) StartAgain() {
	d.zero()
	*d = *newDraft(d.account, d.lastUsed)
}

func (d *Draft) zero() {
	d.Edits.Zero()
	d.lock.zero()
}

// Show returns what a new page is to show. It takes in the edits that were kept meanwhile.
func (d *Draft) Show() (Page, Choices) {
	d.fold("")
	page := Page{ID: rand.Text(), DraftID: d.ID, Revision: d.revision, Lock: d.lock.show()}
	return page, d.choices.clone()
}

// Choices returns a copy of the choices.
func (d *Draft) Choices() Choices { return d.choices.clone() }

// Submit takes in a page's form. controls are as for [draft.Draft.Take].
func (d *Draft) Submit(page Page, form url.Values, controls ...string) {
	// What was kept may come from any tab, so this page is not taken to know of it.
	d.fold("")
	d.Edits.Take(form, controls...)
	d.fold(page.ID)
}

// fold turns the pending edits into choices. Only the search's stays pending, until it is searched for.
func (d *Draft) fold(pageID string) {
	edits := d.Edits.Pending()
	d.lock.fold(edits)
	for _, edit := range edits {
		isTicked := edit.Text != ""
		pick, isPick := ParsePick(edit.Name)
		withTable, isWith := parseWithField(edit.Name)
		switch {
		case edit.Name == SearchField:
			continue
		case edit.Name == NoDependenciesField:
			d.Change(pageID).NoDependencies = isTicked
		case edit.Name == SecretsField:
			d.revise(pageID)
			d.choices.Secrets = isTicked
		case isWith:
			d.Change(pageID).setWith(withTable, isTicked)
		case isPick && isTicked:
			d.Change(pageID).tick(pick)
		case isPick:
			d.Change(pageID).Untick(pick, Indirect{})
		}
		d.Edits.Settle(edit.Name)
	}
}

// Change returns the choices for a page to change. The id is empty if the page is not known.
func (d *Draft) Change(pageID string) *Choices {
	d.revise(pageID)
	d.selectionRevision = d.revision
	return &d.choices
}

func (d *Draft) revise(pageID string) {
	if pageID != d.changedBy {
		d.changedBy, d.changedSince = pageID, d.revision
	}
	d.revision++
	d.DropFetchedBundle()
}

// DropFetchedBundle ends the sign of a download, which would now seem to be of other choices.
func (d *Draft) DropFetchedBundle() {
	if d.Held != nil && d.Held.Fetched {
		d.Held = nil
	}
}

// Move notes where a page's form leads. move is given the place that the page is at or, if it has not
// seen the answer to its last form, the place that that one led to.
func (d *Draft) Move(page Page, place url.Values, move func(url.Values) url.Values) url.Values {
	if d.placeLedBy != page.ID || d.place == nil {
		d.placeLedBy, d.place = page.ID, place
	}
	d.place = move(d.place)
	return d.place
}

// Expected returns the entities that a page has listed. It is empty for a page that has changed the
// selection since, and so has no list yet that a download could be held against.
func (d *Draft) Expected(page Page, listingID string) exporter.Listing {
	switch {
	case page.Revision < d.selectionRevision:
		return exporter.Listing{}
	case listingID == d.Listed.ID:
		return d.Listed
	}
	return exporter.Listing{ID: listingID}
}

// Download returns what a page asks to export. It refuses if another page has changed that since.
func (d *Draft) Download(page Page) (choices Choices, passphrase string, err error) {
	onlyOwnChanges := page.ID != "" && page.ID == d.changedBy && page.Revision >= d.changedSince
	if page.Revision != d.revision && !onlyOwnChanges {
		return Choices{}, "", errSelectionChanged()
	}
	if d.choices.IsEmpty() {
		return Choices{}, "", ErrNothingTicked()
	}
	passphrase, err = d.lock.passphrase(page.Lock)
	return d.choices.clone(), passphrase, err
}
