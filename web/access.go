package web

import (
	"net/http"
	"net/url"
	"strings"

	"transport/internal/auth"
)

// requireSignIn guards pages: it admits a browser that is signed in with a role that has a right.
func (s *server) requireSignIn(right auth.Right) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return s.handle(func(w http.ResponseWriter, r *http.Request) error {
			client := visitorOf(r)
			if client.isAnonymous() {
				redirectToSignIn(w, r)
				return nil
			}
			if err := client.actor().Require(right); err != nil {
				return err
			}
			next.ServeHTTP(w, r)
			return nil
		})
	}
}

func redirectToSignIn(w http.ResponseWriter, r *http.Request) {
	query := url.Values{}
	if isLostForm := r.Method == http.MethodPost && r.URL.Path != "/sign-out"; isLostForm {
		query.Set("ended", "1")
	}
	backToPage := buildURL("/sign-in", query, "next", pathOf(r.Referer()))
	switch {
	case fromHtmx(r):
		// htmx would follow a plain redirect, and put the sign-in form inside the old page.
		w.Header().Set("HX-Redirect", backToPage)
		w.WriteHeader(http.StatusUnauthorized)
	case r.Method == http.MethodGet && r.URL.Path != "/":
		http.Redirect(w, r, buildURL("/sign-in", nil, "next", r.URL.RequestURI()), http.StatusSeeOther)
	default:
		http.Redirect(w, r, backToPage, http.StatusSeeOther)
	}
}

// pathOf returns a page's address without its host, or "" for the start page and for what is no address.
func pathOf(address string) string {
	page, err := url.Parse(address)
	if err != nil || page.RequestURI() == "/" || page.Path == "/sign-in" {
		return ""
	}
	return page.RequestURI()
}

// requireToken guards the API: it admits the token of an account whose role has a right.
func (s *server) requireToken(right auth.Right) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return s.handle(func(w http.ResponseWriter, r *http.Request) (err error) {
			client := visitorOf(r)
			client.user, err = s.Gate.ByToken(r.Context(), bearerToken(r))
			if err != nil {
				return err
			}
			if err := client.actor().Require(right); err != nil {
				return err
			}
			next.ServeHTTP(w, r)
			return nil
		})
	}
}

func bearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}
