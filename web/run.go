package web

import (
	"hash/maphash"
	"net/http"
	"time"

	"github.com/a-h/templ"
	"github.com/go-chi/chi/v5"

	"transport/internal/api"
	"transport/internal/entity"
	"transport/internal/history"
	"transport/internal/importer"
	"transport/internal/importsession"
	"transport/views"
)

// redirectToRun leads to an apply's page. It waits a moment first, so that a short apply needs no page of progress.
func redirectToRun(run *importer.Run) reply {
	return func(w http.ResponseWriter, r *http.Request) error {
		select {
		case <-run.Ended():
		case <-time.After(400 * time.Millisecond):
		}
		redirect(w, r, runURL(run.ID))
		return nil
	}
}

// formHashSeed is random, since a form may hold a secret.
var formHashSeed = maphash.MakeSeed()

// formHash stands for all that a form holds, its button included.
func formHash(r *http.Request) uint64 { return maphash.String(formHashSeed, r.PostForm.Encode()) }

// answerDuringRun answers a request for a session that is being applied or rehearsed. A page leads to the
// run, and so does the form that began it. Any other form is refused, since the run has nothing of it.
func (s *server) answerDuringRun(r *http.Request, runID string) reply {
	run := s.Importer.FindRun(runID)
	if r.Method != http.MethodPost || run == nil || run.FormHash == formHash(r) {
		return redirectTo(runURL(runID))
	}
	return func(http.ResponseWriter, *http.Request) error { return errRunUnderWay(run.Rehearsal) }
}

// runPage shows how far an apply is, or how it ended. While the apply runs, this only reads.
func (s *server) runPage(w http.ResponseWriter, r *http.Request) error {
	runID := entity.Visible(chi.URLParam(r, "run"))
	run := s.Importer.FindRun(runID)
	if run != nil && !run.Over() {
		return s.showStep(progressStep(runID, run), nil)(w, r)
	}
	if run != nil && run.Rehearsal {
		return s.showRehearsal(r, run)(w, r)
	}
	importID, err := s.importOfRun(r, runID, run)
	if err != nil {
		return err
	}
	if importID == 0 {
		return s.showFailedRun(r, run)(w, r)
	}
	applied, err := history.Get(r.Context(), s.Importer.DB, importID)
	if err != nil {
		return err
	}
	details, err := s.Importer.Details(r.Context(), importID)
	if err != nil {
		return err
	}
	return s.showStep(resultStep(runID, applied, details), nil)(w, r)
}

// importOfRun returns the number of the import that an apply has committed, or 0. Unless this node knows
// how the apply ended, it waits for one that may still be committing.
func (s *server) importOfRun(r *http.Request, runID string, run *importer.Run) (int64, error) {
	if run != nil && !run.OutcomeUnknown() {
		id, _ := run.Outcome() // The page of a failed run shows its error.
		return id, nil
	}
	return s.Importer.ImportOfRun(r.Context(), runID)
}

func progressStep(runID string, run *importer.Run) stepPage {
	done, total := run.Progress()
	return stepPage{
		Wizard:      views.Wizard{Step: views.ApplyStep, Undoes: run.Undoes},
		url:         runURL(runID),
		autoRefresh: true,
		sessionID:   run.Session,
		render: func(wizard views.Wizard) templ.Component {
			return views.ProgressPage(views.Progress{
				Wizard:    wizard,
				URL:       runURL(runID),
				Rehearsal: run.Rehearsal,
				Done:      done,
				Total:     total,
			})
		},
	}
}

func resultStep(runID string, applied history.Import, details history.Details) stepPage {
	return stepPage{
		Wizard: views.Wizard{Step: views.Finished, Undoes: applied.Undoes},
		url:    runURL(runID),
		render: func(wizard views.Wizard) templ.Component { return views.ResultPage(wizard, applied, details) },
	}
}

// showRehearsal shows the review again, under the verdict of a rehearsal that is over.
func (s *server) showRehearsal(r *http.Request, run *importer.Run) reply {
	if _, failure := run.Outcome(); failure != nil {
		return s.showFailedRun(r, run)
	}
	return s.runInSession(r, run.Session, func(r *http.Request, session *importsession.Session) (reply, error) {
		step, err := s.currentStep(r, session)
		// The address may be opened again after other choices, of which the verdict says nothing.
		if err == nil && session.Plan.Digest == run.Digest {
			step.Message = views.Message{Tone: views.Success, Text: api.RehearsalPassed(s.environment)}
		}
		return s.showStep(step, err), nil
	})
}

// showFailedRun shows why nothing was committed, above the new plan if the run's session is still open.
// run is nil if this node does not know it.
func (s *server) showFailedRun(r *http.Request, run *importer.Run) reply {
	if run == nil {
		return s.showStep(s.uploadStep(), errUnknownRun())
	}
	if run.RequestID != 0 {
		return leaveWizardFor(r, buildURL(requestURL(run.RequestID), nil, runParameter, run.ID))
	}
	_, failure := run.Outcome()
	if run.OutcomeUnknown() {
		// The database has answered since, and does not have the import.
		failure = errNeverCommitted()
	}
	if _, open := s.Importer.Sessions.Peek(run.Session, visitorOf(r).signInID); !open {
		return s.showStep(s.uploadStep(), failure)
	}
	return s.runInSession(r, run.Session, failWith(failure))
}
