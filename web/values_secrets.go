package web

import (
	"net/http"
	"net/url"
	"strings"

	"transport/internal/api"
	"transport/internal/browse"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/internal/secret"
	"transport/views"
)

// A catalog may make a secret of a column that thousands of new rows leave empty. Their fields would bury
// the values that need a look, so beyond one page of them they are folded: the step counts them by
// column, and lists one column on request.

// These are the parameters of the open column, as TABLE.COLUMN, and of the text that is searched for in it.
const (
	secretColumnParameter = "secret"
	secretSearchField     = "secret_q"
)

// searchSecretsButton is the value of the button that searches the open column.
const searchSecretsButton = "search-secrets"

// isOptionalSecret leaves out those of mapped rows, which are few, and whose values all belong here.
func isOptionalSecret(setting plan.Setting) bool {
	return setting.Secret && !setting.Required && !setting.Row.Table.Mapped
}

// foldedSecrets counts the optional secrets that are unset, unless their fields fit one page.
func foldedSecrets(session *importsession.Session) (unset api.UnsetSecrets, isFolded bool) {
	p := session.Plan
	fields := 0
	for _, planned := range p.Entities {
		for row := range p.NewRows(planned) {
			for field := range row.Table.Fields {
				if !secret.Is(row, field) || !p.Settable(row, field) {
					continue
				}
				setting := p.Setting(row, field)
				if !isOptionalSecret(setting) {
					continue
				}
				fields++
				if setting.Missing {
					unset.Add(setting.Table, setting.Column)
				}
			}
		}
	}
	if fields <= valuesPerPage {
		return nil, false
	}
	return unset, true
}

// secretsOfColumn returns the filter for the column that query opens. It keeps those that have been
// supplied, so that no field moves when it is saved.
func secretsOfColumn(query url.Values) settingFilter {
	column, search := query.Get(secretColumnParameter), query.Get(secretSearchField)
	return func(_ *plan.Entity, setting plan.Setting) bool {
		return setting.Secret && setting.Table+"."+setting.Column == column &&
			browse.MatchesKey(setting.Row.Key(), search)
	}
}

// secretColumnURL opens a column of secrets or, given none, leads back to the other values.
func secretColumnURL(query url.Values, column string) string {
	return stepURL(query, secretColumnParameter, column, secretSearchField, "", "values", "", "at", valuesID)
}

func secretColumnViews(unset api.UnsetSecrets, query url.Values) []views.SecretColumn {
	var columns []views.SecretColumn
	for _, s := range unset {
		name := s.Table + "." + s.Column
		columns = append(columns, views.SecretColumn{Name: name, Rows: s.Rows, URL: secretColumnURL(query, name)})
	}
	return columns
}

func openSecretsView(session *importsession.Session, query url.Values) *views.OpenSecrets {
	return &views.OpenSecrets{
		Column:   query.Get(secretColumnParameter),
		Search:   session.Draft.Show(secretSearchField, query.Get(secretSearchField)),
		CloseURL: secretColumnURL(query, ""),
	}
}

// searchOfSecrets returns where a form leads that asks for a search of the open column, and otherwise nil.
func searchOfSecrets(r *http.Request, session *importsession.Session) reply {
	query := listQuery(r)
	search := strings.TrimSpace(session.Draft.Show(secretSearchField, query.Get(secretSearchField)).Text)
	// The text is in the address from here on, or is given up with the column.
	session.Draft.Settle(secretSearchField)
	// Without JavaScript, Enter presses the same button in every field. A new text then says that a search was meant.
	button := r.PostForm.Get("do")
	isByEnter := button == "save" && !fromHtmx(r) && search != query.Get(secretSearchField)
	if button != searchSecretsButton && !isByEnter {
		return nil
	}
	return redirectToPlace(stepURL(query, secretSearchField, search, "values", "", "at", valuesID))
}
