package conformance

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"transport/internal/api"
	"transport/internal/fault"
	"transport/test/kit"
)

const logTable = `CREATE TABLE log (entry $TEXT);`

// withSteps returns the shared catalog with a step for device for each SQL. The first is on line 10.
func withSteps(sql ...string) string {
	catalog := siteCatalog + "after_apply:\n"
	for _, text := range sql {
		catalog += fmt.Sprintf("  - {tables: [device], sql: %q}\n", text)
	}
	return catalog
}

// refusedStep is a scenario in which the second of two steps is refused. The first has written by then.
func refusedStep(name, sql string, words ...string) scenario {
	return scenario{
		name:    name,
		tables:  siteTables + logTable,
		catalog: withSteps(`INSERT INTO log VALUES ('first')`, sql),
		source:  pump,
		target:  north + `INSERT INTO kind (name, note) VALUES ('Fan', 'not in the bundle')`,
		refused: append([]string{"apply_refused: Nothing was", "step on line 11 of the catalog"}, words...),
	}
}

func (s scenario) on(dialects ...string) scenario {
	s.only = dialects
	return s
}

func TestAStepRunsAsWrittenAfterTheWritesOfItsTables(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		catalog := withSteps(
			`UPDATE device SET touched = 'is it ? or $1 or @p1 or $$';
			INSERT INTO log SELECT name FROM device; -- the end`,
			`SELECT 1; INSERT INTO log SELECT 'after ' || touched FROM device`,
		) + `  - {tables: [point], sql: "DELETE FROM log"}`
		if d == kit.SQLServer {
			catalog = strings.ReplaceAll(catalog, "||", "+")
		}
		data := kit.New(t, d, catalog, siteTables, pump).Bundle()
		target := kit.New(t, d, catalog, siteTables, logTable, north)

		rehearsed, err := target.Rehearse(data, "")
		kit.Check(t, err)
		kit.Equal(t, "the steps of the plan", len(rehearsed.AfterApply), 2)
		target.Import(data, "")
		want := []string{"P1", "after is it ? or $1 or @p1 or $$"}
		target.Want(`SELECT entry FROM log`, want...)

		kit.Equal(t, "the steps of a plan that writes nothing", len(target.Import(data, "").AfterApply), 0)
		target.Want(`SELECT entry FROM log`, want...)
	})
}

func TestAStepRunsInAnUndoAndIsKeptInHistory(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		catalog := withSteps(`INSERT INTO log SELECT COUNT(*) FROM device`) + `  - {tables: [kind], tell: Restart it.}`
		data := kit.New(t, d, catalog, siteTables, pump).Bundle()
		target := kit.New(t, d, catalog, siteTables, logTable, north)
		undone := target.Undo(target.Import(data, "").ImportID)
		target.Want(`SELECT entry FROM log`, "1", "0")
		record, err := target.Record(t.Context(), undone.ImportID, api.AllRows)
		kit.Check(t, err)
		kit.Same(t, "what is left to do", api.ToDo(record.AfterApply), []string{"Restart it."})
	})
}

func TestNoStepOfTheSourcesCatalogIsRun(t *testing.T) {
	t.Parallel()
	data := kit.New(t, kit.SQLite, withSteps(`INSERT INTO log VALUES ('ran')`), siteTables, pump).Bundle()
	target := kit.New(t, kit.SQLite, siteCatalog, siteTables, logTable, north)
	target.Import(data, "")
	target.Want(`SELECT entry FROM log`)
}

func TestAStepThatFailsChangesNothing(t *testing.T) {
	t.Parallel()
	run(t,
		refusedStep("a syntax error", `UPDATE SET`, "The database said"),
		refusedStep("a later statement", `INSERT INTO log VALUES ('x'); SELECT 1; DELETE FROM nowhere`, "nowhere"),
		refusedStep("a constraint", `INSERT INTO site (name) VALUES ('North')`, "The database said"),
		refusedStep("a placeholder", `INSERT INTO log VALUES (?)`, "The database said"),
		refusedStep("a conflict that rolls back", `INSERT OR ROLLBACK INTO site (name) VALUES ('North')`, "UNIQUE").
			on(kit.SQLite),
		refusedStep("a missing right", `SET ROLE pg_monitor; DELETE FROM log`, "permission denied").on(kit.Postgres),
		refusedStep("an error that ends nothing", `RAISERROR('no good', 16, 1); DELETE FROM log`, "no good").
			on(kit.SQLServer),
	)
}

