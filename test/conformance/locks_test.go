package conformance

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"transport/internal/api"
	"transport/internal/database"
	"transport/internal/fault"
	"transport/test/kit"
)

// These tests are PostgreSQL's: SQLite has one lock for everything, and Babelfish ignores lock hints.

// scaledPoints has two sites with a device each, and gives points a column that no index has.
const scaledPoints = twoPoint + `
	ALTER TABLE point ADD scale int NOT NULL DEFAULT 1;
	INSERT INTO site (name) VALUES ('South');
	INSERT INTO device (site_id, name) VALUES (2, 'P2');
	INSERT INTO point (device_id, name, pos) VALUES (2, 'level', 1);`

// runLater starts a job, and returns a function that waits for its outcome.
func runLater(e *kit.Env, job api.Job) func() (*api.Plan, error) {
	outcome := make(chan runOutcome, 1)
	go func() {
		p, err := e.Run(context.Background(), job)
		outcome <- runOutcome{plan: p, err: err}
	}()
	return func() (*api.Plan, error) {
		o := <-outcome
		return o.plan, o.err
	}
}

// application begins a transaction of the application, and runs a statement in it.
func application(t *testing.T, e *kit.Env, statement string) *sql.Tx {
	t.Helper()
	tx, err := e.DB.BeginTx(t.Context(), nil)
	kit.Check(t, err)
	_, err = tx.ExecContext(t.Context(), statement)
	kit.Check(t, err)
	return tx
}

// awaitRowLocks waits until an import has planned, and finds a row held.
func awaitRowLocks(t *testing.T, e *kit.Env) {
	t.Helper()
	const asking = `SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'SELECT v.c%'
		AND query NOT LIKE '%SKIP LOCKED'`
	kit.Eventually(t, "the import asks for a row that is held", func() bool { return len(e.Rows(asking)) > 0 })
}

func TestAnApplyHoldsUpOnlyWhatItMust(t *testing.T) {
	// This test is not parallel, since it depends on short waits.
	const (
		sampleOfFlow = `INSERT INTO sample VALUES (1, 0)`
		updateFlow   = `UPDATE point SET scale = 9 WHERE id = 1`
		updateDevice = `UPDATE device SET touched = 'now' WHERE id = 1`
		deleteDevice = `DELETE FROM device WHERE id = 1`
	)
	elsewhere := []string{
		`INSERT INTO sample VALUES (2, 0), (3, 0)`, `UPDATE point SET scale = 9 WHERE id > 1`,
		`UPDATE site SET name = name || '!'`, `UPDATE kind SET note = 'b'`, `DELETE FROM device WHERE id = 2`,
	}
	for name, c := range map[string]struct {
		change       string
		passes, wait []string
	}{
		"a value changes": {
			change: `UPDATE point SET scale = 2 WHERE id = 1`,
			passes: []string{sampleOfFlow, updateDevice},
			wait:   []string{updateFlow},
		},
		"a unique value changes": {
			change: `UPDATE point SET pos = 7 WHERE id = 1`,
			wait:   []string{sampleOfFlow, updateFlow},
		},
		"a row goes": {change: `DELETE FROM point WHERE id = 1`, wait: []string{sampleOfFlow, updateFlow}},
		"a row comes": {
			change: `INSERT INTO point (device_id, name, pos) VALUES (1, 'new', 7)`,
			passes: []string{sampleOfFlow, updateFlow, updateDevice},
			wait:   []string{deleteDevice},
		},
	} {
		t.Run(name, func(t *testing.T) {
			source, target := pair(t, kit.Postgres, scaledPoints+c.change, scaledPoints)
			var waited []string
			job := target.Job(source.Bundle(), "allow_deletes: true", true)
			job.Progress = func(int, int) {
				for _, statement := range append(append(c.passes, elsewhere...), c.wait...) {
					tx := application(t, target, `SET LOCAL lock_timeout = 50`)
					if _, err := tx.ExecContext(t.Context(), statement); err != nil {
						kit.Has(t, err.Error(), "lock timeout")
						waited = append(waited, statement)
					}
					kit.Check(t, tx.Rollback())
				}
			}
			_, err := target.Run(t.Context(), job)
			kit.Check(t, err)
			kit.Same(t, "the statements that had to wait", waited, c.wait)
		})
	}
}

