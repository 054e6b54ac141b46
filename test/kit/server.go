package kit

import (
	"context"
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"

	"transport/internal/auth"
	"transport/internal/database"
	"transport/internal/importer"
	"transport/internal/metrics"
	"transport/web"
)

// Password is that of the accounts "admin" and "viewer".
const Password = "a long enough password"

// Server is the real web server of an environment, in this process.
type Server struct {
	*Env
	URL    string
	Routes chi.Router
	Gate   *auth.Gate
}

// Options change a server's defaults.
type Options struct {
	Importer  func(*importer.Config)
	Web       func(*web.Config)
	Directory *auth.Directory
}

// Serve starts a server with its guards on, and makes its accounts unless there are some.
func (e *Env) Serve(o Options) *Server {
	t := e.T
	ctx := context.Background()
	t.Helper()
	Check(t, e.DB.Migrate(ctx, database.OwnMigrations))
	Check(t, e.DB.Serve(ctx))
	// The server gets a copy of the environment, so that several servers can share one database.
	node := *e
	node.Configure(func(c *importer.Config) {
		if o.Importer != nil {
			o.Importer(c)
		}
	})
	s := &Server{Env: &node, Gate: auth.NewGate(e.DB, o.Directory, auth.DefaultSignInLimits, node.Importer.Env)}
	accounts, err := database.All[string](ctx, e.DB, "SELECT name FROM transport_account")
	Check(t, err)
	if len(accounts) == 0 {
		Check(t, s.Gate.Add(ctx, e.Caller, "admin", auth.Admin, Password))
		Check(t, s.Gate.Add(ctx, e.Caller, "viewer", auth.Viewer, Password))
	}
	config := web.Config{Importer: node.Importer, Exporter: e.Exporter, Gate: s.Gate, UploadTime: time.Minute}
	if o.Web != nil {
		o.Web(&config)
	}
	s.Routes = web.New(config)
	listening := httptest.NewServer(s.Routes)
	s.URL = listening.URL
	t.Cleanup(node.Importer.Sessions.StartSweeper())
	t.Cleanup(node.Importer.Close)
	t.Cleanup(listening.Close)
	return s
}

// Metric returns the value of one of a server's metrics, named without the prefix.
func Metric(t testing.TB, server, name string) string {
	t.Helper()
	line := regexp.MustCompile(`(?m)^` + metrics.Prefix + regexp.QuoteMeta(name) + ` (.*)$`)
	found := line.FindStringSubmatch(NewClient(t, server).Get("/metrics").Body)
	if found == nil {
		t.Fatalf("there is no metric %s", name)
	}
	return found[1]
}

// Open returns the gauge of open import sessions.
func (s *Server) Open() string { return Metric(s.T, s.URL, "import_sessions_open") }

// Released returns how many sessions were released for a reason.
func (s *Server) Released(reason string) string {
	return Metric(s.T, s.URL, `import_session_releases_total{reason="`+reason+`"}`)
}

// Token returns a client of the API, with a new token of an account.
func (s *Server) Token(account string) *Client {
	s.T.Helper()
	token, err := s.Gate.CreateToken(context.Background(), s.Caller, account, "", 0)
	Check(s.T, err)
	c := NewClient(s.T, s.URL)
	c.Header.Set("Authorization", "Bearer "+token)
	return c
}

// SignIn returns a client that is signed in to an account.
func (s *Server) SignIn(account string) *Client {
	s.T.Helper()
	c := NewClient(s.T, s.URL)
	c.SignIn(account, Password).Want(http.StatusOK, "Sign out")
	return c
}
