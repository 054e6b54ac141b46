package bench

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"transport/test/kit"
)

// BenchmarkZabbix moves all of Zabbix's stock templates from one database to an empty one on the same server: with
// Zabbix's own API, and with Transport's commands. It needs Debian 12, whose packages of Zabbix it downloads and
// unpacks, and PHP with the extensions pgsql, mbstring and bcmath.
func BenchmarkZabbix(b *testing.B) {
	php := kit.Program(b, "php")
	transport := buildTransport(b)
	catalogFile := kit.Root("examples", "zabbix", "catalog.yaml")
	z := unpackZabbix(b)
	source := z.newDatabase()
	templates := strings.Fields(z.sql(source, templatesInOrder))
	steps := stopwatch{}
	for b.Loop() {
		var exported []string
		from, theirs := z.serve(php, source), z.newDatabase(withoutTemplates)
		steps.time("their-export", func() { exported = from.exportTemplates(templates) })
		to := z.serve(php, theirs)
		steps.time("their-import", func() { to.importTemplates(exported) })

		ours, bundle := z.newDatabase(withoutTemplates), filepath.Join(b.TempDir(), "templates.bundle")
		steps.time("export", func() {
			run(b, transport, "export", "--db", source, "--catalog", catalogFile,
				"--all", "--no-encrypt", "--out", bundle)
		})
		steps.time("import", func() {
			run(b, transport, "import", bundle, "--db", ours, "--catalog", catalogFile, "--yes")
		})
		for _, target := range []string{theirs, ours} {
			kit.Equal(b, "templates and their items", z.sql(target, countTemplates), z.sql(source, countTemplates))
		}
	}
	steps.report(b)
	for _, step := range []string{"export", "import"} {
		b.ReportMetric(steps["their-"+step].Seconds()/steps[step].Seconds(), "x-"+step)
	}
}

const (
	withoutTemplates = `TRUNCATE hosts, triggers CASCADE`
	// A host prototype links to other templates, which Zabbix must have imported before it.
	templatesInOrder = `SELECT h.hostid FROM hosts h
		LEFT JOIN (items i JOIN host_discovery d ON d.parent_itemid = i.itemid) ON i.hostid = h.hostid
		WHERE h.status = 3 GROUP BY h.hostid ORDER BY count(d.hostid) > 0, h.hostid`
	countTemplates = `SELECT count(DISTINCT hostid), count(itemid) FROM hosts h LEFT JOIN items USING (hostid)
		WHERE h.status = 3`
)

// zabbix is Debian's packages, unpacked in a temporary folder.
type zabbix struct {
	b    *testing.B
	root string
}

func unpackZabbix(b *testing.B) zabbix {
	b.Helper()
	z := zabbix{b: b, root: b.TempDir()}
	// The copy must look for its settings within itself, and not in /etc.
	const unpack = `set -e
		cd "$0"
		apt-get -qq download zabbix-server-pgsql zabbix-frontend-php
		for package in *.deb; do dpkg -x "$package" .; done
		sed -i "s|'/etc/zabbix/|__DIR__.'/|" usr/share/zabbix/include/classes/core/CConfigFile.php`
	kit.Program(b, "apt-get")
	run(b, "sh", "-c", unpack, z.root)
	return z
}

func (z zabbix) sql(dsn, statements string) string {
	z.b.Helper()
	return run(z.b, kit.Program(z.b, "psql"), "-XAtq1", "-v", "ON_ERROR_STOP=1",
		"-f", kit.Write(z.b, "script.sql", statements), dsn)
}

// newDatabase returns the DSN of one that is as Zabbix installs it, but for some changes.
func (z zabbix) newDatabase(changes ...string) string {
	z.b.Helper()
	dsn := kit.NewDatabase(z.b, kit.Postgres)
	for _, name := range []string{"schema", "images", "data"} {
		packed := kit.Read(z.b, filepath.Join(z.root, "usr/share/zabbix-server-pgsql", name+".sql.gz"))
		unpacked, err := gzip.NewReader(bytes.NewReader(packed))
		kit.Check(z.b, err)
		script, err := io.ReadAll(unpacked)
		kit.Check(z.b, err)
		z.sql(dsn, string(script))
	}
	z.sql(dsn, strings.Join(append(changes, "ANALYZE"), "; "))
	return dsn
}

// zabbixAPI is Zabbix's front end on one database, signed in to with its stock account.
type zabbixAPI struct {
	b            *testing.B
	url, session string
}

// serve starts the front end. It reads its settings at each call, so only the last one that was started may be used.
func (z zabbix) serve(php, dsn string) *zabbixAPI {
	z.b.Helper()
	database, err := url.Parse(dsn)
	kit.Check(z.b, err)
	const settings = `<?php $DB = ['TYPE' => 'POSTGRESQL', 'SERVER' => '%s', 'PORT' => '%s', 'DATABASE' => '%s',
		'USER' => '%s', 'PASSWORD' => '', 'SCHEMA' => '', 'DOUBLE_IEEE754' => true];`
	front := filepath.Join(z.root, "usr/share/zabbix")
	path := filepath.Join(front, "include/classes/core/zabbix.conf.php")
	text := fmt.Sprintf(settings, database.Hostname(), database.Port(), database.Path[1:], database.User.Username())
	kit.Check(z.b, os.WriteFile(path, []byte(text), 0o600))

	address := kit.FreeAddress(z.b)
	kit.Start(z.b, address, php, "-d", "memory_limit=-1", "-d", "post_max_size=0", "-d", "max_execution_time=0",
		"-d", "date.timezone=UTC", "-S", address, "-t", front)
	api := &zabbixAPI{b: z.b, url: "http://" + address + "/api_jsonrpc.php"}
	api.call("user.login", map[string]string{"username": "Admin", "password": "zabbix"}, &api.session)
	return api
}

func (a *zabbixAPI) call(method string, params, result any) {
	a.b.Helper()
	request, err := json.Marshal(struct {
		Version string `json:"jsonrpc"`
		ID      int    `json:"id"`
		Session string `json:"auth,omitempty"`
		Method  string `json:"method"`
		Params  any    `json:"params"`
	}{"2.0", 1, a.session, method, params})
	kit.Check(a.b, err)
	response, err := http.Post(a.url, "application/json", bytes.NewReader(request))
	kit.Check(a.b, err)
	defer response.Body.Close()
	var answer struct{ Result, Error json.RawMessage }
	kit.Check(a.b, json.NewDecoder(response.Body).Decode(&answer))
	kit.Equal(a.b, "the error of "+method, string(answer.Error), "")
	kit.Check(a.b, json.Unmarshal(answer.Result, result))
}

// exportTemplates gives each a text of its own, so that no call has to hold them all.
func (a *zabbixAPI) exportTemplates(ids []string) []string {
	a.b.Helper()
	exported := make([]string, len(ids))
	for i, id := range ids {
		options := map[string][]string{"templates": {id}}
		a.call("configuration.export", map[string]any{"format": "json", "options": options}, &exported[i])
	}
	return exported
}

func (a *zabbixAPI) importTemplates(exported []string) {
	a.b.Helper()
	rules := map[string]map[string]bool{}
	for _, kind := range []string{
		"discoveryRules", "graphs", "groups", "httptests", "items",
		"templateDashboards", "templateLinkage", "templates", "triggers", "valueMaps",
	} {
		rules[kind] = map[string]bool{"createMissing": true}
	}
	for _, template := range exported {
		a.call("configuration.import", map[string]any{"format": "json", "source": template, "rules": rules}, new(bool))
	}
}
