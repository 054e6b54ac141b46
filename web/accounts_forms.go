package web

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"strconv"
	"time"

	"transport/internal/auth"
	"transport/views"
)

// receiptParameter names, in a page's address, the form whose outcome the page confirms.
const receiptParameter = "done"

// accountChange carries out one form of the accounts page.
type accountChange func(r *http.Request, form auth.Form) error

// handleAccountForm carries a form out once, and leads each request that sends it to the same confirmation.
func (s *server) handleAccountForm(kind views.FormKind, change accountChange) http.HandlerFunc {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		user := visitorOf(r).user
		// A request without a page's nonce repeats no other.
		nonce := cmp.Or(r.PostForm.Get("nonce"), rand.Text())
		form := auth.NewForm(s.browserOf(r), user, r.URL.Path+"?"+buildURL("", r.PostForm, "nonce", nonce))
		refusal := visitorOf(r).actor().Require(auth.ToAdminister)
		if refusal == nil {
			refusal = change(r, form)
		}
		done, found, err := s.Gate.Receipt(r.Context(), form.Browser, form.ID)
		switch {
		case found && err == nil:
			redirect(w, r, confirmationURL(form, done))
			return nil
		case refusal == nil || !visitorOf(r).has(auth.ToAdminister):
			return cmp.Or(refusal, err)
		default:
			return s.sendRefusedForm(w, r, kind, refusal)
		}
	})
}

// confirmationURL leads to a page that a form's sender may still see.
func confirmationURL(form auth.Form, done auth.Change) string {
	switch {
	case done.SignsOut(form.Sender):
		return "/sign-in#message"
	case done.Action == auth.RoleSet && done.Role != auth.Admin && form.Sender.Owns(done.Account):
		return buildURL("/history", nil, receiptParameter, form.ID) + "#message"
	default:
		return buildURL("/accounts", nil, receiptParameter, form.ID) + "#message"
	}
}

// confirmationOf words a receipt for a page other than that of the accounts. It is empty if there is none.
func (s *server) confirmationOf(r *http.Request, receipt string) (views.Message, error) {
	change, found, err := s.Gate.Receipt(r.Context(), s.browserOf(r), receipt)
	if err != nil || !found {
		return views.Message{}, err
	}
	return confirmation(change, s.Gate.Now(), false), nil
}

func (s *server) sendRefusedForm(w http.ResponseWriter, r *http.Request, kind views.FormKind, refusal error) error {
	status, message := s.statusAndMessage(w, r, refusal)
	return s.sendAccountsPage(w, r, status, views.Accounts{Message: message, Refused: views.RefusedForm{
		Kind:  kind,
		Name:  r.PostForm.Get("name"),
		Role:  r.PostForm.Get("role"),
		Label: r.PostForm.Get("label"),
		Days:  r.PostForm.Get("days"),
	}})
}

func (s *server) addAccount(r *http.Request, form auth.Form) error {
	name, role, password := r.PostForm.Get("name"), auth.Role(r.PostForm.Get("role")), r.PostForm.Get("password")
	return s.Gate.For(form).Add(r.Context(), visitorOf(r).caller(), name, role, password)
}

func (s *server) setPassword(r *http.Request, form auth.Form) error {
	name, password := r.PostForm.Get("name"), r.PostForm.Get("password")
	return s.Gate.For(form).SetPassword(r.Context(), visitorOf(r).caller(), name, password)
}

func (s *server) setRole(r *http.Request, form auth.Form) error {
	name, role := r.PostForm.Get("name"), auth.Role(r.PostForm.Get("role"))
	return s.Gate.For(form).SetRole(r.Context(), visitorOf(r).caller(), name, role)
}

func (s *server) removeAccount(r *http.Request, form auth.Form) error {
	return s.Gate.For(form).Remove(r.Context(), visitorOf(r).caller(), r.PostForm.Get("name"))
}

func (s *server) revokeToken(r *http.Request, form auth.Form) error {
	return s.Gate.For(form).RevokeToken(r.Context(), visitorOf(r).caller(), r.PostForm.Get("id"))
}

func (s *server) createToken(r *http.Request, form auth.Form) error {
	days, err := strconv.ParseUint(r.PostForm.Get("days"), 10, 16)
	if err != nil {
		return errUnexpectedForm()
	}
	// The page names its user, since the browser may have signed in as another by now.
	account := cmp.Or(r.PostForm.Get("name"), form.Sender.Name)
	lifetime := time.Duration(days) * 24 * time.Hour
	return s.Gate.CreateOwnToken(r.Context(), visitorOf(r).caller(), form, account, r.PostForm.Get("label"), lifetime)
}
