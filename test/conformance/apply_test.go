package conformance

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"transport/internal/api"
	"transport/internal/bundle"
	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/fault"
	"transport/internal/plan"
	"transport/internal/planner"
	"transport/internal/plant"
	"transport/internal/target"
	"transport/test/kit"
)

func TestTheApplicationsRulesStayOn(t *testing.T) {
	t.Parallel()
	const function = `
		CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %s; RETURN NEW; END $$;
		CREATE TRIGGER t BEFORE INSERT ON point FOR EACH ROW EXECUTE FUNCTION f();`
	culprit := []string{"apply_refused", "point “North/P1/speed”, part of device “North/P1”", "no speed here"}
	altered := []string{"apply_refused", "another value in pos"}
	sqlite := []string{kit.SQLite}
	postgres := []string{kit.Postgres}
	run(t, scenario{
		name:    "a CHECK refuses a row",
		tables:  `CREATE TABLE tag (id $ID, name $TEXT, n int)`,
		catalog: tagCatalog,
		source:  `INSERT INTO tag (name, n) VALUES ('a', 1), ('b', 50), ('c', 2)`,
		target: `
			DROP TABLE tag;
			CREATE TABLE tag (id $ID, name $TEXT, n int CONSTRAINT small CHECK (n < 10))`,
		refused: []string{"apply_refused", "tag “b”", "small"},
	}, scenario{
		name:   "a trigger refuses a row",
		only:   sqlite,
		source: twoPoint,
		target: north + `
			CREATE TRIGGER t BEFORE INSERT ON point WHEN NEW.name = 'speed'
			BEGIN SELECT RAISE(ROLLBACK, 'no speed here'); END`,
		refused: culprit,
	}, scenario{
		name:    "a trigger function refuses a row",
		only:    postgres,
		source:  twoPoint,
		target:  north + fmt.Sprintf(function, `IF NEW.name = 'speed' THEN RAISE 'no speed here'; END IF`),
		refused: culprit,
	}, scenario{
		name:   "a trigger alters a value",
		only:   sqlite,
		source: twoPoint,
		target: north + `
			CREATE TRIGGER t AFTER INSERT ON point
			BEGIN UPDATE point SET pos = pos + 10 WHERE id = NEW.id; END`,
		refused: altered,
	}, scenario{
		name:    "a trigger function alters a value",
		only:    postgres,
		source:  twoPoint,
		target:  north + fmt.Sprintf(function, `NEW.pos = NEW.pos + 10`),
		refused: altered,
	}, scenario{
		name:   "a trigger repeats a key",
		only:   sqlite,
		source: pump,
		target: north + `
			CREATE TRIGGER t AFTER INSERT ON device
			BEGIN INSERT INTO kind (name, note) VALUES ('Pump', 'a'); END`,
		refused: []string{"apply_refused", "kind “Pump” shared its key"},
	}, scenario{
		name:    "a trigger swallows a delete",
		only:    sqlite,
		source:  pump,
		choices: "allow_deletes: true",
		target:  twoPoint + `CREATE TRIGGER t BEFORE DELETE ON point BEGIN SELECT RAISE(IGNORE); END`,
		refused: []string{"apply_refused", "still there"},
	})
}

func TestATriggerOnSQLServerRollsAllBack(t *testing.T) {
	t.Parallel()
	if !slices.Contains(kit.Dialects(), kit.SQLServer) {
		t.Skip("this test needs TRANSPORT_TEST_SQLSERVER_DSN")
	}
	source, target := pair(t, kit.SQLServer, twoPoint, north)
	target.Exec(`
		CREATE TRIGGER t ON point AFTER INSERT AS
		IF EXISTS (SELECT 1 FROM inserted WHERE name = 'speed') THROW 50000, 'no speed here', 1`)
	before := target.Dump()
	_, err := target.Try(source.Bundle(), "")
	kit.Fault(t, err, fault.ApplyRefused, "point “North/P1/speed”", "no speed here")
	kit.Same(t, "the target", target.Dump(), before)
}

