package importsession

import (
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"transport/internal/metrics"
)

func TestSessionsThatNobodyAsksAboutAreStillReleased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := NewStore(Config{
			Cap:     2,
			TTL:     30 * time.Minute,
			Now:     time.Now,
			Log:     slog.New(slog.DiscardHandler),
			Metrics: metrics.New(),
		})
		stopSweeper := store.StartSweeper()
		defer stopSweeper()
		var ids []string
		for _, owner := range []string{"leaves", "idles"} {
			s, err := store.Open(t.Context(), owner)
			if err != nil {
				t.Fatal(err)
			}
			s.Done()
			store.Attach(s.ID, owner, "page of "+owner)
			ids = append(ids, s.ID)
		}
		store.Leave("page of leaves")
		// This is a request that its page's beacon overtook.
		store.Attach(ids[0], "leaves", "page of leaves")
		steps := []struct {
			wait time.Duration
			want [2]Reason
		}{
			{wait: Grace - time.Second, want: [2]Reason{}},
			{wait: 2 * time.Second, want: [2]Reason{Left}},
			{wait: 29 * time.Minute, want: [2]Reason{Left}},
			{wait: 2 * time.Minute, want: [2]Reason{Left, Expired}},
		}
		for _, step := range steps {
			time.Sleep(step.wait)
			if got := [2]Reason{store.Ended(ids[0]), store.Ended(ids[1])}; got != step.want {
				t.Fatalf("after another %v: released for %q, want %q", step.wait, got, step.want)
			}
		}
	})
}
