package conformance

import (
	"cmp"
	"testing"

	"transport/test/kit"
)

const (
	meters           = `CREATE TABLE meter (id $ID, name $TEXT NOT NULL, serial $TEXT);`
	uniqueSerial     = `CREATE UNIQUE INDEX one_serial ON meter (serial);`
	uniqueUnlessNull = `CREATE UNIQUE INDEX one_serial ON meter (serial) WHERE serial IS NOT NULL;`
	meterCatalog     = "{name: test, tables: {meter: {key: [name]}}}"
	meterValues      = `SELECT name, serial FROM meter`
)

func meterRows(values string) string {
	return `INSERT INTO meter (name, serial) VALUES ` + values + `;`
}

// ofMeters gives scenarios the table of meters, unless they have their own.
func ofMeters(scenarios ...scenario) []scenario {
	for i := range scenarios {
		s := &scenarios[i]
		s.tables = cmp.Or(s.tables, meters)
		s.catalog = cmp.Or(s.catalog, meterCatalog)
		s.query = cmp.Or(s.query, meterValues)
	}
	return scenarios
}

func TestAUniqueValueThatIsHeldBlocksThePlan(t *testing.T) {
	t.Parallel()
	held := []string{"plan_blocked", "value_taken", "meter “new” needs a value in the unique index on serial",
		"that meter “old” holds here"}
	run(t, ofMeters(scenario{
		name:    "a new row, and one outside the bundle",
		source:  meterRows(`('new', 'S1')`),
		target:  uniqueSerial + meterRows(`('old', 'S1')`),
		refused: held,
	}, scenario{
		name:    "an updated row",
		source:  meterRows(`('new', 'S1')`),
		target:  uniqueSerial + meterRows(`('old', 'S1'), ('new', 'S2')`),
		refused: held,
	}, scenario{
		name:    "a holder that would give it up, and is skipped",
		source:  meterRows(`('new', 'S1'), ('old', 'S2')`),
		target:  uniqueSerial + meterRows(`('old', 'S1')`),
		choices: "entities: [{table: meter, key: [old], action: skip}]",
		refused: held,
	}, scenario{
		name:    "a holder whose value is local",
		catalog: "{name: test, tables: {meter: {key: [name], local: [serial]}}}",
		source:  meterRows(`('new', 'S1'), ('old', 'S2')`),
		target:  uniqueSerial + meterRows(`('old', 'S1')`),
		refused: held,
	}, scenario{
		name:    "another spelling that the index holds equal",
		tables:  `CREATE TABLE meter (id $ID, name $TEXT NOT NULL, serial $FOLDED);`,
		source:  meterRows(`('new', 'abc')`),
		target:  uniqueSerial + meterRows(`('old', 'ABC')`),
		refused: held,
	}, scenario{
		name:    "an index that leaves only NULL out",
		source:  meterRows(`('new', 'S1')`),
		target:  uniqueUnlessNull + meterRows(`('old', 'S1')`),
		refused: held,
	}, scenario{
		name:    "two rows of the bundle",
		source:  meterRows(`('a', 'S1'), ('b', 'S1')`),
		target:  uniqueSerial,
		refused: []string{"plan_blocked", "meter “a” and meter “b” need the same value"},
	}, scenario{
		name: "a reference and a number",
		tables: `CREATE TABLE rack (id $ID, name $TEXT);
			CREATE TABLE meter (id $ID, name $TEXT, rack_id int REFERENCES rack (id), slot int, UNIQUE (rack_id, slot));
			INSERT INTO rack (name) VALUES ('R1'), ('R2');`,
		catalog: "{name: test, tables: {rack: {key: [name]}, meter: {key: [name]}}}",
		source:  `INSERT INTO meter (name, rack_id, slot) VALUES ('new', 2, 1)`,
		target:  `INSERT INTO meter (name, rack_id, slot) VALUES ('other', 1, 1), ('old', 2, 1), ('next', 2, 2)`,
		refused: []string{"plan_blocked", "on rack_id, slot that meter “old” holds"},
	}, scenario{
		name: "a reference whose column a wider one shares",
		tables: `CREATE TABLE site (id $ID, name $TEXT);
			CREATE TABLE rack (id $ID, site_id int NOT NULL REFERENCES site (id), name $TEXT, UNIQUE (site_id, id));
			CREATE TABLE meter (id $ID, name $TEXT, rack_id int NOT NULL, site_id int NOT NULL, serial $TEXT,
				UNIQUE (site_id, serial), FOREIGN KEY (site_id, rack_id) REFERENCES rack (site_id, id),
				FOREIGN KEY (site_id) REFERENCES site (id));
			INSERT INTO site (name) VALUES ('S');
			INSERT INTO rack (site_id, name) VALUES (1, 'R1'), (1, 'R2');`,
		catalog: "{name: test, tables: {site: {key: [name]}, rack: {key: [name]}, meter: {key: [name]}}}",
		source:  `INSERT INTO meter (name, site_id, rack_id, serial) VALUES ('new', 1, 1, 'S1')`,
		target:  `INSERT INTO meter (name, site_id, rack_id, serial) VALUES ('old', 1, 2, 'S1')`,
		refused: []string{"plan_blocked", "on site_id, serial that meter “old” holds"},
	}, scenario{
		name:    "a copy",
		source:  meterRows(`('old', 'S1')`),
		target:  uniqueSerial + meterRows(`('old', 'S1')`),
		choices: "entities: [{table: meter, key: [old], action: copy, as: twin}]",
		refused: []string{"plan_blocked", "meter “old”, in the copy “twin”, needs a value"},
	})...)
}

