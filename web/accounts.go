package web

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"

	"transport/internal/audit"
	"transport/internal/auth"
	"transport/views"
)

func (s *server) accountRoutes(r chi.Router) {
	r.Get("/accounts", s.handle(s.accountsPage))
	r.Post("/accounts/add", s.handleAccountChange(s.addAccount))
	r.Post("/accounts/password", s.handleAccountChange(s.setPassword))
	r.Post("/accounts/role", s.handleAccountChange(s.setRole))
	r.Post("/accounts/remove", s.handleAccountChange(s.removeAccount))
	r.Post("/accounts/revoke", s.handleAccountChange(s.revokeToken))
	r.Post("/accounts/token", s.handle(s.createToken))
}

func (s *server) accountsPage(w http.ResponseWriter, r *http.Request) error {
	var view views.Accounts
	if r.Form.Has("saved") {
		view.Message = views.Message{Tone: views.Success, Text: "The change is saved, and holds from now on."}
	}
	return s.sendAccountsPage(w, r, http.StatusOK, view)
}

// sendAccountsPage adds the accounts and their tokens to a view, and sends it.
func (s *server) sendAccountsPage(w http.ResponseWriter, r *http.Request, status int, view views.Accounts) (err error) {
	if view.Accounts, err = s.Gate.List(r.Context()); err != nil {
		return err
	}
	if view.Tokens, err = s.Gate.Tokens(r.Context()); err != nil {
		return err
	}
	view.HasDirectory = s.Gate.Directory != nil
	return s.sendPage(w, r, status, views.Frame{Title: "Accounts", Section: "Accounts"}, views.AccountsPage(view))
}

// accountChange carries out one form of the accounts page.
type accountChange func(ctx context.Context, by audit.Caller, form url.Values) error

func (s *server) handleAccountChange(change accountChange) http.HandlerFunc {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		if err := change(r.Context(), visitorOf(r).caller(), r.PostForm); err != nil {
			status, message := s.statusAndMessage(w, r, err)
			return s.sendAccountsPage(w, r, status, views.Accounts{Message: message})
		}
		redirect(w, r, "/accounts?saved")
		return nil
	})
}

func (s *server) addAccount(ctx context.Context, by audit.Caller, form url.Values) error {
	return s.Gate.Add(ctx, by, form.Get("name"), auth.Role(form.Get("role")), form.Get("password"))
}

func (s *server) setPassword(ctx context.Context, by audit.Caller, form url.Values) error {
	return s.Gate.SetPassword(ctx, by, form.Get("name"), form.Get("password"))
}

func (s *server) setRole(ctx context.Context, by audit.Caller, form url.Values) error {
	return s.Gate.SetRole(ctx, by, form.Get("name"), auth.Role(form.Get("role")))
}

func (s *server) removeAccount(ctx context.Context, by audit.Caller, form url.Values) error {
	return s.Gate.Remove(ctx, by, form.Get("name"))
}

func (s *server) revokeToken(ctx context.Context, by audit.Caller, form url.Values) error {
	return s.Gate.RevokeToken(ctx, by, form.Get("id"))
}

// createToken answers with the page and not a redirect, so that the token is put in no URL and no session.
func (s *server) createToken(w http.ResponseWriter, r *http.Request) error {
	form := r.PostForm
	days, err := strconv.ParseUint(form.Get("days"), 10, 16)
	if err != nil {
		return errUnexpectedForm()
	}
	lifetime := time.Duration(days) * 24 * time.Hour
	token, err := s.Gate.CreateToken(r.Context(), visitorOf(r).caller(), form.Get("name"), form.Get("label"), lifetime)
	status, message := s.statusAndMessage(w, r, err)
	return s.sendAccountsPage(w, r, status, views.Accounts{Message: message, NewToken: token})
}
