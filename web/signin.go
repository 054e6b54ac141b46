package web

import (
	"net/http"

	"transport/internal/auth"
	"transport/internal/importsession"
	"transport/views"
)

func (s *server) signInPage(w http.ResponseWriter, r *http.Request) error {
	message, err := s.confirmationOf(r, auth.SignOutReceipt)
	if err != nil {
		return err
	}
	// A form that took its own sender's access was done, and its confirmation says so.
	if message.Text == "" && r.URL.Query().Has("ended") {
		message = views.Message{Tone: views.Notice, Text: signInHadEnded}
	}
	return s.sendSignInPage(w, r, http.StatusOK, message)
}

func (s *server) sendSignInPage(w http.ResponseWriter, r *http.Request, status int, message views.Message) error {
	body := views.SignIn(s.environment, r.PostForm.Get("name"), r.Form.Get("next"), message)
	return s.sendPage(w, r, status, views.Frame{Title: "Sign in"}, body)
}

func (s *server) signIn(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	client := visitorOf(r)
	signInID, err := s.Gate.SignIn(ctx, auth.Attempt{
		Name:     r.PostForm.Get("name"),
		Password: r.PostForm.Get("password"),
		Address:  client.address(),
	})
	if err != nil {
		status, message := s.statusAndMessage(w, r, err)
		return s.sendSignInPage(w, r, status, message)
	}
	// The new sign-in inherits nothing from the browser's earlier one: neither its import nor its token.
	s.Importer.Sessions.AbandonOwner(client.signInID, importsession.SignedOut)
	if err := s.browserSessions.RenewToken(ctx); err != nil {
		return err
	}
	s.browserSessions.Remove(ctx, importKey)
	s.browserSessions.Put(ctx, signInKey, signInID)
	token, expires, err := s.browserSessions.Commit(ctx)
	if err != nil {
		return err
	}
	s.setCookie(w, r, token, expires)
	redirect(w, r, r.Form.Get("next"))
	return nil
}

func (s *server) signOut(w http.ResponseWriter, r *http.Request) error {
	client := visitorOf(r)
	s.Importer.Sessions.AbandonOwner(client.signInID, importsession.SignedOut)
	if err := s.Gate.SignOut(r.Context(), client.caller(), client.signInID); err != nil {
		return err
	}
	if err := s.browserSessions.Destroy(r.Context()); err != nil {
		return err
	}
	s.expireCookie(w, r)
	s.endExportDraft(w, r)
	redirect(w, r, "/sign-in")
	return nil
}
