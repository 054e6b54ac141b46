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
	r.Use(s.identifyClient(), s.observe, protectiveHeaders, s.sameOrigin())
	r.NotFound(s.handle(noSuchRoute))
	r.MethodNotAllowed(s.handle(noSuchRoute))

	r.Get("/static/*", http.StripPrefix("/static/", http.FileServerFS(static.Files)).ServeHTTP)
	r.Get("/healthz", s.handle(sendOK))
	r.Get("/readyz", s.handle(s.readiness))
	r.Get("/metrics", s.Importer.Metrics.Handler().ServeHTTP)
	r.Post("/import/leave", s.leavePage)
	r.Route("/api/v1", s.apiRoutes)
	r.Group(func(r chi.Router) {
		r.Use(s.loadBrowserSession, s.parseForm)
		r.Get("/sign-in", s.handle(s.signInPage))
		r.Post("/sign-in", s.handle(s.signIn))
		r.With(s.requireSignIn(auth.Viewer)).Group(s.viewerRoutes)
		r.With(s.requireSignIn(auth.Admin)).Group(s.adminRoutes)
	})
	return r
}

func (s *server) viewerRoutes(r chi.Router) {
	r.Get("/", home)
	r.Post("/sign-out", s.handle(s.signOut))

	r.Get("/browse", s.handle(s.tablesPage))
	r.Get("/browse/table", s.handle(s.keysPage))
	r.Get("/browse/entity", s.handle(s.entityPage))

	r.Get("/history", s.handle(s.importsPage))
	r.Get("/history/{id}", s.handle(s.recordPage))
	r.Get("/history/{id}/entity", s.handle(s.recordedEntityPage))
	r.Get("/history/{id}/choices.yaml", s.handle(s.recordedChoicesFile))
}

func (s *server) adminRoutes(r chi.Router) {
	r.Get("/import", s.handleStep(s.showCurrentStep))
	r.Post("/import/upload", s.handle(s.upload))
	r.Post("/import/unlock", s.handleStep(s.unlock))
	r.Post("/import/map", s.handleStep(s.saveMap))
	r.Get("/import/entity", s.handleStep(s.plannedEntityPage))
	r.Post("/import/decide", s.handleStep(s.decide))
	r.Post("/import/apply", s.handleStep(s.apply))
	r.Post("/import/back", s.handleStep(s.back))
	r.Post("/import/reset", s.handleStep(s.reset))
	r.Get("/import/report", s.handleStep(s.reportPage))
	r.Get("/import/choices.yaml", s.handleStep(s.choicesFile))
	r.Get("/import/runs/{run}", s.handle(s.runPage))
	r.Post("/history/{id}/undo", s.handle(s.beginUndo))

	r.Get("/export", s.handle(s.exportPage))
	r.Post("/export", s.handle(s.exportPage))

	r.Get("/audit", s.handle(s.auditPage))
	r.Get("/audit.csv", s.handle(s.auditFile))

	r.Get("/accounts", s.handle(s.accountsPage))
	r.Post("/accounts/add", s.handleAccountChange(s.addAccount))
	r.Post("/accounts/password", s.handleAccountChange(s.setPassword))
	r.Post("/accounts/role", s.handleAccountChange(s.setRole))
	r.Post("/accounts/remove", s.handleAccountChange(s.removeAccount))
	r.Post("/accounts/revoke", s.handleAccountChange(s.revokeToken))
	r.Post("/accounts/token", s.handle(s.createToken))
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
	viewer.Get("/history", s.handle(s.apiHistory))
	viewer.Get("/history/{id}", s.handle(s.apiRecord))
	admin.Post("/history/{id}/undo/preview", s.handleJob(previewing))
	admin.Post("/history/{id}/undo", s.handleJob(applying))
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
