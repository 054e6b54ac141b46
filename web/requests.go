package web

import (
	"crypto/rand"
	"fmt"
	"net/http"

	"github.com/go-chi/chi/v5"

	"transport/internal/api"
	"transport/internal/auth"
	"transport/internal/control"
	"transport/views"
)

// requestRoutes are those that only read. The forms need other rights.
func (s *server) requestRoutes(r chi.Router) {
	r.Get("/requests", s.handle(s.requestsPage))
	r.Get("/requests/{id}", s.handle(s.requestPage))
	r.Get("/requests/{id}/entity", s.handle(s.requestedEntityPage))
	r.Get("/requests/{id}/report", s.handle(s.requestReportPage))
	r.Get("/requests/{id}/choices.yaml", s.handle(s.requestChoicesFile))
	// A refused form is shown at its own address, to which a new sign-in returns.
	for _, form := range []string{"approve", "reject", "withdraw", "apply", "again", "revise"} {
		r.Get("/requests/{id}/"+form, s.handle(redirectToRequest))
	}
}

func redirectToRequest(w http.ResponseWriter, r *http.Request) error {
	id, err := requestIDOf(r)
	if err != nil {
		return err
	}
	redirect(w, r, requestURL(id))
	return nil
}

// inboxOf is for the frame of a page, which is shown without it if it cannot be read.
func (s *server) inboxOf(r *http.Request) views.Inbox {
	inbox, err := s.Importer.Control.InboxOf(r.Context(), visitorOf(r).actor())
	if err != nil && r.Context().Err() == nil {
		s.log.WarnContext(r.Context(), "the requests that wait could not be counted", "error", err)
	}
	return views.Inbox{InUse: inbox.InUse, Waiting: len(inbox.Waiting)}
}

func (s *server) requestsPage(w http.ResponseWriter, r *http.Request) error {
	view := views.Requests{Search: r.Form.Get("q"), Actor: visitorOf(r).actor()}
	inbox, err := s.Importer.Control.InboxOf(r.Context(), view.Actor)
	if err != nil {
		return err
	}
	view.Waiting = inbox.Waiting
	policy, err := s.Importer.Control.Policy(r.Context())
	if err != nil {
		return err
	}
	view.Policy = api.Policy{Policy: policy, Target: s.environment}
	page := requestedPage(r, linesPerPage)
	requests, err := s.Importer.Control.List(r.Context(), page.searchWithLookahead(view.Search))
	if err != nil {
		return err
	}
	view.All, view.Pager = pageOfLookahead(page, requests)
	frame := views.Frame{Title: "Requests", Section: "Requests"}
	return s.sendPage(w, r, http.StatusOK, frame, views.RequestsPage(view))
}

func (s *server) requestedRequest(r *http.Request) (*api.Request, error) {
	id, err := requestIDOf(r)
	if err != nil {
		return nil, err
	}
	return s.service(r).OpenRequest(r.Context(), id)
}

func requestFrame(id int64) views.Frame {
	return views.Frame{Title: fmt.Sprint("Request ", id), Section: "Requests"}
}

// runParameter names, in the address of a request, an apply of it that has failed.
const runParameter = "run"

func (s *server) requestPage(w http.ResponseWriter, r *http.Request) error {
	var failure error
	run := s.Importer.FindRun(r.Form.Get(runParameter))
	if run != nil && run.Over() && requestURL(run.RequestID) == r.URL.Path {
		_, failure = run.Outcome()
	}
	return s.sendRequestPage(w, r, failure)
}

// sendRequestPage shows the request that the route names, with the failure of a form or of an apply, if there is one.
func (s *server) sendRequestPage(w http.ResponseWriter, r *http.Request, failure error) error {
	request, err := s.requestedRequest(r)
	if err != nil {
		return err
	}
	view := storedReviewView(r, request)
	view.Environment = s.environment
	view.Offers = s.offersFor(visitorOf(r).actor(), request.Request)
	view.Comment = r.PostForm.Get("comment")
	view.IsRefusal = r.Method == http.MethodPost
	if request.State == control.Void {
		differences, err := s.service(r).DifferencesOf(r.Context(), request)
		if err != nil {
			return err
		}
		view.Differences = differencesView(differences)
	}
	frame := requestFrame(request.ID)
	// A revision's session opens before the wizard has a page, so it is this page that keeps it until then.
	if view.Offers.Revise {
		frame.PageToken = rand.Text()
		view.PageToken = frame.PageToken
	}
	status, message := s.statusAndMessage(w, r, failure)
	view.Message = message
	return s.sendPage(w, r, status, frame, views.RequestPage(view))
}

// offersFor asks the service what it would take from an actor, so that the page offers nothing else.
func (s *server) offersFor(actor control.Actor, request control.Request) views.Offers {
	service := s.Importer.Control
	fitsCatalog := service.CheckCatalog(request) == nil
	return views.Offers{
		Approve:  request.AwaitsApprovalBy(actor),
		Reject:   request.CheckAnswer(actor, control.Reject) == nil,
		Withdraw: request.CheckAnswer(actor, control.Withdraw) == nil,
		Apply:    actor.Role.Has(auth.ToOperate) && request.State == control.Approved && fitsCatalog,
		AskAgain: service.CheckAskingAgain(actor, request) == nil,
		Revise:   service.CheckRevising(actor, request) == nil && (request.State == control.Void || !fitsCatalog),
		IsOwn:    request.RequestedBy == actor.Actor,
	}
}

func (s *server) requestChoicesFile(w http.ResponseWriter, r *http.Request) error {
	request, err := s.requestedRequest(r)
	if err != nil {
		return err
	}
	return sendChoices(w, request.Choices, "")
}