func TestAUniqueValueThatIsFreeBlocksNothing(t *testing.T) {
	t.Parallel()
	run(t, ofMeters(scenario{
		name:   "its holder gives it up",
		source: meterRows(`('new', 'S1'), ('old', 'S2')`),
		target: uniqueSerial + meterRows(`('old', 'S1')`),
		want:   []string{"new|S1", "old|S2"},
	}, scenario{
		name:   "NULLs that the index leaves out",
		source: meterRows(`('a', NULL), ('b', NULL)`),
		target: uniqueUnlessNull + meterRows(`('old', NULL)`),
		want:   []string{"a|NULL", "b|NULL", "old|NULL"},
	}, scenario{
		name:   "a holder that a partial index leaves out",
		source: meterRows(`('new', 'S1')`),
		target: `CREATE UNIQUE INDEX one_serial ON meter (serial) WHERE name <> 'old';` + meterRows(`('old', 'S1')`),
		want:   []string{"new|S1", "old|S1"},
	}, scenario{
		name:   "another spelling that only another index holds equal",
		source: meterRows(`('new', 'abc')`),
		target: uniqueSerial + meterRows(`('old', 'ABC')`),
		only:   []string{kit.SQLite, kit.Postgres},
		then: map[string][]string{
			kit.SQLite:   {`CREATE UNIQUE INDEX folded ON meter (serial COLLATE NOCASE, name)`},
			kit.Postgres: {`CREATE UNIQUE INDEX folded ON meter (lower(serial), name)`},
		},
		want: []string{"new|abc", "old|ABC"},
	}, scenario{
		name:    "a local value that a trigger replaces",
		only:    []string{kit.Postgres},
		catalog: "{name: test, tables: {meter: {key: [name], local: [serial], on_create: {serial: pending}}}}",
		source:  meterRows(`('a', 'S1'), ('b', 'S2')`),
		target: uniqueSerial + `
			CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$
				BEGIN NEW.serial = 'of ' || NEW.name; RETURN NEW; END $$;
			CREATE TRIGGER t BEFORE INSERT ON meter FOR EACH ROW EXECUTE FUNCTION f()`,
		want: []string{"a|of a", "b|of b"},
	}, scenario{
		name: "one-letter values swap through letters that no row has",
		tables: `CREATE TABLE meter (id $ID, name $TEXT NOT NULL, serial varchar(1) NOT NULL UNIQUE,
			CHECK (serial = upper(serial)));`,
		source: meterRows(`('a', 'Z'), ('b', 'Y'), ('c', 'X'), ('d', 'W'), ('new', 'U')`),
		target: meterRows(`('a', 'Y'), ('b', 'Z'), ('c', 'W'), ('d', 'X'), ('old', 'V')`),
		want:   []string{"a|Z", "b|Y", "c|X", "d|W", "new|U", "old|V"},
	}, scenario{
		name: "checked values swap through the NULL that their index leaves out",
		tables: `CREATE TABLE meter (id $ID, name $TEXT, serial $TEXT CHECK (serial IN ('S1', 'S2')));` +
			uniqueUnlessNull,
		source: meterRows(`('a', 'S1'), ('b', 'S2')`),
		target: meterRows(`('a', 'S2'), ('b', 'S1')`),
		want:   []string{"a|S1", "b|S2"},
	})...)
}

