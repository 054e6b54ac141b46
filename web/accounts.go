package web

import (
	"crypto/rand"
	"net/http"

	"github.com/go-chi/chi/v5"

	"transport/internal/auth"
	"transport/views"
)

func (s *server) accountRoutes(r chi.Router) {
	r.Get("/accounts", s.handle(s.accountsPage))
	r.Post("/accounts/add", s.handleAccountForm(views.AddForm, s.addAccount))
	r.Post("/accounts/password", s.handleAccountForm(views.AccountForm, s.setPassword))
	r.Post("/accounts/remove", s.handleAccountForm(views.AccountForm, s.removeAccount))
	r.Post("/accounts/revoke", s.handleAccountForm(views.RevokeForm, s.revokeToken))
	r.Post("/accounts/token", s.handleAccountForm(views.TokenForm, s.createToken))
	// A refused form is shown at its own address, to which a new sign-in returns.
	for _, form := range []string{"add", "password", "role", "remove", "revoke", "token"} {
		r.Get("/accounts/"+form, http.RedirectHandler("/accounts", http.StatusSeeOther).ServeHTTP)
	}
}

// roleRoute is among the routes of a viewer, since an administrator who gives that role up is one by
// the time of a double click's second request. Its handler checks the role itself.
func (s *server) roleRoute(r chi.Router) {
	r.Post("/accounts/role", s.handleAccountForm(views.AccountForm, s.setRole))
}

func (s *server) accountsPage(w http.ResponseWriter, r *http.Request) error {
	change, found, err := s.Gate.Receipt(r.Context(), s.browserOf(r), r.Form.Get(receiptParameter))
	if err != nil {
		return err
	}
	var view views.Accounts
	if found {
		if view.NewToken, err = s.Gate.TokenOf(r.Context(), s.browserOf(r), change); err != nil {
			return err
		}
		view.Message = confirmation(change, s.Gate.Now(), view.NewToken != "")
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
	view.Nonce = rand.Text()
	view.User = visitorOf(r).user
	view.Now = s.Gate.Now()
	view.HasDirectory = s.Gate.Directory != nil
	return s.sendPage(w, r, status, views.Frame{Title: "Accounts", Section: "Accounts"}, views.AccountsPage(view))
}

func (s *server) browserOf(r *http.Request) auth.Browser {
	return auth.Browser(s.browserSessions.Token(r.Context()))
}
