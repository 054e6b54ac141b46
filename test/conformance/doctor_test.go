package conformance

import (
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/doctor"
	"transport/test/kit"
)

// examine returns a doctor's findings, a line each, after a line that says whether it passed.
func examine(e *kit.Env, dsn string) string {
	report := doctor.Examine(e.T.Context(), doctor.Setup{
		OpenDB: func(ctx context.Context) (*database.DB, error) {
			return database.Open(ctx, dsn, database.Options{Access: dialect.ReadWrite, Wait: 2 * time.Second})
		},
		ReadCatalog: func() (*catalog.File, error) { return e.Exporter.Catalog, nil },
		Now:         e.Clock.Now,
	})
	text := fmt.Sprintln("passed:", report.OK)
	for _, finding := range report.Findings {
		text += fmt.Sprintln(finding.Verdict, finding.Check, finding.Detail)
	}
	return text
}

func TestTheDoctorPassesAHealthyDatabaseAndChangesNothing(t *testing.T) {
	kit.Each(t, func(t *testing.T, d string) {
		e := kit.New(t, d, siteCatalog, siteTables, twoPoint)
		before := e.Dump()
		report := examine(e, e.DSN)
		kit.Has(t, report, "passed: true", "warning migrations",
			"ok catalog", "ok rights", "ok values", "ok visibility")
		kit.Lacks(t, report, "not_run", "warning values")
		kit.Same(t, "the database", append(e.Dump(), e.DumpOwn()...), before)
		kit.Equal(t, "tables", tableCount(e), 5)

		kit.Check(t, e.DB.Migrate(t.Context(), database.OwnMigrations))
		kit.Has(t, examine(e, e.DSN), "passed: true", "ok migrations")
	})
}

func tableCount(e *kit.Env) int {
	tables, err := e.DB.Inspect(e.T.Context())
	kit.Check(e.T, err)
	return len(tables.Tables)
}

func TestTheDoctorFailsWhereAnImportWould(t *testing.T) {
	for name, c := range map[string]struct{ damage, finding string }{
		"a table is missing":   {`DROP TABLE sample; DROP TABLE point`, `failed catalog`},
		"a key occurs twice":   {`INSERT INTO kind (name) VALUES ('Pump')`, "1 key occurs more than once"},
		"an own table is gone": {`DROP TABLE transport_fingerprint`, "hidden from it: transport_fingerprint"},
		"a newer release": {
			`INSERT INTO transport_version (version_id, is_applied) VALUES (999, $TRUE)`, "failed migrations",
		},
	} {
		t.Run(name, func(t *testing.T) {
			kit.Each(t, func(t *testing.T, d string) {
				e := kit.New(t, d, siteCatalog, siteTables, twoPoint)
				kit.Check(t, e.DB.Migrate(t.Context(), database.OwnMigrations))
				e.Exec(c.damage)
				kit.Has(t, examine(e, e.DSN), "passed: false", c.finding)
			})
		})
	}
}

func TestTheDoctorFindsAHeldImportLock(t *testing.T) {
	kit.Each(t, func(t *testing.T, d string) {
		e := kit.New(t, d, siteCatalog, siteTables)
		kit.Check(t, e.DB.Write(t.Context(), func(*database.Tx) error {
			kit.Has(t, examine(e, e.DSN), "passed: false", "failed lock", "not_run values")
			return nil
		}))
	})
}

func TestTheGrantsThatTheDoctorPrintsLetAnImportAndItsUndoWork(t *testing.T) {
	source, target := pair(t, kit.Postgres, twoPoint+`DELETE FROM point WHERE id = 1`, twoPoint)
	role := "r" + strings.ToLower(rand.Text()[:8])
	target.Exec(`CREATE ROLE ` + role + ` LOGIN`)
	limited := strings.Replace(target.DSN, "//transport@", "//"+role+"@", 1)
	kit.Has(t, examine(target, limited), "passed: false", "may not make its own tables",
		"GRANT SELECT ON TABLE sample TO", "GRANT SELECT, INSERT, UPDATE, DELETE ON TABLE device, kind, point, site TO")

	kit.Check(t, target.DB.Migrate(t.Context(), database.OwnMigrations))
	for _, grant := range regexp.MustCompile(`GRANT .*;`).FindAllString(examine(target, limited), -1) {
		target.Exec(grant)
	}
	kit.Has(t, examine(target, limited), "passed: true")
	node := kit.Open(t, limited, "test", siteCatalog)
	node.Undo(node.Import(source.Bundle(), "allow_deletes: true").ImportID)

	target.Exec(`ALTER TABLE sample ENABLE ROW LEVEL SECURITY; ALTER TABLE transport_import ENABLE ROW LEVEL SECURITY`)
	kit.Has(t, examine(target, limited), "passed: false",
		"failed visibility Table sample has row-level security", "failed visibility Table transport_import has")
	target.Exec(`ALTER ROLE ` + role + ` BYPASSRLS; REVOKE TEMPORARY ON DATABASE ` + target.DB.Name + ` FROM PUBLIC`)
	kit.Has(t, examine(target, limited), "passed: true", "warning values No value could be tried")
	target.Exec(`ALTER ROLE ` + role + ` SET default_transaction_read_only = on`)
	kit.Has(t, examine(target, limited), "passed: false", "failed isolation")
}

func TestTheDoctorFindsAPublishedTableThatCannotBeUpdated(t *testing.T) {
	e := kit.New(t, kit.Postgres, siteCatalog, siteTables, `CREATE PUBLICATION everything FOR ALL TABLES`)
	kit.Has(t, examine(e, e.DSN), "passed: true")
	e.Exec(`ALTER TABLE kind REPLICA IDENTITY NOTHING`)
	kit.Has(t, examine(e, e.DSN), "passed: false", "ALTER TABLE kind REPLICA IDENTITY FULL;")
	e.Exec(`ALTER TABLE kind REPLICA IDENTITY FULL`)
	kit.Has(t, examine(e, e.DSN), "passed: true")
}

func TestTheDoctorWarnsOfClocksAndOfALinkInClear(t *testing.T) {
	e := kit.New(t, kit.Postgres, siteCatalog, siteTables)
	kit.Has(t, examine(e, e.DSN), "ok clock", "warning encryption The link is not encrypted")
	e.Clock.Pass(time.Hour)
	kit.Has(t, examine(e, e.DSN), "passed: true", "ahead of the database's")
	e.Clock.Pass(-2 * time.Hour)
	kit.Has(t, examine(e, e.DSN), "behind the database's")
}

func TestTheDoctorNoticesAValueThatComesBackChanged(t *testing.T) {
	e := kit.New(t, kit.Postgres, siteCatalog, siteTables, `
		CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF pg_typeof(NEW.required)::text = 'text' THEN NEW.required = btrim(NEW.required::text); END IF;
			IF pg_typeof(NEW.required)::text = 'real' THEN NEW.required = 1; END IF;
			RETURN NEW; END $$;
		CREATE FUNCTION add_spoiler() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
			CREATE TRIGGER t BEFORE INSERT ON transport_probe FOR EACH ROW EXECUTE FUNCTION spoil(); END $$;
		CREATE EVENT TRIGGER e ON ddl_command_end WHEN TAG IN ('CREATE TABLE') EXECUTE FUNCTION add_spoiler()`)
	kit.Has(t, examine(e, e.DSN), "passed: false",
		`failed values The type text failed: " padded " was not found again`,
		`warning values The type real failed: "0" came back as "1"`)
}
