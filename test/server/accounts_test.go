package server

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"transport/internal/auth"
	"transport/test/kit"
)

const tokenOnPage = `(transport_\w+)<`

// onNode returns the same browser, whose requests reach another node. Cookies ignore ports.
func onNode(c *kit.Client, node *kit.Server) *kit.Client {
	moved := *c
	moved.URL = node.URL
	return &moved
}

// filledIn returns a way to send one form of a new accounts page, any number of times.
func filledIn(c *kit.Client, action string, pairs ...string) func(*kit.Client) kit.Answer {
	pairs = append(pairs, "nonce", c.Get("/accounts").Find(`name="nonce" value="(\w+)"`))
	return func(c *kit.Client) kit.Answer { return c.Post("/accounts/"+action, pairs...) }
}

// atOnce returns the answers to some requests that are sent at the same moment.
func atOnce(count int, send func(i int) kit.Answer) []kit.Answer {
	answers := make([]kit.Answer, count)
	var sending sync.WaitGroup
	for i := range answers {
		sending.Go(func() { answers[i] = send(i) })
	}
	sending.Wait()
	return answers
}

func bearer(s *kit.Server, token string) *kit.Client {
	c := kit.NewClient(s.T, s.URL)
	c.Header.Set("Authorization", "Bearer "+token)
	return c
}

func TestAPageMakesATokenOnlyForItsOwnUser(t *testing.T) {
	t.Parallel()
	s := serve(t)
	admin := s.SignIn("admin")
	for _, other := range []string{"viewer", "nobody"} {
		admin.Post("/accounts/token", "name", other, "days", "30", "label", "nightly").
			Want(http.StatusForbidden, "would act as someone else", `value="nightly"`, `value="30" selected`)
	}
	admin.Post("/accounts/token", "days", "30").Want(http.StatusOK, "acts as “admin”")
	s.Want(`SELECT account FROM transport_token`, "admin")
}

func TestATokenFormMakesOneTokenHoweverOftenItIsSent(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		e := kit.Plant(t, d)
		nodes := []*kit.Server{e.Serve(kit.Options{}), e.Serve(kit.Options{})}
		admin := nodes[0].SignIn("admin")
		send := filledIn(admin, "token", "name", "admin", "days", "0")
		answers := atOnce(4, func(i int) kit.Answer { return send(onNode(admin, nodes[i%2])) })
		token := answers[0].Find(tokenOnPage)
		for _, answer := range answers {
			kit.Equal(t, "the token", answer.Want(http.StatusOK).Find(tokenOnPage), token)
		}
		bearer(nodes[1], token).Get("/api/v1/history").Want(http.StatusOK)
		id := strings.Split(token, "_")[1]
		e.Want(`SELECT id FROM transport_token`, id)
		secret := strings.Split(token, "_")[2]
		kit.Lacks(t, strings.Join(e.DumpOwn(), "")+e.Log.String(), secret, fmt.Sprintf("%x", secret))

		e.Clock.Pass(auth.TokenShownFor + time.Second)
		kit.Lacks(t, send(admin).Want(http.StatusOK, "Earlier, at", "cannot be shown again").Body, token)
		e.Want(`SELECT id FROM transport_token`, id)

		send = filledIn(admin, "token", "name", "admin", "days", "0")
		second := send(admin).Find(tokenOnPage)
		admin.Post("/accounts/revoke", "id", strings.Split(second, "_")[1]).Want(http.StatusOK)
		kit.Lacks(t, send(admin).Want(http.StatusOK).Body, second)
		e.Want(`SELECT id FROM transport_token`, id)
	})
}

func TestEachAccountChangeIsMadeOnceAndConfirmedByName(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		e := kit.Plant(t, d)
		nodes := []*kit.Server{e.Serve(kit.Options{}), e.Serve(kit.Options{})}
		admin := nodes[0].SignIn("admin")
		nodes[0].Token("viewer")
		id := e.Rows(`SELECT id FROM transport_token`)[0]
		const changes = `SELECT id FROM transport_audit WHERE event = 'account_change'`
		for _, step := range [][]string{
			{"Added the account “anna” as a viewer", "add", "name", "Anna", "role", "viewer", "password", kit.Password},
			{"Changed the password of “anna”", "password", "name", "anna", "password", kit.Password},
			{"Made “anna” an admin", "role", "name", "anna", "role", "admin"},
			{"Revoked token " + id + " of “viewer”", "revoke", "id", id},
			{"Removed the account “anna”", "remove", "name", "anna"},
		} {
			before := len(e.Rows(changes))
			send := filledIn(admin, step[1], step[2:]...)
			for _, answer := range atOnce(2, func(i int) kit.Answer { return send(onNode(admin, nodes[i])) }) {
				answer.Want(http.StatusOK, step[0])
			}
			send(admin).Want(http.StatusOK, step[0])
			kit.Equal(t, "changes by "+step[1], len(e.Rows(changes))-before, 1)
		}
	})
}

