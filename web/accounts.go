package web

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"transport/internal/audit"
	"transport/internal/auth"
	"transport/views"
)

func (s *server) accountsPage(w http.ResponseWriter, r *http.Request) error {
	var v views.Accounts
	if r.Form.Has("saved") {
		v.Message = views.Message{Tone: views.Success, Text: "The change is saved, and holds from now on."}
	}
	return s.showAccounts(w, r, http.StatusOK, v)
}

func (s *server) showAccounts(w http.ResponseWriter, r *http.Request, status int, v views.Accounts) (err error) {
	if v.Accounts, err = s.Gate.List(r.Context()); err != nil {
		return err
	}
	if v.Tokens, err = s.Gate.Tokens(r.Context()); err != nil {
		return err
	}
	v.HasDirectory = s.Gate.Directory != nil
	return s.page(w, r, status, views.Frame{Title: "Accounts", Section: "Accounts"}, views.AccountsPage(v))
}

func (s *server) changeAccounts(change func(context.Context, audit.Caller, url.Values) error) http.HandlerFunc {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		if err := change(r.Context(), visitOf(r).caller(), r.PostForm); err != nil {
			status, message := s.explain(w, r, err)
			return s.showAccounts(w, r, status, views.Accounts{Message: message})
		}
		return goTo("/accounts?saved")(w, r)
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

// createToken answers with the page itself, since the token is in no address and no session.
func (s *server) createToken(w http.ResponseWriter, r *http.Request) error {
	days, err := strconv.ParseUint(r.PostForm.Get("days"), 10, 16)
	if err != nil {
		return errForm
	}
	token, err := s.Gate.CreateToken(r.Context(), visitOf(r).caller(), r.PostForm.Get("name"), r.PostForm.Get("label"), time.Duration(days)*24*time.Hour)
	status, message := s.explain(w, r, err)
	return s.showAccounts(w, r, status, views.Accounts{Message: message, NewToken: token})
}
