package web

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"transport/internal/fault"
)

// observe gives a request its correlation id, recovers from its panic and logs it.
func (s *server) observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r = r.WithContext(fault.Correlate(r.Context()))
		start := time.Now()
		recorder := middleware.NewWrapResponseWriter(w, r.ProtoMajor)
		w.Header().Set("X-Correlation-Id", fault.CorrelationID(r.Context()))
		defer func() {
			cause := recover()
			if cause == http.ErrAbortHandler { //nolint:errorlint // net/http compares it in the same way.
				panic(cause)
			}
			if cause != nil {
				s.sendError(recorder, r, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
			}
			s.logRequest(r, recorder.Status(), time.Since(start))
		}()
		next.ServeHTTP(recorder, r)
	})
}

// logRequest logs the route and not the URL, which may hold an entity's name or a session's id.
func (s *server) logRequest(r *http.Request, status int, duration time.Duration) {
	client := visitorOf(r)
	level := slog.LevelInfo
	// Probes and static files would drown the other requests.
	onlyReads := r.Method == http.MethodGet || r.Method == http.MethodHead
	if onlyReads && client.isAnonymous() && status < http.StatusBadRequest {
		level = slog.LevelDebug
	}
	s.log.Log(r.Context(), level, "request",
		"method", r.Method,
		"route", chi.RouteContext(r.Context()).RoutePattern(),
		"status", status,
		"duration", duration,
		"user", client.user.Name,
		"client", client.address(),
	)
}

const contentSecurityPolicy = "default-src 'self'; base-uri 'none'; form-action 'self'; " +
	"frame-ancestors 'none'; object-src 'none'"

func protectiveHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentSecurityPolicy)
		header.Set("Cache-Control", "no-store")
		// With the stricter no-referrer, a browser would send a form's Origin as null.
		header.Set("Referrer-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		next.ServeHTTP(w, r)
	})
}

// maxAddressBytes keeps an answer's header within the 4 KiB that nginx has for it by default.
const maxAddressBytes = 3000

// shortenAddresses drops the query of an address that is too long for a header. Such addresses repeat what
// a request held, and a proxy counts a header that it cannot hold as the node's failure.
func shortenAddresses(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		serveWithHook(next, w, r, func() {
			for _, name := range []string{"Location", "HX-Redirect", "HX-Replace-Url"} {
				address := w.Header().Get(name)
				if len(address) <= maxAddressBytes {
					continue
				}
				path, _, _ := strings.Cut(address, "?")
				if len(path) > maxAddressBytes {
					path = "/"
				}
				w.Header().Set(name, path)
			}
		})
	})
}

func (s *server) sameOrigin() func(http.Handler) http.Handler {
	protection := http.NewCrossOriginProtection()
	protection.SetDenyHandler(s.handle(func(http.ResponseWriter, *http.Request) error {
		return errCrossSite()
	}))
	return protection.Handler
}

// maxFormBytes bounds every body but a bundle.
const maxFormBytes = 8 << 20

// parseForm leaves a multipart body unread, for its handler to stream.
func (s *server) parseForm(next http.Handler) http.Handler {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		if !strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
			r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		}
		isEncoded := strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded")
		if isEncoded && r.ContentLength > maxFormBytes {
			return errUnreadableForm()
		}
		switch err := r.ParseForm(); {
		case errors.Is(err, os.ErrDeadlineExceeded):
			return errFormTooSlow()
		case err != nil:
			return errUnreadableForm()
		}
		next.ServeHTTP(w, r)
		return nil
	})
}