// After SQL Server aborts a transaction, each later statement would commit on its own.
func TestATransactionIsGivenUpAtItsFirstError(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		e := kit.New(t, d, siteCatalog, siteTables)
		err := e.DB.Write(t.Context(), func(tx *database.Tx) error {
			for _, name := range []string{"before", "before", "after"} {
				// The second insert fails, and this caller carelessly goes on.
				_ = tx.Run(t.Context(), "INSERT INTO site (name) VALUES (?)", name)
			}
			return nil
		})
		kit.Equal(t, "failed", err != nil, true)
		e.Want(`SELECT name FROM site`)
	})
}

func TestAPanicInTheMiddleOfAnApplyChangesNothing(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, twoPoint, north)
		before := target.Dump()
		job := target.Job(source.Bundle(), "", true)
		job.Progress = func(done, _ int) {
			if done == 2 {
				panic("injected")
			}
		}
		_, err := target.Run(t.Context(), job)
		kit.Fault(t, err, fault.Internal, "correlation id")
		kit.Same(t, "the target", append(target.Dump(), target.DumpOwn()...), before)
		kit.Equal(t, "open sessions", target.Importer.Sessions.Count(), 0)
		target.Import(source.Bundle(), "")
	})
}

func TestAnApplyOutlivesItsCaller(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, twoPoint, north)
		ctx, leave := context.WithCancel(t.Context())
		defer leave()
		job := target.Job(source.Bundle(), "", true)
		job.Progress = func(int, int) { leave() }
		_, err := target.Run(ctx, job)
		kit.Check(t, err)
		target.Want(`SELECT name FROM point`, "flow", "speed")
	})
}

func TestAPlanIsStaleOnceTheTargetMoves(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, pump, pump+`UPDATE kind SET note = 'b'`)
		data := source.Bundle()
		job := target.Job(data, "", true)
		job.Expect = target.Preview(data, "").Digest
		target.Exec(`UPDATE kind SET note = 'c'`)
		p, err := target.Run(t.Context(), job)
		kit.Fault(t, err, fault.PlanStale)
		kit.Equal(t, "what the new plan replaces", p.Entities[1].Changes[0].Columns[0].Before.Text, "c")
		target.Want(`SELECT note FROM kind`, "c")
	})
}

func TestALocalReferenceIsShownAndIsPartOfTheDigest(t *testing.T) {
	t.Parallel()
	catalog := strings.Replace(siteCatalog, "local: [enabled]", "local: [enabled, kind_id]", 1)
	source := kit.New(t, kit.SQLite, catalog, siteTables, pump)
	data := source.BundleOf(api.Export{Select: []string{"device:*"}, NoDependencies: true, NoEncrypt: true})
	target := kit.New(t, kit.SQLite, catalog, siteTables, north+`INSERT INTO kind (name) VALUES ('X'), ('Y')`)
	job := target.Job(data, "mappings: [{table: kind, from: [Pump], to: [Y]}]", true)
	job.Detail = api.ChangedRows
	job.Expect = target.Preview(data, "mappings: [{table: kind, from: [Pump], to: [X]}]").Digest
	p, err := target.Run(t.Context(), job)
	kit.Fault(t, err, fault.PlanStale)
	kit.Equal(t, "the reference", p.Entities[0].Changes[0].Columns[0].After.String(), "Y")
}

func TestOfTwoImportsAtOnceOneAppliesAndOneIsStale(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, one := pair(t, d, twoPoint, north)
		data := source.Bundle()
		digest := one.Preview(data, "").Digest
		outcomes := make(chan string, 2)
		for _, node := range []*kit.Env{one, kit.Open(t, one.DSN, "test", siteCatalog)} {
			job := node.Job(data, "", true)
			job.Expect = digest
			go func() {
				_, err := node.Run(t.Context(), job)
				outcomes <- fmt.Sprint(err)
			}()
		}
		kit.Has(t, <-outcomes+<-outcomes, "<nil>", "the plan is stale")
		one.Want(`SELECT name FROM point`, "flow", "speed")
	})
}

