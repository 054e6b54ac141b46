package web

import (
	"net/http"
	"net/url"
	"strconv"

	"github.com/a-h/templ"

	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/views"
)

// These keep the Map step small, however many rows there are to map.
const (
	mappingsPerPage = 25
	maxOptions      = 40
)

// createOption is the value of the option that has a mapped row created.
const createOption = "create"

func mapRenderer(session *importsession.Session, query url.Values) stepRenderer {
	page := paging{path: "/import", query: query, parameter: "page", size: mappingsPerPage}
	mappings, pager := pageOfAll(page, session.Plan.Mappings)
	view := views.Map{
		FormURL:    buildURL("/import/map", query),
		Values:     valuesView(session, query),
		Unresolved: len(unresolvedPositions(session.Plan)),
		Groups:     mappingGroups(session.Plan, mappings),
		Pager:      pager,
	}
	return func(wizard views.Wizard) templ.Component {
		view.Wizard = wizard
		return views.MapPage(view)
	}
}

// mappingGroups starts a new group wherever the table changes.
func mappingGroups(p *plan.Plan, mappings []*plan.Mapping) []views.MappingGroup {
	var groups []views.MappingGroup
	for _, mapping := range mappings {
		if len(groups) == 0 || groups[len(groups)-1].Table != mapping.Table {
			groups = append(groups, views.MappingGroup{Table: mapping.Table})
		}
		group := &groups[len(groups)-1]
		group.Mappings = append(group.Mappings, mappingView(p, mapping))
	}
	return groups
}

func mappingView(p *plan.Plan, mapping *plan.Mapping) views.Mapping {
	candidates := p.Candidates(mapping)
	view := views.Mapping{
		Field:      mappingFieldName(mapping),
		From:       mapping.From.String(),
		Status:     mapping.Status,
		Current:    currentOption(mapping),
		CanTypeKey: len(candidates) > maxOptions,
	}
	if view.Current == "" {
		view.Options = append(view.Options, views.Option{Label: "Choose…"})
	}
	if mapping.Creatable && !mapping.Exists {
		view.Options = append(view.Options, views.Option{Value: createOption, Label: "(Create it here)"})
	}
	for i, key := range candidates {
		if i < maxOptions || key.Equal(mapping.To) {
			view.Options = append(view.Options, keyOption(key))
		}
	}
	return view
}

func mappingFieldName(mapping *plan.Mapping) string {
	return fieldName(mapping.Table, mapping.From.String())
}

// currentOption returns the value of the option that a mapping has selected, or "" if it has none.
func currentOption(mapping *plan.Mapping) string {
	switch {
	case mapping.Status == plan.Creating:
		return createOption
	case mapping.To != nil:
		return keyOption(mapping.To).Value
	}
	return ""
}

// unresolvedPositions returns the positions of the plan's mappings that still need a choice.
func unresolvedPositions(p *plan.Plan) []int {
	var positions []int
	for position, mapping := range p.Mappings {
		if mapping.Status == plan.Unresolved {
			positions = append(positions, position)
		}
	}
	return positions
}

// saveMap takes the Map step's form. Every button saves it, and some go on to the review.
func (s *server) saveMap(r *http.Request, session *importsession.Session) (reply, error) {
	if err := s.ensurePlan(r, session); err != nil {
		return nil, err
	}
	if err := s.saveMapChoices(r, session); err != nil {
		return nil, err
	}
	button := r.PostForm.Get("do")
	if button != "continue" && button != "anyway" {
		return returnToStep(r), nil
	}
	unresolved := unresolvedPositions(session.Plan)
	if button == "continue" && len(unresolved) > 0 {
		first := unresolved[0]
		// An error is shown on the page that the request's URL names, so make that the page of this mapping.
		r.URL.RawQuery = url.Values{"page": {strconv.Itoa(first/mappingsPerPage + 1)}}.Encode()
		return nil, errUnresolvedMappings(len(unresolved), session.Plan.Mappings[first])
	}
	session.Stage = importsession.Reviewing
	return redirectTo("/import"), nil
}

// saveMapChoices plans the session again if the form changes any choice.
func (s *server) saveMapChoices(r *http.Request, session *importsession.Session) error {
	valuesChanged := keepValues(r.PostForm, session, listQuery(r))
	choices := session.Choices
	mappingsChanged, err := readMappings(r.PostForm, session.Plan, &choices)
	if err != nil {
		return err
	}
	createMissing := r.PostForm.Get("do") == "create"
	if createMissing {
		choices.CreateMissing = true
	}
	if valuesChanged || mappingsChanged || createMissing {
		return s.Importer.Plan(r.Context(), session, choices)
	}
	return nil
}

// readMappings adds to choices the mappings that differ from what the page showed, and
// reports whether there are any. A typed key wins over a picked one.
func readMappings(form url.Values, p *plan.Plan, choices *plan.Choices) (changed bool, err error) {
	for _, mapping := range p.Mappings {
		field := mappingFieldName(mapping)
		picked := form.Get(field)
		typed := form.Get(field + ".typed")
		choice := plan.MappingChoice{Table: mapping.Table, From: mapping.From}
		switch {
		case typed != "":
			choice.To, err = parseKey(typed)
		case picked == "" || picked == currentOption(mapping):
			continue
		case picked == createOption:
			choice.Create = true
		default:
			choice.Picked = true
			choice.To, err = parseKeyOption(picked)
		}
		if err != nil {
			return false, err
		}
		choices.Map(choice)
		changed = true
	}
	return changed, nil
}
