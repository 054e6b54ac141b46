package web

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/a-h/templ"

	"transport/internal/entity"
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

// typedKeyDetail tells the field in which a mapping's key is typed from its list.
const typedKeyDetail = "typed"

func mapRenderer(session *importsession.Session, query url.Values) stepRenderer {
	page := paging{path: "/import", query: withPlace(query, mappingsID), parameter: "page", size: mappingsPerPage}
	mappings, pager := pageOfAll(page, session.Plan.Mappings)
	view := views.Map{
		Values:     valuesView(session, query),
		Unresolved: len(unresolvedMappings(session.Plan)),
		Groups:     mappingGroups(session, mappings),
		Pager:      pager,
	}
	return func(wizard views.Wizard) templ.Component {
		view.Wizard = wizard
		view.FormURL = buildURL("/import/map", query)
		return views.MapPage(view)
	}
}

// mappingGroups starts a new group wherever the table changes.
func mappingGroups(session *importsession.Session, mappings []*plan.Mapping) []views.MappingGroup {
	var groups []views.MappingGroup
	for _, mapping := range mappings {
		if len(groups) == 0 || groups[len(groups)-1].Table != mapping.Table {
			groups = append(groups, views.MappingGroup{Table: mapping.Table})
		}
		group := &groups[len(groups)-1]
		group.Mappings = append(group.Mappings, mappingView(session, mapping))
	}
	return groups
}

func mappingView(session *importsession.Session, mapping *plan.Mapping) views.Mapping {
	candidates := session.Plan.Candidates(mapping)
	view := views.Mapping{
		From:    mapping.From.Readable(),
		Status:  mapping.Status,
		List:    session.Draft.Show(rowField(mappingKind, mapping.Row, ""), currentOption(mapping)),
		Typed:   session.Draft.Show(rowField(mappingKind, mapping.Row, typedKeyDetail), ""),
		Problem: typedKeyProblem(session, mapping),
	}
	if len(candidates) > maxOptions {
		view.ExampleKey = candidates[maxOptions].String()
	}
	if currentOption(mapping) == "" {
		view.Options = append(view.Options, views.Option{Label: "Choose…"})
	}
	if mapping.Creatable && !mapping.Exists {
		view.Options = append(view.Options, views.Option{Value: createOption, Label: "(Create it here)"})
	}
	var listed []entity.Key
	for i, key := range candidates {
		if i < maxOptions || key.Equal(mapping.To) {
			listed = append(listed, key)
		}
	}
	view.Options = append(view.Options, keyOptions(listed)...)
	return view
}

// currentOption returns the value of the option that a mapping has selected, or "" if it has none.
func currentOption(mapping *plan.Mapping) string {
	switch {
	case mapping.Status == plan.Creating:
		return createOption
	case mapping.To != nil:
		return keyOptionValue(mapping.To)
	}
	return ""
}

func unresolvedMappings(p *plan.Plan) []*plan.Mapping {
	needsNoChoice := func(m *plan.Mapping) bool { return m.Status != plan.Unresolved }
	return slices.DeleteFunc(slices.Clone(p.Mappings), needsNoChoice)
}

// saveMap takes the Map step's form. Every button saves it, and some go on to the review.
func (s *server) saveMap(r *http.Request, session *importsession.Session) (reply, error) {
	button := r.PostForm.Get("do")
	var change func(*plan.Choices)
	switch button {
	case "create":
		change = func(choices *plan.Choices) { choices.CreateMissing = true }
	case "continue", "anyway":
		// A review starts from the target as it is now, however long the Map step took.
		change = func(*plan.Choices) {}
	}
	if err := s.saveEditsAnd(r, session, change); err != nil {
		return nil, err
	}
	if search := searchOfSecrets(r, session); search != nil {
		return search, nil
	}
	isMistyped := func(m *plan.Mapping) bool { return typedKeyProblem(session, m) != "" }
	if at := slices.IndexFunc(session.Plan.Mappings, isMistyped); at >= 0 && !r.PostForm.Has("then") {
		field := rowField(mappingKind, session.Plan.Mappings[at].Row, typedKeyDetail)
		return redirectToPlace(stepURL(listQuery(r), "page", pageOfMapping(at), "at", field)), nil
	}
	unresolved := unresolvedMappings(session.Plan)
	switch {
	case button == "create":
		return redirectToPlace(stepURL(listQuery(r), "at", valuesID)), nil
	case button != "continue" && button != "anyway":
		return returnToStep(r), nil
	case button == "continue" && len(unresolved) > 0:
		showErrorAt(r, listQuery(r), "page", pageOfMapping(slices.Index(session.Plan.Mappings, unresolved[0])))
		return nil, errUnresolvedMappings(len(unresolved), unresolved[0])
	}
	session.Stage = importsession.Reviewing
	return redirectTo("/import"), nil
}

func pageOfMapping(position int) string { return strconv.Itoa(position/mappingsPerPage + 1) }