func TestAnApplicationsWriteDuringAnApplyIsNotLost(t *testing.T) {
	// This test is not parallel, since it depends on short waits.
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d,
			twoPoint+`UPDATE point SET pos = 5 WHERE id = 1`,
			twoPoint+`UPDATE kind SET note = 'b'`)
		var once sync.Once
		written := make(chan error, 1)
		job := target.Job(source.Bundle(), "", true)
		job.Progress = func(int, int) {
			once.Do(func() {
				go func() { written <- target.DB.Run(t.Context(), `UPDATE point SET pos = pos + 100`) }()
				// The pause gives the write time to get through, if no lock holds it back.
				time.Sleep(200 * time.Millisecond)
			})
		}
		_, err := target.Run(t.Context(), job)
		kit.Check(t, <-written)
		if d == kit.SQLServer && len(target.Rows(`SELECT 1 WHERE @@VERSION LIKE '%Babelfish%'`)) > 0 {
			t.Skip("Babelfish ignores lock hints")
		}
		kit.Check(t, err)
		target.Want(`SELECT name, pos FROM point`, "flow|105", "speed|102")
	})
}

func TestAWriterThatWaitsTooLongIsToldThatTheDatabaseIsBusy(t *testing.T) {
	// This test is not parallel, since it depends on short waits.
	kit.Each(t, func(t *testing.T, d string) {
		e := kit.New(t, d, siteCatalog, siteTables)
		options := database.Options{Access: dialect.ReadWrite, Wait: 50 * time.Millisecond}
		other, err := database.Open(t.Context(), e.DSN, options)
		kit.Check(t, err)
		defer other.Close()
		kit.Check(t, e.DB.Write(t.Context(), func(*database.Tx) error {
			kit.Fault(t, other.Write(t.Context(), func(*database.Tx) error { return nil }), fault.Busy)
			return nil
		}))
	})
}

func TestTheApplicationsNextInsertGetsAFreeID(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		const tags = `CREATE TABLE tag (id $ID, name $TEXT)`
		const catalog = "{name: test, tables: {tag: {key: [id]}}}"
		source := kit.New(t, d, catalog, tags, `INSERT INTO tag (name) VALUES ('a'), ('b'), ('c')`)
		target := kit.New(t, d, catalog, tags)
		target.Import(source.Bundle(), "")
		target.Exec(`INSERT INTO tag (name) VALUES ('next')`)
		target.Want(`SELECT name FROM tag WHERE id > 3`, "next")
	})
}

func TestASmallBundleReadsOnlyWhatItNeeds(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		numbers := make([]string, 500)
		for i := range numbers {
			numbers[i] = fmt.Sprintf("(1, 'D%d')", i)
		}
		source, large := pair(t, d,
			north+`INSERT INTO device (site_id, name) VALUES (1, 'D1'), (1, 'D2'), (1, 'New')`,
			north+`INSERT INTO device (site_id, name) VALUES `+strings.Join(numbers, ", "))
		large.Exec(`INSERT INTO point (device_id, name, pos) SELECT a.id, b.name, b.id FROM device a, device b`)
		large.Want(`SELECT COUNT(*) FROM point`, "250000")
		file, err := bundle.Read(strings.NewReader(string(source.Bundle("device:*"))), bundle.DefaultLimits)
		kit.Check(t, err)
		content, err := file.Unlock("")
		kit.Check(t, err)
		kit.Check(t, large.DB.Read(t.Context(), func(tx *database.Tx) error {
			bound, err := target.Bind(t.Context(), tx, large.Exporter.Catalog)
			kit.Check(t, err)
			reader := target.NewReader(tx, bound)
			input := planner.Input{Catalog: bound, Source: &content.Snapshot}
			_, err = planner.Make(t.Context(), input, reader, planner.NoHistory{})
			kit.Check(t, err)
			kit.Equal(t, "rows read: a site, and two devices with their points", len(reader.Set.Rows), 1+2+2*500)
			return nil
		}))
	})
}