func TestAnImportThatChangesNothingNeedsNoRowLock(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.Postgres, scaledPoints, scaledPoints)
	holder := application(t, target, `SELECT FROM site, kind, device, point FOR UPDATE`)
	kit.Equal(t, "changes", target.Import(source.Bundle(), "").Summary.Changes(), 0)
	kit.Check(t, holder.Commit())
}

func TestAnImportGivesWayWhereItWouldDeadlock(t *testing.T) {
	// This test is not parallel, since it depends on short waits.
	source, target := pair(t, kit.Postgres, scaledPoints+`UPDATE point SET pos = pos + 10`, scaledPoints)
	inserting := application(t, target, `INSERT INTO sample VALUES (2, 0)`)
	outcome := runLater(target, target.Job(source.Bundle(), "", true))
	awaitRowLocks(t, target)
	// The import has these two rows, and wants the first.
	_, err := inserting.ExecContext(t.Context(), `INSERT INTO sample VALUES (1, 0), (3, 0)`)
	kit.Check(t, err)
	kit.Check(t, inserting.Commit())
	_, err = outcome()
	kit.Check(t, err)
	target.Want(`SELECT p.pos FROM sample s JOIN point p ON p.id = s.point_id`, "11", "11", "12")
}

func TestAWriteThatMeetsTheApplicationGivesWayToo(t *testing.T) {
	// This test is not parallel, since it depends on short waits.
	const change = `UPDATE point SET pos = 5 WHERE id = 1;
		INSERT INTO point (device_id, name, pos) VALUES (1, 'new', 7)`
	const counter = `CREATE TABLE counter AS SELECT 0 AS changes;
		CREATE FUNCTION count_change() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			UPDATE counter SET changes = changes + 1; RETURN NEW;
			EXCEPTION WHEN OTHERS THEN RETURN NEW; END $$;
		CREATE TRIGGER counted AFTER INSERT ON point FOR EACH ROW EXECUTE FUNCTION count_change();`
	for name, c := range map[string]struct{ first, last, changes string }{
		"a unique value": {
			first:   `INSERT INTO point (device_id, name, pos) VALUES (1, 'other', 7)`,
			last:    `DELETE FROM point WHERE name = 'other'`,
			changes: "2",
		},
		"a row that a trigger changes": {first: `UPDATE counter SET changes = 10`, last: `SELECT`, changes: "11"},
	} {
		t.Run(name, func(t *testing.T) {
			source, target := pair(t, kit.Postgres, scaledPoints+change, scaledPoints+counter)
			writing := application(t, target, c.first)
			outcome := runLater(target, target.Job(source.Bundle(), "", true))
			const waiting = `SELECT pid FROM pg_stat_activity
				WHERE datname = current_database() AND wait_event_type = 'Lock'`
			kit.Eventually(t, "the import waits", func() bool { return len(target.Rows(waiting)) > 0 })
			// An import that still waited after a second would leave it to the application to find the deadlock.
			for _, statement := range []string{`SELECT pg_sleep(1.5)`, `INSERT INTO sample VALUES (1, 0)`, c.last} {
				_, err := writing.ExecContext(t.Context(), statement)
				kit.Check(t, err)
			}
			kit.Check(t, writing.Commit())
			_, err := outcome()
			kit.Check(t, err)
			target.Want(`SELECT p.pos FROM sample s JOIN point p ON p.id = s.point_id`, "5")
			target.Want(`SELECT COUNT(*) FROM transport_import`, "1")
			target.Want(`SELECT changes FROM counter`, c.changes)
		})
	}
}

