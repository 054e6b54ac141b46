package web

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"

	"github.com/a-h/templ"

	"transport/internal/bundle"
	"transport/internal/fault"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/views"
)

// reply is an answer that holds nothing of an import session. It is sent after the
// session's use has ended, so that a slow client keeps no slot and no plaintext.
type reply = handler

// action is one request's use of the browser's import session.
type action func(r *http.Request, s *importsession.Session) (reply, error)

func goTo(to string) reply {
	return func(w http.ResponseWriter, r *http.Request) error {
		redirect(w, r, to)
		return nil
	}
}

// pageToken returns the token of the page that htmx asks from, or a new one for a new page.
func pageToken(r *http.Request) string {
	token := rand.Text()
	if !fromHtmx(r) {
		return token
	}
	if sent := r.Header.Get("X-Page"); len(sent) == len(token) {
		return sent
	}
	return ""
}

// screen is a step of the wizard, yet to be given its message.
type screen struct {
	views.Wizard
	render func(views.Wizard) templ.Component
	// url is where a reload finds it.
	url     string
	running bool
}

func (s *server) show(sc screen, failure error) reply {
	return func(w http.ResponseWriter, r *http.Request) error {
		status, message := s.explain(w, r, failure)
		sc.Environment, sc.Message = s.environment, cmp.Or(message, sc.Message)
		w.Header().Set("HX-Retarget", "#wizard")
		w.Header().Set("HX-Reswap", "outerHTML")
		w.Header().Set("HX-Replace-Url", cmp.Or(sc.url, "/import"))
		return s.wizardPage(w, r, status, sc.running, sc.render(sc.Wizard))
	}
}

// wizardPage sends a page that keeps the browser's import session open while it is shown.
func (s *server) wizardPage(w http.ResponseWriter, r *http.Request, status int, refresh bool, body templ.Component) error {
	token := pageToken(r)
	s.Importer.Sessions.Attach(s.browsers.GetString(r.Context(), importKey), visitOf(r).signIn, token)
	return s.page(w, r, status, views.Frame{Title: "Import", Section: "Import", PageToken: token, AutoRefresh: refresh}, body)
}

// leave takes a page's beacon. It reads no browser session, and writes nothing.
func (s *server) leave(w http.ResponseWriter, r *http.Request) {
	token, _ := io.ReadAll(io.LimitReader(r.Body, 64)) // a part of a token is no token
	s.Importer.Sessions.Leave(string(token))
	w.WriteHeader(http.StatusNoContent)
}

var errOtherUpload = fault.New(fault.Usage, "That page belonged to an earlier upload, so nothing was done. This is the import that is open now.")

// wizard runs an action on the browser's import session. A failure is shown on the current step.
func (s *server) wizard(act action) http.HandlerFunc {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		id := s.browsers.GetString(r.Context(), importKey)
		if named := r.Form.Get("session"); named != id && (named != "" || r.Method == http.MethodPost) {
			return s.use(r, id, func(*http.Request, *importsession.Session) (reply, error) { return nil, errOtherUpload })(w, r)
		}
		return s.use(r, id, act)(w, r)
	})
}

func (s *server) use(r *http.Request, id string, act action) reply {
	sessions, owner := s.Importer.Sessions, visitOf(r).signIn
	if run, _ := sessions.Peek(id, owner); run != "" {
		return goTo(runURL(run))
	}
	session := sessions.Use(id, owner)
	if session == nil {
		return s.gone(r, id)
	}
	defer session.Done()
	answer, err := act(r, session)
	if err == nil {
		return answer
	}
	if _, open := sessions.Peek(id, owner); !open {
		return s.show(s.uploadStep(), err)
	}
	sc, unplanned := s.step(r, session)
	return s.show(sc, cmp.Or(unplanned, err))
}

// gone explains a session that is no longer open, above the upload step.
func (s *server) gone(r *http.Request, id string) reply {
	sc, reason := s.uploadStep(), s.Importer.Sessions.Ended(id)
	asked := r.Form.Get("session") != ""
	why := map[importsession.Reason]string{
		importsession.Left:    "was closed when you left its page. Nothing was changed",
		importsession.Expired: fmt.Sprintf("was closed after %.0f minutes without a step. Nothing was changed", s.Importer.SessionTTL.Minutes()),
		"":                    "is not open on this node: the server has restarted, or another node has taken over. History shows whether it was applied",
	}[reason]
	switch {
	case why != "" && id != "":
		sc.Message = views.Message{Tone: views.Notice, Text: "Your earlier import " + why + ". To go on, upload the bundle again."}
	case asked:
		sc.Message = views.Message{Tone: views.Notice, Text: "That import is no longer open, so nothing was done. History shows whether it was applied. To go on, upload the bundle again."}
	}
	return s.show(sc, nil)
}

func (s *server) uploadStep() screen {
	limits := s.Importer.Limits
	return screen{render: func(w views.Wizard) templ.Component {
		return views.UploadPage(views.Upload{Wizard: w, MaxBytes: limits.Bundle, TooLargeMessage: bundle.Size{Bundle: limits.Bundle + 1}.CheckLimits(limits).Error()})
	}}
}