func TestAStepCannotEndTheTransaction(t *testing.T) {
	t.Parallel()
	const advice = "take BEGIN, COMMIT and ROLLBACK out"
	run(t,
		refusedStep("commit", `COMMIT`, advice),
		refusedStep("commit twice", `DELETE FROM log; COMMIT; COMMIT`, advice),
		refusedStep("rollback", `ROLLBACK`, advice),
		refusedStep("a write after a rollback", `ROLLBACK; INSERT INTO log VALUES ('alone')`, advice),
		refusedStep("a new one after a rollback", `ROLLBACK; BEGIN TRANSACTION; INSERT INTO log VALUES ('x')`, advice),
		refusedStep("one left open", `BEGIN TRANSACTION`, advice),
		refusedStep("a new one after a commit", `COMMIT; BEGIN TRANSACTION`, advice).on(kit.SQLite, kit.Postgres),
		refusedStep("a commit in a procedure", `DO $$ BEGIN COMMIT; END $$`, advice).on(kit.Postgres),
	)
}

func TestAStepThatCommitsOnSQLServerIsReportedAsThat(t *testing.T) {
	t.Parallel()
	if !slices.Contains(kit.Dialects(), kit.SQLServer) {
		t.Skip("this test needs SQL Server")
	}
	const commitAll = `DECLARE @n int = @@TRANCOUNT; WHILE @@TRANCOUNT > 0 COMMIT; `
	for _, then := range []string{``, `WHILE @@TRANCOUNT < @n BEGIN TRANSACTION`, `DELETE FROM nowhere`} {
		catalog := withSteps(commitAll + then)
		data := kit.New(t, kit.SQLServer, catalog, siteTables, pump).Bundle()
		target := kit.New(t, kit.SQLServer, catalog, siteTables, north)
		_, err := target.Try(data, "")
		kit.Fault(t, err, fault.ApplyRefused, "line 10", "writes are in the database", "cannot be undone")
		target.Want(`SELECT name FROM device`, "P1")
	}
}

func TestAStepMayNotChangeWhatTravels(t *testing.T) {
	t.Parallel()
	run(t,
		refusedStep("a written row", `UPDATE device SET name = 'other'`, "changed name in 1 row of device"),
		refusedStep("a row that the plan never read", `UPDATE kind SET note = NULL WHERE name = 'Fan'`,
			"changed note in 1 row of kind"),
		refusedStep("a secret", `UPDATE device SET password = 'x', touched = 'now'`, "changed password in 1 row"),
		refusedStep("a new row", `INSERT INTO site (name) VALUES ('South')`, "added 1 row to site"),
		refusedStep("a deleted row", `DELETE FROM kind WHERE name = 'Fan'`, "deleted 1 row of kind"),
		refusedStep("values that change places",
			`UPDATE kind SET note = CASE name WHEN 'Fan' THEN 'a' ELSE 'not in the bundle' END`,
			"changed note in 2 rows of kind"),
	)
}

func TestAStepsWritesAreCheckedAtTheCommitToo(t *testing.T) {
	t.Parallel()
	run(t, scenario{
		name:    "a deferred foreign key",
		only:    []string{kit.SQLite, kit.Postgres},
		tables:  siteTables + `CREATE TABLE log (kind_id int REFERENCES kind (id) DEFERRABLE INITIALLY DEFERRED);`,
		catalog: withSteps(`INSERT INTO log VALUES (99)`),
		source:  pump,
		target:  north,
		refused: []string{"apply_refused", "after_apply wrote (line 10 of the catalog)"},
	})
}

func TestAStepsErrorShowsNoSecret(t *testing.T) {
	t.Parallel()
	quoting := map[string]string{
		kit.SQLite:    `SELECT json_extract('{}', password) FROM device`,
		kit.Postgres:  `SELECT CAST(password AS int) FROM device`,
		kit.SQLServer: `SELECT CAST(password AS int) FROM device`,
	}
	kit.Each(t, func(t *testing.T, d string) {
		catalog := withSteps(quoting[d])
		data := kit.New(t, d, catalog, siteTables, pump, `UPDATE device SET password = 'tiger-lily'`).Locked()
		target := kit.New(t, d, catalog, siteTables, north)
		_, err := target.Try(data, "")
		kit.Fault(t, err, fault.ApplyRefused, "line 10", "[secret]")
		kit.Lacks(t, err.Error()+target.Log.String(), "tiger")
	})
}