// SQLite hands a deleted row's id out again, so that the new row's child looks just like the old one's.
func TestARowThatTakesADeletedRowsValueAndIDIsNotMistakenForIt(t *testing.T) {
	t.Parallel()
	rows := func(point string) string {
		return pump + `
			INSERT INTO point (device_id, name, pos) VALUES (1, '` + point + `', 1);
			INSERT INTO alarm (point_id, name) VALUES (1, 'high')`
	}
	run(t, scenario{
		name:    "its child has the same name",
		tables:  siteTables + `CREATE TABLE alarm (id $ID, point_id int REFERENCES point (id), name $TEXT);`,
		catalog: siteCatalog + "  alarm: {key: [point_id, name], owner: point_id}",
		source:  rows("new"),
		target:  rows("old"),
		choices: "allow_deletes: true",
		query:   `SELECT p.name, a.name FROM alarm a JOIN point p ON p.id = a.point_id`,
		want:    []string{"new|high"},
	})
}

func TestARenameThatIsSkippedGivesNoKeyUp(t *testing.T) {
	t.Parallel()
	const skipB = "\nentities: [{table: shelf, key: [B], action: skip}]"
	refused := []string{"plan_blocked", "key_collision",
		"shelf “A” needs a key that another row has here", "its rename in shelf “B”, which is skipped"}
	run(t, scenario{
		name:    "a new row needs it",
		tables:  nested,
		catalog: nestedCatalog,
		source:  twoShelves,
		target:  `INSERT INTO shelf (name, note) VALUES ('A', 'b')`,
		choices: "mappings: [{table: shelf, from: [B], to: [A]}]" + skipB,
		refused: refused,
	}, scenario{
		name:    "the other half of a swap needs it",
		tables:  nested,
		catalog: nestedCatalog,
		source:  twoShelves + swapShelves,
		target:  twoShelves,
		choices: swapped + skipB,
		refused: refused,
	}, scenario{
		name:    "nothing needs it",
		tables:  nested,
		catalog: nestedCatalog,
		source:  `INSERT INTO shelf (name) VALUES ('B'); INSERT INTO box (shelf_id, name) VALUES (1, 'p')`,
		target:  `INSERT INTO shelf (name) VALUES ('A')`,
		choices: "mappings: [{table: shelf, from: [B], to: [A]}]" + skipB,
		query:   `SELECT s.name, b.name FROM box b JOIN shelf s ON s.id = b.shelf_id`,
		want:    []string{"A|p"},
	})
}

// oneNull makes a column of meter unique, with NULL as a value like any other.
func oneNull(column string) map[string][]string {
	index := "CREATE UNIQUE INDEX one_null ON meter (" + column + ")"
	return map[string][]string{kit.Postgres: {index + " NULLS NOT DISTINCT"}, kit.SQLServer: {index}}
}

