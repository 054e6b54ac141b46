package web

import (
	"net/url"
	"strings"
	"unicode/utf8"

	"transport/internal/draft"
	"transport/internal/entity"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/views"
)

const (
	valuesPerPage = 10
	// maxEditableBytes is the size of the longest value that a form offers to change.
	maxEditableBytes = 4000
	// maxReadOnlyBytes is how much is shown of a value that a form cannot change.
	maxReadOnlyBytes = 200
)

func valuesView(session *importsession.Session, query url.Values) views.Values {
	view := views.Values{SaveURL: stepURL(query, "at", valuesID)}
	unset, isFolded := foldedSecrets(session)
	isListed := func(planned *plan.Entity, setting plan.Setting) bool {
		isFoldedAway := isFolded && isOptionalSecret(setting) && setting.Missing
		return asksFor(session, planned, setting) && !isFoldedAway
	}
	if isFolded && query.Has(secretColumnParameter) {
		isListed = secretsOfColumn(query)
		view.Open = openSecretsView(session, query)
	} else {
		view.Folded = secretColumnViews(unset, query)
	}
	var settings []plan.Setting
	settings, view.Pager = pageOfSettings(session, query, isListed)
	for _, setting := range settings {
		view.Fields = append(view.Fields, fieldOf(session, setting, query))
	}
	return view
}

// settingFilter reports whether a list has a setting of an entity.
type settingFilter func(*plan.Entity, plan.Setting) bool

// pageOfSettings returns a page of the values that a filter keeps.
func pageOfSettings(
	session *importsession.Session, query url.Values, isListed settingFilter,
) ([]plan.Setting, views.Pager) {
	page := paging{path: "/import", query: withPlace(query, valuesID), parameter: "values", size: valuesPerPage}
	var settings []plan.Setting
	toSkip := page.skip()
	for _, planned := range session.Plan.AllEntities() {
		for setting := range session.Plan.Settings(planned) {
			if !isListed(planned, setting) {
				continue
			}
			if toSkip > 0 {
				toSkip--
				continue
			}
			if len(settings) == valuesPerPage {
				return settings, page.pager(len(settings), true, unknownTotal)
			}
			settings = append(settings, setting)
		}
	}
	// A choice can leave fewer pages than there were. The last page then stands in for one that is gone.
	if len(settings) == 0 && page.number() > 1 {
		return pageOfSettings(session, page.within(page.skip()-toSkip).query, isListed)
	}
	return settings, page.pager(len(settings), false, unknownTotal)
}

// asksFor reports whether the session's step has a field for a setting. The Map step has
// the secrets and the values of new mapped rows. The review has all.
func asksFor(session *importsession.Session, planned *plan.Entity, setting plan.Setting) bool {
	if session.Stage != importsession.Mapping {
		return true
	}
	return planned.Incoming.Table.Mapped || setting.Secret
}

func valueField(setting plan.Setting) string {
	return rowField(valueKind, setting.Row, fieldName(setting.Column))
}

func fieldOf(session *importsession.Session, setting plan.Setting, query url.Values) views.Field {
	text := setting.Value.String()
	fitsBooleanList := text == "" || text == "true" || text == "false"
	field := views.Field{
		Field:     session.Draft.Show(valueField(setting), text),
		Table:     setting.Table,
		Key:       setting.Row.Key().Readable(),
		Column:    setting.Column,
		Secret:    setting.Secret,
		Boolean:   setting.Type == entity.TypeBoolean && fitsBooleanList,
		Multiline: strings.ContainsAny(text, "\r\n"),
		ReadOnly:  !isEditable(text),
		Missing:   setting.Missing,
		Required:  setting.Required,
		Null:      setting.Value.IsNull(),
		Changed:   session.Choices.HasValue(setting),
		Problem:   session.Plan.Misfit(setting),
	}
	if field.Secret && field.Changed {
		field.RemoveURL = buildURL("/import/remove-secret", query, "field", field.Name)
	}
	if session.Choices.IsToBeAsked(setting) {
		field.Changed, field.Problem = false, "Type it again, since a request stores no secret. Or remove it."
	}
	switch {
	case field.Secret:
		field.Field = session.Draft.Hide(field.Name)
	case field.ReadOnly:
		field.Text = truncate(text, maxReadOnlyBytes)
	}
	return field
}

// isEditable reports whether a form can hold a value whole, and a browser would send it back unaltered.
func isEditable(text string) bool {
	return len(text) <= maxEditableBytes && utf8.ValidString(text) && !strings.Contains(text, "\x00")
}

// takeValue takes the text of a value's field. detail is what [valueField] made of its column.
func (rv *revision) takeValue(row *entity.Row, detail, text string) bool {
	setting, isSetting := settingOf(rv.session.Plan, row, detail)
	switch {
	case !isSetting:
		return false
	case !setting.Secret:
		setValue(&rv.choices, setting, text)
	case text != "":
		// A secret's field is shown empty, so an empty one keeps the secret. Only its button removes that.
		rv.choices.SetSecret(setting, plan.SecretText(text))
		rv.hasNewSecret = true
	}
	return true
}

func settingOf(p *plan.Plan, row *entity.Row, detail string) (setting plan.Setting, isSetting bool) {
	for field, f := range row.Table.Fields {
		if fieldName(f.Name) == detail && !row.Stub && p.Settable(row, field) {
			return p.Setting(row, field), true
		}
	}
	return setting, false
}

// setValue makes an emptied value NULL where the column allows that.
func setValue(choices *plan.Choices, setting plan.Setting, text string) {
	current := setting.Value.String()
	// A field that was typed into and put back must not turn a missing or empty value into NULL.
	if draft.SameText(text, current) {
		return
	}
	// An edited value keeps the kind of line end that it had.
	if strings.Contains(current, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	choices.SetValue(setting, entity.Part{Text: text, Null: text == "" && setting.Nullable})
}