func TestWhatAStepLeavesOnItsConnectionReachesNothingElse(t *testing.T) {
	t.Parallel()
	steps := map[string]string{
		kit.SQLite: `CREATE TEMP TABLE scratch (n int)`,
		kit.Postgres: `CREATE TEMP TABLE scratch (n int); CREATE SCHEMA IF NOT EXISTS elsewhere;
			SET search_path = elsewhere; SET ROLE pg_monitor`,
		kit.SQLServer: `CREATE TABLE #scratch (n int); SET NOCOUNT ON`,
	}
	kit.Each(t, func(t *testing.T, d string) {
		catalog := withSteps(steps[d])
		data := kit.New(t, d, catalog, siteTables, pump).Bundle()
		target := kit.New(t, d, catalog, siteTables, north)
		target.Undo(target.Import(data, "").ImportID)
		target.Want(`SELECT COUNT(*) FROM transport_import`, "2")
	})
}

// applicationDuringStep returns a PostgreSQL target whose step has the application commit a statement each time
// it runs, and then runs sql. The step asks by raising a sequence, and waits until the application has raised another.
func applicationDuringStep(t *testing.T, sql, statement string) *kit.Env {
	t.Helper()
	const handOver = `DO $$ DECLARE turn bigint := nextval('asked'); BEGIN
		WHILE (SELECT NOT is_called OR last_value < turn FROM done) LOOP PERFORM pg_sleep(0.005); END LOOP; END $$;`
	target := kit.New(t, kit.Postgres, withSteps(handOver+sql), siteTables, logTable, north, `
		INSERT INTO kind (name, note) VALUES ('Fan', 'old'), ('Valve', 'old');
		CREATE SEQUENCE asked; CREATE SEQUENCE done`)
	stop := make(chan struct{})
	var application sync.WaitGroup
	application.Go(func() {
		for turn := 1; ; {
			select {
			case <-stop:
				return
			case <-time.After(time.Millisecond):
			}
			var isAsked bool
			err := target.DB.Get(&isAsked, `SELECT is_called AND last_value >= $1 FROM asked`, turn)
			if err == nil && isAsked {
				// The statement gives way at once while the import holds its table.
				_, _ = target.DB.Exec(`SET LOCAL lock_timeout = 1; ` + statement)
				_, err = target.DB.Exec(`SELECT nextval('done')`)
				turn++
			}
			if err != nil {
				t.Error(err)
			}
		}
	})
	t.Cleanup(application.Wait)
	t.Cleanup(func() { close(stop) })
	return target
}

func TestAStepIsNotBlamedForWhatTheApplicationCommitsMeanwhile(t *testing.T) {
	t.Parallel()
	data := kit.New(t, kit.Postgres, siteCatalog, siteTables, pump).Bundle()
	for name, statement := range map[string]string{
		"an update": `UPDATE kind SET note = note || '+' WHERE name = 'Fan'`,
		"an insert": `INSERT INTO site (name) VALUES (gen_random_uuid())`,
		"a delete":  `DELETE FROM kind WHERE name = 'Fan'`,
	} {
		t.Run(name, func(t *testing.T) {
			target := applicationDuringStep(t, `INSERT INTO log VALUES ('once')`, statement)
			_, err := target.Try(data, "")
			kit.Check(t, err)
			target.Want(`SELECT entry FROM log`, "once")
			target.Want(`SELECT last_value FROM asked`, "2")
		})
	}
}

// A change on the first run alone is what Transport sees of an application that changes a row and puts it back.
func TestAChangeThatDoesNotRecurWhileItsTableIsLockedIsNotTheSteps(t *testing.T) {
	t.Parallel()
	data := kit.New(t, kit.Postgres, siteCatalog, siteTables, pump).Bundle()
	const step = `UPDATE kind SET note = 'briefly' WHERE name = 'Valve' AND currval('asked') = 1;
		INSERT INTO log SELECT mode FROM pg_locks WHERE relation = 'kind'::regclass AND mode = 'ShareLock'`
	target := applicationDuringStep(t, step, `SELECT`)
	_, err := target.Try(data, "")
	kit.Check(t, err)
	target.Want(`SELECT entry FROM log`, "ShareLock")
	target.Want(`SELECT note FROM kind WHERE name = 'Valve'`, "old")
}

func TestAStepIsBlamedForItsOwnChangeAloneBesideTheApplications(t *testing.T) {
	t.Parallel()
	data := kit.New(t, kit.Postgres, siteCatalog, siteTables, pump).Bundle()
	target := applicationDuringStep(t, `UPDATE kind SET note = 'by the step' WHERE name = 'Valve'`,
		`UPDATE kind SET note = note || '+' WHERE name = 'Fan'; INSERT INTO site (name) VALUES (gen_random_uuid())`)
	_, err := target.Try(data, "")
	kit.Fault(t, err, fault.ApplyRefused, "changed note in 1 row of kind. ")
	target.Want(`SELECT name, note FROM kind`, "Fan|old+", "Valve|old")
}
