package web

import (
	"cmp"
	"net/http"

	"github.com/a-h/templ"

	"transport/internal/importsession"
	"transport/views"
)

// stepPage is a step of the wizard that is not rendered yet, so that it can still be given a message.
type stepPage struct {
	views.Wizard
	render stepRenderer
	// url is where a reload finds the page. It is /import if empty.
	url string
	// autoRefresh makes a browser without JavaScript reload the page.
	autoRefresh bool
	// sessionID is the import session that the page keeps open, if there is one.
	sessionID string
}

// stepRenderer completes a step's view with what every step shows.
type stepRenderer func(views.Wizard) templ.Component

// showStep replies with a step. A failure sets the status, and replaces the step's own message.
func (s *server) showStep(step stepPage, failure error) reply {
	return func(w http.ResponseWriter, r *http.Request) error {
		status, message := s.statusAndMessage(w, r, failure)
		step.Environment = s.environment
		step.Message = cmp.Or(message, step.Message)
		step.Focus = r.URL.Query().Get("at")
		w.Header().Set("HX-Retarget", "#wizard")
		w.Header().Set("HX-Reswap", "outerHTML")
		w.Header().Set("HX-Replace-Url", cmp.Or(step.url, "/import"))
		s.noteEndSeen(w, r)
		frame := s.wizardFrame(r, step.sessionID)
		frame.AutoRefresh = step.autoRefresh
		return s.sendPage(w, r, status, frame, step.render(step.Wizard))
	}
}

func (s *server) showCurrentStep(r *http.Request, session *importsession.Session) (reply, error) {
	step, planErr := s.currentStep(r, session)
	return s.showStep(step, planErr), nil
}

// currentStep returns the page of the step that a session has reached.
// If the session cannot be planned, it returns the cause along with a page to show it on.
func (s *server) currentStep(r *http.Request, session *importsession.Session) (stepPage, error) {
	step := stepPage{Wizard: views.Wizard{Session: session.ID}, sessionID: session.ID}
	// The policy and the signers may have changed since the last page.
	vetErr := s.Importer.Vet(r.Context(), session)
	if session.Stage == importsession.Unlocking {
		step.Step = views.UnlockStep
		step.render = unlockRenderer(session)
		return step, vetErr
	}
	step.Step = views.MapStep
	step.Source = session.Content.Manifest.Environment
	step.Undoes = session.Undoes()
	// If the edits cannot be planned, the step shows them in their fields, beside the plan that it has.
	err := cmp.Or(s.saveEdits(r, session), vetErr)
	if session.Plan == nil {
		step.render = views.NoPlanPage
		return step, err
	}
	step.url = stepURL(listQuery(r))
	if session.Stage == importsession.Mapping {
		// What this finds is ready by the time of the review.
		s.catalogWatch.Refresh(r.Context())
		step.render = mapRenderer(session, listQuery(r))
		return step, err
	}
	step.Step = views.ApplyStep
	step.render = reviewRenderer(session, listQuery(r), s.findingsView(r.Context()), visitorOf(r).user.Role)
	return step, err
}

// back returns from the review of an import to the Map step. From anywhere else it closes the session.
func (s *server) back(r *http.Request, session *importsession.Session) (reply, error) {
	// The page may be older than the session's stage, as after a double click, and Back goes by the page.
	fromReview := session.Stage == importsession.Reviewing
	if r.PostForm.Has("step") {
		fromReview = views.Step(numberOrZero(r.PostForm.Get("step"))) == views.ApplyStep
	}
	if fromReview && session.Undo == nil && session.Content != nil {
		if session.Plan != nil {
			saveConsentToDeletes(session)
		}
		session.Stage = importsession.Mapping
		// The user may have changed the target meanwhile, so the plan is made anew.
		session.SetPlan(nil)
		return redirectTo("/import"), nil
	}
	s.Importer.Sessions.Abandon(session.ID, importsession.Back)
	if session.Undo == nil {
		return redirectTo("/import"), nil
	}
	return leaveWizardFor(r, recordURL(session.Undo.Import)), nil
}

// leaveWizardFor leads to a page outside the wizard, which htmx must load whole and not swap in.
func leaveWizardFor(r *http.Request, target string) reply {
	if !fromHtmx(r) {
		return redirectTo(target)
	}
	return func(w http.ResponseWriter, _ *http.Request) error {
		w.Header().Set("HX-Redirect", target)
		return nil
	}
}

func (s *server) reset(_ *http.Request, session *importsession.Session) (reply, error) {
	s.Importer.Sessions.Abandon(session.ID, importsession.Reset)
	return redirectTo("/import"), nil
}
