package server

import (
	"encoding/csv"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"transport/internal/auth"
	"transport/internal/fault"
	"transport/test/kit"
)

func TestAChangeToAnAccountReachesItsOpenSessionsAtOnce(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		e := kit.Plant(t, d)
		s := e.Serve(kit.Options{})
		otherNode := e.Serve(kit.Options{})
		admin := otherNode.SignIn("admin")
		change := func(action string, pairs ...string) {
			admin.Post("/accounts/"+action, append(pairs, "name", "operator")...).Want(http.StatusOK, "“operator”")
		}
		change("add", "role", "admin", "password", kit.Password)
		operator := s.SignIn("Operator")
		token := s.Token("operator")
		operator.Upload(source(t).Locked()).Want(http.StatusOK)

		change("role", "role", "viewer")
		operator.Get("/import").Want(http.StatusForbidden)
		kit.Equal(t, "open sessions", s.Open(), "0")
		refused(t, token.Send("/api/v1/import", nil), fault.Forbidden)

		change("password", "password", kit.Password)
		kit.Equal(t, "after a new password", operator.Get("/history").Path, "/sign-in")

		operator = s.SignIn("operator")
		change("remove")
		change("add", "role", "viewer", "password", kit.Password)
		kit.Equal(t, "after a removal", operator.Get("/history").Path, "/sign-in")
		refused(t, token.Get("/api/v1/history"), fault.Unauthenticated)
		admin.Post("/accounts/remove", "name", "admin").Want(http.StatusBadRequest, "last local administrator")
	})
}

func TestTokensAndPasswordsAreStoredHashedAndExpire(t *testing.T) {
	t.Parallel()
	s := serve(t)
	admin := s.SignIn("admin")
	token := admin.Post("/accounts/token", "name", "admin", "days", "1").Find(`(transport_\w+)<`)
	everything := admin.Get("/accounts").Body + strings.Join(s.DumpOwn(), "") + s.Log.String()
	kit.Lacks(t, everything, token, kit.Password, cookie(admin).Value)
	kit.Has(t, s.Rows(`SELECT password_hash FROM transport_account`)[0], "$argon2id$")
	c := kit.NewClient(t, s.URL)
	c.Header.Set("Authorization", "bearer "+token)
	s.Clock.Pass(auth.SignInLifetime)
	c.Get("/api/v1/history").Want(http.StatusOK)
	kit.Equal(t, "after a sign-in's lifetime", admin.Get("/history").Path, "/sign-in")
	s.Clock.Pass(12 * time.Hour)
	refused(t, c.Get("/api/v1/history"), fault.Unauthenticated)
}

func cookie(c *kit.Client) *http.Cookie {
	// The URL came from a listener, so it parses.
	address, _ := url.Parse(c.URL)
	return c.HTTP.Jar.Cookies(address)[0]
}

func TestASignInRenewsTheTokenAndASignOutCannotBeUndone(t *testing.T) {
	t.Parallel()
	s := serve(t)
	c := s.SignIn("viewer")
	before := cookie(c)
	c.SignIn("admin", kit.Password)
	thief := kit.NewClient(t, s.URL)
	thief.Header.Set("Cookie", before.String())
	kit.Equal(t, "with the token from before", thief.Get("/history").Path, "/sign-in")

	thief.Header.Set("Cookie", cookie(c).String())
	s.Exec(`CREATE TABLE slow AS SELECT * FROM transport_browser_session`)
	c.Post("/sign-out")
	// A slow request would save the browser's session again like this, after the sign-out.
	s.Exec(`INSERT INTO transport_browser_session SELECT * FROM slow`)
	kit.Equal(t, "after the sign-out", thief.Get("/history").Path, "/sign-in")
}

func TestTheCookieIsSecureOnlyWhereATrustedProxySaysHTTPS(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		options kit.Options
		secure  bool
	}{
		{options: proxied, secure: true},
		{options: kit.Options{}, secure: false},
	} {
		c := kit.NewClient(t, kit.Plant(t, kit.SQLite).Serve(test.options).URL)
		c.HTTP.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		c.Header.Set("X-Forwarded-Proto", "https")
		set := c.SignIn("admin", kit.Password).Header.Get("Set-Cookie")
		kit.Has(t, set, "transport_test=", "HttpOnly", "SameSite=Lax")
		kit.Equal(t, "secure", strings.Contains(set, "Secure"), test.secure)
	}
}

func TestTheCookieIsSecureOnTheServersOwnTLS(t *testing.T) {
	t.Parallel()
	secure := httptest.NewTLSServer(serve(t).Routes)
	defer secure.Close()
	c := kit.NewClient(t, secure.URL)
	c.HTTP = secure.Client()
	c.HTTP.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	kit.Has(t, c.SignIn("admin", kit.Password).Header.Get("Set-Cookie"), "; Secure")
}

