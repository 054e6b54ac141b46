package kit

import (
	"bytes"
	"context"
	"html"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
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
	t, ctx := e.T, context.Background()
	t.Helper()
	Check(t, e.DB.Migrate(ctx, database.OwnMigrations))
	Check(t, e.DB.Serve(ctx))
	node := *e
	node.Configure(func(c *importer.Config) {
		if o.Importer != nil {
			o.Importer(c)
		}
	})
	s := &Server{Env: &node, Gate: auth.NewGate(e.DB, o.Directory, auth.DefaultSignInLimits, node.Importer.Env)}
	if len(e.Rows("SELECT name FROM transport_account")) == 0 {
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
	found := regexp.MustCompile(`(?m)^` + metrics.Prefix + regexp.QuoteMeta(name) + ` (.*)$`).FindStringSubmatch(NewClient(t, server).Get("/metrics").Body)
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

// Client is a browser without JavaScript, or a user of the API.
type Client struct {
	T      testing.TB
	URL    string
	HTTP   *http.Client
	Header http.Header
}

// NewClient returns a client with no cookies yet.
func NewClient(t testing.TB, server string) *Client {
	jar, _ := cookiejar.New(nil) // it never fails
	return &Client{T: t, URL: server, HTTP: &http.Client{Jar: jar}, Header: http.Header{}}
}

// Answer is a response, read to its end.
type Answer struct {
	Status int
	Header http.Header
	// Path is where redirects led.
	Path, Body string
	client     *Client
}

// Do sends a request.
func (c *Client) Do(method, path, contentType string, body io.Reader) Answer {
	c.T.Helper()
	request, err := http.NewRequestWithContext(context.Background(), method, c.URL+path, body)
	Check(c.T, err)
	request.Header = c.Header.Clone()
	request.Header.Set("Content-Type", contentType)
	response, err := c.HTTP.Do(request)
	Check(c.T, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	Check(c.T, err)
	return Answer{response.StatusCode, response.Header, response.Request.URL.Path, string(data), c}
}

// Get fetches a page.
func (c *Client) Get(path string) Answer {
	c.T.Helper()
	return c.Do(http.MethodGet, path, "", nil)
}

// Post sends a form of names and values.
func (c *Client) Post(path string, pairs ...string) Answer {
	c.T.Helper()
	form := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		form.Add(pair[0], pair[1])
	}
	return c.Do(http.MethodPost, path, "application/x-www-form-urlencoded", strings.NewReader(form.Encode()))
}

// Form returns a multipart form with a bundle, unless that is nil, then names and values.
func Form(data []byte, pairs ...string) (contentType string, body []byte) {
	var buffer bytes.Buffer
	form := multipart.NewWriter(&buffer)
	if data != nil {
		file, _ := form.CreateFormFile("bundle", "test.bundle") // it writes to memory
		_, _ = file.Write(data)
	}
	for pair := range slices.Chunk(pairs, 2) {
		_ = form.WriteField(pair[0], pair[1])
	}
	_ = form.Close()
	return form.FormDataContentType(), buffer.Bytes()
}

// Send posts a [Form].
func (c *Client) Send(path string, data []byte, pairs ...string) Answer {
	c.T.Helper()
	contentType, body := Form(data, pairs...)
	return c.Do(http.MethodPost, path, contentType, bytes.NewReader(body))
}

// SignIn posts the sign-in form.
func (c *Client) SignIn(name, password string) Answer {
	c.T.Helper()
	return c.Post("/sign-in", "name", name, "password", password)
}

// Upload takes the wizard's first step.
func (c *Client) Upload(data []byte) Answer {
	c.T.Helper()
	return c.Send("/import/upload", data)
}

// Want requires a status, and words in the body as a reader would see them.
func (a Answer) Want(status int, words ...string) Answer {
	t := a.client.T
	t.Helper()
	if a.Status != status {
		t.Fatalf("%s answered %d, want %d:\n%.3000s", a.Path, a.Status, status, a.Body[max(strings.Index(a.Body, "<main"), 0):])
	}
	Has(t, html.UnescapeString(a.Body), words...)
	return a
}

// Find returns the first group of a pattern in the body.
func (a Answer) Find(pattern string) string {
	a.client.T.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(a.Body)
	if found == nil {
		a.client.T.Fatalf("%s is missing from:\n%.6000s", pattern, a.Body)
	}
	return html.UnescapeString(found[1])
}

// Session returns the import session that a page's forms carry.
func (a Answer) Session() string {
	a.client.T.Helper()
	return a.Find(`name="session" value="(\w+)"`)
}

// Act posts a form of the wizard's page.
func (a Answer) Act(action string, pairs ...string) Answer {
	a.client.T.Helper()
	return a.client.Post("/import/"+action, append(pairs, "session", a.Session())...)
}

// Review goes from the unlock step to the review, creating what has no match.
func (a Answer) Review() Answer {
	a.client.T.Helper()
	return a.Act("unlock", "passphrase", Passphrase).Want(http.StatusOK).Act("map", "do", "create").Act("map", "do", "continue").Want(http.StatusOK, "Review and apply")
}

// Start presses Apply on a review, with every consent.
func (a Answer) Start() Answer {
	a.client.T.Helper()
	return a.Act("apply", "do", "apply", "confirm", "on", "allow_deletes", "on", "digest", a.Find(`name="digest" value="(\w+)"`))
}

// Outcome reloads a page of progress until the apply has ended.
func (a Answer) Outcome() Answer {
	a.client.T.Helper()
	Eventually(a.client.T, "the apply ends", func() bool {
		if strings.Contains(a.Body, `data-step="Applying to`) {
			a = a.client.Get(a.Path)
			return false
		}
		return true
	})
	return a
}
