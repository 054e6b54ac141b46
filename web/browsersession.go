package web

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/alexedwards/scs/v2"

	"transport/internal/auth"
	"transport/internal/database"
	"transport/internal/importsession"
)

// A browser session holds the id of its sign-in, that of its import session, and when that was opened.
const (
	signInKey       = "sign_in"
	importKey       = "import"
	importOpenedKey = "import_opened"
)

// unsafeInName matches what is kept out of the name of a cookie or a file.
var unsafeInName = regexp.MustCompile(`[^\w-]+`)

func newBrowserSessions(db *database.DB, environment string) *scs.SessionManager {
	return &scs.SessionManager{
		Store:    auth.SessionStore{DB: db},
		Lifetime: auth.SignInLifetime,
		Codec:    scs.GobCodec{},
		Cookie:   scs.SessionCookie{Name: cookieName(environment)},
	}
}

// cookieName differs for each environment, because cookies ignore ports and two environments may share a host.
func cookieName(environment string) string {
	name := "transport_" + unsafeInName.ReplaceAllString(environment, "_")
	// The hash keeps apart names that differ only in the characters that were replaced.
	if unsafeInName.MatchString(environment) {
		name += fmt.Sprintf("_%.4x", sha256.Sum256([]byte(environment)))
	}
	return name
}

// loadBrowserSession loads the session that the cookie names, and finds who is signed in. It never
// saves the session: scs saves one whole, so a slow request could undo what a newer one has saved.
func (s *server) loadBrowserSession(next http.Handler) http.Handler {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		var token string
		if cookie, err := r.Cookie(s.browserSessions.Cookie.Name); err == nil {
			token = cookie.Value
		}
		ctx, err := s.browserSessions.Load(r.Context(), token)
		if err != nil {
			return err
		}
		if err := s.identifyUser(ctx, visitorOf(r)); err != nil {
			return err
		}
		next.ServeHTTP(w, r.WithContext(ctx))
		return nil
	})
}

// identifyUser gives the visitor the user of the browser session's sign-in, if that is still valid.
func (s *server) identifyUser(ctx context.Context, client *visitor) error {
	signInID := s.browserSessions.GetString(ctx, signInKey)
	if signInID == "" {
		return nil
	}
	user, valid, err := s.Gate.BySignIn(ctx, signInID)
	if err != nil {
		return err
	}
	if valid {
		client.user = user
		client.signInID = signInID
	}
	// A sign-in that has ended or lost the right to import can no longer reach its import session.
	if !client.has(auth.ToOperate) {
		s.Importer.Sessions.AbandonOwner(signInID, importsession.SignedOut)
	}
	return nil
}

// importSessionID returns the id of the import session that the browser opened last, which may have ended.
func (s *server) importSessionID(r *http.Request) string {
	return s.browserSessions.GetString(r.Context(), importKey)
}

func (s *server) setCookie(w http.ResponseWriter, r *http.Request, token string, expires time.Time) {
	setCookie(w, r, s.browserSessions.Cookie.Name, token, expires)
}

func setCookie(w http.ResponseWriter, r *http.Request, name, value string, expires time.Time) {
	//nolint:gosec // The cookie is Secure wherever the browser uses HTTPS. On plain HTTP it would be dropped.
	http.SetCookie(w, &http.Cookie{
		Name:     name,
		Value:    value,
		Path:     "/",
		Expires:  expires,
		HttpOnly: true,
		Secure:   visitorOf(r).usesHTTPS,
		SameSite: http.SameSiteLaxMode,
	})
}

func (s *server) expireCookie(w http.ResponseWriter, r *http.Request) {
	s.setCookie(w, r, "", time.Unix(1, 0))
}
