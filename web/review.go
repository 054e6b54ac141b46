package web

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"transport/internal/api"
	"transport/internal/browse"
	"transport/internal/importer"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/views"
)

const (
	entitiesPerPage = 25
	mostListed      = 8 // blockers, notes and secrets
)

func first[T any](all []T, n int) []T { return slices.Clone(all[:min(n, len(all))]) }

// lists reports whether a tab of the review lists an entity.
func lists(show string, p *plan.Plan, e *plan.Entity) bool {
	switch show {
	case "":
		return e.Action != plan.Unchanged && !e.Unneeded
	case "deletes":
		return len(e.Deleted) > 0
	}
	return string(e.Action) == show
}

// listed returns the positions of the entities to list, those that need a decision first.
func listed(p *plan.Plan, show, search string) []int {
	var ranks [3][]int
	for n, e := range p.Entities {
		if !lists(show, p, e) || search != "" && !browse.MatchesSearch(e.Table, e.Key, search) && (e.Incoming == nil || !browse.MatchesSearch(e.Table, e.Incoming.Key(), search)) {
			continue
		}
		rank := 2
		switch {
		case e.Action == plan.Blocked || e.Choice != "" || e.Drift != nil:
			rank = 0
		case e.Action != plan.Create:
			rank = 1
		}
		ranks[rank] = append(ranks[rank], n)
	}
	return slices.Concat(ranks[:]...)
}

func tabs(session *importsession.Session, show string) []views.Tab {
	s, changes := session.Plan.Summary, 0
	for _, e := range session.Plan.Entities {
		if lists("", session.Plan, e) {
			changes++
		}
	}
	var all []views.Tab
	add := func(action plan.Action, label string, count int) {
		all = append(all, views.Tab{Label: label, Count: count, Current: string(action) == show, URL: address("/import", nil, "session", session.ID, "show", string(action))})
	}
	add("", "to review", changes)
	add(plan.Create, "to create", s.Create)
	add(plan.Update, "to update", s.Update)
	if session.Undo != nil {
		add(plan.Delete, "to delete", s.Delete)
	}
	add(plan.Unchanged, "unchanged", s.Unchanged)
	add(plan.Skipped, "skipped", s.Skip)
	add(plan.Blocked, "blocked", s.Blocked)
	return all
}

func standing(session *importsession.Session) views.ChoicesForAll {
	c := session.Choices
	v := views.ChoicesForAll{OnConflict: c.OnConflict, OnDrift: c.OnDrift, OverwriteSecrets: c.OverwriteSecrets}
	for _, e := range session.Plan.Entities {
		switch {
		case e.Intent != plan.Update || e.Unneeded:
		case e.Drift != nil:
			v.Drifts++
		default:
			v.Conflicts++
		}
	}
	return v
}

func blockerViews(session *importsession.Session) (all []views.Blocker) {
	for _, b := range first(session.Plan.Obstacles(), mostListed) {
		v := views.Blocker{Message: cut(b.Message(), 2000)}
		if n := slices.IndexFunc(session.Plan.Entities, func(e *plan.Entity) bool { return e.Table == b.Table && e.Key.Equal(b.Key) }); n >= 0 {
			page := slices.Index(listed(session.Plan, "", ""), n)/entitiesPerPage + 1
			v.URL = address("/import", nil, "session", session.ID, "page", strconv.Itoa(page), "open", strconv.Itoa(n))
		}
		all = append(all, v)
	}
	return all
}

func reviewStep(session *importsession.Session, query url.Values) func(views.Wizard) templ.Component {
	p, open := session.Plan, query.Get("open")
	query.Del("open")
	_, encoded, _ := strings.Cut(address("", query), "?")
	query.Set("session", session.ID)
	v := views.Review{
		Summary: p.Summary, Digest: p.Digest, FormQuery: encoded, Search: query.Get("q"), CurrentTab: query.Get("show"),
		Tabs: tabs(session, query.Get("show")), Blockers: blockerViews(session), BlockerCount: len(p.Obstacles()), Notes: first(p.Notes, mostListed),
		Secrets: first(p.Secrets, mostListed), SecretCount: len(p.Secrets), ChoicesForAll: standing(session), Values: valuesView(session, query),
	}
	if len(p.Notes) > mostListed {
		v.Notes = append(v.Notes, "The report has more notes.")
	}
	var positions []int
	positions, v.Pager = pageOf(paging{"/import", "page", query, entitiesPerPage}, listed(p, v.CurrentTab, v.Search))
	for i, n := range positions {
		e := p.Entities[n]
		item := views.Item{Entity: api.Outline(e, p.Changes(e)), Undecided: e.Undecided, URL: address("/import/entity", query, "n", strconv.Itoa(n))}
		if item.Focused = open == strconv.Itoa(n); item.Focused || open == "" && i == 0 && e.Action == plan.Blocked {
			item.Detail = plannedDetail(session, n, 0, query)
		}
		v.Items = append(v.Items, item)
	}
	return func(w views.Wizard) templ.Component {
		v.Wizard = w
		return views.ReviewPage(v)
	}
}

