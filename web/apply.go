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

// apply takes the review's last form: its choices and values, and then the order to apply.
func (s *server) apply(r *http.Request, session *importsession.Session) (reply, error) {
	if err := s.planned(r, session); err != nil {
		return nil, err
	}
	form, query := r.PostForm, listQuery(r)
	if form.Get("digest") != session.Plan.Digest { // whose page would put its own values back
		return nil, importer.ErrStale()
	}
	valued := readValues(form, session, query)
	choices := session.Choices
	decided, err := readStanding(form, &choices)
	if err == nil && (valued || decided) {
		err = s.Importer.Plan(r.Context(), session, choices)
	}
	switch p := session.Plan; {
	case err != nil:
		return nil, err
	case form.Get("do") != "apply":
		return goTo(cmp.Or(form.Get("then"), address("/import", query))), nil
	case form.Get("digest") != p.Digest:
		return nil, fault.New(fault.PlanStale, "Your choices and values are saved, and nothing was applied yet. Check the plan with them, then apply it.")
	case len(obstacles(p)) > 0:
		return nil, importer.ErrBlocked(len(obstacles(p)))
	case p.Summary.RowsDeleted > 0 && !form.Has("allow_deletes"):
		return nil, fault.New(fault.PlanBlocked, "Nothing was changed: the plan deletes %s. Tick that you allow it, or skip the entities that lose them.", entity.Count(p.Summary.RowsDeleted, "row", "rows"))
	case !form.Has("confirm"):
		return nil, fault.New(fault.PlanBlocked, "Nothing was changed. Tick that you mean to apply this plan to %s, then press Apply.", s.environment)
	}
	choices.AllowDeletes = form.Has("allow_deletes")
	run := s.Importer.Start(r.Context(), session, importer.Order{Caller: visitOf(r).caller(), Choices: choices, Expect: form.Get("digest")})
	return func(w http.ResponseWriter, r *http.Request) error {
		select { // a short apply needs no page of progress
		case <-run.Ended():
		case <-time.After(400 * time.Millisecond):
		}
		return goTo(runURL(run.ID))(w, r)
	}, nil
}

// outcome shows how far an apply is, or how it ended. While it runs this only reads.
func (s *server) outcome(w http.ResponseWriter, r *http.Request) error {
	id := entity.Visible(chi.URLParam(r, "run"))
	run, sc := s.Importer.Run(id), screen{Wizard: views.Wizard{Step: views.ApplyStep}, url: runURL(id)}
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