func TestAnImportThatDeadlocksEachTimeSaysThatTheApplicationHoldsItsRows(t *testing.T) {
	// This test is not parallel, since it depends on short waits.
	const change = `UPDATE point SET pos = 5 WHERE id = 1;
		INSERT INTO point (device_id, name, pos) VALUES (1, 'new', 7)`
	source, target := pair(t, kit.Postgres, scaledPoints+change, scaledPoints)
	writing := application(t, target, `INSERT INTO point (device_id, name, pos) VALUES (1, 'other', 7)`)
	ctx, stop := context.WithCancel(t.Context())
	failure := make(chan error)
	go func() {
		// The lock is given back each time, so that the import gets as far as its writes again.
		const touch = `SAVEPOINT s; SELECT FROM point WHERE id = 1 FOR KEY SHARE; ROLLBACK TO s; SELECT pg_sleep(0.05)`
		var err error
		for err == nil && ctx.Err() == nil {
			_, err = writing.ExecContext(t.Context(), touch)
		}
		failure <- err
	}()
	impatient := kit.OpenWith(t, target.DSN, "test", siteCatalog, database.Options{Wait: 3 * time.Second})
	_, err := impatient.Try(source.Bundle(), "")
	stop()
	kit.Check(t, <-failure)
	kit.Check(t, writing.Rollback())
	kit.Fault(t, err, fault.Busy, "The application is holding", "Nothing was changed")
	target.Want(`SELECT pos FROM point`, "1", "1", "2")
}

func TestWhatChangesBetweenThePlanAndItsLocksIsNeverLostUnseen(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		source, meanwhile string
		code              fault.Code
	}{
		"an edit of a row that is updated": {
			source: `UPDATE point SET scale = 2 WHERE id = 1`, meanwhile: `UPDATE point SET scale = 3 WHERE id = 1`,
			code: fault.PlanStale,
		},
		"the delete of a row that is updated": {
			source: `UPDATE point SET scale = 2 WHERE id = 1`, meanwhile: `DELETE FROM point WHERE id = 1`,
			code: fault.PlanStale,
		},
		"a reference that the delete would cascade to": {
			source: `DELETE FROM point WHERE id = 1`, meanwhile: `INSERT INTO sample VALUES (1, 0)`,
			code: fault.PlanStale,
		},
		"the rename of a new row's parent": {
			source:    `INSERT INTO device (site_id, name) VALUES (2, 'P3')`,
			meanwhile: `UPDATE site SET name = 'West' WHERE id = 2`,
			code:      fault.PlanStale,
		},
		"an edit of a local value, which is no reason to stop": {
			source: `UPDATE device SET kind_id = 1`, meanwhile: `UPDATE device SET enabled = false`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			source, target := pair(t, kit.Postgres, scaledPoints+c.source, scaledPoints)
			data := source.Bundle()
			job := target.Job(data, "allow_deletes: true", true)
			job.Expect = target.Preview(data, "allow_deletes: true").Digest
			writing := application(t, target, c.meanwhile)
			outcome := runLater(target, job)
			awaitRowLocks(t, target)
			kit.Check(t, writing.Commit())
			p, err := outcome()
			if c.code == "" {
				kit.Check(t, err)
				kit.Equal(t, "values that are put down to a trigger", len(p.Altered), 0)
				target.Want(`SELECT kind_id, enabled FROM device`, "1|false", "1|false")
				return
			}
			kit.Fault(t, err, c.code)
			expected := kit.New(t, kit.Postgres, siteCatalog, siteTables, scaledPoints, c.meanwhile)
			kit.Same(t, "the target", target.Dump(), expected.Dump())
		})
	}
}

