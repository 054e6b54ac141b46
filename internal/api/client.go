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
	"transport/internal/fault"
)

// Client is a [Target] behind a server.
type Client struct {
	base, token string
	http        *http.Client
}

// NewClient returns a client of the server at address. Nil roots are the system's.
func NewClient(address, token string, roots *x509.CertPool) (*Client, error) {
	base, err := url.Parse(address)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" || base.User != nil {
		return nil, fault.New(fault.Usage, "The server's address cannot be read. Write it like https://transport.example, without a name or password.")
	}
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, fault.New(fault.Unauthenticated, "The server needs an API token, alone on its line. Give it with --token-file or TRANSPORT_TOKEN; `transport token create` makes one.")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	// A redirect could carry the passphrase elsewhere.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{strings.TrimSuffix(base.String(), "/"), token, &http.Client{Transport: transport, CheckRedirect: stay}}, nil
}

// refusal is a server's fault, with the plan that came with it.
type refusal struct{ Problem }

func (r refusal) Error() string { return r.Detail }
func (r refusal) Unwrap() error { return r.Fault() }

func (c *Client) send(ctx context.Context, method, path, contentType string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+"/api/v1"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	if body != nil {
		request.Header.Set("Content-Type", contentType)
		// So that a refusal is heard, rather than lost in a connection that closes mid-upload.
		request.Header.Set("Expect", "100-continue")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreachable(ctx, errors.Unwrap(err))
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer response.Body.Close()
	var r refusal
	if json.NewDecoder(response.Body).Decode(&r.Problem) == nil && r.Code != "" {
		return nil, r
	}
	return nil, c.foreign(response)
}

// foreign explains an answer that is a proxy's, or another program's.
func (c *Client) foreign(response *http.Response) error {
	switch response.StatusCode {
	case http.StatusRequestEntityTooLarge:
		return fault.New(fault.TooLarge, "A proxy before %s refused the bundle as too large. Raise the proxy's limit on uploads.", c.base)
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return fault.New(fault.DatabaseUnavailable, "A proxy before %s answered %d, so no node replied. Check the nodes, and history if this was an import, then try again.", c.base, response.StatusCode)
	}
	return fault.New(fault.Usage, "%s answered %d, and not as Transport does. Check the address, and whether it needs https.", c.base, response.StatusCode)
}

func (c *Client) unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fault.New(fault.Usage, "The certificate of %s is not trusted (%v). Give your authority's certificate with --ca-cert.", c.base, err)
	}
	return fault.New(fault.DatabaseUnavailable, "No whole answer came from %s (%v). Check the address and the server, and history if this was an import, then try again.", c.base, err)
}

func call[T any](ctx context.Context, c *Client, method, path, contentType string, body []byte) (*T, error) {
	response, err := c.send(ctx, method, path, contentType, body)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") {
		return nil, c.foreign(response)
	}
	var answer T
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return nil, c.unreachable(ctx, err)
	}
	return &answer, nil
}

// Run implements [Target]. A job that has yet to be confirmed takes two requests.
func (c *Client) Run(ctx context.Context, job Job) (*Plan, error) {
	if !job.Apply || job.Consent.Confirmed {
		return c.post(ctx, job, job.Apply)
	}
	p, err := c.post(ctx, job, false)
	if err != nil {
		return p, err
	}
	if err := job.Admits(p.Digest, len(p.Blockers)); err != nil {
		return p, err
	}
	if err := job.Confirm(p); err != nil {
		return p, err
	}
	job.Expect = p.Digest
	return c.post(ctx, job, true)
}

func (c *Client) post(ctx context.Context, job Job, apply bool) (*Plan, error) {
	path := map[bool]string{false: "/preview", true: "/import"}[apply]
	if job.Bundle == nil {
		path = fmt.Sprintf("/history/%d/undo%s", job.Undo, map[bool]string{false: "/preview"}[apply])
	}
	var body bytes.Buffer
	defer func() { clear(body.Bytes()) }()
	form := multipart.NewWriter(&body)
	if err := job.write(form, apply); err != nil {
		return nil, err
	}
	p, err := call[Plan](ctx, c, http.MethodPost, path, form.FormDataContentType(), body.Bytes())
	if r, refused := errors.AsType[refusal](err); refused {
		return r.Plan, err
	}
	return p, err
}

func (job Job) write(form *multipart.Writer, apply bool) error {
	choices, err := json.Marshal(job.ChoicesWithConsent())
	if err != nil {
		return err
	}
	fields := map[string]string{"choices": string(choices), "passphrase": job.Passphrase, "detail": string(job.Detail)}
	if apply {
		fields["expect_plan"] = job.Expect
	}
	for name, value := range fields {
		if value != "" {
			err = errors.Join(err, form.WriteField(name, value))
		}
	}
	if job.Bundle != nil && err == nil {
		file, _ := form.CreateFormFile("bundle", "upload.bundle") // it writes to memory
		_, _ = job.Bundle.Seek(0, io.SeekStart)                   // a pipe cannot, and is at its start the first time
		_, err = io.Copy(file, job.Bundle)
	}
	return errors.Join(err, form.Close())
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
	if result.Selected, err = strconv.Atoi(response.Header.Get(SelectedHeader)); err != nil {
		return result, c.foreign(response)
	}
	result.Dependencies, _ = strconv.Atoi(response.Header.Get(DependenciesHeader)) // sent with the other
	result.Warnings = response.Header.Values(WarningHeader)
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return result, c.unreachable(ctx, err)
	}
	_, err = w.Write(data)
	return result, err
}

// History implements [Target].
func (c *Client) History(ctx context.Context, f database.Search) (History, error) {
	query := url.Values{"q": {f.Text}, "offset": {strconv.Itoa(f.Skip)}, "limit": {strconv.Itoa(f.Limit)}}
	h, err := call[History](ctx, c, http.MethodGet, "/history?"+query.Encode(), "", nil)
	if err != nil {
		return History{}, err
	}
	return *h, nil
}

// Record implements [Target].
func (c *Client) Record(ctx context.Context, id int64, detail Detail) (*Record, error) {
	return call[Record](ctx, c, http.MethodGet, fmt.Sprintf("/history/%d?detail=%s", id, detail), "", nil)
}
