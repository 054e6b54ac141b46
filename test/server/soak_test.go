package server

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"transport/internal/importer"
	"transport/internal/importsession"
	"transport/test/kit"
)

func TestASoakOfMixedRunsLeavesNothingBehind(t *testing.T) {
	// This test is not parallel, since it measures the memory and the goroutines of the whole process.
	const (
		clients = 16
		runs    = 2000
		catalog = "{name: soak, tables: {tag: {key: [name], secret: [token]}}}"
		table   = `CREATE TABLE tag (id $ID, name $TEXT UNIQUE, n int, token $TEXT)`
	)
	src := kit.New(t, kit.SQLite, catalog, table, `INSERT INTO tag (name, n, token) VALUES ('a', 0, 's')`)
	s := kit.New(t, kit.SQLite, catalog, table).Serve(kit.Options{Importer: func(c *importer.Config) {
		c.SessionCap = 2 * clients
		c.Guards.PerClient = 2 * runs
		c.Guards.Strikes = 2 * runs
	}})
	var bundles [][]byte
	for n := range 3 {
		src.Exec(fmt.Sprint(`UPDATE tag SET n = `, n))
		bundles = append(bundles, src.Locked())
	}
	var browsers, pipelines []*kit.Client
	for range clients {
		browsers = append(browsers, s.SignIn("admin"))
		pipelines = append(pipelines, s.Token("admin"))
	}
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	soak := func(runs int) (goroutines int, heap uint64) {
		var all sync.WaitGroup
		for i := range clients {
			all.Go(func() {
				random := rand.New(rand.NewPCG(uint64(runs), uint64(i)))
				for range runs / clients {
					oneRun(t, random.IntN(8), browsers[i], pipelines[i], bundles[random.IntN(len(bundles))])
				}
			})
		}
		all.Wait()
		s.Clock.Pass(importsession.Grace)
		kit.Equal(t, "open sessions", s.Open(), "0")
		kit.Lacks(t, s.Log.String(), "level=ERROR", "level=WARN")
		s.Log.Reset()
		http.DefaultClient.CloseIdleConnections()
		// The server needs a moment to see the connections close.
		time.Sleep(200 * time.Millisecond)
		var memory runtime.MemStats
		runtime.GC()
		// It takes a second collection to empty every sync.Pool.
		runtime.GC()
		runtime.ReadMemStats(&memory)
		return runtime.NumGoroutine(), memory.HeapAlloc
	}
	// A short soak fills the caches, and gives the figures that the long one is held to.
	goroutines, heap := soak(10 * clients)
	_, heapAfter := soak(runs)
	kit.Eventually(t, "the goroutines are as few as before", func() bool {
		return runtime.NumGoroutine() <= goroutines
	})
	t.Logf("goroutines %d, then %d; heap %d KiB, then %d KiB",
		goroutines, runtime.NumGoroutine(), heap>>10, heapAfter>>10)
	kit.Equal(t, "the heap grew by over 1 MiB", heapAfter > heap+1<<20, false)
	files, err := os.ReadDir(temporary)
	kit.Check(t, err)
	kit.Equal(t, "temporary files", len(files), 0)
}

// oneRun uses the server in one of eight ways, some of which fail or are abandoned.
func oneRun(t *testing.T, kind int, browser, pipeline *kit.Client, data []byte) {
	switch kind {
	case 0:
		preview(pipeline, data, kit.Passphrase).Want(http.StatusOK)
	case 1:
		preview(pipeline, data, "wrong").Want(http.StatusUnprocessableEntity)
	case 2:
		pipeline.Send("/api/v1/import", data, "passphrase", kit.Passphrase).Want(http.StatusOK)
	case 3:
		pipeline.Send("/api/v1/import", data[:len(data)/2]).Want(http.StatusBadRequest)
	case 4:
		browser.Upload([]byte("junk")).Want(http.StatusBadRequest)
	case 5:
		browser.Upload(data).Act("unlock", "passphrase", kit.Passphrase).Act("reset").Want(http.StatusOK)
	case 6:
		pageID := browser.Upload(data).Find(`data-page="(\w+)"`)
		browser.Do(http.MethodPost, "/import/leave", "", strings.NewReader(pageID))
	default:
		page := browser.Upload(data).Act("unlock", "passphrase", kit.Passphrase).Act("map", "do", "continue")
		if outcome := page.Start().Outcome(); outcome.Status != http.StatusOK {
			kit.Has(t, outcome.Body, "the plan is stale")
			outcome.Act("reset")
		}
	}
}
