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
		store := NewStore(Config{Cap: 2, TTL: 30 * time.Minute, Now: time.Now, Log: slog.New(slog.DiscardHandler), Metrics: metrics.New()})
		defer store.StartSweeper()()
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
		store.Attach(ids[0], "leaves", "page of leaves") // a request that its page's beacon overtook
		for _, step := range []struct {
			wait time.Duration
			want [2]Reason
		}{{Grace - time.Second, [2]Reason{}}, {2 * time.Second, [2]Reason{Left}}, {29 * time.Minute, [2]Reason{Left}}, {2 * time.Minute, [2]Reason{Left, Expired}}} {
			time.Sleep(step.wait)
			if got := [2]Reason{store.Ended(ids[0]), store.Ended(ids[1])}; got != step.want {
				t.Fatalf("after another %v: released for %q, want %q", step.wait, got, step.want)
			}
		}
	})
}
