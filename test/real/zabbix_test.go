package real

import (
	"archive/zip"
	"compress/gzip"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"filippo.io/age"

	"transport/internal/api"
	"transport/test/kit"
)

const (
	linux = "Linux by Zabbix agent"
	// ownHost reads production's real host, with all that it has.
	ownHost = `
		SELECT h, m, i, f, t, g FROM hosts h JOIN hostmacro m USING (hostid) JOIN items i USING (hostid)
		JOIN functions f USING (itemid) JOIN triggers t USING (triggerid) JOIN graphs_items g USING (itemid)
		WHERE h.host = 'Plant gateway'`
)

func TestZabbixsTemplatesArriveAreUpdatedAndAreTakenBack(t *testing.T) {
	t.Parallel()
	kit.Program(t, "apt-get")
	a := setUp(t, "zabbix")
	a.transport(a.staging, "catalog", "check", "--strict")
	// An undo lowers no counter.
	dump := func() []string { return a.dump("ids") }
	before, host := dump(), a.sql(a.production, ownHost)
	kit.Has(t, host, "production-secret")

	one := a.importBundle(a.export("--select", "hosts:"+linux+"/*", "--with", "triggers", "--with", "graphs"))
	kit.Has(t, a.judge(0, linux), "faults=0 same=1/1")
	requireNamesInExpressions(t, one)
	a.undo(one)
	kit.Same(t, "production after the undo of one template", dump(), before)

	requireNoSecret(t, a.export("--all"))
	first := a.importBundle(a.export("--all", "--include-secrets"))
	kit.Has(t, a.judge(0), "faults=0 same=325/325 secrets_arrived=27/27")
	kit.Equal(t, "production's own host", a.sql(a.production, ownHost), host)
	imported := dump()

	// A trigger gets a function before its first, an item another key, and a macro another value.
	a.sql(a.staging, `
		CREATE TEMP TABLE chosen AS
			SELECT triggerid, itemid, hostid FROM functions JOIN items USING (itemid) JOIN hosts USING (hostid)
			WHERE host = '`+linux+`' AND key_ = 'system.uptime';
		INSERT INTO functions SELECT 1, itemid, triggerid, 'max', '$,5m' FROM chosen;
		UPDATE triggers SET expression = expression || ' and {1}>0' WHERE triggerid = (SELECT triggerid FROM chosen);
		UPDATE items SET key_ = 'system.uptime[]' WHERE itemid = (SELECT itemid FROM chosen);
		UPDATE hostmacro SET value = '95' WHERE hostid = (SELECT hostid FROM chosen) AND macro = '{$CPU.UTIL.CRIT}'`)
	a.judge(1, linux)
	second := a.importBundle(a.export("--all"), "--allow-deletes")
	kit.Equal(t, "what changes", fmt.Sprint(second.Summary.Create, second.Summary.Update), "0 2")
	kit.Has(t, a.judge(0, linux), "faults=0 same=1/1")

	a.undo(second)
	kit.Same(t, "production after one undo", dump(), imported)
	a.undo(first)
	kit.Same(t, "production after both", dump(), before)
}

func requireNamesInExpressions(t *testing.T, p api.Plan) {
	t.Helper()
	var expressions string
	for _, e := range p.Entities {
		for _, change := range e.Changes {
			for _, column := range change.Columns {
				if change.Table == "triggers" && strings.HasSuffix(column.Name, "expression") {
					expressions += column.After.Text + "\n"
				}
			}
		}
	}
	kit.Has(t, expressions, "system.uptime")
	kit.Equal(t, "an id in an expression", regexp.MustCompile(`\{\d+\}`).FindString(expressions), "")
}

// requireNoSecret opens a bundle without Transport's help, and looks for the values that setup gives.
func requireNoSecret(t *testing.T, path string) {
	t.Helper()
	archive, err := zip.OpenReader(path)
	kit.Check(t, err)
	defer func() { kit.Check(t, archive.Close()) }()
	encrypted, err := archive.Open("content.jsonl.gz.age")
	kit.Check(t, err)
	identity, err := age.NewScryptIdentity(kit.Passphrase)
	kit.Check(t, err)
	packed, err := age.Decrypt(encrypted, identity)
	kit.Check(t, err)
	unpacked, err := gzip.NewReader(packed)
	kit.Check(t, err)
	content, err := io.ReadAll(unpacked)
	kit.Check(t, err)
	kit.Has(t, string(content), "{$CPU.UTIL.CRIT}")
	kit.Lacks(t, string(content), "staging-secret")
}