func TestPagesAreProtectedFromOtherSites(t *testing.T) {
	t.Parallel()
	s := serve(t)
	c := s.SignIn("admin")
	h := c.Get("/import").Header
	kit.Equal(t, "headers", h.Get("Cache-Control")+" "+h.Get("Referrer-Policy"), "no-store same-origin")
	kit.Has(t, h.Get("Content-Security-Policy"), "default-src 'self'", "frame-ancestors 'none'")
	kit.Lacks(t, h.Get("Content-Security-Policy"), "unsafe")
	c.HTTP.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	for next, want := range map[string]string{
		"/audit?q=x":                "/audit?q=x",
		"//elsewhere.invalid":       "/",
		"/\\elsewhere.invalid":      "/",
		"https://elsewhere.invalid": "/",
		"/\t/elsewhere.invalid":     "/",
		"/a/../\\elsewhere.invalid": "/",
	} {
		answer := c.Post("/sign-in", "name", "admin", "password", kit.Password, "next", next)
		kit.Equal(t, "after a sign-in", answer.Header.Get("Location"), want)
	}
	c.Header.Set("Sec-Fetch-Site", "cross-site")
	c.Post("/accounts/remove", "name", "viewer").Want(http.StatusForbidden, "another site")
}

func TestTheAuditFileHoldsEveryEventAndNoFormula(t *testing.T) {
	t.Parallel()
	s := serve(t)
	kit.NewClient(t, s.URL).SignIn("my password by mistake", "x")
	admin := s.SignIn("admin")
	admin.Post("/accounts/add", "name", "=cmd();+1", "role", "admin", "password", kit.Password)
	c := s.SignIn("=cmd();+1")
	c.Upload(source(t).Locked()).Review().Start().Outcome()
	c.Post("/history/1/undo").Start().Outcome().Want(http.StatusOK, "1 deleted")
	c.Post("/sign-out")
	file := admin.Get("/audit.csv").Want(http.StatusOK, "'=cmd();'+1").Body
	rows, err := csv.NewReader(strings.NewReader(file)).ReadAll()
	kit.Check(t, err)
	beginsFormula := func(cell string) bool { return strings.IndexAny(cell, "=+-@") == 0 }
	var events []string
	for _, row := range rows[1:] {
		events = append(events, row[1])
		kit.Equal(t, "a cell begins a formula", slices.ContainsFunc(row, beginsFormula), false)
	}
	kit.Same(t, "events", events, strings.Fields(
		"sign_out undo import sign_in account_change sign_in sign_in_failed account_change account_change"))
	kit.Lacks(t, file, "by mistake")
	kit.Equal(t, "a search for a wildcard", strings.Count(admin.Get("/audit.csv?q=%25").Body, "\n"), 1)
}

func TestReadinessFollowsTheDatabase(t *testing.T) {
	t.Parallel()
	cluster := kit.NewCluster(t)
	s := kit.Open(t, cluster.NewDatabase(t), "test", "").Serve(kit.Options{})
	c := s.Token("admin")
	c.Get("/readyz").Want(http.StatusOK)
	cluster.Crash(t)
	c.Get("/readyz").Want(http.StatusServiceUnavailable)
	c.Get("/healthz").Want(http.StatusOK)
	for _, path := range []string{"/api/v1/preview", "/api/v1/import"} {
		refused(t, c.Send(path, nil), fault.DatabaseUnavailable)
	}
	cluster.Start(t)
	c.Get("/readyz").Want(http.StatusOK)
}

func TestAViewerSeesNoTypedValueThatWasMarkedSecretLater(t *testing.T) {
	t.Parallel()
	const tables = `CREATE TABLE pump (id $ID, name $TEXT NOT NULL, address $TEXT)`
	const local = "{name: test, tables: {pump: {key: [name], local: [address]}}}"
	const marked = "{name: test, tables: {pump: {key: [name], local: [address], secret: [address]}}}"
	data := kit.New(t, kit.SQLite, local, tables, `INSERT INTO pump (name) VALUES ('P1')`).Bundle()
	for catalog, shown := range map[string]bool{local: true, marked: false} {
		target := kit.New(t, kit.SQLite, local, tables)
		target.Import(data, "values: [{table: pump, key: [P1], set: {address: 'opc://user:hunter4@plc'}}]")
		server := target.Under(catalog).Serve(kit.Options{})
		viewer := server.SignIn("viewer")
		for _, answer := range []kit.Answer{
			viewer.Get("/history/1"),
			viewer.Get("/history/1/choices.yaml"),
			viewer.Get("/history/1/entity?n=0"),
			server.Token("viewer").Get("/api/v1/history/1"),
		} {
			kit.Equal(t, "the value is shown", strings.Contains(answer.Want(http.StatusOK).Body, "hunter4"), shown)
		}
	}
}
