package web

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"transport/internal/importsession"
	"transport/views"
)

// showClosedSession shows the upload step, and says what became of the browser's session if that is news.
func (s *server) showClosedSession(r *http.Request, sessionID string) reply {
	if run := s.Importer.CommittedRun(sessionID); run != nil && r.Method == http.MethodPost {
		// Apply may have been pressed twice, and the browser shows only the second answer.
		if run.FormHash == formHash(r) {
			return redirectTo(runURL(run.ID))
		}
		return s.showStep(s.uploadStep(), errAppliedAlready())
	}
	if s.Importer.Sessions.Ended(sessionID) == importsession.Requested && r.Method == http.MethodPost {
		// The same goes for asking for approval.
		return leaveWizardFor(r, "/requests")
	}
	step := s.uploadStep()
	if why := s.whyClosed(r, sessionID); why != "" {
		step.Message = views.Message{Tone: views.Notice, Text: why + " To go on, upload the bundle again."}
	}
	return s.showStep(step, nil)
}

// whyClosed is empty if the user knows already.
func (s *server) whyClosed(r *http.Request, sessionID string) string {
	sessions := s.Importer.Sessions
	reason := sessions.Ended(sessionID)
	isNamed := r.Form.Get("session") != ""
	if why := whyReleased(reason, s.Importer.SessionTTL); why != "" {
		return why
	}
	isUnknown := sessionID != "" && reason == ""
	opened := time.UnixMilli(s.browserSessions.GetInt64(r.Context(), importOpenedKey))
	switch {
	case isUnknown && (isNamed || !s.hasSeenEnd(r, sessionID)):
		return whyNotHere(opened.Before(sessions.Started))
	case isNamed:
		return importNoLongerOpen
	}
	return ""
}

// A node forgets why a session ended when it restarts, and another node never knew. A cookie says
// that the user has seen the end, since saving the browser session could undo a newer upload.

func (s *server) endSeenCookie() string { return s.browserSessions.Cookie.Name + "_import_ended" }

func hashOfSessionID(id string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(id))) }

func (s *server) hasSeenEnd(r *http.Request, sessionID string) bool {
	cookie, err := r.Cookie(s.endSeenCookie())
	return err == nil && cookie.Value == hashOfSessionID(sessionID)
}

// noteEndSeen goes with each of the wizard's pages. It does nothing while the browser's session is open.
func (s *server) noteEndSeen(w http.ResponseWriter, r *http.Request) {
	sessionID := s.importSessionID(r)
	_, open := s.Importer.Sessions.Peek(sessionID, visitorOf(r).signInID)
	if sessionID != "" && !open && !s.hasSeenEnd(r, sessionID) {
		setCookie(w, r, s.endSeenCookie(), hashOfSessionID(sessionID), s.browserSessions.Deadline(r.Context()))
	}
}
