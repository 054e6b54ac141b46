package cluster

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"transport/internal/plant"
	"transport/test/kit"
)

// crashedFile returns a SQLite file and its journal as a writer leaves them that is killed in the
// middle of a transaction, with a bundle of what was committed.
// Its tests cannot run in parallel: SQLite would borrow other connections' cache, and write nothing yet.
func crashedFile(t *testing.T) (path, bundle string) {
	t.Helper()
	e := kit.Plant(t, kit.SQLite)
	kit.Check(t, plant.FillStaging(t.Context(), e.DB))
	bundle = kit.Write(t, "x.bundle", e.Bundle())
	tx, err := e.DB.BeginTx(t.Context(), nil)
	kit.Check(t, err)
	// With so small a cache, changed pages reach the file before the commit.
	const change = `PRAGMA cache_size = 1; DELETE FROM binding; UPDATE instance SET name = name || '!'`
	_, err = tx.ExecContext(t.Context(), change)
	kit.Check(t, err)
	path = kit.Write(t, "crashed.db", kit.Read(t, e.DSN))
	journal := kit.Read(t, e.DSN+"-journal")
	// A journal begins with zeros until the first page reaches the file.
	kit.Equal(t, "the journal is hot", journal[0] != 0, true)
	kit.Check(t, os.WriteFile(path+"-journal", journal, 0o600))
	kit.Check(t, tx.Rollback())
	return path, bundle
}

func TestACommandThatOnlyReadsGetsPastAHotJournal(t *testing.T) {
	path, bundle := crashedFile(t)
	kit.Has(t, transport(t, "preview", bundle, "--db", path), "0 to create, 0 to update, 290 unchanged")
	path, _ = crashedFile(t)
	kit.Has(t, transport(t, "history", "--db", path), "No imports")
	path, _ = crashedFile(t)
	transport(t, "export", "--db", path, "--all", "--no-encrypt", "--out", filepath.Join(t.TempDir(), "y.bundle"))
}

func TestAReaderWhoCannotRollAHotJournalBackIsToldOfIt(t *testing.T) {
	path, _ := crashedFile(t)
	kit.Check(t, os.Chmod(path, 0o400))
	args := []string{os.Args[0], "history", "--db", path}
	if os.Geteuid() == 0 {
		// Without this, root may write any file.
		args = append([]string{kit.Program(t, "setpriv"), "--bounding-set=-dac_override"}, args...)
	}
	output, err := exec.CommandContext(t.Context(), args[0], args[1:]...).CombinedOutput()
	kit.Equal(t, "the command fails", err != nil, true)
	kit.Has(t, string(output), "hot journal", "Do not delete")
	kit.Lacks(t, string(output), "Grant the missing right")
}

func TestAnotherUsersFileInWALIsLeftWithoutFilesThatWouldStopItsWrites(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file to another user")
	}
	e := kit.Plant(t, kit.SQLite)
	kit.Check(t, e.DB.Serve(t.Context()))
	path := kit.Write(t, "theirs.db", kit.Read(t, e.DSN))
	const nobody = 65534
	kit.Check(t, errors.Join(os.Chown(path, nobody, nobody), os.Chmod(path, 0o644))) //nolint:gosec // Others read it.
	for _, command := range []string{"doctor", "history"} {
		args := []string{"--bounding-set=-dac_override", os.Args[0], command, "--db", path}
		output, _ := exec.CommandContext(t.Context(), kit.Program(t, "setpriv"), args...).CombinedOutput()
		kit.Has(t, string(output), "stop its owner's writes")
		files, err := filepath.Glob(path + "*")
		kit.Check(t, err)
		kit.Same(t, "the files", files, []string{path})
	}

	// While the owner has it open, it can be read, also through a link.
	kit.Check(t, kit.Open(t, path, "test", "").DB.Serve(t.Context()))
	link := filepath.Join(t.TempDir(), "link.db")
	kit.Check(t, os.Symlink(path, link))
	args := []string{"--bounding-set=-dac_override", os.Args[0], "history", "--db", link}
	output, _ := exec.CommandContext(t.Context(), kit.Program(t, "setpriv"), args...).CombinedOutput()
	kit.Has(t, string(output), "No imports")
}
