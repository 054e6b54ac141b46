package web

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"transport/internal/api"
	"transport/internal/auth"
	"transport/internal/fault"
	"transport/views"
)

func fromHtmx(r *http.Request) bool {
	return r.Header.Get("HX-Request") == "true" && r.Header.Get("HX-History-Restore-Request") != "true"
}

// page sends a body in its frame, or alone to htmx.
func (s *server) page(w http.ResponseWriter, r *http.Request, status int, f views.Frame, body templ.Component) error {
	if user := visitOf(r).user; !fromHtmx(r) {
		f.Environment, f.User, f.Admin = s.environment, user.Name, user.Role == auth.Admin
		body = views.Page(f, body)
	}
	var html bytes.Buffer
	if err := body.Render(r.Context(), &html); err != nil {
		return err
	}
	send(w, status, "text/html; charset=utf-8", html.Bytes())
	return nil
}

func send(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has gone cannot be told
}

func sendJSON(w http.ResponseWriter, status int, contentType string, message any) error {
	body, err := json.Marshal(message)
	if err == nil {
		send(w, status, contentType, append(body, '\n'))
	}
	return err
}

func attach(w http.ResponseWriter, name string) {
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}

// problem returns what the user may know of an error, and says when to retry.
func (s *server) problem(w http.ResponseWriter, r *http.Request, err error) api.Problem {
	if r.Context().Err() != nil && fault.As(err) == nil {
		err = fault.New(fault.Usage, "The request was given up before its answer. Send it again.")
	}
	p := api.ProblemOf(r.Context(), fault.Report(r.Context(), s.log, err))
	if p.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(p.RetryAfter))
	}
	return p
}

// explain returns the status and the message of a page that shows err, which may be nil.
func (s *server) explain(w http.ResponseWriter, r *http.Request, err error) (int, views.Message) {
	if err == nil {
		return http.StatusOK, views.Message{}
	}
	p := s.problem(w, r, err)
	return p.Status, views.Message{Tone: views.Failure, Text: p.Detail}
}

func (s *server) fail(w http.ResponseWriter, r *http.Request, err error) {
	w.Header().Del("Content-Disposition")
	if strings.HasPrefix(r.URL.Path, "/api/") {
		s.refuse(w, r, err, nil)
		return
	}
	status, message := s.explain(w, r, err)
	body := views.Problem(http.StatusText(status), message)
	if fromHtmx(r) {
		w.Header().Set("HX-Retarget", "#alert")
		w.Header().Set("HX-Reswap", "innerHTML")
		body = views.Alert(message)
	}
	_ = s.page(w, r, status, views.Frame{Title: http.StatusText(status)}, body) // it fails only once the client has gone
}

// address returns a path with a query, in which pairs of name and value are
// replaced. An empty value is left out.
func address(path string, query url.Values, pairs ...string) string {
	values := url.Values{}
	maps.Copy(values, query)
	for pair := range slices.Chunk(pairs, 2) {
		values.Set(pair[0], pair[1])
	}
	maps.DeleteFunc(values, func(_ string, v []string) bool { return v[0] == "" })
	return strings.TrimSuffix(path+"?"+values.Encode(), "?")
}

// count reads a number that is not negative. Anything else is 0.
func count(text string) int {
	n, err := strconv.ParseUint(text, 10, 24)
	if err != nil {
		return 0
	}
	return int(n)
}

// paging is one page of a list, whose number is a parameter of an address.
type paging struct {
	path, name string
	query      url.Values
	size       int
}

func (p paging) number() int { return max(count(p.query.Get(p.name)), 1) }
func (p paging) skip() int   { return (p.number() - 1) * p.size }

// pager describes the page, given how many items it shows and whether more follow.
func (p paging) pager(shown int, more bool, total int) views.Pager {
	pager := views.Pager{From: p.skip() + min(shown, 1), To: p.skip() + shown, Total: total}
	if p.number() > 1 {
		pager.Previous = address(p.path, p.query, p.name, strconv.Itoa(p.number()-1))
	}
	if more {
		pager.Next = address(p.path, p.query, p.name, strconv.Itoa(p.number()+1))
	}
	return pager
}

// pageOf cuts the page from a whole list. Past the end it is the last page.
func pageOf[T any](p paging, all []T) ([]T, views.Pager) {
	if last := (len(all)-1)/p.size + 1; p.number() > last {
		p.query = maps.Clone(p.query)
		p.query.Set(p.name, strconv.Itoa(last))
	}
	items := all[p.skip():min(p.skip()+p.size, len(all))]
	return items, p.pager(len(items), p.skip()+p.size < len(all), len(all))
}

// pageAhead cuts the page from items that were read one past it.
func pageAhead[T any](p paging, items []T) ([]T, views.Pager) {
	shown := min(len(items), p.size)
	return items[:shown], p.pager(shown, len(items) > shown, 0)
}

// seal carries text through a form, which would alter its line ends.
func seal(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }

func unseal(value string) (string, error) {
	text, err := base64.RawURLEncoding.DecodeString(value)
	if err != nil {
		return "", errForm
	}
	return string(text), nil
}

var errForm = fault.New(fault.Usage, "The form does not fit what it was made for. Reload the page, and try again.")

// fieldName names a form's field after what it stands for.
func fieldName(parts ...string) string {
	return fmt.Sprintf("f%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}
