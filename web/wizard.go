package web

import (
	"cmp"
	"net/http"
	"net/url"

	"github.com/go-chi/chi/v5"

	"transport/internal/bundle"
	"transport/internal/importsession"
)

func (s *server) wizardRoutes(r chi.Router) {
	r.Get("/import", s.handleStep(s.showCurrentStep))
	r.Post("/import/upload", s.handle(s.upload))
	r.Post("/import/unlock", s.handleStep(s.unlock))
	r.Post("/import/map", s.handleStep(s.saveMap))
	r.Get("/import/entity", s.handleStep(s.plannedEntityPage))
	r.Post("/import/decide", s.handleStep(s.decide))
	r.Post("/import/apply", s.handleStep(s.apply))
	r.Post("/import/back", s.handleStep(s.back))
	r.Post("/import/reset", s.handleStep(s.reset))
	r.Get("/import/report", s.handleStep(s.reportPage))
	r.Get("/import/choices.yaml", s.handleStep(s.choicesFile))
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
		if !isMeantFor(r, sessionID) {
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
		return redirectTo(runURL(runID))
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
	return s.showStep(step, cmp.Or(planErr, err))
}

// showClosedSession shows the upload step, and says what became of the browser's session if that is news.
func (s *server) showClosedSession(r *http.Request, sessionID string) reply {
	step := s.uploadStep()
	why := whyImportClosed(s.Importer.Sessions.Ended(sessionID), s.Importer.SessionTTL)
	switch {
	case sessionID != "" && why != "":
		step.Message = noticeToUploadAgain(why)
	case r.Form.Get("session") != "":
		step.Message = noticeToUploadAgain(importNoLongerOpen)
	}
	return s.showStep(step, nil)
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

// listQuery returns the parameters that say which part of a step's lists is shown:
//
//	q       the text that is searched for
//	show    the review's tab
//	page    the page of mappings or entities
//	values  the page of values
//	open    the position in the plan of the entity that is unfolded
func listQuery(r *http.Request) url.Values {
	query := url.Values{}
	for _, name := range []string{"q", "show", "page", "values", "open"} {
		if value := r.URL.Query().Get(name); value != "" {
			query.Set(name, value)
		}
	}
	return query
}

// returnToStep follows a form that was saved. It leads to the page that the form's button
// names in "then", or else to the page that the form was on.
func returnToStep(r *http.Request) reply {
	return redirectTo(cmp.Or(r.PostForm.Get("then"), buildURL("/import", listQuery(r))))
}
