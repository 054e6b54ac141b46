package server

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"transport/internal/api"
	"transport/internal/compare"
	"transport/internal/fault"
	"transport/test/kit"
)

// pumpsInStep returns a source, and a server that has imported its pumps P0, P1 and P2.
func pumpsInStep(t *testing.T) (source *kit.Env, s *kit.Server) {
	t.Helper()
	source = kit.New(t, kit.SQLite, pumpCatalog, pumpTables,
		addPump+`(1, 'P0', 5, 0, NULL), (1, 'P1', 5, 0, NULL), (1, 'P2', 5, 0, NULL)`)
	target := kit.New(t, kit.SQLite, pumpCatalog, pumpTables)
	target.Import(source.Bundle(), "")
	return source, target.Serve(kit.Options{})
}

func TestAViewerIsToldOfDriftAndOfNoSecret(t *testing.T) {
	t.Parallel()
	_, s := pumpsInStep(t)
	s.Exec(`
		UPDATE pump SET pin = '` + secret + `', running = 1;
		UPDATE pump SET speed = 77 WHERE name = 'P1';
		DELETE FROM pump WHERE name = 'P2'`)
	token := s.Token("viewer")
	drift := func(query string) (report api.DriftReport) {
		body := token.Get("/api/v1/drift" + query).Want(http.StatusOK).Body
		kit.Lacks(t, body, secret)
		kit.Check(t, json.Unmarshal([]byte(body), &report))
		return report
	}
	kit.Equal(t, "all drift", drift("").Summary, api.DriftSummary{Changed: 1, Removed: 1})
	kit.Equal(t, "the drift of two", drift("?select=pump:A/P0&select=pump:*2").Summary, api.DriftSummary{Removed: 1})
	kit.Equal(t, "the import", drift("").Entities[0].Import, 1)
	refused(t, token.Get("/api/v1/drift?select=pump:A/P9"), fault.NotFound, "A/P9")
	refused(t, token.Get("/api/v1/drift?select=pumps:*"), fault.Usage, "pumps")

	viewer := s.SignIn("viewer")
	kit.Lacks(t, viewer.Get("/drift").Want(http.StatusOK, "A/P1", "77", "A/P2", "import 1").Body, secret, "A/P0")
	kit.Lacks(t, viewer.Get("/drift/entity?table=pump&key=A/P1").Want(http.StatusOK, "77").Body, secret)
	viewer.Get("/drift/entity?table=pump&key=<b>").Want(http.StatusNotFound, "“<b>” has no drift now")
	kit.Lacks(t, viewer.Get("/drift/entity?table=pump&key=<b>").Body, "<b>”")
}

func TestTheGaugeFollowsTheDriftAndOutlastsALookThatFails(t *testing.T) {
	t.Parallel()
	_, s := pumpsInStep(t)
	metrics := func() string { return kit.NewClient(t, s.URL).Get("/metrics").Body }
	kit.Lacks(t, metrics(), "transport_drifted_entities")

	im := s.Importer
	watch := compare.Watch{DB: im.DB, Catalog: im.Catalog, Metrics: im.Metrics, Now: im.Now, Log: im.Log}
	ticks := make(chan time.Time)
	ctx, stop := context.WithCancel(t.Context())
	var watching sync.WaitGroup
	watching.Go(func() { watch.Run(ctx, ticks) })
	defer watching.Wait()
	defer stop()
	// The second tick is taken only when the look after the first has ended.
	look := func() {
		ticks <- im.Now()
		ticks <- im.Now()
	}

	look()
	kit.Has(t, metrics(), "\ntransport_drifted_entities 0\n", "\ntransport_drift_checked_timestamp_seconds ")
	s.Exec(`UPDATE pump SET speed = 6 WHERE name <> 'P0'`)
	look()
	kit.Has(t, metrics(), "\ntransport_drifted_entities 2\n")
	s.Exec(`ALTER TABLE pump RENAME TO elsewhere`)
	look()
	kit.Has(t, metrics(), "\ntransport_drifted_entities 2\n")
	kit.Has(t, s.Log.String(), "the look for drift failed")
}

func TestAnOlderPagesButtonDecidesNoOtherRemoval(t *testing.T) {
	t.Parallel()
	source, s := pumpsInStep(t)
	s.Exec(addPump + `(1, 'X1', 1, 0, NULL), (1, 'X2', 1, 0, NULL)`)
	page := s.SignIn("admin").Upload(source.Locked()).Review().Act("apply", "prune", "on", "then", "/import")
	page.Want(http.StatusOK, "A/X1", "A/X2")
	aboutX1 := strings.ReplaceAll(page.Find(`formaction="/import/(decide\?[^"]*removal=[^"]*)"`), "&amp;", "&")

	// X2 moves up to the place that X1 had.
	s.Exec(`DELETE FROM pump WHERE name = 'X1'`)
	page.Act("decide?n=0", "do", "skip").Want(http.StatusOK)
	page.Act(aboutX1, "do", "overwrite").Want(http.StatusConflict, "no longer among the removals", "1 blocker")
}

func TestAConflictShowsWhereItsTwoValuesDiffer(t *testing.T) {
	t.Parallel()
	const tables = `CREATE TABLE script (id $ID, name $TEXT NOT NULL, code $LONG, unit $TEXT)`
	const catalog = `{name: test, tables: {script: {key: [name]}}}`
	source := kit.New(t, kit.SQLite, catalog, tables, `INSERT INTO script (name, code, unit) VALUES ('S', '', 'm')`)
	s := kit.New(t, kit.SQLite, catalog, tables).Serve(kit.Options{})
	s.Import(source.Bundle(), "")
	source.Exec("UPDATE script SET code = 'a\nb', unit = 'bar'")
	s.Exec("UPDATE script SET code = 'a\r\nb', unit = 'bar '")

	page := s.SignIn("admin").Upload(source.Locked()).Review().Act("decide?n=0", "do", "merge")
	conflicts, _, _ := strings.Cut(page.Want(http.StatusOK, "2 conflicts").Body, "Changed here since")
	kit.Has(t, conflicts, "- a␍", "+ a", "bar·")
	page.Act("decide?n=0&conflict=0123", "do", "here").Want(http.StatusConflict, "No side was taken", "2 blockers")
}