func TestAChangeThatTakesItsOwnSendersAccessIsConfirmedToo(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		form        []string
		path, words string
	}{
		{[]string{"password", "password", "another long password"}, "/sign-in", "Changed the password of “admin”"},
		{[]string{"remove"}, "/sign-in", "Removed the account “admin”"},
		{[]string{"role", "role", "viewer"}, "/history", "Made “admin” a viewer"},
	} {
		s := serve(t)
		admin := s.SignIn("admin")
		admin.Post("/accounts/role", "name", "viewer", "role", "admin").Want(http.StatusOK)
		send := filledIn(admin, c.form[0], append(c.form[1:], "name", "admin")...)
		for range 2 {
			kit.Equal(t, "the page", send(admin).Want(http.StatusOK, c.words).Path, c.path)
		}
		admin.Post("/accounts/role", "name", "admin", "role", "admin")
		kit.Lacks(t, admin.Get("/accounts").Body, "Local accounts")
		kit.Lacks(t, kit.NewClient(t, s.URL).Get("/sign-in").Body, `id="message"`)
	}
}

func TestNoLinkConfirmsWhatItsOwnBrowserDidNotDo(t *testing.T) {
	t.Parallel()
	s := serve(t)
	admin, other := s.SignIn("admin"), s.SignIn("admin")
	admin.HTTP.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	link, err := url.Parse(admin.Post("/accounts/token", "days", "0").Header.Get("Location"))
	kit.Check(t, err)
	kit.Equal(t, "where the page moves", link.Fragment, "message")
	token := admin.Get(link.RequestURI()).Find(tokenOnPage)
	kit.Lacks(t, link.String(), strings.Split(token, "_")[2])
	for _, path := range []string{link.RequestURI(), "/accounts?saved", "/accounts?done=Removed", "/history?done=%00"} {
		kit.Lacks(t, other.Get(path).Want(http.StatusOK).Body, `id="message"`, token)
	}
}

func TestARefusedAccountFormKeepsAllButItsPassword(t *testing.T) {
	t.Parallel()
	admin := serve(t).SignIn("admin")
	refusal := admin.Post("/accounts/add", "name", "Viewer", "role", "admin", "password", kit.Password)
	refusal.Want(http.StatusBadRequest, "exists already", `value="Viewer"`, `value="admin" selected`)
	kit.Lacks(t, refusal.Body, kit.Password)
	admin.Post("/accounts/password", "name", "viewer", "password", "short").Want(http.StatusBadRequest, "<details open")
	admin.Post("/accounts/remove", "name", "gone").Want(http.StatusNotFound, "no local account “gone”")
	for _, form := range []string{"add", "password", "role", "remove", "revoke", "token"} {
		kit.Equal(t, "where "+form+" leads", admin.Get("/accounts/"+form).Want(http.StatusOK).Path, "/accounts")
	}
}

func TestEachSignInLockoutIsAuditedOnce(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		e := kit.Plant(t, d)
		nodes := []*kit.Server{e.Serve(proxied), e.Serve(proxied)}
		guess := func(i int, address, name string) kit.Answer {
			return from(kit.NewClient(t, nodes[i%2].URL), address).SignIn(name, "wrong")
		}
		const lockouts = `SELECT detail FROM transport_audit WHERE event = 'sign_in_lockout' ORDER BY id`
		for round := range 2 {
			for i := range 9 {
				guess(i, "203.0.113.1", "admin").Want(http.StatusUnauthorized)
			}
			kit.Equal(t, "lockouts below the limit", len(e.Rows(lockouts)), round)
			atOnce(4, func(i int) kit.Answer { return guess(i, "203.0.113.1", "admin") })
			guess(0, "203.0.113.2", "admin").Want(http.StatusTooManyRequests, "for this account")
			kit.Equal(t, "lockouts", len(e.Rows(lockouts)), round+1)
			kit.Has(t, e.Rows(lockouts)[round], "account admin is locked out until 20")
			e.Clock.Pass(15 * time.Minute)
		}
		for i := range 30 {
			guess(i, "203.0.113.3", fmt.Sprint("my password ", i/10)).Want(http.StatusUnauthorized)
		}
		guess(0, "203.0.113.3", "viewer").Want(http.StatusTooManyRequests, "from your address")
		all := strings.Join(e.Rows(lockouts), "\n")
		kit.Equal(t, "lockouts of the address", strings.Count(all, "address 203.0.113.3 is locked out"), 1)
		kit.Lacks(t, all, "my password")
	})
}
