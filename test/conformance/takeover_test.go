package conformance

import (
	"fmt"
	"testing"

	"transport/internal/plan"
	"transport/test/kit"
)

// defaultPoint gives each new device the point “flow”.
var defaultPoint = map[string][]string{
	kit.SQLite: {`CREATE TRIGGER t AFTER INSERT ON device
		BEGIN INSERT INTO point (device_id, name, pos) VALUES (NEW.id, 'flow', 2); END`},
	kit.Postgres: {`
		CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$
			BEGIN INSERT INTO point (device_id, name, pos) VALUES (NEW.id, 'flow', 2); RETURN NEW; END $$;
		CREATE TRIGGER t AFTER INSERT ON device FOR EACH ROW EXECUTE FUNCTION f()`},
	kit.SQLServer: {`CREATE TRIGGER t ON device AFTER INSERT AS
		INSERT INTO point (device_id, name, pos) SELECT id, 'flow', 2 FROM inserted`},
}

func TestTheChildThatATriggerMadeIsTakenOver(t *testing.T) {
	t.Parallel()
	run(t, scenario{
		name:   "it keeps the trigger's id, and frees the position that a sibling needs",
		source: twoPoint,
		target: north,
		then:   defaultPoint,
		query:  points,
		want:   []string{"1|P1|flow|1", "2|P1|speed|2"},
	}, scenario{
		name:    "a row that refers to it gets that id",
		tables:  siteTables + `CREATE TABLE alarm (id $ID, name $TEXT, point_id int REFERENCES point (id));`,
		catalog: siteCatalog + "  alarm: {key: [name]}",
		source:  twoPoint + `INSERT INTO alarm (name, point_id) VALUES ('high', 1)`,
		target:  north,
		then:    defaultPoint,
		query:   `SELECT a.name, p.name FROM alarm a JOIN point p ON p.id = a.point_id`,
		want:    []string{"high|flow"},
	}, scenario{
		name: "it need not be owned, nor have its parent in its key",
		catalog: "{name: test, tables: {site: {key: [name]}, kind: {key: [name]}, " +
			"device: {key: [name]}, point: {key: [name]}}}",
		source: twoPoint,
		then:   defaultPoint,
		query:  points,
		want:   []string{"1|P1|flow|1", "2|P1|speed|2"},
	})
}

func TestATriggersRowsGiveUpTheUniqueValuesThatTheirSiblingsNeed(t *testing.T) {
	t.Parallel()
	run(t, scenario{
		name:   "two of them swap",
		only:   []string{kit.SQLite},
		source: twoPoint,
		target: north + `CREATE TRIGGER t AFTER INSERT ON device BEGIN
			INSERT INTO point (device_id, name, pos) VALUES (NEW.id, 'flow', 2), (NEW.id, 'speed', 1); END`,
		query: points,
		want:  []string{"1|P1|flow|1", "2|P1|speed|2"},
	}, scenario{
		name:   "the sibling is written in an earlier step",
		tables: siteTables + `ALTER TABLE point ADD from_id int REFERENCES point (id);`,
		source: twoPoint + `UPDATE point SET from_id = 2 WHERE id = 1`,
		target: north,
		then:   defaultPoint,
		query:  `SELECT id, name, pos, from_id FROM point`,
		want:   []string{"1|flow|1|2", "2|speed|2|NULL"},
	}, scenario{
		name:   "but a NULL that clashes with none stays",
		only:   []string{kit.Postgres},
		tables: siteTables + `ALTER TABLE point ADD serial $TEXT UNIQUE CHECK (serial LIKE 'S-%');`,
		source: twoPoint,
		target: north,
		then:   defaultPoint,
		query:  points,
		want:   []string{"1|P1|flow|1", "2|P1|speed|2"},
	})
}

func TestATriggersRowIsFoundByWhicheverNewParentItHas(t *testing.T) {
	t.Parallel()
	run(t, scenario{
		name: "the trigger leaves the other reference NULL",
		only: []string{kit.SQLite},
		tables: `
			CREATE TABLE kind (id $ID, name $TEXT);
			CREATE TABLE device (id $ID, name $TEXT);
			CREATE TABLE tag (id $ID, name $TEXT UNIQUE, kind_id int REFERENCES kind, device_id int REFERENCES device)`,
		catalog: "{name: test, tables: {kind: {key: [name]}, device: {key: [name]}, tag: {key: [name]}}}",
		source: `
			INSERT INTO kind (name) VALUES ('K');
			INSERT INTO device (name) VALUES ('D');
			INSERT INTO tag (name, kind_id, device_id) VALUES ('D.status', 1, 1)`,
		target: `CREATE TRIGGER t AFTER INSERT ON device BEGIN
			INSERT INTO tag (name, device_id) VALUES (NEW.name || '.status', NEW.id); END`,
		query: `SELECT * FROM tag`,
		want:  []string{"1|D.status|1|1"},
	})
}

