package web

import (
	"net/http"
	"strconv"
	"strings"

	"transport/internal/api"
	"transport/internal/fault"
	"transport/views"
)

// sendError answers with an error, in the form that the API, htmx or a plain browser expects.
func (s *server) sendError(w http.ResponseWriter, r *http.Request, err error) {
	w.Header().Del("Content-Disposition")
	if strings.HasPrefix(r.URL.Path, "/api/") {
		s.sendProblem(w, r, err, nil)
		return
	}
	status, message := s.statusAndMessage(w, r, err)
	title := http.StatusText(status)
	body := views.Problem(title, message)
	if fromHtmx(r) {
		w.Header().Set("HX-Retarget", "#alert")
		w.Header().Set("HX-Reswap", "innerHTML")
		body = views.Alert(message)
	}
	_ = s.sendPage(w, r, status, views.Frame{Title: title}, body) // This fails only once the client has gone.
}

// sendProblem answers a call of the API with an error, and with the plan that it is about if there is one.
func (s *server) sendProblem(w http.ResponseWriter, r *http.Request, err error, refused *api.Plan) {
	problem := s.reportProblem(w, r, err)
	problem.Plan = refused
	if problem.Code == fault.Unauthenticated {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	_ = sendJSON(w, problem.Status, "application/problem+json", problem) // A problem always marshals.
}

// statusAndMessage returns the status and the message of a page that shows err, which may be nil.
func (s *server) statusAndMessage(w http.ResponseWriter, r *http.Request, err error) (int, views.Message) {
	if err == nil {
		return http.StatusOK, views.Message{}
	}
	problem := s.reportProblem(w, r, err)
	return problem.Status, views.Message{Tone: views.Failure, Text: problem.Detail}
}

// reportProblem returns what the user may know of an error, and sets the header that says when to retry.
func (s *server) reportProblem(w http.ResponseWriter, r *http.Request, err error) api.Problem {
	ctx := r.Context()
	// What fails after the request was cancelled is no failure of the server's.
	if ctx.Err() != nil && fault.As(err) == nil {
		err = errRequestGivenUp()
	}
	problem := api.ProblemOf(ctx, fault.Report(ctx, s.log, err))
	if problem.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(problem.RetryAfter))
	}
	return problem
}
