package web

import (
	"net/http"

	"transport/internal/importsession"
	"transport/internal/plan"
)

// choicesFile downloads the choices of the import that is open.
func (s *server) choicesFile(r *http.Request, session *importsession.Session) (reply, error) {
	if err := s.ensurePlan(r, session); err != nil {
		return nil, err
	}
	choices := session.Plan.Replayable(session.Choices)
	return func(w http.ResponseWriter, _ *http.Request) error { return sendChoices(w, choices) }, nil
}

// recordedChoicesFile downloads the choices of an import in history.
func (s *server) recordedChoicesFile(w http.ResponseWriter, r *http.Request) error {
	id, err := importIDOf(r)
	if err != nil {
		return err
	}
	details, err := s.Importer.Details(r.Context(), id)
	if err != nil {
		return err
	}
	return sendChoices(w, details.Choices)
}

func sendChoices(w http.ResponseWriter, choices plan.Choices) error {
	file, err := choices.YAML()
	if err != nil {
		return err
	}
	sendFile(w, "choices.yaml", "application/yaml", file)
	return nil
}
