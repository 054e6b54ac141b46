package conformance

import (
	"testing"

	"transport/internal/fault"
	"transport/test/kit"
)

// Every scenario that is refused is rehearsed first, and must get the same verdict in the same words.
func TestARehearsalFindsWhatPlanningCannot(t *testing.T) {
	t.Parallel()
	const tree = `CREATE TABLE node (id $ID, name $TEXT NOT NULL, is_root int NOT NULL);`
	run(t, scenario{
		name:    "a partial index allows one root",
		tables:  tree,
		catalog: "{name: test, tables: {node: {key: [name]}}}",
		source:  `INSERT INTO node (name, is_root) VALUES ('theirs', 1)`,
		target: `
			CREATE UNIQUE INDEX one_root ON node (is_root) WHERE is_root = 1;
			INSERT INTO node (name, is_root) VALUES ('ours', 1)`,
		refused: []string{"apply_refused", "node “theirs”"},
	}, scenario{
		name:   "a trigger breaks a constraint that waits for the commit",
		only:   []string{kit.SQLite, kit.Postgres},
		source: pump,
		target: north + `CREATE TABLE log (kind_id int REFERENCES kind (id) DEFERRABLE INITIALLY DEFERRED);`,
		then: map[string][]string{
			kit.SQLite: {`CREATE TRIGGER t AFTER INSERT ON device BEGIN INSERT INTO log VALUES (99); END`},
			kit.Postgres: {`
				CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$
					BEGIN INSERT INTO log VALUES (99); RETURN NEW; END $$;
				CREATE TRIGGER t AFTER INSERT ON device FOR EACH ROW EXECUTE FUNCTION f()`},
		},
		refused: []string{"apply_refused", "the import at its commit"},
	}, scenario{
		name:   "a trigger that waits for the commit alters a value",
		only:   []string{kit.Postgres},
		source: pump,
		target: north + `
			CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$
				BEGIN UPDATE kind SET note = 'other'; RETURN NEW; END $$;
			CREATE CONSTRAINT TRIGGER t AFTER INSERT ON device INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION f()`,
		refused: []string{"apply_refused", "another value in note"},
	})
}

func TestARehearsalThatPassesRecordsNothingAndKeepsItsDigest(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, twoPoint, north)
		data := source.Bundle()
		p, err := target.Rehearse(data, "")
		kit.Check(t, err)
		kit.Equal(t, "rehearsed", p.Rehearsed && p.ImportID == 0, true)
		imported := target.Import(data, "")
		kit.Equal(t, "the digest", imported.Digest, p.Digest)
		kit.Equal(t, "the first import", imported.ImportID == 1 && !imported.Rehearsed, true)
	})
}

func TestARehearsalNeverCommitsWhateverElseItsRequestSays(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.SQLite, twoPoint, north)
	job := target.Job(source.Bundle(), "", true)
	job.Rehearse = true
	_, err := target.Run(t.Context(), job)
	kit.Check(t, err)
	target.Want(points)
}

func TestARehearsalPassesOverTheApplicationsOldDanglingReferences(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.SQLite, twoPoint, north+`
		PRAGMA foreign_keys = OFF;
		INSERT INTO sample VALUES (99, 1);
		PRAGMA foreign_keys = ON`)
	_, err := target.Rehearse(source.Bundle(), "")
	kit.Check(t, err)
}

func TestAnUndoCanBeRehearsed(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.SQLite, twoPoint, north)
	job := target.Job(nil, "allow_deletes: true", false)
	job.Undo = target.Import(source.Bundle(), "").ImportID
	job.Rehearse = true
	target.Exec(`CREATE TRIGGER t BEFORE DELETE ON kind BEGIN SELECT RAISE(ABORT, 'kinds stay'); END`)
	_, err := target.Run(t.Context(), job)
	kit.Fault(t, err, fault.ApplyRefused, "kinds stay")
}

func TestAForeignKeyStillWaitsWhileADeferredTriggerWrites(t *testing.T) {
	t.Parallel()
	run(t, scenario{
		name:   "it writes a child before its parent",
		only:   []string{kit.Postgres},
		source: pump,
		target: north + `
			CREATE TABLE job (id int PRIMARY KEY);
			CREATE TABLE step (job_id int REFERENCES job INITIALLY DEFERRED);
			CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$
				BEGIN INSERT INTO step VALUES (NEW.id); INSERT INTO job VALUES (NEW.id); RETURN NULL; END $$;
			CREATE CONSTRAINT TRIGGER "a ""job""" AFTER INSERT ON device INITIALLY DEFERRED
				FOR EACH ROW EXECUTE FUNCTION f()`,
		query: `SELECT job_id FROM step`,
		want:  []string{"1"},
		keeps: true,
	})
}
