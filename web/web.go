// Package web serves the pages and the API. Its handlers parse, call and render.
package web

import (
	"io"
	"log/slog"
	"net/http"
	"net/netip"
	"time"

	"github.com/alexedwards/scs/v2"
	"github.com/go-chi/chi/v5"

	"transport/internal/api"
	"transport/internal/auth"
	"transport/internal/browse"
	"transport/internal/exporter"
	"transport/internal/fault"
	"transport/internal/importer"
	"transport/static"
)

// Config is what a server is made of.
type Config struct {
	Importer       *importer.Importer
	Exporter       *exporter.Exporter
	Gate           *auth.Gate
	TrustedProxies []netip.Prefix
	// UploadTime is how long an upload may take.
	UploadTime time.Duration
}

type server struct {
	Config
	environment string
	log         *slog.Logger
	browser     browse.Browser
	browsers    *scs.SessionManager
}

// handler returns the error that it has not shown itself.
type handler func(http.ResponseWriter, *http.Request) error

func (s *server) handle(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := h(w, r); err != nil {
			s.fail(w, r, err)
		}
	}
}

// New returns the server's routes.
func New(c Config) chi.Router {
	s := &server{Config: c, environment: c.Exporter.Environment, log: c.Importer.Log, browser: browse.Browser{DB: c.Importer.DB, Catalog: c.Importer.Catalog}}
	s.browsers = newBrowserSessions(c.Importer.DB, s.environment)
	r := chi.NewRouter()
	r.Use(s.clientAddress(), s.observe, protectiveHeaders, s.sameOrigin())
	missing := s.handle(func(_ http.ResponseWriter, r *http.Request) error {
		return fault.New(fault.NotFound, "There is nothing to %s at this address. Check it, or go to the start page.", r.Method)
	})
	r.NotFound(missing)
	r.MethodNotAllowed(missing)

	r.Get("/static/*", http.StripPrefix("/static/", http.FileServerFS(static.Files)).ServeHTTP)
	r.Get("/healthz", s.handle(ok))
	r.Get("/readyz", s.ready)
	r.Get("/metrics", c.Importer.Metrics.Handler().ServeHTTP)
	r.Post("/import/leave", s.leave)
	r.Route("/api/v1", s.apiRoutes)
	r.Group(func(r chi.Router) {
		r.Use(s.browserSession, s.parseForm)
		r.Get("/sign-in", s.handle(s.signInPage))
		r.Post("/sign-in", s.handle(s.signIn))
		r.With(s.require(auth.Viewer)).Group(s.viewerRoutes)
		r.With(s.require(auth.Admin)).Group(s.adminRoutes)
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
	r.Get("/history/{id}/entity", s.handle(s.recordedEntity))
	r.Get("/history/{id}/choices.yaml", s.handle(s.recordedChoices))
}

func (s *server) adminRoutes(r chi.Router) {
	r.Get("/import", s.wizard(s.currentStep))
	r.Post("/import/upload", s.handle(s.upload))
	r.Post("/import/unlock", s.wizard(s.unlock))
	r.Post("/import/map", s.wizard(s.saveMap))
	r.Get("/import/entity", s.wizard(s.plannedEntity))
	r.Post("/import/decide", s.wizard(s.decide))
	r.Post("/import/apply", s.wizard(s.apply))
	r.Post("/import/back", s.wizard(s.back))
	r.Post("/import/reset", s.wizard(s.reset))
	r.Get("/import/report", s.wizard(s.report))
	r.Get("/import/choices.yaml", s.wizard(s.choicesFile))
	r.Get("/import/runs/{run}", s.handle(s.outcome))
	r.Post("/history/{id}/undo", s.handle(s.beginUndo))
	r.Get("/export", s.handle(s.exportPage))
	r.Post("/export", s.handle(s.exportPage))
	r.Get("/audit", s.handle(s.auditPage))
	r.Get("/audit.csv", s.handle(s.auditFile))
	r.Get("/accounts", s.handle(s.accountsPage))
	r.Post("/accounts/add", s.changeAccounts(s.addAccount))
	r.Post("/accounts/password", s.changeAccounts(s.setPassword))
	r.Post("/accounts/role", s.changeAccounts(s.setRole))
	r.Post("/accounts/remove", s.changeAccounts(s.removeAccount))
	r.Post("/accounts/revoke", s.changeAccounts(s.revokeToken))
	r.Post("/accounts/token", s.handle(s.createToken))
}

func home(w http.ResponseWriter, r *http.Request) {
	if visitOf(r).user.Role == auth.Admin {
		http.Redirect(w, r, "/import", http.StatusSeeOther)
	} else {
		http.Redirect(w, r, "/history", http.StatusSeeOther)
	}
}

func ok(w http.ResponseWriter, _ *http.Request) error {
	_, err := io.WriteString(w, "ok\n")
	return err
}

// ready tells nobody why not, since it needs no account.
func (s *server) ready(w http.ResponseWriter, r *http.Request) {
	if err := s.Importer.DB.Check(r.Context()); err != nil {
		s.log.WarnContext(r.Context(), "not ready", "error", err)
		w.Header().Set("Retry-After", "5")
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
		return
	}
	s.handle(ok)(w, r)
}

func (s *server) service(r *http.Request) api.Local {
	return api.Local{Importer: s.Importer, Exporter: s.Exporter, Caller: visitOf(r).caller()}
}
