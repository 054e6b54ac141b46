package importer_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"transport/internal/database"
	"transport/internal/importer"
	"transport/internal/importsession"
	"transport/test/kit"
)

// gatedMethod is a ZIP method that compresses nothing. It lets a test stop an unlock as it opens the content.
const gatedMethod = 0x7777

// gate holds up each unlock that has begun.
type gate struct {
	reached atomic.Int64
	// pass lets one unlock through for each element, and all once it is closed.
	pass chan struct{}
}

// currentGate is global because the methods of archive/zip are.
var currentGate atomic.Pointer[gate]

func init() {
	zip.RegisterDecompressor(gatedMethod, func(content io.Reader) io.ReadCloser {
		if g := currentGate.Load(); g != nil {
			g.reached.Add(1)
			<-g.pass
		}
		return io.NopCloser(content)
	})
}

// gated returns a bundle whose encrypted content is stored by [gatedMethod].
func gated(t *testing.T, data []byte) io.Reader {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	kit.Check(t, err)
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for _, entry := range archive.File {
		if entry.Name == "content.jsonl.gz.age" {
			kit.Equal(t, "the content's method", entry.Method, zip.Store)
			entry.Method = gatedMethod
		}
		kit.Check(t, w.Copy(entry))
	}
	kit.Check(t, w.Close())
	return &file
}

// uploaded returns sessions on a server's importer. Each has another bundle, since guesses at one take turns.
func uploaded(t *testing.T, count int) (e *kit.Env, sessions []*importsession.Session) {
	t.Helper()
	e = kit.Plant(t, kit.SQLite)
	kit.Check(t, e.DB.Migrate(t.Context(), database.OwnMigrations))
	e.Exec(`INSERT INTO shared_script (name, code) VALUES ('a', 'b')`)
	e.Configure(func(*importer.Config) {})
	t.Cleanup(e.Importer.Close)
	for range count {
		s, err := e.Importer.Sessions.Open(t.Context(), "")
		kit.Check(t, err)
		t.Cleanup(s.Done)
		kit.Check(t, e.Importer.Load(t.Context(), s, gated(t, e.Locked())))
		sessions = append(sessions, s)
	}
	return e, sessions
}

func TestTwoUnlocksRunAtOnceAndOthersWaitOrGiveUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, sessions := uploaded(t, 4)
		g := &gate{pass: make(chan struct{})}
		currentGate.Store(g)
		defer currentGate.Store(nil)
		// After a failure, the unlocks must still end before their sessions do.
		defer synctest.Wait()
		defer close(g.pass)
		outcomes := make(chan error, len(sessions))
		// Each step is followed by synctest.Wait, which returns once every unlock has gone as far as it can.
		want := func(when string, begun int64, ended int) {
			t.Helper()
			synctest.Wait()
			kit.Equal(t, "unlocks begun "+when, g.reached.Load(), begun)
			kit.Equal(t, "unlocks ended "+when, len(outcomes), ended)
		}
		unlock := func(ctx context.Context, s *importsession.Session) {
			go func() { outcomes <- e.Importer.Unlock(ctx, e.Caller, s, kit.Passphrase) }()
		}

		unlock(t.Context(), sessions[0])
		want("with one asked for", 1, 0)
		unlock(t.Context(), sessions[1])
		want("with two asked for", 2, 0)
		unlock(t.Context(), sessions[2])
		want("with three asked for", 2, 0)

		impatient, cancel := context.WithCancel(t.Context())
		unlock(impatient, sessions[3])
		want("with four asked for", 2, 0)
		cancel()
		want("after the fourth is cancelled", 2, 1)
		kit.Equal(t, "the fourth gave up", errors.Is(<-outcomes, context.Canceled), true)

		// The first to end makes room for the third.
		for range 3 {
			g.pass <- struct{}{}
			want("after one is let through", 3, 1)
			kit.Check(t, <-outcomes)
		}
		for i, s := range sessions {
			kit.Equal(t, "a bundle is open", s.Content != nil, i < 3)
		}
	})
}