func TestWhereAnIndexAllowsOneNullThatIsNoSpareValue(t *testing.T) {
	t.Parallel()
	const ports = `
		CREATE TABLE port (id $ID, name $TEXT);
		INSERT INTO port (name) VALUES ('p1'), ('p2');
		CREATE TABLE meter (id $ID, name $TEXT, port_id int REFERENCES port (id), due date);`
	const insert = `INSERT INTO meter (name, port_id, due) VALUES `
	const straight = `('a', 1, '2030-01-01'), ('b', 2, '2030-01-02')`
	const crossed = `('a', 2, '2030-01-02'), ('b', 1, '2030-01-01')`
	const idle = `, ('idle', NULL, NULL)`
	scenarios := []scenario{{
		name:   "references swap through the one NULL",
		source: insert + crossed,
		target: insert + straight,
		then:   oneNull("port_id"),
		want:   []string{"a|2", "b|1"},
	}, {
		name:    "but not while another row has it",
		source:  insert + crossed,
		target:  insert + straight + idle,
		then:    oneNull("port_id"),
		refused: []string{"plan_blocked", "cycle", "must be NULL for a moment", "meter “idle” has that value too"},
	}, {
		name:   "unless the reference can dangle",
		only:   []string{kit.Postgres},
		source: insert + crossed,
		target: insert + straight + idle + `; ALTER TABLE meter ALTER CONSTRAINT meter_port_id_fkey DEFERRABLE`,
		then:   oneNull("port_id"),
		want:   []string{"a|2", "b|1", "idle|NULL"},
	}, {
		name:   "dates swap through made-up ones",
		source: insert + crossed,
		target: insert + straight + idle,
		then:   oneNull("due"),
		query:  `SELECT name FROM meter WHERE due = '2030-01-01'`,
		want:   []string{"b"},
	}, {
		name:   "a row takes NULL once another has given it up",
		source: insert + `('a', NULL, NULL), ('idle', 2, NULL)`,
		target: insert + `('a', 1, NULL)` + idle,
		then:   oneNull("port_id"),
		want:   []string{"a|NULL", "idle|2"},
	}, {
		name:    "a new row cannot take it from one outside the bundle",
		source:  insert + `('a', NULL, NULL)`,
		target:  insert + `('idle', NULL, NULL)`,
		then:    oneNull("port_id"),
		refused: []string{"plan_blocked", "(where NULL counts as a value) that meter “idle” holds"},
	}}
	for _, s := range scenarios {
		s.tables = ports
		s.catalog = "{name: test, tables: {port: {key: [name]}, meter: {key: [name]}}}"
		s.query = cmp.Or(s.query, `SELECT name, port_id FROM meter`)
		if s.only == nil {
			s.only = []string{kit.Postgres, kit.SQLServer}
		}
		run(t, s)
	}
}

func TestAHeldValueBlocksEvenWhereATriggerWouldTakeItFromItsHolder(t *testing.T) {
	t.Parallel()
	run(t, ofMeters(scenario{
		name:   "the plan could not show what the holder loses",
		source: meterRows(`('new', 'S1')`),
		target: uniqueSerial + meterRows(`('old', 'S1')`),
		then: map[string][]string{
			kit.SQLite: {`CREATE TRIGGER t BEFORE INSERT ON meter
				BEGIN DELETE FROM meter WHERE serial = NEW.serial; END`},
			kit.Postgres: {`
				CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$
					BEGIN DELETE FROM meter WHERE serial = NEW.serial; RETURN NEW; END $$;
				CREATE TRIGGER t BEFORE INSERT ON meter FOR EACH ROW EXECUTE FUNCTION f()`},
			kit.SQLServer: {`CREATE TRIGGER t ON meter INSTEAD OF INSERT AS BEGIN
				DELETE FROM meter WHERE serial IN (SELECT serial FROM inserted);
				INSERT INTO meter (name, serial) SELECT name, serial FROM inserted; END`},
		},
		refused: []string{"plan_blocked", "value_taken", "meter “old”"},
	})...)
}

func TestAnIndexThatLeavesRowsOutDoesNotSayHowKeysCompare(t *testing.T) {
	t.Parallel()
	run(t, ofMeters(scenario{
		name:   "it ignores case only where there is a serial",
		only:   []string{kit.SQLite},
		source: meterRows(`('mW', NULL)`),
		target: `CREATE UNIQUE INDEX u ON meter (name COLLATE NOCASE, serial) WHERE serial IS NOT NULL;` +
			meterRows(`('MW', NULL)`),
		want: []string{"MW|NULL", "mW|NULL"},
	})...)
}