func TestAnUndoKeepsATriggersChildThatOtherRowsReferTo(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.Postgres, twoPoint, north)
	target.Exec(defaultPoint[kit.Postgres]...)
	undone := target.Undo(target.Import(source.Bundle(), "").ImportID)
	target.Exec(`
		CREATE FUNCTION g() RETURNS trigger LANGUAGE plpgsql AS $$
			BEGIN INSERT INTO sample VALUES (NEW.id, 0); RETURN NEW; END $$;
		CREATE TRIGGER t AFTER INSERT ON point FOR EACH ROW WHEN (NEW.pos = 2) EXECUTE FUNCTION g()`)
	target.Undo(undone.ImportID)
	target.Want(`SELECT p.id, p.name, p.pos FROM sample s JOIN point p ON p.id = s.point_id`, "3|flow|1", "2|speed|2")
}

func TestAnUndoBringsATriggersChildBackWithItsOldID(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, twoPoint+`UPDATE point SET name = 'level' WHERE name = 'speed'`, north)
		target.Exec(defaultPoint[d]...)
		imported := target.Import(source.Bundle(), "")
		after := target.Dump()
		target.Undo(target.Undo(imported.ImportID).ImportID)
		kit.Same(t, "the target", target.Dump(), after)
	})
}

func TestAChildThatATriggerAddsAndTheBundleLacksIsNamed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		rows  string
		added int
	}{
		"the bundle has it":       {rows: twoPoint},
		"the bundle has no child": {rows: pump, added: 1},
		"one of two parents has it": {
			rows:  twoPoint + `INSERT INTO device (site_id, name) VALUES (1, 'P2'), (1, 'P3');`,
			added: 2,
		},
	} {
		t.Run(name, func(t *testing.T) {
			kit.Each(t, func(t *testing.T, d string) {
				source, target := pair(t, d, c.rows, north)
				target.Exec(defaultPoint[d]...)
				var want []plan.Alteration
				if c.added > 0 {
					want = append(want, plan.Alteration{Table: "point", Added: true, Rows: c.added})
				}
				rehearsed, err := target.Rehearse(source.Bundle(), "")
				kit.Check(t, err)
				kit.Equal(t, "the rehearsal", fmt.Sprint(rehearsed.Altered), fmt.Sprint(want))
				imported, err := target.Try(source.Bundle(), "")
				kit.Check(t, err)
				kit.Equal(t, "the import", fmt.Sprint(imported.Altered), fmt.Sprint(want))
			})
		})
	}
}

func TestARowThatMovesUnderANewParentMeetsTheTriggersChild(t *testing.T) {
	t.Parallel()
	const newDevice = `INSERT INTO device (site_id, name) VALUES (1, 'P2');`
	move := func(name string) string {
		return "mappings: [{table: point, from: [North, P2, " + name + "], to: [North, P1, " + name + "]}]"
	}
	run(t, scenario{
		name:    "it replaces that child, and keeps its id",
		source:  twoPoint + newDevice + `UPDATE point SET device_id = 2 WHERE name = 'flow'`,
		target:  twoPoint,
		then:    defaultPoint,
		choices: move("flow"),
		query:   points,
		want:    []string{"1|P2|flow|1", "2|P1|speed|2"},
	}, scenario{
		name: "a new sibling needs the position of the child that is replaced",
		source: twoPoint + newDevice + `
			UPDATE point SET device_id = 2 WHERE name = 'flow';
			INSERT INTO point (device_id, name, pos) VALUES (2, 'level', 2)`,
		target:  twoPoint,
		then:    defaultPoint,
		choices: move("flow"),
		query:   `SELECT name, pos FROM point WHERE device_id = 2`,
		want:    []string{"flow|1", "level|2"},
	}, scenario{
		name: "it needs the position of a child that waits for its serial",
		tables: siteTables + `
			ALTER TABLE point ADD serial $TEXT;
			CREATE UNIQUE INDEX u ON point (serial) WHERE serial IS NOT NULL;`,
		source: twoPoint + newDevice + `
			UPDATE point SET device_id = 2 WHERE name = 'speed';
			INSERT INTO point (device_id, name, pos, serial) VALUES (2, 'flow', 1, 'S1')`,
		target:  twoPoint + `UPDATE point SET serial = 'S1' WHERE name = 'speed'`,
		then:    defaultPoint,
		choices: move("speed"),
		query:   points,
		want:    []string{"1|P1|flow|1", "2|P2|speed|2", "3|P2|flow|1"},
	}, scenario{
		name:   "a child that other rows refer to is not deleted",
		only:   []string{kit.SQLite},
		source: twoPoint + newDevice + `UPDATE point SET device_id = 2 WHERE name = 'flow'`,
		target: twoPoint + defaultPoint[kit.SQLite][0] + `;
			CREATE TRIGGER u AFTER INSERT ON point BEGIN INSERT INTO sample VALUES (NEW.id, 0); END`,
		choices: move("flow"),
		refused: []string{"apply_refused", "a trigger made a row with the key that point “North/P2/flow”"},
	})
}

