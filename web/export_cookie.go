package web

import (
	"net/http"
	"time"

	"transport/internal/exportdraft"
)

// exportCookieLifetime is longer than a draft's, so that the page can tell a user that theirs has expired.
const exportCookieLifetime = 7 * exportdraft.Lifetime

// exportCookieName cannot be that of any environment's sign-in, which has no dot.
func (s *server) exportCookieName() string { return cookieName(s.environment) + ".export" }

// exportOwner returns who asks for a draft. The draft has a cookie of its own, so that it outlives a sign-in.
func (s *server) exportOwner(r *http.Request) exportdraft.Owner {
	owner := exportdraft.Owner{Account: visitorOf(r).user.Name}
	if cookie, err := r.Cookie(s.exportCookieName()); err == nil {
		owner.Token = cookie.Value
	}
	return owner
}

// openExportDraft gives the browser a draft unless it has one. lost is set if it had one that is gone.
func (s *server) openExportDraft(w http.ResponseWriter, r *http.Request) (owner exportdraft.Owner, lost bool) {
	owner, lost = s.exportDrafts.Open(s.exportOwner(r))
	setCookie(w, r, s.exportCookieName(), owner.Token, s.Importer.Now().Add(exportCookieLifetime))
	return owner, lost
}

// useExportDraft fails only if the draft has ended while the request was under way.
func (s *server) useExportDraft(owner exportdraft.Owner, work func(*exportdraft.Draft)) error {
	if !s.exportDrafts.Use(owner, work) {
		return errExportDraftEnded()
	}
	return nil
}

// endExportDraft overwrites the browser's draft, and takes its cookie away.
func (s *server) endExportDraft(w http.ResponseWriter, r *http.Request) {
	s.exportDrafts.End(s.exportOwner(r).Token)
	setCookie(w, r, s.exportCookieName(), "", time.Unix(1, 0))
}
