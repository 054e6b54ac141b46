package web

import (
	"cmp"
	"net/http"
	"time"

	"github.com/a-h/templ"
	"github.com/go-chi/chi/v5"

	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/history"
	"transport/internal/importer"
	"transport/internal/importsession"
	"transport/views"
)

func runURL(id string) string { return "/import/runs/" + id }

// apply takes the review's form, which saves choices and values and may also apply the plan.
func (s *server) apply(r *http.Request, session *importsession.Session) (reply, error) {
	if err := s.planned(r, session); err != nil {
		return nil, err
	}
	request, err := readReview(r, session)
	if err != nil {
		return nil, err
	}
	run, err := s.Importer.Submit(r.Context(), session, request)
	if err != nil {
		return nil, err
	}
	if run == nil {
		return goTo(cmp.Or(r.PostForm.Get("then"), address("/import", listQuery(r)))), nil
	}
	return goToRun(run), nil
}

// readReview turns the review's form into a request. It leaves the session as it is.
func readReview(r *http.Request, session *importsession.Session) (importer.Request, error) {
	form := r.PostForm
	choices := session.Choices
	valuesChanged := readValues(form, session, listQuery(r), &choices)
	standingChanged, err := readStanding(form, &choices)
	return importer.Request{
		Choices: choices,
		Revised: valuesChanged || standingChanged,
		Apply:   form.Get("do") == "apply",
		Consent: importer.Consent{Confirmed: form.Has("confirm"), Deletes: form.Has("allow_deletes")},
		Expect:  form.Get("digest"),
		Caller:  visitOf(r).caller(),
	}, err
}

// goToRun leads to an apply's page. It waits a moment first, so that a short apply needs no page of progress.
func goToRun(run *importer.Run) reply {
	return func(w http.ResponseWriter, r *http.Request) error {
		select {
		case <-run.Ended():
		case <-time.After(400 * time.Millisecond):
		}
		return goTo(runURL(run.ID))(w, r)
	}
}

// outcome shows how far an apply is, or how it ended. While it runs this only reads.
func (s *server) outcome(w http.ResponseWriter, r *http.Request) error {
	id := entity.Visible(chi.URLParam(r, "run"))
	run, sc := s.Importer.FindRun(id), screen{Wizard: views.Wizard{Step: views.ApplyStep}, url: runURL(id)}
	if run != nil && !run.Over() {
		done, total := run.Progress()
		sc.running, sc.Undoes, sc.render = true, run.Undoes, func(w views.Wizard) templ.Component {
			return views.ProgressPage(views.Progress{Wizard: w, URL: runURL(id), Done: done, Total: total})
		}
		return s.show(sc, nil)(w, r)
	}
	number, err := history.OfRun(r.Context(), s.Importer.DB, id)
	if err != nil {
		return err
	}
	if number == 0 {
		return s.failedRun(r, run)(w, r)
	}
	record, err := history.Get(r.Context(), s.Importer.DB, number)
	if err != nil {
		return err
	}
	sc.Step, sc.Undoes, sc.render = views.Finished, record.Undoes, func(w views.Wizard) templ.Component { return views.ResultPage(w, record) }
	return s.show(sc, nil)(w, r)
}

// failedRun shows why nothing was committed, above the new plan if its session is still open.
func (s *server) failedRun(r *http.Request, run *importer.Run) reply {
	if run == nil {
		sc := s.uploadStep()
		return s.show(sc, fault.New(fault.NotFound, "That apply is not in history, and this node is not running it. If its node has stopped, nothing was changed: upload the bundle again. If another node is running it, history will show it."))
	}
	_, err := run.Outcome()
	if _, open := s.Importer.Sessions.Peek(run.Session, visitOf(r).signIn); !open {
		return s.show(s.uploadStep(), err)
	}
	return s.use(r, run.Session, func(*http.Request, *importsession.Session) (reply, error) { return nil, err })
}
