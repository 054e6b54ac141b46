package web

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"transport/internal/auth"
	"transport/internal/importer"
	"transport/static"
)

func (s *server) routes() chi.Router {
	r := chi.NewRouter()
	r.Use(s.manageBody, shortenAddresses, s.identifyClient(), s.observe, protectiveHeaders, s.sameOrigin(), headAsGet)
	r.NotFound(s.handle(noSuchRoute))
	r.MethodNotAllowed(s.handle(noSuchRoute))

	r.Get("/static/*", staticFile)
	r.Get("/healthz", s.handle(sendOK))
	r.Get("/readyz", s.handle(s.readiness))
	r.Get("/metrics", s.Importer.Metrics.Handler().ServeHTTP)
	r.Post("/import/shown", handleBeacon(s.Importer.Sessions.PageShown))
	r.Post("/import/leave", handleBeacon(s.Importer.Sessions.PageLeft))
	r.Route("/api/v1", s.apiRoutes)
	r.Group(func(r chi.Router) {
		r.Use(s.loadBrowserSession)
		r.With(s.parseForm).Get("/sign-in", s.handle(s.signInPage))
		r.With(s.parseForm).Post("/sign-in", s.handle(s.signIn))
		r.With(s.requireSignIn(auth.Viewer), s.parseForm).Group(s.viewerRoutes)
		r.With(s.requireSignIn(auth.Admin), s.parseForm, s.keepHeadHarmless).Group(s.adminRoutes)
	})
	return r
}

func (s *server) viewerRoutes(r chi.Router) {
	r.Get("/", home)
	r.Post("/sign-out", s.handle(s.signOut))
	s.browseRoutes(r)
	s.driftRoutes(r)
	s.historyRoutes(r)
	s.roleRoute(r)
}

func (s *server) adminRoutes(r chi.Router) {
	s.wizardRoutes(r)
	s.exportRoutes(r)
	s.auditRoutes(r)
	s.accountRoutes(r)
}

func (s *server) apiRoutes(r chi.Router) {
	previewing := importer.Request{}
	// A program that calls an applying route means to apply, so it is asked nothing more.
	applying := importer.Request{Apply: true, Consent: importer.Consent{Confirmed: true}}
	viewer := r.With(s.requireToken(auth.Viewer))
	admin := r.With(s.requireToken(auth.Admin))

	r.Get("/openapi.json", s.handle(openAPI))
	admin.Post("/preview", s.handleJob(previewing))
	admin.Post("/import", s.handleJob(applying))
	admin.Post("/export", s.handle(s.apiExport))
	viewer.Get("/drift", s.handle(s.apiDrift))
	viewer.Get("/history", s.handle(s.apiHistory))
	viewer.Get("/history/{id}", s.handle(s.apiRecord))
	admin.Post("/history/{id}/undo/preview", s.handleJob(previewing))
	admin.Post("/history/{id}/undo", s.handleJob(applying))
}

// staticFile lets a browser keep a file whose address has its version, which spares a slow link on every page.
func staticFile(w http.ResponseWriter, r *http.Request) {
	if r.URL.RequestURI() == static.URL(chi.URLParam(r, "*")) {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.StripPrefix("/static/", http.FileServerFS(static.Files)).ServeHTTP(w, r)
}

func home(w http.ResponseWriter, r *http.Request) {
	if visitorOf(r).isAdmin() {
		http.Redirect(w, r, "/import", http.StatusSeeOther)
	} else {
		http.Redirect(w, r, "/history", http.StatusSeeOther)
	}
}

func noSuchRoute(_ http.ResponseWriter, r *http.Request) error {
	return errNoSuchRoute(r.Method)
}
