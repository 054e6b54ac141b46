package web

import (
	"context"
	"net/http"

	"github.com/go-chi/chi/v5"

	"transport/internal/exportdraft"
)

type headKey struct{}

// headAsGet answers HEAD wherever GET is answered. net/http still knows the method, and sends no body.
func headAsGet(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodHead {
			next.ServeHTTP(w, r)
			return
		}
		get := r.WithContext(context.WithValue(r.Context(), headKey{}, true))
		get.Method = http.MethodGet
		// A cookie would record that the user has seen a page, which they have not.
		serveWithHook(next, w, get, func() { w.Header().Del("Set-Cookie") })
	})
}

// keepHeadHarmless stands in for the handlers whose GET counts as the user acting: those keep an import session
// open, or note what has been shown or fetched. The stand-ins only look, and so cannot say how long a page is.
func (s *server) keepHeadHarmless(next http.Handler) http.Handler {
	const page = "text/html; charset=utf-8"
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		if r.Context().Value(headKey{}) == nil {
			next.ServeHTTP(w, r)
			return nil
		}
		runID, isOpen := s.Importer.Sessions.Peek(s.importSessionID(r), visitorOf(r).signInID)
		// Without a session, and during its apply, the wizard's handlers only look too.
		wouldUseSession := isOpen && runID == ""
		switch route := chi.RouteContext(r.Context()).RoutePattern(); {
		case route == "/import/choices.yaml" && wouldUseSession:
			w.Header().Set("Content-Type", "application/yaml")
		case (route == "/import" || route == "/import/entity" || route == "/import/report") && wouldUseSession,
			route == "/import/runs/{run}" && isOpen && s.Importer.FindRun(chi.URLParam(r, "run")) != nil,
			route == "/export":
			w.Header().Set("Content-Type", page)
		case route == "/export/bundle":
			return s.describeHeldBundle(w, r)
		default:
			next.ServeHTTP(w, r)
		}
		return nil
	})
}

// describeHeldBundle leaves the bundle unfetched, so that the export page still starts its download.
func (s *server) describeHeldBundle(w http.ResponseWriter, r *http.Request) error {
	var held exportdraft.Bundle
	s.exportDrafts.Use(s.exportOwner(r), func(d *exportdraft.Draft) {
		if d.Held != nil && d.Held.Manifest.ContentHash == r.URL.Query().Get("hash") {
			held = *d.Held
		}
	})
	if held.Data == nil {
		return errBundleNotHeld()
	}
	sendBundle(w, held.Result, held.Data)
	return nil
}
