package api

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"transport/internal/database"
	"transport/internal/exporter"
)

// Client is a [Target] behind a server.
type Client struct {
	address string
	token   string
	http    *http.Client
}

// NewClient returns a client of the server at address. Nil roots are the system's.
func NewClient(address, token string, roots *x509.CertPool) (*Client, error) {
	base, err := url.Parse(address)
	if err != nil || !isServerURL(base) {
		return nil, errBadAddress()
	}
	if !isToken(token) {
		return nil, errNoToken()
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	// A redirect could carry the passphrase elsewhere.
	refuseRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{
		address: strings.TrimSuffix(base.String(), "/"),
		token:   token,
		http:    &http.Client{Transport: transport, CheckRedirect: refuseRedirect},
	}, nil
}

func isServerURL(u *url.URL) bool {
	isHTTP := u.Scheme == "http" || u.Scheme == "https"
	return isHTTP && u.Host != "" && u.User == nil
}

// isToken reports whether a text could be a token, which is one word of printable ASCII.
func isToken(text string) bool {
	forbidden := func(r rune) bool { return r <= ' ' || r > '~' }
	return text != "" && !strings.ContainsFunc(text, forbidden)
}

// Run implements [Target]. A job that has yet to be confirmed takes two requests.
func (c *Client) Run(ctx context.Context, job Job) (*Plan, error) {
	if !job.Apply || job.Consent.Confirmed {
		return c.postJob(ctx, job)
	}
	preview := job
	preview.Apply = false
	previewed, err := c.postJob(ctx, preview)
	if err != nil {
		return previewed, err
	}
	if previewed.Policy != nil {
		if err := job.AdmittedBy(*previewed.Policy, previewed.Target); err != nil {
			return previewed, err
		}
	}
	if err := job.Admits(previewed.Digest, len(previewed.Blockers)); err != nil {
		return previewed, err
	}
	if err := job.Confirm(previewed); err != nil {
		return previewed, err
	}
	job.Expect = previewed.Digest
	return c.postJob(ctx, job)
}

// postJob sends a job in one request. A refusal may come with the plan that was refused.
func (c *Client) postJob(ctx context.Context, job Job) (*Plan, error) {
	var body bytes.Buffer
	// The body holds the passphrase and the bundle.
	defer func() { clear(body.Bytes()) }()
	form := multipart.NewWriter(&body)
	if err := job.writeForm(form); err != nil {
		return nil, err
	}
	answer, err := call[Plan](ctx, c, http.MethodPost, job.path(), form.FormDataContentType(), body.Bytes())
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.Plan, err
	}
	return answer, err
}

// Export implements [Target].
func (c *Client) Export(ctx context.Context, w io.Writer, e Export) (result exporter.Result, err error) {
	body, err := json.Marshal(e)
	if err != nil {
		return result, err
	}
	response, err := c.send(ctx, http.MethodPost, "/export", "application/json", body)
	if err != nil {
		return result, err
	}
	defer response.Body.Close()
	result.Selected, err = strconv.Atoi(response.Header.Get(SelectedHeader))
	if err != nil {
		return result, c.errNotTransport(response.StatusCode)
	}
	// A server that sent the first count has sent this one too.
	result.Dependencies, _ = strconv.Atoi(response.Header.Get(DependenciesHeader))
	result.Warnings = response.Header.Values(WarningHeader)
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return result, c.errNoAnswer(ctx, err)
	}
	_, err = w.Write(data)
	return result, err
}

// History implements [Target].
func (c *Client) History(ctx context.Context, search database.Search) (History, error) {
	return exchange[History](ctx, c, http.MethodGet, "/history?"+queryOf(search), nil)
}

func queryOf(search database.Search) string {
	return url.Values{
		"q":      {search.Text},
		"offset": {strconv.Itoa(search.Skip)},
		"limit":  {strconv.Itoa(search.Limit)},
	}.Encode()
}

// Record implements [Target].
func (c *Client) Record(ctx context.Context, id int64, detail Detail) (*Record, error) {
	return call[Record](ctx, c, http.MethodGet, fmt.Sprintf("/history/%d?detail=%s", id, detail), "", nil)
}

// Drift implements [Target].
func (c *Client) Drift(ctx context.Context, patterns []string) (*DriftReport, error) {
	return call[DriftReport](ctx, c, http.MethodGet, "/drift?"+url.Values{"select": patterns}.Encode(), "", nil)
}

// call sends a request, and decodes the JSON that answers it.
func call[T any](ctx context.Context, c *Client, method, path, contentType string, body []byte) (*T, error) {
	response, err := c.send(ctx, method, path, contentType, body)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") {
		return nil, c.errNotTransport(response.StatusCode)
	}
	var answer T
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return nil, c.errNoAnswer(ctx, err)
	}
	return &answer, nil
}

// send returns the response to a request if its status is 200, and the caller closes the body.
// Any other status is an error.
func (c *Client) send(ctx context.Context, method, path, contentType string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.address+"/api/v1"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	if body != nil {
		request.Header.Set("Content-Type", contentType)
		// Without this, a refusal could be lost in a connection that closes in the middle of the upload.
		request.Header.Set("Expect", "100-continue")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.errNoAnswer(ctx, errors.Unwrap(err))
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer response.Body.Close()
	var problem Problem
	if err := json.NewDecoder(response.Body).Decode(&problem); err != nil || problem.Code == "" {
		return nil, c.errNotTransport(response.StatusCode)
	}
	return nil, refusal{Problem: problem}
}
