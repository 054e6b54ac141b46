// Package views renders pages from plain data. No view holds a row, so none can
// outlive the zeroing of one.
package views

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"transport/internal/api"
	"transport/internal/entity"
	"transport/internal/plan"
)

// Frame is what surrounds every page.
type Frame struct {
	Title, Section string
	Environment    string
	// User is empty before sign-in.
	User  string
	Admin bool
	// Token stands for this one load of a wizard's page.
	Token string
	// Refresh reloads the page each second where there is no JavaScript.
	Refresh bool
}

type section struct {
	name, path string
	admin      bool
}

var sections = []section{
	{"Import", "/import", true}, {"Export", "/export", true}, {"Browse", "/browse", false},
	{"History", "/history", false}, {"Audit", "/audit", true}, {"Accounts", "/accounts", true},
}

// Tone is how a message looks.
type Tone string

// The tones.
const (
	Notice  Tone = "notice"
	Success Tone = "success"
	Warning Tone = "warning"
	Failure Tone = "error"
)

// Message is something that the user should read first. One without text is not shown.
type Message struct {
	Tone Tone
	Text string
}

// Pager places a page in a list. An address is empty where there is no such page.
type Pager struct {
	From, To int
	// Total is 0 where it is not known.
	Total          int
	Previous, Next string
}

func (p Pager) position() string {
	text := entity.Number(p.From) + "–" + entity.Number(p.To)
	if p.Total > 0 {
		text += " of " + entity.Number(p.Total)
	}
	return text
}

// Item is one entity in a list of changes.
type Item struct {
	api.Entity
	Undecided bool
	// URL has its changes, unless Detail does.
	URL    string
	Detail *Detail
	// Chosen is set on the entity that was just decided.
	Chosen bool
}

// Detail is one page of an entity's changes, and what the user may decide of it.
type Detail struct {
	Session, Action string // for its forms
	Blockers        []string
	Remark          string
	Decision        *Decision
	Rename          *Rename
	Drift           *api.Drift
	Rows            []Row
	// More has the rows that follow.
	More string
}

// Decision offers the choices for one entity.
type Decision struct {
	Current         plan.Decision
	Overwrite, Skip bool
	Copy            bool
	CopyAs          string
}

// Rename offers to say that a row is one of the target's, renamed.
type Rename struct {
	// Row names it in the form.
	Row string
	// From is the target's key, where it is a rename already.
	From string
	// Among are the rows that it could be. Without any, the user types a key like Like.
	Among []Option
	Like  string
}

// Weight is about how many bytes of a page the offer takes. That of nil is none.
func (r *Rename) Weight() int {
	if r == nil {
		return 0
	}
	n := 700 + len(r.Row) + len(r.From) + len(r.Like)
	for _, o := range r.Among {
		n += 30 + len(o.Value) + len(o.Label)
	}
	return n
}

// Option is one choice of a list.
type Option struct{ Value, Label string }

// Row is a row as it is shown.
type Row struct {
	Action     plan.Action // empty where nothing changes
	Table, Key string
	// Here is set on a change made in the target since the last import.
	Here    bool
	Columns []Column
	Rename  *Rename
}

// IsCut reports whether any value is shown only in part.
func (r Row) IsCut() bool {
	return slices.ContainsFunc(r.Columns, func(c Column) bool { return c.Cut })
}

// Column is one value of a row, before and after.
type Column struct {
	api.Column
	Lines []api.Line
	// Cut is set where a long value is shown only in part.
	Cut bool
}

// Link leads to an entity's page.
type Link struct{ Table, Key string }

func (l Link) url() string {
	return "/browse/entity?" + url.Values{"table": {l.Table}, "key": {l.Key}}.Encode()
}

// shown is a name that can neither hide nor reorder its neighbours.
func shown(text string) string {
	if text == "" {
		return "(empty)"
	}
	return entity.Visible(text)
}

func shownLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = entity.Visible(line)
	}
	return strings.Join(lines, "\n")
}

func number(n int64) string { return strconv.FormatInt(n, 10) }

func importURL(id int64) string { return "/history/" + number(id) }

func actionWord(a plan.Action) string {
	return map[plan.Action]string{
		plan.Create: "Create", plan.Update: "Update", plan.Delete: "Delete", plan.Move: "Moves out",
		plan.Unchanged: "Unchanged", plan.Skipped: "Skip", plan.Blocked: "Blocked",
	}[a]
}

func lineClass(l api.Line) string {
	return map[string]string{"+": "added", "-": "removed", "…": "gap"}[l.Mark]
}

func (i Item) remarks() string {
	var parts []string
	if !i.Selected {
		parts = append(parts, "dependency")
	}
	if rows := i.Rows.String(); rows != "" && i.Action != plan.Skipped {
		parts = append(parts, rows)
	}
	return strings.Join(parts, " · ")
}

func either(first bool, one, other string) string {
	if first {
		return one
	}
	return other
}
