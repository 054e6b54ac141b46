package web

import (
	"context"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5/middleware"

	"transport/internal/audit"
	"transport/internal/auth"
	"transport/internal/control"
	"transport/internal/unlock"
)

// visitor is what is known of who makes a request. Each middleware fills in what it learns.
type visitor struct {
	// ip is the zero address if the request cannot be attributed to a client.
	ip        netip.Addr
	usesHTTPS bool
	// user has no name unless a sign-in or a token was accepted.
	user auth.User
	// signInID names the browser's sign-in, which owns its import session.
	signInID string
}

type visitorKey struct{}

func visitorOf(r *http.Request) *visitor { return r.Context().Value(visitorKey{}).(*visitor) }

func (v *visitor) isAnonymous() bool { return v.user.Name == "" }

func (v *visitor) has(right auth.Right) bool { return v.user.Role.Has(right) }

func (v *visitor) address() string {
	if !v.ip.IsValid() {
		return unlock.Unattributed
	}
	return v.ip.String()
}

func (v *visitor) caller() audit.Caller {
	return audit.Caller{Actor: v.user.Name, Address: v.address()}
}

func (v *visitor) actor() control.Actor { return control.Actor{Caller: v.caller(), Role: v.user.Role} }

// identifyClient gives each request its visitor, with the client's address. chi's RealIP would believe
// anyone's headers, so it is handed only an address that the peer has or that a trusted proxy vouches for.
func (s *server) identifyClient() func(http.Handler) http.Handler {
	vetAddress := s.addressVetter()
	return func(next http.Handler) http.Handler {
		//nolint:staticcheck // RealIP is deprecated for trusting headers, and gets none but the vetted one.
		return vetAddress(s.addVisitor(keepOnlyVettedAddress(middleware.RealIP(recordAddress(next)))))
	}
}

// addressVetter returns the middleware that puts a client's address in the context, if it can be trusted.
func (s *server) addressVetter() func(http.Handler) http.Handler {
	if len(s.TrustedProxies) == 0 {
		return middleware.ClientIPFromRemoteAddr
	}
	var prefixes []string
	for _, prefix := range s.TrustedProxies {
		prefixes = append(prefixes, prefix.String())
	}
	return middleware.ClientIPFromXFF(prefixes...)
}

// addVisitor must run before RealIP, which replaces the peer's address with the client's.
func (s *server) addVisitor(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := context.WithValue(r.Context(), visitorKey{}, &visitor{usesHTTPS: s.clientUsesHTTPS(r)})
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// keepOnlyVettedAddress replaces every header that RealIP reads.
func keepOnlyVettedAddress(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("True-Client-IP")
		r.Header.Del("X-Forwarded-For")
		r.Header.Set("X-Real-IP", middleware.GetClientIPAddr(r.Context()).WithZone("").String())
		next.ServeHTTP(w, r)
	})
}

func recordAddress(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Without a vetted address, RemoteAddr is still the proxy's own.
		if middleware.GetClientIP(r.Context()) != "" {
			visitorOf(r).ip, _ = netip.ParseAddr(r.RemoteAddr)
		}
		next.ServeHTTP(w, r)
	})
}

func (s *server) clientUsesHTTPS(r *http.Request) bool {
	if r.TLS != nil {
		return true
	}
	return s.fromTrustedProxy(r) && strings.EqualFold(r.Header.Get("X-Forwarded-Proto"), "https")
}

func (s *server) fromTrustedProxy(r *http.Request) bool {
	// An unreadable address gives the zero address, which no prefix holds.
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	peerIP := peer.Addr().Unmap().WithZone("")
	return slices.ContainsFunc(s.TrustedProxies, func(prefix netip.Prefix) bool { return prefix.Contains(peerIP) })
}
