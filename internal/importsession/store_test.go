package importsession

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"transport/internal/metrics"
)

// openOne returns a store with a sweeper, and the id of its one session, which is the owner "me"'s.
func openOne(t *testing.T) (store *Store, id string) {
	t.Helper()
	store = NewStore(Config{
		Cap:     1,
		TTL:     30 * time.Minute,
		Now:     time.Now,
		Log:     slog.New(slog.DiscardHandler),
		Metrics: metrics.New(),
	})
	t.Cleanup(store.StartSweeper())
	s, err := store.Open(t.Context(), "me")
	if err != nil {
		t.Fatal(err)
	}
	s.Done()
	return store, s.ID
}

func TestASessionThatNobodyAsksAboutIsReleasedAsItsPagesSay(t *testing.T) {
	for name, c := range map[string]struct {
		events string
		want   Reason
	}{
		"the one page leaves":              {"asked:a left:a", Left},
		"a beacon overtakes the upload":    {"left:a asked:a", Left},
		"a beacon overtakes a request":     {"asked:a left:a asked:a", Left},
		"the beacons change places":        {"sent:a left:a shown:a", Left},
		"a reload is never shown":          {"asked:a sent:b sent:c left:a shown:c left:c", Left},
		"a reload is shown":                {"asked:a sent:b left:a shown:b", Expired},
		"another tab stays":                {"asked:a sent:b shown:b left:b", Expired},
		"a stranger's page shows itself":   {"asked:a shown:b left:a", Left},
		"there is no JavaScript":           {"sent:a sent:b", Expired},
		"a page comes back within a grace": {"asked:a left:a wait sent:b wait shown:b", Expired},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				store, id := openOne(t)
				for event := range strings.FieldsSeq(c.events) {
					kind, page, _ := strings.Cut(event, ":")
					map[string]func(){
						"sent":  func() { store.PageSent(id, "me", page) },
						"asked": func() { store.PageAsked(id, "me", page) },
						"shown": func() { store.PageShown(page) },
						"left":  func() { store.PageLeft(page) },
						"wait":  func() { time.Sleep(Grace - time.Second) },
					}[kind]()
				}
				wantAfter := func(wait time.Duration, want Reason) {
					t.Helper()
					time.Sleep(wait)
					if got := store.Ended(id); got != want {
						t.Fatalf("after another %v: released for %q, want %q", wait, got, want)
					}
				}
				wantAfter(Grace-time.Second, "")
				if c.want == Left {
					wantAfter(2*time.Second, Left)
					return
				}
				wantAfter(29*time.Minute, "")
				wantAfter(2*time.Minute, Expired)
			})
		})
	}
}
