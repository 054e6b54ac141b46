package web

import (
	"net/http"

	"github.com/a-h/templ"

	"transport/internal/importsession"
	"transport/views"
)

func unlockRenderer(session *importsession.Session) stepRenderer {
	view := views.Unlock{
		Manifest:  session.File.Manifest,
		Encrypted: session.File.Encrypted,
		Signer:    session.Vetting.Signer,
	}
	return func(wizard views.Wizard) templ.Component {
		view.Wizard = wizard
		return views.UnlockPage(view)
	}
}

func (s *server) unlock(r *http.Request, session *importsession.Session) (reply, error) {
	passphrase := r.PostForm.Get("passphrase")
	if err := s.Importer.Unlock(r.Context(), visitorOf(r).caller(), session, passphrase); err != nil {
		return nil, err
	}
	// A form that is sent again must not move the session back from its review.
	session.Stage = max(session.Stage, importsession.Mapping)
	return redirectTo("/import"), nil
}
