// Package web serves the pages and the API. Its handlers parse, call and render.
package web

import (
	"log/slog"
	"net/http"
	"net/netip"
	"time"

	"github.com/alexedwards/scs/v2"
	"github.com/go-chi/chi/v5"

	"transport/internal/api"
	"transport/internal/auth"
	"transport/internal/browse"
	"transport/internal/exportdraft"
	"transport/internal/exporter"
	"transport/internal/importer"
)

// Config is what a server is made of.
type Config struct {
	Importer *importer.Importer
	Exporter *exporter.Exporter
	Gate     *auth.Gate
	// TrustedProxies are the peers whose X-Forwarded-For and X-Forwarded-Proto headers are believed.
	TrustedProxies []netip.Prefix
	// UploadTime is how long an upload may take.
	UploadTime time.Duration
}

type server struct {
	Config
	environment string
	log         *slog.Logger
	// configuration reads this environment's tables and entities, for the pages that list them.
	configuration browse.Browser
	// browserSessions tie a cookie to a sign-in and to an import session.
	browserSessions *scs.SessionManager
	exportDrafts    *exportdraft.Store
	catalogWatch    *api.CatalogWatch
	// lookingForDrift has an element while a request does.
	lookingForDrift chan struct{}
}

// New returns the server's routes.
func New(c Config) chi.Router {
	s := &server{
		Config:          c,
		environment:     c.Exporter.Environment,
		log:             c.Importer.Log,
		configuration:   browse.Browser{DB: c.Importer.DB, Catalog: c.Importer.Catalog},
		browserSessions: newBrowserSessions(c.Importer.DB, c.Exporter.Environment),
		exportDrafts:    exportdraft.NewStore(c.Importer.Now),
		lookingForDrift: make(chan struct{}, 1),
		catalogWatch: &api.CatalogWatch{
			DB:      c.Importer.DB,
			Catalog: c.Importer.Catalog,
			Now:     c.Importer.Now,
			Log:     c.Importer.Log,
		},
	}
	return s.routes()
}

// handler answers a request, or returns an error for [server.handle] to show.
type handler func(http.ResponseWriter, *http.Request) error

func (s *server) handle(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := h(w, r); err != nil {
			s.sendError(w, r, err)
		}
	}
}

// service returns the service that the API and the CLI share, acting for whoever makes the request.
func (s *server) service(r *http.Request) api.Local {
	client := visitorOf(r)
	return api.Local{Importer: s.Importer, Exporter: s.Exporter, Caller: client.caller(), Role: client.user.Role}
}
