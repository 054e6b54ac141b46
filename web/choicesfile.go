package web

import (
	"net/http"

	"transport/internal/history"
	"transport/internal/importsession"
	"transport/internal/plan"
)

// choicesFile downloads the choices of the import that is open, with all that was typed and ticked.
func (s *server) choicesFile(r *http.Request, session *importsession.Session) (reply, error) {
	if err := s.saveEdits(r, session); err != nil {
		return nil, err
	}
	choices := session.Plan.Replayable(session.Choices)
	deletes := session.Plan.Summary.RowsDeleted
	choices.AllowDeletes = deletes > 0 && session.Review.DeletesAllowed(session.Plan)
	var postscript string
	if deletes > 0 && !choices.AllowDeletes {
		postscript = deletesAreNotAllowedYet(deletes)
	}
	return func(w http.ResponseWriter, _ *http.Request) error { return sendChoices(w, choices, postscript) }, nil
}

// recordedChoicesFile downloads the choices of an import in history.
func (s *server) recordedChoicesFile(w http.ResponseWriter, r *http.Request) error {
	id, err := importIDOf(r)
	if err != nil {
		return err
	}
	past, err := history.Get(r.Context(), s.Importer.DB, id)
	if err != nil {
		return err
	}
	if past.Trimmed {
		return history.ErrTrimmed(id)
	}
	details, err := s.Importer.Details(r.Context(), id)
	if err != nil {
		return err
	}
	return sendChoices(w, details.Choices, "")
}

func sendChoices(w http.ResponseWriter, choices plan.Choices, postscript string) error {
	file, err := choices.YAML()
	if err != nil {
		return err
	}
	sendFile(w, "choices.yaml", "application/yaml", append(file, postscript...))
	return nil
}