// handOver gives each new device the point at position 9, which is here already.
var handOver = map[string][]string{
	kit.SQLite: {`CREATE TRIGGER t AFTER INSERT ON device
		BEGIN UPDATE point SET device_id = NEW.id WHERE pos = 9; END`},
	kit.Postgres: {`
		CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$
			BEGIN UPDATE point SET device_id = NEW.id WHERE pos = 9; RETURN NEW; END $$;
		CREATE TRIGGER t AFTER INSERT ON device FOR EACH ROW EXECUTE FUNCTION f()`},
	kit.SQLServer: {`CREATE TRIGGER t ON device AFTER INSERT AS
		UPDATE point SET device_id = (SELECT max(id) FROM inserted) WHERE pos = 9`},
}

// pointsByIdentity has the ways in which a table can tell its rows apart. Only an id outlasts a move.
var pointsByIdentity = map[string]string{
	"an id":          `id $ID, device_id int NOT NULL REFERENCES device (id), name $TEXT NOT NULL, pos int`,
	"no primary key": `device_id int NOT NULL REFERENCES device (id), name $TEXT NOT NULL, pos int`,
	"the parent in the primary key": `device_id int NOT NULL REFERENCES device (id), name $TEXT NOT NULL, pos int,
		PRIMARY KEY (device_id, name)`,
}

// pointScenario starts with a table of points of the given columns, and the device P1 on both sides.
func pointScenario(name, columns string) scenario {
	const shared = `
		INSERT INTO device (name) VALUES ('P1');
		INSERT INTO point (device_id, name, pos) VALUES (1, 'flow', 1);`
	return scenario{
		name:    name,
		tables:  `CREATE TABLE device (id $ID, name $TEXT); CREATE TABLE point (` + columns + `);`,
		catalog: "{name: test, tables: {device: {key: [name]}, point: {key: [device_id, name], owner: device_id}}}",
		source:  shared + `INSERT INTO device (name) VALUES ('P2');`,
		target:  shared,
	}
}

func TestARowThatATriggerOnlyHandsOverIsNotTakenForItsOwn(t *testing.T) {
	t.Parallel()
	for identity, columns := range pointsByIdentity {
		created := pointScenario("a new row meets it, with "+identity, columns)
		created.target += `
			INSERT INTO device (name) VALUES ('spare');
			INSERT INTO point (device_id, name, pos) VALUES (2, 'flow', 9);`
		created.then = handOver
		created.refused = []string{"apply_refused", "/flow”"}

		moved := created
		moved.name = "a moved row meets it, with " + identity
		moved.source += `UPDATE point SET device_id = 2`
		moved.choices = "mappings: [{table: point, from: [P2, flow], to: [P1, flow]}]"

		created.source += `INSERT INTO point (device_id, name, pos) VALUES (2, 'flow', 1)`
		run(t, created, moved)
	}
}

func TestThePlansOwnChangesToOldRowsDoNotHinderATakeover(t *testing.T) {
	t.Parallel()
	for identity, columns := range pointsByIdentity {
		s := pointScenario(identity, columns+`, UNIQUE (device_id, pos)`)
		s.source += `
			UPDATE point SET name = 'rate';
			INSERT INTO point (device_id, name, pos) VALUES (1, 'level', 5), (2, 'flow', 3)`
		s.target += `INSERT INTO point (device_id, name, pos) VALUES (1, 'gone', 5);`
		s.then = defaultPoint
		s.choices = "allow_deletes: true\nmappings: [{table: point, from: [P1, rate], to: [P1, flow]}]"
		s.query = `SELECT device_id, name, pos FROM point`
		s.want = []string{"1|rate|1", "1|level|5", "2|flow|3"}
		run(t, s)
	}
}
