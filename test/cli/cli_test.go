// Package cli runs the commands as scripts, against real databases and real servers.
package cli

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"transport/internal/cli"
	"transport/internal/database"
	"transport/test/kit"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"transport":      func() { os.Exit(cli.Main(cli.Options{WorkFactor: kit.WorkFactor})) },
		"real-transport": func() { os.Exit(cli.Main(cli.Options{})) },
	})
}

func TestScripts(t *testing.T) {
	t.Parallel()
	scripts, err := filepath.Glob("testdata/script/*.txtar")
	kit.Check(t, err)
	for _, script := range scripts {
		t.Run(strings.TrimSuffix(filepath.Base(script), ".txtar"), func(t *testing.T) {
			t.Parallel()
			requireWhatIsNeeded(t, script)
			testscript.Run(t, testscript.Params{Files: []string{script}, Cmds: commands(t), Setup: setVariables})
		})
	}
}

// requireWhatIsNeeded looks for what a script names in its "# needs" lines: the sample grid, or a program.
func requireWhatIsNeeded(t *testing.T, script string) {
	t.Helper()
	for _, needed := range regexp.MustCompile(`(?m)^# needs (\S+)$`).FindAllSubmatch(kit.Read(t, script), -1) {
		if name := string(needed[1]); name == "grid" {
			kit.Grid(t, "catalog.yaml")
		} else {
			kit.Program(t, name)
		}
	}
}

func setVariables(e *testscript.Env) error {
	e.Setenv("ROOT", kit.Root())
	e.Setenv("DATA", kit.DataFolder())
	e.Setenv("SHIFT_GRID", kit.ShiftGrid)
	e.Setenv("GORACE", "atexit_sleep_ms=0")
	return nil
}

type command = func(ts *testscript.TestScript, negated bool, args []string)

func commands(t *testing.T) map[string]command {
	t.Helper()
	open := func(ts *testscript.TestScript, name string) *kit.Env { return kit.Open(t, ts.MkAbs(name), name, "") }
	return map[string]command{
		// exits CODE ARGS... runs transport, and requires its exit code.
		"exits": func(ts *testscript.TestScript, _ bool, args []string) {
			got := fmt.Sprint(ts.Exec("transport", args[1:]...))
			want := "exit status " + args[0]
			if got != want {
				ts.Fatalf("got %s, want %s", got, want)
			}
		},
		// sql FILE SCRIPT changes a SQLite file.
		"sql": func(ts *testscript.TestScript, _ bool, args []string) {
			e := open(ts, args[0])
			e.Exec(args[1])
			ts.Check(e.DB.Close())
		},
		// sql-file FILE PATH runs the script in a file.
		"sql-file": func(ts *testscript.TestScript, _ bool, args []string) {
			commands(t)["sql"](ts, false, []string{args[0], ts.ReadFile(args[1])})
		},
		// rows FILE QUERY prints rows from a SQLite file.
		"rows": func(ts *testscript.TestScript, _ bool, args []string) {
			_, err := fmt.Fprintln(ts.Stdout(), strings.Join(open(ts, args[0]).Rows(args[1]), "\n"))
			ts.Check(err)
		},
		// same-grid GOT WANT requires two SQLite files to hold the same device of the sample grid.
		"same-grid": func(ts *testscript.TestScript, _ bool, args []string) {
			kit.SameGrid(open(ts, args[0]), open(ts, args[1]))
		},
		// hold FILE ARGS... runs transport while another writer has the database.
		"hold": func(ts *testscript.TestScript, _ bool, args []string) {
			ts.Check(open(ts, args[0]).DB.Write(context.Background(), func(*database.Tx) error {
				commands(t)["exits"](ts, false, args[1:])
				return nil
			}))
		},
		// capture NAME PATTERN sets a variable to the group of a pattern in the last output.
		"capture": func(ts *testscript.TestScript, _ bool, args []string) {
			found := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout") + ts.ReadFile("stderr"))
			if found == nil {
				ts.Fatalf("the output lacks %s", args[1])
			}
			ts.Setenv(args[0], found[1])
		},
		// address NAME sets a variable to a free address.
		"address": func(ts *testscript.TestScript, _ bool, args []string) { ts.Setenv(args[0], kit.FreeAddress(t)) },
		// ready URL waits for a server.
		"ready": func(_ *testscript.TestScript, _ bool, args []string) {
			kit.Eventually(t, "the server answers", func() bool {
				// An HTTPS server answers plain HTTP too, if only with an error.
				response, err := http.Get(args[0] + "/healthz")
				return err == nil && response.Body.Close() == nil
			})
		},
		// metric URL LINE waits until a server's metrics have a line.
		"metric": func(_ *testscript.TestScript, _ bool, args []string) {
			kit.Eventually(t, "the metrics have "+args[1], func() bool {
				return strings.Contains(kit.NewClient(t, args[0]).Get("/metrics").Body, "\n"+args[1]+"\n")
			})
		},
		// certificate sets CERT and KEY to the paths of a new certificate and its key.
		"certificate": func(ts *testscript.TestScript, _ bool, _ []string) {
			c := kit.NewCertificate(t)
			ts.Setenv("CERT", c.File)
			ts.Setenv("KEY", c.KeyFile)
		},
		"damage": damage,
		"thaw":   thaw,
		"frozen": frozen,
		// wizard URL BUNDLE signs in and leaves an upload open.
		"wizard": func(ts *testscript.TestScript, _ bool, args []string) {
			c := kit.NewClient(t, args[0])
			c.SignIn("admin", kit.Passphrase)
			c.Upload([]byte(ts.ReadFile(args[1]))).Want(http.StatusOK, "Where it comes from")
		},
		// manual PAGE prints the commands of a page of the manual.
		"manual": func(ts *testscript.TestScript, _ bool, args []string) {
			page := ts.ReadFile(kit.Root("docs", args[0]))
			for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(page, -1) {
				_, err := fmt.Fprint(ts.Stdout(), block[1])
				ts.Check(err)
			}
		},
	}
}

// damage is the command "damage FROM TO cut|flip|OLD NEW". It copies a bundle and cuts it in half,
// flips one bit, or replaces OLD with NEW in its manifest.
func damage(ts *testscript.TestScript, _ bool, args []string) {
	data := []byte(ts.ReadFile(args[0]))
	switch args[2] {
	case "cut":
		data = data[:len(data)/2]
	case "flip":
		data[200] ^= 1
	default:
		archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
		ts.Check(err)
		var out bytes.Buffer
		w := zip.NewWriter(&out)
		for _, entry := range archive.File {
			content, err := fs.ReadFile(archive, entry.Name)
			ts.Check(err)
			if entry.Name == "manifest.json" {
				content = bytes.Replace(content, []byte(args[2]), []byte(args[3]), 1)
			}
			file, err := w.Create(entry.Name)
			ts.Check(err)
			_, err = file.Write(content)
			ts.Check(err)
		}
		ts.Check(w.Close())
		data = out.Bytes()
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), data, 0o600))
}
