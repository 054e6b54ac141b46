package web

import (
	"net/url"
	"strconv"
	"strings"

	"transport/internal/entity"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/views"
)

const (
	valuesPerPage = 10
	mostEditable  = 4000 // bytes of one value
)

// settingsPage returns a page of the values that a stage asks for. The Map step has
// those of new mapped rows and the secrets; the review has all.
func settingsPage(session *importsession.Session, query url.Values) ([]plan.Setting, views.Pager) {
	p, page := session.Plan, paging{"/import", "values", query, valuesPerPage}
	var settings []plan.Setting
	skip := page.skip()
	for _, e := range p.AllEntities() {
		for s := range p.Settings(e) {
			switch {
			case session.Stage == importsession.Mapping && !e.Incoming.Table.Mapped && !s.Secret:
			case skip > 0:
				skip--
			case len(settings) == valuesPerPage:
				return settings, page.pager(len(settings), true, 0)
			default:
				settings = append(settings, s)
			}
		}
	}
	if len(settings) == 0 && page.number() > 1 { // a choice has left fewer
		return settingsPage(session, nil)
	}
	return settings, page.pager(len(settings), false, 0)
}

func fieldOf(s plan.Setting) views.Field {
	text := s.Value.String()
	f := views.Field{
		Name: fieldName(s.Table, s.Key.String(), s.Column), Table: s.Table, Key: s.Key.String(), Column: s.Column, Value: text,
		Secret: s.Secret, Missing: s.Missing, Required: s.Required, Null: s.Value.IsNull(), Multiline: strings.ContainsAny(text, "\r\n"),
		Boolean: s.Type == entity.TypeBoolean && (text == "" || text == "true" || text == "false"),
		// A browser would send any of these back altered.
		ReadOnly: len(text) > mostEditable || strings.ToValidUTF8(text, "") != text || strings.Contains(text, "\x00"),
	}
	if f.ID = fieldName(f.Name, text, strconv.FormatBool(s.Missing)); f.ReadOnly {
		f.Value = cut(text, 200)
	}
	return f
}

func valuesView(session *importsession.Session, query url.Values) (v views.Values) {
	var settings []plan.Setting
	settings, v.Pager = settingsPage(session, query)
	for _, s := range settings {
		v.Fields = append(v.Fields, fieldOf(s))
	}
	return v
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// readValues adds to choices the values that differ from what the page showed, and reports
// whether there are any. Emptying a value makes it NULL where the column allows that.
func readValues(form url.Values, session *importsession.Session, query url.Values, choices *plan.Choices) (changed bool) {
	settings, _ := settingsPage(session, query)
	for _, s := range settings {
		f := fieldOf(s)
		text := lineEnds.Replace(form.Get(f.Name))
		if !form.Has(f.Name) || text == lineEnds.Replace(f.Value) {
			continue
		}
		changed = true
		if s.Secret {
			choices.SetSecret(s, plan.SecretText(text))
			continue
		}
		if strings.Contains(f.Value, "\r\n") {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		choices.SetValue(s, entity.Part{Text: text, Null: text == "" && s.Nullable})
	}
	return changed
}
