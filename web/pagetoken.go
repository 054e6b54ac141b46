package web

import (
	"crypto/rand"
	"io"
	"net/http"

	"transport/views"
)

// pageToken names one load of a wizard's page, so that an import session knows which pages still show it.
// A new page gets a new token, and htmx sends its page's token back. A malformed one counts as none.
func pageToken(r *http.Request) string {
	newToken := rand.Text()
	if !fromHtmx(r) {
		return newToken
	}
	if sent := r.Header.Get("X-Page"); len(sent) == len(newToken) {
		return sent
	}
	return ""
}

// attachWizardPage keeps the browser's import session open while the page that answers r is shown.
// It returns that page's frame.
func (s *server) attachWizardPage(r *http.Request) views.Frame {
	token := pageToken(r)
	s.Importer.Sessions.Attach(s.importSessionID(r), visitorOf(r).signInID, token)
	return views.Frame{Title: "Import", Section: "Import", PageToken: token}
}

// leavePage takes the beacon that a wizard's page sends as the user leaves it.
// It neither reads nor writes a browser session.
func (s *server) leavePage(w http.ResponseWriter, r *http.Request) {
	token, _ := io.ReadAll(io.LimitReader(r.Body, 64)) // A token that was read in part matches no page.
	s.Importer.Sessions.Leave(string(token))
	w.WriteHeader(http.StatusNoContent)
}
