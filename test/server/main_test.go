// Package server tests the wizard and the API over HTTP, through the real importer and database.
package server

import (
	"encoding/json"
	"net/http"
	"net/netip"
	"testing"

	"transport/internal/api"
	"transport/internal/fault"
	"transport/test/kit"
	"transport/web"
)

func TestMain(m *testing.M) { kit.Main(m) }

const secret = "hunter2-of-the-plant"

// source returns a small plant with a secret.
func source(t *testing.T) *kit.Env {
	t.Helper()
	e := kit.Plant(t, kit.SQLite)
	e.Exec(`
		INSERT INTO external_system (name, url, timeout_seconds, api_key)
		VALUES ('Orders', 'https://orders.example', 5, '` + secret + `')`)
	return e
}

func serve(t *testing.T) *kit.Server {
	t.Helper()
	return kit.Plant(t, kit.SQLite).Serve(kit.Options{})
}

// proxied trusts loopback as a proxy, so that a test can be any client.
var proxied = kit.Options{Web: func(c *web.Config) {
	c.TrustedProxies = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
}}

// from returns a copy of a client whose requests claim to be forwarded for an address.
func from(c *kit.Client, address string) *kit.Client {
	copied := *c
	copied.Header = c.Header.Clone()
	copied.Header.Set("X-Forwarded-For", address)
	return &copied
}

func preview(c *kit.Client, data []byte, passphrase string) kit.Answer {
	c.T.Helper()
	return c.Send("/api/v1/preview", data, "passphrase", passphrase)
}

// digestOf returns the digest of the plan that a review shows.
func digestOf(page kit.Answer) string {
	return page.Find(`name="digest" value="(\w+)"`)
}

// refused requires a problem with a code, and returns it.
func refused(t *testing.T, a kit.Answer, code fault.Code, words ...string) (p api.Problem) {
	t.Helper()
	a.Want(code.Status())
	kit.Equal(t, "content type", a.Header.Get("Content-Type"), "application/problem+json")
	kit.Check(t, json.Unmarshal([]byte(a.Body), &p))
	kit.Fault(t, p.Fault(), code, words...)
	waits := a.Status == http.StatusLocked ||
		a.Status == http.StatusTooManyRequests ||
		a.Status == http.StatusServiceUnavailable
	kit.Equal(t, "has Retry-After", a.Header.Get("Retry-After") != "", waits)
	kit.Equal(t, "has a plan", p.Plan != nil, a.Status == http.StatusConflict)
	return p
}