func TestReadingAheadOfALargeBundleMakesTheSamePlan(t *testing.T) {
	t.Parallel()
	const many = north + `
		WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 150)
		INSERT INTO device (site_id, name)
		SELECT 1, 'D' || i
		FROM n;
		INSERT INTO point (device_id, name, pos) SELECT a.id, b.name, b.id FROM device a, device b;`
	for _, d := range []string{kit.SQLite, kit.Postgres} {
		source, target := pair(t, d, many+`DELETE FROM device WHERE id = 1`, many+`
			DELETE FROM device WHERE id = 2;
			UPDATE point SET pos = 0 WHERE pos = 1 AND device_id = 3`)
		job := target.Job(source.Locked(), "", false)
		job.Passphrase = "wrong"
		_, err := target.Run(t.Context(), job)
		kit.Fault(t, err, fault.WrongPassphrase)
		// A preview reads ahead, and the apply that must arrive at its digest does not.
		p := target.Import(source.Locked(), "")
		kit.Equal(t, "the plan", p.Summary, plan.Summary{Create: 1, Update: 1, Unchanged: 147})
	}
}

func TestNodesThatStartTogetherMigrateOnce(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		dsn := kit.NewDatabase(t, d)
		failures := make(chan error)
		nodes := []*kit.Env{kit.Open(t, dsn, "a", ""), kit.Open(t, dsn, "b", ""), kit.Open(t, dsn, "c", "")}
		for _, node := range nodes {
			go func() { failures <- plant.Migrate(t.Context(), node.DB) }()
			go func() { failures <- node.DB.Migrate(t.Context(), database.OwnMigrations) }()
		}
		for range 2 * len(nodes) {
			if err := <-failures; err != nil {
				t.Error(err)
			}
		}
		nodes[0].Want(`SELECT version_id FROM transport_version`, "0", "1", "2")
	})
}

func TestTheScriptMakesWhatMigrationsMakeAndCanRunAgain(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		script, err := database.Script(d, database.OwnMigrations, plant.Migrations)
		kit.Check(t, err)
		scripted := kit.New(t, d, "")
		migrated := kit.Plant(t, d)
		kit.Check(t, migrated.DB.Migrate(t.Context(), database.OwnMigrations))
		for _, e := range []*kit.Env{scripted, scripted, migrated} {
			_, err := e.DB.ExecContext(t.Context(), script)
			kit.Check(t, err)
		}
		columns := func(e *kit.Env) (all []string) {
			s, err := e.DB.Inspect(t.Context())
			kit.Check(t, err)
			for _, table := range s.Tables {
				for _, c := range table.Columns {
					column := fmt.Sprint(
						table.Name, c.Name, c.Declared, c.Nullable, len(table.Uniques), len(table.ForeignKeys))
					all = append(all, column)
				}
			}
			return all
		}
		kit.Same(t, "columns", columns(scripted), columns(migrated))
		scripted.Want(`SELECT version_id FROM transport_version`, "0", "1", "2")
	})
}

func TestADatabaseOfANewerReleaseIsRefused(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, pump, north)
		kit.Check(t, target.DB.Migrate(t.Context(), database.OwnMigrations))
		target.Exec(`INSERT INTO transport_version (version_id, is_applied) VALUES (999, $TRUE)`)
		kit.Fault(t, target.DB.Migrate(t.Context(), database.OwnMigrations), fault.Usage, "newer Transport")
		_, err := target.Try(source.Bundle(), "")
		kit.Fault(t, err, fault.Usage, "newer Transport")
	})
}
