// Package real moves two real applications' configuration with the example catalogs, and has judges that
// know nothing of Transport say whether it arrived.
package real

import (
	"encoding/json"
	"io/fs"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"transport/internal/api"
	"transport/test/kit"
)

func TestMain(m *testing.M) { kit.Main(m) }

// application is one of those in the test data's folder "real", set up twice.
type application struct {
	t                   *testing.T
	folder, program     string
	catalog, passphrase string
	// staging and production are the DSNs.
	staging, production string
}

func setUp(t *testing.T, name string) *application {
	t.Helper()
	a := &application{
		t:          t,
		folder:     kit.Data(t, "real", name),
		catalog:    kit.Root("examples", name, "catalog.yaml"),
		passphrase: kit.Write(t, "passphrase", kit.Passphrase),
	}
	kit.Program(t, "psql")
	kit.Program(t, "python3")
	a.program = once("program", a.build)
	originals := strings.Fields(once(name, a.makeOriginals))
	a.staging, a.production = kit.CopyPostgres(t, originals[0]), kit.CopyPostgres(t, originals[1])
	return a
}

// prepared has a [preparation] for each name.
var prepared sync.Map

type preparation struct {
	sync.Mutex
	result string
}

// once returns what prepare returned to the first test that asked by a name. If that test failed, the next tries.
func once(name string, prepare func() string) string {
	entry, _ := prepared.LoadOrStore(name, &preparation{})
	p := entry.(*preparation)
	p.Lock()
	defer p.Unlock()
	if p.result == "" {
		p.result = prepare()
	}
	return p.result
}

func (a *application) build() (program string) {
	a.t.Helper()
	program = filepath.Join(kit.SharedDir(a.t), "transport")
	// The race detector would make these many rows slow, and other tests run the same code under it.
	a.run(0, "go", "build", "-race=false", "-o", program, kit.Root())
	return program
}

// makeOriginals returns the DSNs of a staging and a production, which tests copy and never change.
func (a *application) makeOriginals() string {
	a.t.Helper()
	return a.run(0, filepath.Join(a.folder, "setup"), kit.SharedPostgres(a.t))
}

// run requires a program to exit with a code, and returns its standard output.
func (a *application) run(code int, program string, args ...string) string {
	a.t.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(a.t.Context(), program, args...)
	command.Stderr = &stderr
	output, err := command.Output()
	if command.ProcessState.ExitCode() != code {
		a.t.Fatalf("%s: %v, want exit code %d\n%.4000s\n%.4000s", command, err, code, &stderr, output)
	}
	return string(output)
}

func (a *application) transport(dsn string, args ...string) string {
	a.t.Helper()
	return a.run(0, a.program, append(args, "--db", dsn, "--catalog", a.catalog)...)
}

func (a *application) sql(dsn, statements string) string {
	a.t.Helper()
	return a.run(0, kit.Program(a.t, "psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", statements, dsn)
}

func (a *application) export(args ...string) (path string) {
	a.t.Helper()
	path = filepath.Join(a.t.TempDir(), "staging.bundle")
	a.transport(a.staging, append([]string{"export", "--out", path, "--passphrase-file", a.passphrase}, args...)...)
	return path
}

// plan runs a command on production that prints a plan.
func (a *application) plan(args ...string) (p api.Plan) {
	a.t.Helper()
	kit.Check(a.t, json.Unmarshal([]byte(a.transport(a.production, append(args, "--json")...)), &p))
	return p
}

// importBundle also requires that a second import would change nothing.
func (a *application) importBundle(path string, flags ...string) api.Plan {
	a.t.Helper()
	p := a.plan(append([]string{"import", path, "--passphrase-file", a.passphrase, "--yes"}, flags...)...)
	again := a.plan("preview", path, "--passphrase-file", a.passphrase)
	kit.Equal(a.t, "what a second import would change", again.Summary.Changes()+len(again.Secrets), 0)
	return p
}

func (a *application) undo(p api.Plan) {
	a.t.Helper()
	a.plan("undo", strconv.FormatInt(p.ImportID, 10), "--yes", "--allow-deletes")
}

// judge requires an exit code of the judge, and returns what it says.
func (a *application) judge(code int, args ...string) string {
	a.t.Helper()
	return a.run(code, filepath.Join(a.folder, "judge"), append([]string{a.staging, a.production}, args...)...)
}

// dump returns a hash of each of production's tables, but for Transport's and one more.
func (a *application) dump(except string) []string {
	a.t.Helper()
	queries := a.sql(a.production, `
		SELECT format('SELECT %L, md5(string_agg(t::text, chr(10) ORDER BY t::text)) FROM %1$I t;', tablename)
		FROM pg_tables
		WHERE schemaname = 'public' AND tablename !~ '^transport_' AND tablename <> '`+except+`'
		ORDER BY tablename`)
	return strings.Split(a.sql(a.production, queries), "\n")
}

func TestNothingButTheExamplesAndTheirTestsNamesEitherApplication(t *testing.T) {
	t.Parallel()
	names := regexp.MustCompile(`(?i)zabbix|netbox`)
	for _, folder := range []string{"internal", "web", "views", "static", "migrations"} {
		kit.Check(t, filepath.WalkDir(kit.Root(folder), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && names.Match(kit.Read(t, path)) {
				t.Errorf("%s names an application", path)
			}
			return err
		}))
	}
}
