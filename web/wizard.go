package web

import (
	"cmp"
	"net/http"

	"github.com/go-chi/chi/v5"

	"transport/internal/bundle"
	"transport/internal/importsession"
)

func (s *server) wizardRoutes(r chi.Router) {
	r.Get("/import", s.handleStep(s.showCurrentStep))
	r.Post("/import/upload", s.handle(s.upload))
	r.Post("/import/unlock", s.handleStep(s.unlock))
	r.Post("/import/keep", s.handleStep(withEdits(keepEdits)))
	r.Post("/import/map", s.handleStep(withEdits(s.saveMap)))
	r.Get("/import/entity", s.handleStep(s.plannedEntityRows))
	r.Post("/import/decide", s.handleStep(withEdits(s.decide)))
	r.Post("/import/remove-secret", s.handleStep(withEdits(s.removeSecret)))
	r.Post("/import/seen", s.handleStep(withEdits(s.acknowledgeMoves)))
	r.Post("/import/apply", s.handleStep(withEdits(s.saveReview)))
	r.Post("/import/back", s.handleStep(withEdits(s.back)))
	r.Post("/import/reset", s.handleStep(s.reset))
	r.Get("/import/report", s.handleStep(s.reportPage))
	r.Get("/import/choices.yaml", s.handleStep(s.choicesFile))
	// Without JavaScript a refused form leaves its own address in the browser, which may be asked for again.
	forms := []string{"upload", "unlock", "map", "decide", "remove-secret", "seen", "apply", "back", "reset"}
	for _, form := range forms {
		r.Get("/import/"+form, s.handle(redirectTo("/import")))
	}
	r.Get("/import/runs/{run}", s.handle(s.runPage))
	r.Post("/history/{id}/undo", s.handle(s.beginUndo))
}

// stepAction is what one request of the wizard does with the browser's import session.
// It writes nothing to the client, and returns a reply to be sent afterwards.
type stepAction func(r *http.Request, session *importsession.Session) (reply, error)

// reply is an answer that holds nothing of an import session. It is sent after the
// session's use has ended, so that a slow client keeps no slot and no plaintext.
type reply = handler

func redirectTo(target string) reply {
	return func(w http.ResponseWriter, r *http.Request) error {
		redirect(w, r, target)
		return nil
	}
}

// failWith returns an action that only fails, so that its error is shown on the session's current step.
func failWith(err error) stepAction {
	return func(*http.Request, *importsession.Session) (reply, error) { return nil, err }
}

// handleStep runs an action on the browser's import session, and then sends its reply.
func (s *server) handleStep(action stepAction) http.HandlerFunc {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		sessionID := s.importSessionID(r)
		if sessionID != "" && !isMeantFor(r, sessionID) {
			return s.runInSession(r, sessionID, failWith(errEarlierUpload()))(w, r)
		}
		return s.runInSession(r, sessionID, action)(w, r)
	})
}

// isMeantFor keeps a page of an earlier upload from acting on a later one.
// A form must name its session, but a link may leave it out.
func isMeantFor(r *http.Request, sessionID string) bool {
	named := r.Form.Get("session")
	if named == "" && r.Method != http.MethodPost {
		return true
	}
	return named == sessionID
}

// runInSession runs an action while it uses an import session, unless that is being applied or has ended.
// A failure is shown on the session's current step.
func (s *server) runInSession(r *http.Request, sessionID string, action stepAction) reply {
	sessions := s.Importer.Sessions
	owner := visitorOf(r).signInID
	if runID, _ := sessions.Peek(sessionID, owner); runID != "" {
		return s.answerDuringRun(r, runID)
	}
	session := sessions.Use(sessionID, owner)
	if session == nil {
		return s.showClosedSession(r, sessionID)
	}
	defer session.Done()

	answer, err := action(r, session)
	if err == nil {
		return answer
	}
	// Some failures, such as a lockout, close the session.
	if _, open := sessions.Peek(sessionID, owner); !open {
		return s.showStep(s.uploadStep(), err)
	}
	step, planErr := s.currentStep(r, session)
	return s.showStep(step, cmp.Or(err, planErr))
}

// ensurePlan plans a session that has no plan yet. It refuses one that is still locked.
func (s *server) ensurePlan(r *http.Request, session *importsession.Session) error {
	switch {
	case session.Stage == importsession.Unlocking:
		return bundle.ErrPassphraseRequired()
	case session.Plan == nil:
		return s.Importer.Plan(r.Context(), session, session.Choices)
	}
	return nil
}
