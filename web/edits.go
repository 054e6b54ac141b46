package web

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"transport/internal/draft"
	"transport/internal/entity"
	"transport/internal/importsession"
	"transport/internal/plan"
)

// Every request of the Map step and the review first adds its edits to the session's draft. Those that
// are choices become so before the next page, report or plan is made. The others, such as a search or
// the name for a copy, stay in the draft until their button is pressed.

// The wizard's fields. Those of one row are named by [rowField].
const (
	onConflictField       = "on_conflict"
	onDriftField          = "on_drift"
	pruneField            = "prune"
	overwriteSecretsField = "overwrite_secrets"
	allowDeletesField     = "allow_deletes"
	confirmField          = "confirm"
	reasonField           = "reason"
	ticketField           = "ticket"
	searchField           = "q"

	mappingKind = "map"
	valueKind   = "value"
	copyKind    = "copy"
	renameKind  = "rename"
)

// ticked is the value of a box that needs no other.
const ticked = "on"

// rowField names a field of an incoming row by its position, which is the same in every plan of a session.
func rowField(kind string, row *entity.Row, detail string) string {
	return strings.TrimSuffix(kind+"_"+strconv.Itoa(int(row.N))+"_"+detail, "_")
}

// parseRowField reverses [rowField]. The row is nil if the name is of no such field.
func parseRowField(p *plan.Plan, name string) (kind string, row *entity.Row, detail string) {
	kind, rest, _ := strings.Cut(name, "_")
	number, detail, _ := strings.Cut(rest, "_")
	position, err := strconv.Atoi(number)
	if err != nil || position < 0 || position >= len(p.Incoming) {
		return "", nil, ""
	}
	return kind, p.Incoming[position], detail
}

// wizardControls are the names in a step's form that are no fields: what it showed, and its buttons.
// The passphrase is used at once, and must not be kept.
var wizardControls = []string{"session", "step", "digest", secretsShownControl, "do", "then", "passphrase"}

// withEdits returns an action that adds the form's edits to the draft first, so that they are kept whatever follows.
func withEdits(action stepAction) stepAction {
	return func(r *http.Request, session *importsession.Session) (reply, error) {
		session.Draft.Take(r.PostForm, wizardControls...)
		return action(r, session)
	}
}

// keepEdits answers the script, which sends each edit as it is made. It plans nothing, so it is quick.
func keepEdits(*http.Request, *importsession.Session) (reply, error) {
	return func(w http.ResponseWriter, _ *http.Request) error {
		w.WriteHeader(http.StatusNoContent)
		return nil
	}, nil
}

// revision is a session's choices with its draft's edits in them.
type revision struct {
	session *importsession.Session
	choices plan.Choices
	// used has the fields whose edits are in the choices.
	used []string
	// hasNewSecret is set if one of those gave a secret.
	hasNewSecret bool
}

// saveEdits makes choices of the draft's edits, and plans with them. On an error the draft keeps them.
func (s *server) saveEdits(r *http.Request, session *importsession.Session) error {
	return s.saveEditsAnd(r, session, nil)
}

// saveEditsAnd is [server.saveEdits] with one more change to the choices, which may be nil.
func (s *server) saveEditsAnd(r *http.Request, session *importsession.Session, change func(*plan.Choices)) error {
	if err := s.ensurePlan(r, session); err != nil {
		return err
	}
	saveConsentToDeletes(session)
	earlier := session.Choices
	revised := revision{session: session, choices: earlier.WithOwnValues()}
	for _, edit := range session.Draft.Pending() {
		if revised.take(edit) {
			revised.used = append(revised.used, edit.Name)
		}
	}
	if change != nil {
		change(&revised.choices)
	} else if len(revised.used) == 0 {
		revised.choices.Zero()
		return nil
	}
	if err := s.Importer.Plan(r.Context(), session, revised.choices); err != nil {
		revised.choices.Zero()
		return err
	}
	earlier.Zero()
	for _, name := range revised.used {
		session.Draft.Settle(name)
	}
	if revised.hasNewSecret {
		session.SecretEdits++
	}
	return nil
}

// take puts an edit into the choices, and reports whether it is one for them.
func (rv *revision) take(edit draft.Edit) bool {
	switch edit.Name {
	case onConflictField:
		return takeDecisionForAll(&rv.choices.OnConflict, edit.Text)
	case onDriftField:
		return takeDecisionForAll(&rv.choices.OnDrift, edit.Text, plan.Merge)
	case pruneField:
		rv.choices.Prune = edit.Text == ticked
		return true
	case overwriteSecretsField:
		rv.choices.OverwriteSecrets = edit.Text == ticked
		return true
	}
	switch kind, row, detail := parseRowField(rv.session.Plan, edit.Name); {
	case kind == valueKind:
		return rv.takeValue(row, detail, edit.Text)
	case kind == mappingKind && detail == typedKeyDetail:
		return rv.takeTypedKey(row, edit.Text)
	case kind == mappingKind:
		return rv.takePickedRow(row, edit.Text)
	}
	return false
}

func takeDecisionForAll(into *plan.Decision, text string, alsoOffered ...plan.Decision) bool {
	isOffered := slices.Contains(append(alsoOffered, "", plan.Overwrite, plan.Skip), plan.Decision(text))
	if isOffered {
		*into = plan.Decision(text)
	}
	return isOffered
}

// saveConsentToDeletes must come before a new plan is made, since the box was ticked beside the old one.
func saveConsentToDeletes(session *importsession.Session) {
	deletesID, pending := session.Draft.Text(allowDeletesField)
	switch {
	case !pending:
	case deletesID == "":
		session.Review.ForbidDeletes()
	default:
		session.Review.AllowDeletes(session.Plan, deletesID)
	}
	session.Draft.Settle(allowDeletesField)
}
