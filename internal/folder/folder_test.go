package folder_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"transport/internal/bundle"
	"transport/internal/folder"
	"transport/test/kit"
)

const frozen = "testdata/format-1"

// works returns a database with the frozen folder's tables, in which scripts have run.
func works(t *testing.T, scripts ...string) *kit.Env {
	t.Helper()
	e := kit.New(t, kit.SQLite, frozenFile(t, "catalog.yaml"), frozenFile(t, "tables.sql"))
	e.Exec(scripts...)
	return e
}

// filledWorks returns the database of which the frozen folder is the export.
func filledWorks(t *testing.T) *kit.Env {
	t.Helper()
	return works(t, frozenFile(t, "rows.sql"))
}

func frozenFile(t testing.TB, name string) string {
	t.Helper()
	return string(kit.Read(t, filepath.Join(frozen, name)))
}

// sample is a copy of the frozen folder.
type sample struct {
	t   testing.TB
	dir string
}

func newSample(t testing.TB) sample {
	t.Helper()
	s := sample{t: t, dir: t.TempDir()}
	kit.Check(t, os.CopyFS(s.dir, os.DirFS(filepath.Join(frozen, "folder"))))
	return s
}

func (s sample) path(name string) string { return filepath.Join(s.dir, name) }

func (s sample) text(name string) string { return string(kit.Read(s.t, s.path(name))) }

func (s sample) files() map[string]string { return kit.FilesIn(s.t, s.dir) }

func (s sample) put(name, text string) {
	s.t.Helper()
	kit.Check(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	kit.Check(s.t, os.WriteFile(s.path(name), []byte(text), 0o600))
}

func (s sample) edit(name, old, replacement string) {
	s.t.Helper()
	kit.EditFile(s.t, s.path(name), old, replacement)
}

func (s sample) remove(name string) { kit.Check(s.t, os.RemoveAll(s.path(name))) }

func (s sample) rename(from, to string) {
	s.t.Helper()
	kit.Check(s.t, os.MkdirAll(filepath.Dir(s.path(to)), 0o700))
	kit.Check(s.t, os.Rename(s.path(from), s.path(to)))
}

// link moves a file or a folder out of the sample, leaves a link in its place, and returns where it is.
func (s sample) link(name string) string {
	s.t.Helper()
	outside := filepath.Join(s.t.TempDir(), "outside")
	kit.Check(s.t, os.Rename(s.path(name), outside))
	if err := os.Symlink(outside, s.path(name)); err != nil {
		kit.Missing(s.t, "the right to make links")
	}
	return outside
}

func (s sample) readError() error {
	_, err := folder.Read(s.dir, bundle.DefaultLimits)
	return err
}

func (s sample) hash() string {
	s.t.Helper()
	return kit.ContentOf(s.t, kit.Pack(s.t, s.dir)).Manifest.ContentHash
}

func sameFiles(t testing.TB, got, want map[string]string) {
	t.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		t.Fatalf("the files differ (-want +got):\n%s", difference)
	}
}

func TestTheFrozenFolderIsWhatAnExportWrites(t *testing.T) {
	sameFiles(t, kit.FilesIn(t, kit.Unpack(t, filledWorks(t).Bundle())), newSample(t).files())
}

func TestTheFrozenFolderImportsAsTheRowsThatItWasMadeFrom(t *testing.T) {
	source, target := filledWorks(t), works(t, `INSERT INTO area VALUES (70, 0, 'Yard')`)
	target.Import(kit.Pack(t, newSample(t).dir), "create_missing: true")
	for _, query := range []string{
		`SELECT name, title, quote(enabled), link_name, hex(script), typeof(rule) FROM pump`,
		`SELECT name, quote("limit"), quote(priority), quote(cost), quote(since) FROM alarm`,
		`SELECT m.name, quote(m.menu), p.name FROM menu m LEFT JOIN menu p ON p.id = m.parent_id`,
		`SELECT name, quote(anything) FROM setting`,
		`SELECT n.title, a.name FROM note n LEFT JOIN alarm a ON a.id = n.subject`,
	} {
		kit.Same(t, query, target.Rows(query), source.Rows(query))
	}
	target.Want(`SELECT panel FROM pump WHERE name = 'P1'`, `{"areas":[71,72],"home":71}`)
	target.Want(`SELECT command FROM step, pump WHERE rule = 'after #' || step.id || ', x << 1, ticket #77'`, "run")
	target.Want(`SELECT quote(value) FROM setting`, "'1e3'", "'smtp.example '", "NULL")
}
