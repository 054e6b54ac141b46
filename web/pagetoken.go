package web

import (
	"crypto/rand"
	"io"
	"net/http"

	"transport/views"
)

// A page's token names one load of it, so that an import session knows which pages still show it.

// sentToken returns the token of the page that makes a request. A malformed one counts as none.
func sentToken(r *http.Request) string {
	sent := r.Header.Get("X-Page")
	if !fromHtmx(r) {
		sent = r.PostForm.Get("page")
	}
	if len(sent) != len(rand.Text()) {
		return ""
	}
	return sent
}

// wizardFrame returns the frame of the wizard's page that answers r, and ties that page to the import
// session which it shows. The id is empty if it shows none.
func (s *server) wizardFrame(r *http.Request, sessionID string) views.Frame {
	frame := views.Frame{Title: "Import", Section: "Import", PageToken: rand.Text()}
	owner := visitorOf(r).signInID
	if fromHtmx(r) {
		s.Importer.Sessions.PageAsked(sessionID, owner, sentToken(r))
	} else {
		s.Importer.Sessions.PageSent(sessionID, owner, frame.PageToken)
	}
	return frame
}

// handleBeacon takes a page's word that it has shown itself, or has gone. It neither reads nor
// writes a browser session, so it works after a sign-in has ended.
func handleBeacon(note func(page string)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		token, _ := io.ReadAll(io.LimitReader(r.Body, 64)) // A token that was read in part matches no page.
		note(string(token))
		w.WriteHeader(http.StatusNoContent)
	}
}
