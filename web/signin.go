package web

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/alexedwards/scs/v2"

	"transport/internal/auth"
	"transport/internal/database"
	"transport/internal/fault"
	"transport/internal/importsession"
	"transport/views"
)

// What a browser session holds.
const (
	signInKey = "sign_in"
	importKey = "import"
)

var unsafeInName = regexp.MustCompile(`[^\w-]+`)

func newBrowserSessions(db *database.DB, environment string) *scs.SessionManager {
	sessions := &scs.SessionManager{Store: auth.SessionStore{DB: db}, Lifetime: auth.SignInLifetime, Codec: scs.GobCodec{}}
	// Cookies ignore ports, so two environments on one host need two names.
	sessions.Cookie.Name = "transport_" + unsafeInName.ReplaceAllString(environment, "_")
	if unsafeInName.MatchString(environment) {
		sessions.Cookie.Name += fmt.Sprintf("_%.4x", sha256.Sum256([]byte(environment)))
	}
	return sessions
}

// browserSession loads the scs session and finds who is signed in. It never saves:
// scs saves a session whole, so a slow request could undo a newer one.
func (s *server) browserSession(next http.Handler) http.Handler {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		var token string
		if cookie, err := r.Cookie(s.browsers.Cookie.Name); err == nil {
			token = cookie.Value
		}
		ctx, err := s.browsers.Load(r.Context(), token)
		if err != nil {
			return err
		}
		if id := s.browsers.GetString(ctx, signInKey); id != "" {
			switch user, valid, err := s.Gate.BySignIn(ctx, id); {
			case err != nil:
				return err
			case valid:
				visitOf(r).user, visitOf(r).signIn = user, id
			}
			if visitOf(r).user.Role != auth.Admin {
				s.Importer.Sessions.AbandonOwner(id, importsession.SignedOut)
			}
		}
		next.ServeHTTP(w, r.WithContext(ctx))
		return nil
	})
}

func (s *server) setCookie(w http.ResponseWriter, r *http.Request, token string, expires time.Time) {
	//nolint:gosec // Secure wherever the browser uses HTTPS; it would be dropped on plain HTTP
	http.SetCookie(w, &http.Cookie{
		Name: s.browsers.Cookie.Name, Value: token, Path: "/", Expires: expires,
		HttpOnly: true, Secure: visitOf(r).secure, SameSite: http.SameSiteLaxMode,
	})
}

func permits(user auth.User, role auth.Role) error {
	if role == auth.Admin && user.Role != auth.Admin {
		return fault.New(fault.Forbidden, "This needs the admin role, and “%s” is a viewer. Ask an administrator.", user.Name)
	}
	return nil
}

func (s *server) require(role auth.Role) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return s.handle(func(w http.ResponseWriter, r *http.Request) error {
			switch user := visitOf(r).user; {
			case user.Name == "" && fromHtmx(r):
				w.Header().Set("HX-Redirect", "/sign-in")
				w.WriteHeader(http.StatusUnauthorized)
			case user.Name == "" && r.Method == http.MethodGet && r.URL.Path != "/":
				http.Redirect(w, r, address("/sign-in", nil, "next", r.URL.RequestURI()), http.StatusSeeOther)
			case user.Name == "":
				http.Redirect(w, r, "/sign-in", http.StatusSeeOther)
			case permits(user, role) != nil:
				return permits(user, role)
			default:
				next.ServeHTTP(w, r)
			}
			return nil
		})
	}
}

func (s *server) signInPage(w http.ResponseWriter, r *http.Request) error {
	return s.showSignIn(w, r, nil)
}

func (s *server) showSignIn(w http.ResponseWriter, r *http.Request, err error) error {
	status, message := s.explain(w, r, err)
	return s.page(w, r, status, views.Frame{Title: "Sign in"}, views.SignIn(s.environment, r.PostForm.Get("name"), r.Form.Get("next"), message))
}

func (s *server) signIn(w http.ResponseWriter, r *http.Request) error {
	ctx, v := r.Context(), visitOf(r)
	id, err := s.Gate.SignIn(ctx, auth.Attempt{Name: r.PostForm.Get("name"), Password: r.PostForm.Get("password"), Address: v.address()})
	if err != nil {
		return s.showSignIn(w, r, err)
	}
	s.Importer.Sessions.AbandonOwner(v.signIn, importsession.SignedOut)
	if err := s.browsers.RenewToken(ctx); err != nil {
		return err
	}
	s.browsers.Remove(ctx, importKey)
	s.browsers.Put(ctx, signInKey, id)
	token, expires, err := s.browsers.Commit(ctx)
	if err != nil {
		return err
	}
	s.setCookie(w, r, token, expires)
	redirect(w, r, r.Form.Get("next"))
	return nil
}

// redirect leads to a page of this server, whatever to says.
func redirect(w http.ResponseWriter, r *http.Request, to string) {
	if !strings.HasPrefix(to, "/") || strings.HasPrefix(to, "//") || strings.ContainsFunc(to, func(c rune) bool { return c == '\\' || c < ' ' }) {
		to = "/"
	}
	http.Redirect(w, r, to, http.StatusSeeOther) //nolint:gosec // it is a local path by now
}

func (s *server) signOut(w http.ResponseWriter, r *http.Request) error {
	v := visitOf(r)
	s.Importer.Sessions.AbandonOwner(v.signIn, importsession.SignedOut)
	if err := s.Gate.SignOut(r.Context(), v.caller(), v.signIn); err != nil {
		return err
	}
	if err := s.browsers.Destroy(r.Context()); err != nil {
		return err
	}
	s.setCookie(w, r, "", time.Unix(1, 0))
	redirect(w, r, "/sign-in")
	return nil
}
