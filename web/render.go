package web

import (
	"bytes"
	"encoding/json"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"transport/views"
)

// fromHtmx reports whether htmx asks for a part of a page. To restore its history, it needs a whole one.
func fromHtmx(r *http.Request) bool {
	return r.Header.Get("HX-Request") == "true" && r.Header.Get("HX-History-Restore-Request") != "true"
}

// sendPage sends a body in its frame, or alone to htmx.
func (s *server) sendPage(
	w http.ResponseWriter, r *http.Request, status int, frame views.Frame, body templ.Component,
) error {
	if !fromHtmx(r) {
		frame.Environment = s.environment
		frame.User = visitorOf(r).user.Name
		frame.Role = visitorOf(r).user.Role
		// A page about a failure of the database must not wait for that once more.
		if frame.User != "" && status < http.StatusInternalServerError {
			frame.Inbox = s.inboxOf(r)
		}
		body = views.Page(frame, body)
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
	// A write fails only if the client has gone, and then nobody can be told.
	_, _ = w.Write(body) //nolint:gosec // The only HTML that is sent comes from templ, which escapes it.
}

func sendJSON(w http.ResponseWriter, status int, contentType string, message any) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	send(w, status, contentType, append(body, '\n'))
	return nil
}

// sendFile sends a body that a browser saves under a name.
func sendFile(w http.ResponseWriter, name, contentType string, body []byte) {
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	send(w, http.StatusOK, contentType, body)
}

// redirect leads only to a page of this server, since the target may come from a form.
// Any other target leads to the start page.
func redirect(w http.ResponseWriter, r *http.Request, target string) {
	if !isLocalPath(target) {
		target = "/"
	}
	http.Redirect(w, r, target, http.StatusSeeOther) //nolint:gosec // The target is a local path by now.
}

func isLocalPath(target string) bool {
	if !strings.HasPrefix(target, "/") || strings.HasPrefix(target, "//") {
		return false
	}
	// A browser reads a backslash as a slash and drops some control characters, so either could make a "//".
	return !strings.ContainsFunc(target, func(c rune) bool { return c == '\\' || c < ' ' })
}
