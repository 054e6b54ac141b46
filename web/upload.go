package web

import (
	"mime/multipart"
	"net/http"

	"github.com/a-h/templ"

	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/views"
)

func (s *server) uploadStep() stepPage {
	limits := s.Importer.Limits
	render := func(wizard views.Wizard) templ.Component {
		return views.UploadPage(views.Upload{
			Wizard:          wizard,
			MaxBytes:        limits.Bundle,
			TooLargeMessage: errBundleTooLarge(limits.Bundle+1, limits).Error(),
		})
	}
	return stepPage{Wizard: views.Wizard{Step: views.UploadStep}, render: render}
}

func (s *server) upload(w http.ResponseWriter, r *http.Request) error {
	err := s.openImportSession(r, func(session *importsession.Session) error {
		return s.loadUpload(w, r, session)
	})
	if err != nil {
		return s.showStep(s.uploadStep(), err)(w, r)
	}
	redirect(w, r, "/import")
	return nil
}

// loadUpload loads the form's first bundle into a session, and unlocks it if that takes no passphrase.
func (s *server) loadUpload(w http.ResponseWriter, r *http.Request, session *importsession.Session) error {
	session.Choices = plan.Choices{RememberedMappings: true}
	err := s.streamParts(w, r, func(part *multipart.Part) error {
		if part.FormName() != "bundle" || session.File != nil {
			return nil
		}
		return s.Importer.Load(r.Context(), session, part)
	})
	if err != nil {
		return err
	}
	if session.File == nil {
		return errNoBundle()
	}
	return s.unlockIfPlain(r, session)
}

// unlockIfPlain reads a bundle that needs no passphrase, and refuses an encrypted one that is locked.
func (s *server) unlockIfPlain(r *http.Request, session *importsession.Session) error {
	if session.File.Encrypted {
		return s.Importer.RefuseIfLocked(r.Context(), session)
	}
	return s.Importer.Unlock(r.Context(), visitorOf(r).caller(), session, "")
}

// beginUndo opens the wizard at its review, since an undo has nothing to upload, unlock or map.
func (s *server) beginUndo(w http.ResponseWriter, r *http.Request) error {
	id, err := importIDOf(r)
	if err != nil {
		return err
	}
	err = s.openImportSession(r, func(session *importsession.Session) error {
		session.Stage = importsession.Reviewing
		return s.Importer.LoadUndo(r.Context(), session, id)
	})
	if err != nil {
		return err
	}
	redirect(w, r, "/import")
	return nil
}

// openImportSession gives the browser a new import session in place of any earlier one.
// The new session is released at once unless load succeeds.
func (s *server) openImportSession(r *http.Request, load func(*importsession.Session) error) error {
	ctx := r.Context()
	sessions := s.Importer.Sessions
	owner := visitorOf(r).signInID
	session, err := sessions.Open(ctx, owner)
	if err != nil {
		return err
	}
	defer session.Done()
	kept := false
	defer func() {
		if !kept {
			sessions.Abandon(session.ID, importsession.Refused)
		}
	}()
	// The page that asks counts from now on, so that leaving it frees the session even if no answer is shown.
	sessions.PageAsked(session.ID, owner, sentToken(r))
	if err := load(session); err != nil {
		return err
	}
	s.browserSessions.Put(ctx, importKey, session.ID)
	s.browserSessions.Put(ctx, importOpenedKey, s.Importer.Now().UnixMilli())
	if _, _, err := s.browserSessions.Commit(ctx); err != nil {
		return err
	}
	kept = true
	return nil
}
