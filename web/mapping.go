package web

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/a-h/templ"

	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/views"
)

// These keep the Map step small, however many rows there are to map.
const (
	mappingsPerPage = 25
	mostOptions     = 40
)

const createOption = "create"

func keyOption(key entity.Key) views.Option {
	return views.Option{Value: "=" + seal(key.String()), Label: key.String()}
}

// optionKey reverses keyOption.
func optionKey(value string) (entity.Key, error) {
	text, err := unseal(value[min(1, len(value)):])
	if err != nil || value == "" {
		return nil, errForm
	}
	return typedKey(text)
}

func typedKey(text string) (entity.Key, error) {
	key, err := entity.ParseKey(text)
	if err != nil {
		return nil, fault.New(fault.Usage, "The key “%s” cannot be read: %v.", text, err)
	}
	return key, nil
}

func currentOption(m *plan.Mapping) string {
	switch {
	case m.Status == plan.Creating:
		return createOption
	case m.To != nil:
		return keyOption(m.To).Value
	}
	return ""
}

func mappingView(p *plan.Plan, m *plan.Mapping) views.Mapping {
	v := views.Mapping{Field: fieldName(m.Table, m.From.String()), From: m.From.String(), Status: m.Status, Current: currentOption(m)}
	if v.Current == "" {
		v.Options = append(v.Options, views.Option{Label: "Choose…"})
	}
	if m.Creatable && !m.Exists {
		v.Options = append(v.Options, views.Option{Value: createOption, Label: "(Create it here)"})
	}
	candidates := p.Candidates(m)
	v.CanTypeKey = len(candidates) > mostOptions
	for i, key := range candidates {
		if i < mostOptions || key.Equal(m.To) {
			v.Options = append(v.Options, keyOption(key))
		}
	}
	return v
}

func unresolved(p *plan.Plan) (n, first int) {
	for i, m := range slices.Backward(p.Mappings) {
		if m.Status == plan.Unresolved {
			n, first = n+1, i
		}
	}
	return n, first
}

func mapStep(session *importsession.Session, query url.Values) func(views.Wizard) templ.Component {
	p := session.Plan
	v := views.Map{FormURL: address("/import/map", query), Values: valuesView(session, query)}
	v.Unresolved, _ = unresolved(p)
	var mappings []*plan.Mapping
	mappings, v.Pager = pageOf(paging{"/import", "page", query, mappingsPerPage}, p.Mappings)
	for _, m := range mappings {
		if len(v.Groups) == 0 || v.Groups[len(v.Groups)-1].Table != m.Table {
			v.Groups = append(v.Groups, views.MappingGroup{Table: m.Table})
		}
		group := &v.Groups[len(v.Groups)-1]
		group.Mappings = append(group.Mappings, mappingView(p, m))
	}
	return func(w views.Wizard) templ.Component {
		v.Wizard = w
		return views.MapPage(v)
	}
}

// readMappings records the picks that differ from what the page showed, and
// reports whether there are any.
func readMappings(form url.Values, p *plan.Plan, choices *plan.Choices) (changed bool, err error) {
	for _, m := range p.Mappings {
		name := fieldName(m.Table, m.From.String())
		choice := plan.MappingChoice{Table: m.Table, From: m.From}
		switch picked, typed := form.Get(name), form.Get(name+".typed"); {
		case typed != "":
			choice.To, err = typedKey(typed)
		case picked == "" || picked == currentOption(m):
			continue
		case picked == createOption:
			choice.Create = true
		default:
			choice.Picked = true
			choice.To, err = optionKey(picked)
		}
		if err != nil {
			return false, err
		}
		choices.Map(choice)
		changed = true
	}
	return changed, nil
}

func (s *server) saveMap(r *http.Request, session *importsession.Session) (reply, error) {
	if err := s.planned(r, session); err != nil {
		return nil, err
	}
	do, query := r.PostForm.Get("do"), listQuery(r)
	choices := session.Choices
	valued := readValues(r.PostForm, session, query, &choices)
	// Typed values are kept even if a typed key is then refused.
	session.Choices.ReplaceValues(choices.Values)
	mapped, err := readMappings(r.PostForm, session.Plan, &choices)
	if err != nil {
		return nil, err
	}
	choices.CreateMissing = choices.CreateMissing || do == "create"
	if mapped || valued || do == "create" {
		if err := s.Importer.Plan(r.Context(), session, choices); err != nil {
			return nil, err
		}
	}
	switch n, first := unresolved(session.Plan); {
	case do == "continue" && n > 0:
		m := session.Plan.Mappings[first]
		r.URL.RawQuery = url.Values{"page": {strconv.Itoa(first/mappingsPerPage + 1)}}.Encode()
		return nil, fault.New(fault.PlanBlocked, "%s a choice, starting with %s. Pick a row for it, or have it created.", entity.Count(n, "row still needs", "rows still need"), entity.Name(m.Table, m.From))
	case do == "continue" || do == "anyway":
		session.Stage = importsession.Reviewing
		return goTo("/import"), nil
	}
	return goTo(cmp.Or(r.PostForm.Get("then"), address("/import", query))), nil
}
