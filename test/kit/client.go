package kit

import (
	"bytes"
	"context"
	"html"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Client is a browser without JavaScript, or a user of the API.
type Client struct {
	T      testing.TB
	URL    string
	HTTP   *http.Client
	Header http.Header
}

// NewClient returns a client with no cookies yet.
func NewClient(t testing.TB, server string) *Client {
	// Making a jar never fails.
	jar, _ := cookiejar.New(nil)
	return &Client{T: t, URL: server, HTTP: &http.Client{Jar: jar}, Header: http.Header{}}
}

// Answer is a response, read to its end.
type Answer struct {
	Status int
	Header http.Header
	// Path is where redirects led.
	Path   string
	Body   string
	client *Client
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
	return Answer{
		Status: response.StatusCode,
		Header: response.Header,
		Path:   response.Request.URL.Path,
		Body:   string(data),
		client: c,
	}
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
	// The form is written to memory, so no write can fail.
	form := multipart.NewWriter(&buffer)
	if data != nil {
		file, _ := form.CreateFormFile("bundle", "test.bundle")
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
		content := a.Body[max(strings.Index(a.Body, "<main"), 0):]
		t.Fatalf("%s answered %d, want %d:\n%.3000s", a.Path, a.Status, status, content)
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
	page := a.Act("unlock", "passphrase", Passphrase).Want(http.StatusOK)
	page = page.Act("map", "do", "create")
	return page.Act("map", "do", "continue").Want(http.StatusOK, "Review and apply")
}

// Start presses Apply on a review, with every consent.
func (a Answer) Start() Answer {
	a.client.T.Helper()
	digest := a.Find(`name="digest" value="(\w+)"`)
	return a.Act("apply", "do", "apply", "confirm", "on", "allow_deletes", "on", "digest", digest)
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
