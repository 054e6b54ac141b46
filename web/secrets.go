package web

import (
	"net/http"
	"strconv"

	"transport/internal/importer"
	"transport/internal/importsession"
	"transport/internal/plan"
)

// secretsShownControl has the session's count of secret edits when the review was shown.
const secretsShownControl = "secrets"

// removeSecret takes back a secret that the user gave to a new row.
func (s *server) removeSecret(r *http.Request, session *importsession.Session) (reply, error) {
	if err := s.ensurePlan(r, session); err != nil {
		return nil, err
	}
	field := r.Form.Get("field")
	kind, row, detail := parseRowField(session.Plan, field)
	if kind != valueKind {
		return nil, errUnexpectedForm()
	}
	setting, isSetting := settingOf(session.Plan, row, detail)
	if !isSetting || !setting.Secret {
		return nil, errUnexpectedForm()
	}
	if err := s.saveEditsAnd(r, session, func(choices *plan.Choices) { choices.SetSecret(setting, nil) }); err != nil {
		return nil, err
	}
	session.Draft.Discard(field)
	session.SecretEdits++
	return redirectToPlace(stepURL(listQuery(r), "at", field)), nil
}

// checkSecretsWereShown keeps a page from applying a secret that was typed after it was made, perhaps in another tab.
func checkSecretsWereShown(r *http.Request, session *importsession.Session, request importer.Request) error {
	shown := r.PostForm.Get(secretsShownControl)
	if !request.Rehearse && shown != "" && shown != strconv.Itoa(session.SecretEdits) {
		return errSecretChangedSinceReview(request.Button())
	}
	return nil
}