// step returns where a session stands, and why it has no plan if it should have.
func (s *server) step(r *http.Request, session *importsession.Session) (screen, error) {
	sc := screen{Wizard: views.Wizard{Session: session.ID, Step: views.MapStep}}
	if session.Stage == importsession.Unlocking {
		unlock := views.Unlock{Manifest: session.File.Manifest, Encrypted: session.File.Encrypted}
		sc.Step, sc.render = views.UnlockStep, func(w views.Wizard) templ.Component {
			unlock.Wizard = w
			return views.UnlockPage(unlock)
		}
		return sc, nil
	}
	if sc.Source = session.Content.Manifest.Environment; session.Undo != nil {
		sc.Undoes = session.Undo.Import
	}
	if err := s.planned(r, session); err != nil {
		sc.render = views.NoPlanPage
		return sc, err
	}
	query := listQuery(r)
	if sc.url = address("/import", query); session.Stage == importsession.Mapping {
		sc.render = mapStep(session, query)
	} else {
		sc.Step, sc.render = views.ApplyStep, reviewStep(session, query)
	}
	return sc, nil
}

// planned makes sure that an unlocked session has a plan.
func (s *server) planned(r *http.Request, session *importsession.Session) error {
	switch {
	case session.Stage == importsession.Unlocking:
		return bundle.ErrPassphraseRequired()
	case session.Plan == nil:
		return s.Importer.Plan(r.Context(), session, session.Choices)
	}
	return nil
}

// listQuery returns the parameters that say which part of a step's lists is shown.
func listQuery(r *http.Request) url.Values {
	query := url.Values{}
	for _, name := range []string{"q", "show", "page", "values", "open"} {
		if value := r.URL.Query().Get(name); value != "" {
			query.Set(name, value)
		}
	}
	return query
}

func (s *server) currentStep(r *http.Request, session *importsession.Session) (reply, error) {
	return s.show(s.step(r, session)), nil
}

// open gives the browser a new import session in place of any earlier one, once fill succeeds.
func (s *server) open(r *http.Request, fill func(*importsession.Session) error) error {
	ctx, sessions, owner := r.Context(), s.Importer.Sessions, visitOf(r).signIn
	session, err := sessions.Open(ctx, owner)
	if err != nil {
		return err
	}
	kept := false
	defer session.Done()
	defer func() {
		if !kept {
			sessions.Abandon(session.ID, importsession.Refused)
		}
	}()
	if fromHtmx(r) { // so that a beacon counts even if it overtakes the answer
		sessions.Attach(session.ID, owner, pageToken(r))
	}
	if err := fill(session); err != nil {
		return err
	}
	s.browsers.Put(ctx, importKey, session.ID)
	_, _, err = s.browsers.Commit(ctx)
	kept = err == nil
	return err
}

func (s *server) upload(w http.ResponseWriter, r *http.Request) error {
	err := s.open(r, func(session *importsession.Session) error {
		session.Choices = plan.Choices{RememberedMappings: true}
		err := s.readParts(w, r, func(part *multipart.Part) error {
			if part.FormName() != "bundle" || session.File != nil {
				return nil
			}
			return s.Importer.Load(session, part)
		})
		switch {
		case err != nil:
			return err
		case session.File == nil:
			return errNoBundle
		case session.File.Encrypted:
			return nil
		}
		return s.Importer.Unlock(r.Context(), visitOf(r).caller(), session, "")
	})
	if err != nil {
		return s.show(s.uploadStep(), err)(w, r)
	}
	return goTo("/import")(w, r)
}

func (s *server) beginUndo(w http.ResponseWriter, r *http.Request) error {
	id, err := importID(r)
	if err != nil {
		return err
	}
	err = s.open(r, func(session *importsession.Session) error {
		session.Stage = importsession.Reviewing
		return s.Importer.LoadUndo(r.Context(), session, id)
	})
	if err != nil {
		return err
	}
	return goTo("/import")(w, r)
}

func (s *server) unlock(r *http.Request, session *importsession.Session) (reply, error) {
	if err := s.Importer.Unlock(r.Context(), visitOf(r).caller(), session, r.PostForm.Get("passphrase")); err != nil {
		return nil, err
	}
	session.Stage = max(session.Stage, importsession.Mapping)
	return goTo("/import"), nil
}

func (s *server) back(r *http.Request, session *importsession.Session) (reply, error) {
	if session.Stage == importsession.Reviewing && session.Undo == nil {
		session.Stage = importsession.Mapping
		session.SetPlan(nil) // the user may have changed the target meanwhile
		return goTo("/import"), nil
	}
	s.Importer.Sessions.Abandon(session.ID, importsession.Back)
	if session.Undo == nil {
		return goTo("/import"), nil
	}
	record := fmt.Sprintf("/history/%d", session.Undo.Import)
	if !fromHtmx(r) {
		return goTo(record), nil
	}
	return func(w http.ResponseWriter, _ *http.Request) error {
		w.Header().Set("HX-Redirect", record)
		return nil
	}, nil
}

func (s *server) reset(_ *http.Request, session *importsession.Session) (reply, error) {
	s.Importer.Sessions.Abandon(session.ID, importsession.Reset)
	return goTo("/import"), nil
}
