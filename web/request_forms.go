package web

import (
	"net/http"

	"transport/internal/control"
	"transport/internal/importer"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/views"
)

// requestForm carries out one form of a request's page.
type requestForm func(r *http.Request, id int64) (reply, error)

// handleRequestForm shows a refusal on the request's page.
func (s *server) handleRequestForm(form requestForm) http.HandlerFunc {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		id, err := requestIDOf(r)
		if err != nil {
			return err
		}
		answer, err := form(r, id)
		if err != nil {
			return s.sendRequestPage(w, r, err)
		}
		return answer(w, r)
	})
}

func (s *server) answerWith(answer control.Answer) requestForm {
	return func(r *http.Request, id int64) (reply, error) {
		_, err := s.service(r).Answer(r.Context(), id, answer, r.PostForm.Get("comment"))
		return redirectToStanding(id), err
	}
}

// redirectToStanding names its place, or the browser would keep that of the form's address.
func redirectToStanding(id int64) reply { return redirectTo(requestURL(id) + "#main") }

func (s *server) askAgain(r *http.Request, id int64) (reply, error) {
	made, err := s.service(r).AskAgain(r.Context(), id)
	return redirectToStanding(made.ID), err
}

func (s *server) applyRequest(r *http.Request, id int64) (reply, error) {
	// The button may have been pressed twice, and the browser shows only the second answer.
	if run := s.Importer.RunOfRequest(id); run != nil && run.FormHash == formHash(r) {
		return redirectToRun(run), nil
	}
	stored, err := s.Importer.Control.Get(r.Context(), id)
	if err != nil {
		return nil, err
	}
	run, err := s.Importer.StartApproved(r.Context(), s.service(r).OfCaller(importer.Request{
		RequestID: id,
		Source:    importer.Source{Passphrase: r.PostForm.Get("passphrase")},
		Choices:   typedSecrets(r, stored),
		Apply:     true,
		Consent:   importer.Consent{Confirmed: r.PostForm.Get(confirmField) == ticked},
		FormHash:  formHash(r),
	}))
	return redirectToRun(run), err
}

// typedSecrets returns the secrets of a form as choices. An empty field gives none.
func typedSecrets(r *http.Request, stored control.Request) (choices plan.Choices) {
	for i, secret := range stored.TypedSecrets {
		secret.GiveTo(&choices, r.PostForm.Get(views.SecretField(i)))
	}
	return choices
}

// reviseRequest opens the wizard with a request's bundle, choices and reason.
func (s *server) reviseRequest(r *http.Request, id int64) (reply, error) {
	old, err := s.Importer.Control.Get(r.Context(), id)
	if err != nil {
		return nil, err
	}
	err = s.openImportSession(r, func(session *importsession.Session) error {
		if err := s.Importer.LoadToRevise(r.Context(), session, visitorOf(r).actor(), old); err != nil {
			return err
		}
		session.Draft.Set(reasonField, old.Reason)
		session.Draft.Set(ticketField, old.Ticket)
		if session.Undo != nil {
			session.Stage = importsession.Reviewing
			return nil
		}
		return s.unlockIfPlain(r, session)
	})
	return redirectTo("/import#main"), err
}
