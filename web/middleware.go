package web

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"transport/internal/audit"
	"transport/internal/auth"
	"transport/internal/fault"
	"transport/internal/unlock"
)

// visit is what is known of who makes a request.
type visit struct {
	// client is the zero address where it is unattributed.
	client netip.Addr
	secure bool
	user   auth.User
	signIn string
}

type visitKey struct{}

func visitOf(r *http.Request) *visit { return r.Context().Value(visitKey{}).(*visit) }

func (v *visit) address() string {
	if !v.client.IsValid() {
		return unlock.Unattributed
	}
	return v.client.String()
}

func (v *visit) caller() audit.Caller {
	return audit.Caller{Actor: v.user.Name, Address: v.address()}
}

// clientAddress hands RealIP, which would believe anyone, only an address that the
// peer has or that a trusted proxy vouches for.
func (s *server) clientAddress() func(http.Handler) http.Handler {
	vet := middleware.ClientIPFromRemoteAddr
	if len(s.TrustedProxies) > 0 {
		var prefixes []string
		for _, prefix := range s.TrustedProxies {
			prefixes = append(prefixes, prefix.String())
		}
		vet = middleware.ClientIPFromXFF(prefixes...)
	}
	return func(next http.Handler) http.Handler {
		//nolint:staticcheck // RealIP is deprecated for trusting headers, and gets none but the vetted one
		read := middleware.RealIP(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if middleware.GetClientIP(r.Context()) != "" { // or else RemoteAddr is the proxy's own
				visitOf(r).client, _ = netip.ParseAddr(r.RemoteAddr)
			}
			next.ServeHTTP(w, r)
		}))
		return vet(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			v := &visit{secure: r.TLS != nil || s.fromTrustedProxy(r) && strings.EqualFold(r.Header.Get("X-Forwarded-Proto"), "https")}
			r.Header.Del("True-Client-IP")
			r.Header.Del("X-Forwarded-For")
			r.Header.Set("X-Real-IP", middleware.GetClientIPAddr(r.Context()).WithZone("").String())
			read.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), visitKey{}, v)))
		}))
	}
}

func (s *server) fromTrustedProxy(r *http.Request) bool {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // no prefix holds the zero address
	return slices.ContainsFunc(s.TrustedProxies, func(p netip.Prefix) bool { return p.Contains(peer.Addr().Unmap().WithZone("")) })
}

// observe gives a request its correlation id, survives its panic and logs it. The
// log has the route, since an address may hold an entity's name or a session's id.
func (s *server) observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := fault.Correlate(r.Context())
		r, start, recorded := r.WithContext(ctx), time.Now(), middleware.NewWrapResponseWriter(w, r.ProtoMajor)
		w.Header().Set("X-Correlation-Id", fault.CorrelationID(ctx))
		defer func() {
			if cause := recover(); cause == http.ErrAbortHandler { //nolint:errorlint // net/http compares it so
				panic(cause)
			} else if cause != nil {
				s.fail(recorded, r, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
			}
			level, v := slog.LevelInfo, visitOf(r)
			if r.Method == http.MethodGet && v.user.Name == "" && recorded.Status() < 400 { // probes and static files
				level = slog.LevelDebug
			}
			s.log.Log(ctx, level, "request", "method", r.Method, "route", chi.RouteContext(ctx).RoutePattern(), "status", recorded.Status(),
				"duration", time.Since(start), "user", v.user.Name, "client", v.address())
		}()
		next.ServeHTTP(recorded, r)
	})
}

func protectiveHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'")
		h.Set("Cache-Control", "no-store")
		h.Set("Referrer-Policy", "same-origin") // with no-referrer, a form's Origin is null
		h.Set("X-Content-Type-Options", "nosniff")
		next.ServeHTTP(w, r)
	})
}

func (s *server) sameOrigin() func(http.Handler) http.Handler {
	protection := http.NewCrossOriginProtection()
	protection.SetDenyHandler(s.handle(func(http.ResponseWriter, *http.Request) error {
		return fault.New(fault.Forbidden, "The request came from another site, so it was refused. Use Transport's own pages; a proxy must pass the Host header on unchanged.")
	}))
	return protection.Handler
}

// mostFormBytes bounds every body but a bundle.
const mostFormBytes = 8 << 20

// parseForm leaves a multipart body unread, for its handler to stream.
func (s *server) parseForm(next http.Handler) http.Handler {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		if !strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
			r.Body = http.MaxBytesReader(w, r.Body, mostFormBytes)
		}
		if err := r.ParseForm(); err != nil {
			return fault.New(fault.Usage, "The form is malformed or too large. Reload the page, and select whole tables rather than thousands of entities.")
		}
		next.ServeHTTP(w, r)
		return nil
	})
}