func TestARowThatIsHeldForLongMakesTheImportBusy(t *testing.T) {
	// This test is not parallel, since it depends on short waits.
	source, target := pair(t, kit.Postgres, scaledPoints+`UPDATE point SET scale = 2`, scaledPoints)
	holder := application(t, target, `UPDATE point SET scale = 3 WHERE id = 2`)
	impatient := kit.OpenWith(t, target.DSN, "test", siteCatalog, database.Options{Wait: 2 * time.Second})
	_, err := impatient.Try(source.Bundle(), "")
	kit.Fault(t, err, fault.Busy, "The application is holding", "Nothing was changed")
	kit.Check(t, holder.Commit())
	target.Want(`SELECT scale FROM point`, "1", "1", "3")
}

func TestNoInsertOfABusyApplicationIsAborted(t *testing.T) {
	// This test is not parallel, since it depends on short waits.
	const pointCount, writers, rowsPerTransaction = 2000, 6, 5
	many := fmt.Sprintf(pump+`
		ALTER TABLE point ADD scale int NOT NULL DEFAULT 1;
		INSERT INTO point (device_id, name, pos) SELECT 1, 'p' || n, n FROM generate_series(1, %d) n`, pointCount)
	source, target := pair(t, kit.Postgres, many, many)
	var committed atomic.Int64
	failures := make([]error, writers)
	ctx, stop := context.WithCancel(t.Context())
	var inserting sync.WaitGroup
	defer inserting.Wait()
	defer stop()
	for i := range writers {
		inserting.Go(func() {
			for ctx.Err() == nil && failures[i] == nil {
				// The pauses keep some rows held at every moment.
				var script strings.Builder
				for range rowsPerTransaction {
					point := 1 + rand.N(pointCount)
					fmt.Fprintf(&script, "INSERT INTO sample VALUES (%d, 0); SELECT pg_sleep(0.005);", point)
				}
				_, failures[i] = target.DB.ExecContext(t.Context(), script.String())
				committed.Add(1)
			}
		})
	}
	kit.Eventually(t, "the application runs", func() bool { return committed.Load() > writers })
	for _, change := range []string{"", "scale = scale + 1", "pos = pos + 10000", "pos = pos + 10000, scale = 0"} {
		if change != "" {
			source.Exec("UPDATE point SET " + change)
		}
		target.Import(source.Bundle(), "")
	}
	stop()
	inserting.Wait()
	for _, err := range failures {
		kit.Check(t, err)
	}
	target.Want(`SELECT COUNT(*) FROM sample`, fmt.Sprint(rowsPerTransaction*committed.Load()))
}

func TestTheServerFreesTheLocksOfANodeThatHasVanished(t *testing.T) {
	// This test is not parallel, since it depends on short waits.
	source, target := pair(t, kit.Postgres, scaledPoints+`UPDATE point SET scale = 2`, scaledPoints)
	relay := kit.NewRelay(t, target.DSN)
	node := kit.OpenWith(t, relay.DSN, "test", siteCatalog, database.Options{Silence: 2 * time.Second})
	vanished := make(chan struct{})
	job := node.Job(source.Bundle(), "", true)
	job.Progress = func(int, int) {
		relay.Freeze()
		close(vanished)
	}
	go func() {
		// The node learns nothing until the test is over.
		_, _ = node.Run(context.Background(), job)
	}()
	<-vanished
	kit.Equal(t, "updated entities", target.Import(source.Bundle(), "").Summary.Update, 2)
	relay.SetDown(true)
	relay.CutAll()
}

func TestANodeThatWorksForLongKeepsItsTransaction(t *testing.T) {
	// This test is not parallel, since it depends on short waits.
	const silence = 2 * time.Second
	source, target := pair(t, kit.Postgres, scaledPoints+`UPDATE point SET scale = 2`, scaledPoints)
	node := kit.OpenWith(t, target.DSN, "test", siteCatalog, database.Options{Silence: silence})
	job := node.Job(source.Bundle(), "", true)
	// The server's clock cannot be moved.
	job.Progress = func(int, int) { time.Sleep(silence + time.Second) }
	_, err := node.Run(t.Context(), job)
	kit.Check(t, err)
}
