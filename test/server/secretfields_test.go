package server

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"transport/test/kit"
)

const (
	hostTable = `
		CREATE TABLE host (id $ID, name $TEXT NOT NULL, psk $TEXT NOT NULL DEFAULT '', pin $TEXT NOT NULL DEFAULT '');
		CREATE TABLE mailer (id $ID, name $TEXT NOT NULL, password $TEXT NOT NULL);`
	hostCatalog = `
name: test
tables:
  host:   {key: [name], secret: [psk, pin]}
  mailer: {key: [name], secret: [password]}`
	thirtyHosts = `
		WITH RECURSIVE n (i) AS (SELECT 10 UNION ALL SELECT i + 1 FROM n WHERE i < 39)
		INSERT INTO host (name, psk) SELECT 'host' || i, 'hidden' FROM n;
		INSERT INTO mailer (name, password) VALUES ('smtp', 'hidden')`
)

func TestManyOptionalSecretsAreCountedAndOneCanStillBeSupplied(t *testing.T) {
	t.Parallel()
	data := kit.New(t, kit.SQLite, hostCatalog, hostTable, thirtyHosts).Bundle()
	s := kit.New(t, kit.SQLite, hostCatalog, hostTable).Serve(kit.Options{})
	c := s.SignIn("admin")
	fields := func(page kit.Answer) int { return strings.Count(page.Body, `type="password"`) }

	page := c.Upload(data).Act("unlock").Want(http.StatusOK, "host.psk", "in 30 new rows", "Required")
	kit.Equal(t, "the fields beside the counts", fields(page), 1)
	required := page.Find(`name="(value_\w+)"`)

	column := c.Get(page.Find(`id="secrets-0" class="link" name="then" value="([^"]*)"`))
	kit.Equal(t, "the fields on a page of one column", fields(column), 10)
	found := column.Act("map?secret=host.psk", "do", "search-secrets", "secret_q", "HOST27").Want(http.StatusOK)
	kit.Equal(t, "the fields that fit the search", fields(found), 1)
	found.Act("map?secret=host.psk&secret_q=none", "do", "search-secrets").Want(http.StatusOK, "No new row with this")

	typed := []string{"do", "continue", found.Find(`name="(value_\w+)"`), "typed psk", required, "typed password"}
	review := found.Act("map", typed...).Want(http.StatusOK, "Review and apply", "in 29 new rows", "host27")
	kit.Equal(t, "the fields of the supplied secrets", fields(review), 2)
	report := c.Get("/import/report?session=" + url.QueryEscape(review.Session()))
	report.Want(http.StatusOK, "host.psk (29 rows), host.pin (30 rows)")
	kit.Lacks(t, report.Body, "not given")

	review.Start().Outcome().Want(http.StatusOK, "is complete")
	s.Want(`SELECT name, psk FROM host WHERE psk <> ''`, "host27|typed psk")
}