// chosenEntity returns the position of the entity that a request names.
func (s *server) chosenEntity(r *http.Request, session *importsession.Session) (int, error) {
	if err := s.planned(r, session); err != nil {
		return 0, err
	}
	n, err := strconv.Atoi(r.Form.Get("n"))
	if err != nil || n < 0 || n >= len(session.Plan.Entities) {
		return 0, errForm
	}
	return n, nil
}

func (s *server) plannedEntity(r *http.Request, session *importsession.Session) (reply, error) {
	n, err := s.chosenEntity(r, session)
	if err != nil {
		return nil, err
	}
	query := listQuery(r)
	query.Set("session", session.ID)
	item := views.Item{Entity: api.Outline(session.Plan.Entities[n], nil), Detail: plannedDetail(session, n, count(r.Form.Get("from")), query)}
	return func(w http.ResponseWriter, r *http.Request) error {
		return s.wizardPage(w, r, http.StatusOK, false, changesOf(r, item, address("/import", query)))
	}, nil
}

func changesOf(r *http.Request, item views.Item, back string) templ.Component {
	if fromHtmx(r) {
		return views.Changes(*item.Detail)
	}
	return views.ChangesPage(item, back)
}

func (s *server) choicesFile(r *http.Request, session *importsession.Session) (reply, error) {
	if err := s.planned(r, session); err != nil {
		return nil, err
	}
	choices := session.Plan.Replayable(session.Choices)
	return func(w http.ResponseWriter, _ *http.Request) error { return sendChoices(w, choices) }, nil
}

func sendChoices(w http.ResponseWriter, choices plan.Choices) error {
	file, err := choices.YAML()
	if err == nil {
		attach(w, "choices.yaml")
		send(w, http.StatusOK, "application/yaml", file)
	}
	return err
}

func (s *server) report(r *http.Request, session *importsession.Session) (reply, error) {
	if err := s.planned(r, session); err != nil {
		return nil, err
	}
	detail, err := parseDetail(cmp.Or(r.Form.Get("detail"), string(api.ChangedRows)))
	if err != nil {
		return nil, err
	}
	v := views.Report{Plan: api.Describe(importer.OutcomeOf(session), s.environment, detail), Manifest: session.Content.Manifest, PreparedBy: visitOf(r).user.Name, PreparedAt: api.Time(s.Importer.Now())}
	for _, b := range session.Plan.Obstacles() {
		v.Blockers = append(v.Blockers, b.Message())
	}
	if detail == api.ChangedRows && v.Plan.Summary.Create > 0 {
		v.FullURL = address("/import/report", nil, "session", session.ID, "detail", string(api.AllRows))
	}
	for _, n := range listed(session.Plan, "", "") {
		v.Items = append(v.Items, reportItem(v.Plan.Entities[n]))
	}
	return func(w http.ResponseWriter, r *http.Request) error {
		return s.page(w, r, http.StatusOK, views.Frame{Title: "Plan " + v.Plan.Digest, Section: "Import"}, views.ReportPage(v))
	}, nil
}

func reportItem(e api.Entity) views.Item {
	whole, detail := wholeBudget, &views.Detail{Drift: e.Drift}
	if e.Drift != nil {
		for _, change := range e.Drift.Changes {
			detail.Rows = append(detail.Rows, whole.row(change))
			detail.Rows[len(detail.Rows)-1].ChangedHere = true
		}
	}
	if e.Action != plan.Skipped {
		for _, change := range e.Changes {
			detail.Rows = append(detail.Rows, whole.row(change))
		}
	}
	return views.Item{Entity: e, Detail: detail}
}
