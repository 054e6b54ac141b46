package web

import (
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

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
	settings, pager := pageOfSettings(session, query)
	view := views.Values{Pager: pager}
	for _, setting := range settings {
		view.Fields = append(view.Fields, fieldOf(setting))
	}
	return view
}

// pageOfSettings returns a page of the values that the session's step asks for.
func pageOfSettings(session *importsession.Session, query url.Values) ([]plan.Setting, views.Pager) {
	page := paging{path: "/import", query: query, parameter: "values", size: valuesPerPage}
	var settings []plan.Setting
	toSkip := page.skip()
	for _, planned := range session.Plan.AllEntities() {
		for setting := range session.Plan.Settings(planned) {
			if !asksFor(session, planned, setting) {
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
	// A choice can leave fewer pages than there were. The first page then stands in for one that is gone.
	if len(settings) == 0 && page.number() > 1 {
		return pageOfSettings(session, nil)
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

func fieldOf(setting plan.Setting) views.Field {
	text := setting.Value.String()
	name := fieldName(setting.Table, setting.Key.String(), setting.Column)
	fitsBooleanList := text == "" || text == "true" || text == "false"
	field := views.Field{
		ID:        fieldName(name, text, strconv.FormatBool(setting.Missing)),
		Name:      name,
		Table:     setting.Table,
		Key:       setting.Key.String(),
		Column:    setting.Column,
		Value:     text,
		Secret:    setting.Secret,
		Boolean:   setting.Type == entity.TypeBoolean && fitsBooleanList,
		Multiline: strings.ContainsAny(text, "\r\n"),
		ReadOnly:  !isEditable(text),
		Missing:   setting.Missing,
		Required:  setting.Required,
		Null:      setting.Value.IsNull(),
	}
	if field.ReadOnly {
		field.Value = truncate(text, maxReadOnlyBytes)
	}
	return field
}

// isEditable reports whether a form can hold a value whole, and a browser would send it back unaltered.
func isEditable(text string) bool {
	return len(text) <= maxEditableBytes && utf8.ValidString(text) && !strings.Contains(text, "\x00")
}

// toLineFeeds makes line ends alike, since a browser sends each as CRLF whatever it was shown.
var toLineFeeds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// keepValues adds to the session's choices the values that differ from what the page showed, and
// reports whether there are any. They are then kept even if the rest of the form is refused.
// Emptying a value makes it NULL where the column allows that.
func keepValues(form url.Values, session *importsession.Session, query url.Values) bool {
	changed := false
	settings, _ := pageOfSettings(session, query)
	for _, setting := range settings {
		field := fieldOf(setting)
		text := toLineFeeds.Replace(form.Get(field.Name))
		if !form.Has(field.Name) || text == toLineFeeds.Replace(field.Value) {
			continue
		}
		changed = true
		if setting.Secret {
			session.Choices.SetSecret(setting, plan.SecretText(text))
			continue
		}
		// An edited value keeps the kind of line end that it had.
		if strings.Contains(field.Value, "\r\n") {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		session.Choices.SetValue(setting, entity.Part{Text: text, Null: text == "" && setting.Nullable})
	}
	return changed
}
