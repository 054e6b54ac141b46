package views

import (
	"slices"
	"strconv"

	"github.com/a-h/templ"

	"transport/internal/browse"
	"transport/internal/draft"
	"transport/internal/entity"
	"transport/internal/exportdraft"
	"transport/internal/exporter"
)

// Export is the export page.
type Export struct {
	// URL is the page's own address, and KeepURL the one that takes its edits.
	URL, KeepURL string
	Page         exportdraft.Page
	// Message is about the whole page. Focus is the id of the element that the page moves to.
	Message Message
	Focus   string

	Findings Findings

	Picker         Picker
	NoDependencies draft.Field
	With           []WithBox

	Selected     ExportList[exportdraft.Pick]
	Referring    ExportList[Referring]
	Dependencies ExportList[Dependency]
	Unticked     ExportList[exportdraft.Pick]
	Warnings     []string
	// Listing stands for all of Selected, Referring and Dependencies.
	Listing exporter.Listing

	// Problem is why the selection cannot even be read.
	Problem string
	Missing ExportList[MissingPick]
	Broken  ExportList[BrokenRow]
	// Remedies are those of the broken rows, and Needing counts the selected entities that need any of them.
	Remedies string
	Needing  int

	Secrets, Lock, Passphrase, Again draft.Field
	// Refusal is why the last download did not happen.
	Refusal Message
	// OverLimits is set if it was held back for its size. The button then downloads it anyway.
	OverLimits bool
	Exported   Exported
}

func (e Export) isStopped() bool {
	return e.Problem != "" || len(e.Missing.Items) > 0 || len(e.Broken.Items) > 0
}

// focus leads on to the bundle's contents once the last problem is put right.
func (e Export) focus() string {
	return ifElse(e.Focus == "problems" && !e.isStopped(), "contents", e.Focus)
}

// Picker has the boxes of the tables, and of a page of the entities of Table that fit the search.
type Picker struct {
	Tables   []TableBox
	Table    string
	Search   draft.Field
	Entities []EntityBox
	Pages    ExportPages
}

// TableBox selects a whole table.
type TableBox struct {
	browse.Table
	Box draft.Field
}

func (t TableBox) attributes() templ.Attributes {
	isUseless := t.Rows == 0 && t.Box.Text == ""
	return templ.Attributes{"data-saves": true, "aria-label": "All of " + visible(t.Name), "disabled": isUseless}
}

// EntityBox selects the rows that have a key, of which there should be one.
type EntityBox struct {
	Key   entity.Key
	Label string
	Rows  int
	Box   draft.Field
}

// ExportList is the open page of one of the export page's lists.
type ExportList[T any] struct {
	Items []T
	Pages ExportPages
}

// ExportPages places the open page in its list.
type ExportPages struct {
	Pager
	// List is the list's id, and Number that of the page.
	List   string
	Number int
}

// turn returns the value of the button that turns the list by some pages.
func (p ExportPages) turn(by int) string { return p.List + "=" + strconv.Itoa(p.Number+by) }

// WithBox selects those entities of a table that refer to the selection.
type WithBox struct {
	Table string
	Box   draft.Field
}

// mostWithBoxesUnfolded is how many such boxes the page shows without being asked.
const mostWithBoxesUnfolded = 6

func (e Export) unfoldsWithBoxes() bool {
	isTicked := func(with WithBox) bool { return with.Box.Text != "" }
	return len(e.With) <= mostWithBoxesUnfolded || slices.ContainsFunc(e.With, isTicked)
}

func (e Export) selectedCount() int { return e.Selected.Pages.Total + e.Referring.Pages.Total }

// Referring is an entity that is selected because it refers to another that is.
type Referring struct{ Entity, To exportdraft.Pick }

// Dependency is an entity that comes along, and one that refers to it.
type Dependency struct{ Entity, UsedBy exportdraft.Pick }

// MissingPick is what was ticked or unticked, and can no longer be found.
type MissingPick struct {
	exportdraft.Pick
	Unticked bool
}

func (m MissingPick) explanation() string {
	switch {
	case m.IsWholeTable():
		return "is ticked, and has no rows any more."
	case m.Unticked:
		return "was unticked, and has been renamed or removed since. " +
			"If it was renamed, it is selected again, and will travel unless you untick it under its new name."
	}
	return "was ticked, and has been renamed or removed since. If it was renamed, tick it under its new name."
}

// BrokenRow is a row that cannot be exported, with the first selected entities that need it.
type BrokenRow struct {
	Cause    string
	NeededBy []exportdraft.Pick
	// Others counts the rest of them.
	Others int
}

// Exported is the sign of a download. It has no URL if there is none to show.
type Exported struct {
	URL string
	// Starts is set until the browser has fetched the bundle.
	Starts  bool
	File    string
	Summary string
	Secrets bool
	// Passphrase is empty if the user typed it.
	Passphrase string
	Warnings   []string
}

// pickName names a pick for a screen reader.
func pickName(pick exportdraft.Pick) string {
	if pick.IsWholeTable() {
		return "all of " + visible(pick.Table)
	}
	return visible(pick.Table) + " " + visible(pick.Label)
}

// refreshesPage makes a field refresh the page when it changes.
func refreshesPage() templ.Attributes { return templ.Attributes{"data-saves": true} }

func passphraseAttributes(label, placeholder string) templ.Attributes {
	return templ.Attributes{
		"type":         "password",
		"aria-label":   label,
		"placeholder":  placeholder,
		"autocomplete": "new-password",
		"data-checks":  "own",
		"data-enter":   "download",
	}
}
