package conformance

import (
	"encoding/json"
	"strings"
	"testing"

	"transport/internal/api"
	"transport/internal/fault"
	"transport/test/kit"
)

func TestMappedRowsAreNeverGuessed(t *testing.T) {
	t.Parallel()
	const south = `INSERT INTO site (name) VALUES ('South');`
	run(t, scenario{
		name:    "one with no match blocks",
		source:  pump,
		target:  south,
		refused: []string{"unresolved_mapping", "site “North”"},
	}, scenario{
		name:    "one is mapped",
		source:  pump,
		target:  south,
		choices: "mappings: [{table: site, from: [North], to: [South]}]",
		query:   devices,
		want:    []string{"1|South|P1|Pump"},
	}, scenario{
		name:    "one is created on request",
		source:  pump,
		target:  south,
		choices: "create_missing: true",
		keeps:   true,
		query:   devices,
		want:    []string{"1|North|P1|Pump"},
	}, scenario{
		name:    "one is mapped to a row that is not there",
		source:  pump,
		target:  south,
		choices: "mappings: [{table: site, from: [North], to: [West]}]",
		refused: []string{"unresolved_mapping", "“West”"},
	}, scenario{
		name:    "one that only a skipped entity needs is left",
		source:  pump,
		target:  south,
		selects: []string{"device:*", "kind:*"},
		choices: "entities: [{table: device, key: [North, P1], action: skip}]",
		query:   `SELECT name FROM kind`,
		want:    []string{"Pump"},
	}, scenario{
		name:    "two entities land on one key",
		source:  pump + south + `INSERT INTO device (site_id, name) VALUES (2, 'P1');`,
		target:  south,
		choices: "mappings: [{table: site, from: [North], to: [South]}]",
		refused: []string{"key_collision", "“North/P1”", "“South/P1”"},
	})
}

func TestADifferingEntityIsDecided(t *testing.T) {
	t.Parallel()
	const (
		other = north + `
			INSERT INTO kind (name, note) VALUES ('Pump', 'b');
			INSERT INTO device (site_id, name, kind_id) VALUES (1, 'Old', 1);`
		notes = `SELECT d.name, k.name, k.note FROM device d JOIN kind k ON k.id = d.kind_id`
	)
	onlyDevices := []string{"device:*"}
	run(t, scenario{
		name:   "a selected one is overwritten by default",
		source: pump,
		target: other,
		query:  notes,
		want:   []string{"Old|Pump|a", "P1|Pump|a"},
	}, scenario{
		name:    "a dependency has no default",
		source:  pump,
		target:  other,
		selects: onlyDevices,
		refused: []string{"undecided_conflict", "used by 1 row"},
	}, scenario{
		name:    "it is skipped",
		source:  pump,
		target:  other,
		selects: onlyDevices,
		choices: "on_conflict: skip",
		query:   notes,
		want:    []string{"Old|Pump|b", "P1|Pump|b"},
	}, scenario{
		name:    "it is copied, and references follow",
		source:  pump,
		target:  other,
		selects: onlyDevices,
		choices: "entities: [{table: kind, key: [Pump], action: copy, as: Pump 2}]",
		query:   notes,
		want:    []string{"Old|Pump|b", "P1|Pump 2|a"},
	}, scenario{
		name:    "a new one that is needed is skipped",
		source:  pump,
		target:  north,
		choices: "entities: [{table: kind, key: [Pump], action: skip}]",
		refused: []string{"missing_reference", "kind “Pump”"},
	}, scenario{
		name:    "a choice names what the bundle lacks",
		source:  pump,
		target:  north,
		choices: "entities: [{table: kind, key: [Pumps], action: skip}]",
		refused: []string{"usage", "kind “Pumps”"},
	})
}

func TestOwnedRowsFollowTheirEntity(t *testing.T) {
	t.Parallel()
	const (
		archived = `INSERT INTO sample VALUES (2, 42);`
		onePoint = pump + `INSERT INTO point (device_id, name, pos) VALUES (1, 'flow', 1);`
		renamed  = pump + `INSERT INTO point (device_id, name, pos) VALUES (1, 'flow', 1), (1, 'rpm', 2);`
	)
	run(t, scenario{
		name:   "two swap a unique value",
		source: pump + `INSERT INTO point (device_id, name, pos) VALUES (1, 'flow', 2), (1, 'speed', 1);`,
		target: twoPoint,
		query:  points,
		want:   []string{"1|P1|flow|2", "2|P1|speed|1"},
	}, scenario{
		name:    "one takes the unique value of one that it replaces",
		source:  renamed,
		target:  twoPoint,
		choices: "allow_deletes: true",
		query:   `SELECT name, pos FROM point`,
		want:    []string{"flow|1", "rpm|2"},
	}, scenario{
		name:    "a delete needs consent",
		source:  onePoint,
		target:  twoPoint,
		refused: []string{"deletes_need_consent", "1 row"},
	}, scenario{
		name:    "a delete has consent",
		source:  onePoint,
		target:  twoPoint,
		choices: "allow_deletes: true",
		query:   points,
		want:    []string{"1|P1|flow|1"},
	}, scenario{
		name:    "a delete would cascade outside the catalog",
		source:  onePoint,
		target:  twoPoint + archived,
		choices: "allow_deletes: true",
		refused: []string{"still_referenced", "point “North/P1/speed”", "1 row in sample"},
	}, scenario{
		name:    "a delete would leave an undeclared reference dangling",
		tables:  siteTables + `CREATE TABLE alarm (id $ID, name $TEXT, point_id int)`,
		catalog: siteCatalog + "  alarm: {key: [name], references: {point_id: point.id}}",
		source:  onePoint,
		target:  twoPoint + `INSERT INTO alarm (name, point_id) VALUES ('high', 2)`,
		choices: "allow_deletes: true",
		refused: []string{"still_referenced", "in alarm"},
	}, scenario{
		name:    "a renamed point keeps its id",
		source:  renamed,
		target:  twoPoint + archived,
		choices: "mappings: [{table: point, from: [North, P1, rpm], to: [North, P1, speed]}]",
		query:   `SELECT p.id, p.name, s.reading FROM sample s JOIN point p ON p.id = s.point_id`,
		want:    []string{"2|rpm|42"},
	}, scenario{
		name:    "a renamed device keeps its id and its points",
		source:  twoPoint + `UPDATE device SET name = 'P9';`,
		target:  twoPoint + archived,
		choices: "mappings: [{table: device, from: [North, P9], to: [North, P1]}]",
		query:   points,
		want:    []string{"1|P9|flow|1", "2|P9|speed|2"},
	}, scenario{
		name:    "an entity that the bundle lacks is not touched",
		source:  north + `INSERT INTO device (site_id, name) VALUES (1, 'P2');`,
		target:  twoPoint,
		choices: "allow_deletes: true",
		query:   points,
		want:    []string{"1|P1|flow|1", "2|P1|speed|2"},
	})
}

func TestValuesThatBelongHereStay(t *testing.T) {
	t.Parallel()
	const state = `SELECT name, CASE WHEN enabled = $TRUE THEN 'on' ELSE 'off' END, password, touched FROM device`
	source := pump + `
		INSERT INTO device (site_id, name) VALUES (1, 'P2');
		UPDATE device SET password = 'theirs', touched = 'today';`
	target := pump + `UPDATE device SET kind_id = NULL, password = 'ours';`
	run(t, scenario{
		name:   "local, secret and ignored columns",
		source: source,
		target: target,
		query:  state,
		want:   []string{"P1|on|ours|never", "P2|off|NULL|never"},
	}, scenario{
		name:   "the user gives values to a new row",
		source: source,
		target: target,
		choices: "values: [{table: device, key: [North, P2], " +
			"set: {enabled: true}, secrets: {password: {value: given}}}]",
		query: state,
		want:  []string{"P1|on|ours|never", "P2|on|given|never"},
	}, scenario{
		name:    "a required secret is absent",
		tables:  `CREATE TABLE tag (id $ID, name $TEXT, token $TEXT NOT NULL)`,
		catalog: "{name: test, tables: {tag: {key: [name], secret: [token]}}}",
		source:  `INSERT INTO tag (name, token) VALUES ('a', 's')`,
		refused: []string{"missing_secret", "token"},
	})
}

func TestASecretReplacesAnotherOnlyWithConsentAndIsNeverShown(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		const sourceRows = pump + `
			INSERT INTO device (site_id, name) VALUES (1, 'P2');
			UPDATE device SET password = 'new-secret';`
		source, target := pair(t, d, sourceRows, pump+`UPDATE device SET password = 'old-secret';`)
		kept := target.Import(source.Locked(), "")
		target.Want(`SELECT name, password FROM device`, "P1|old-secret", "P2|new-secret")
		replaced := target.Import(source.Locked(), "overwrite_secrets: true")
		target.Want(`SELECT name, password FROM device`, "P1|new-secret", "P2|new-secret")
		kit.Equal(t, "listed as kept", len(kept.Secrets) == 1 && !kept.Secrets[0].Replaced, true)
		kit.Equal(t, "listed as replaced", len(replaced.Secrets) == 1 && replaced.Secrets[0].Replaced, true)

		undone := target.Undo(replaced.ImportID)
		target.Want(`SELECT name, password FROM device`, "P1|new-secret", "P2|new-secret")

		shown, err := json.Marshal([]*api.Plan{kept, replaced, undone})
		kit.Check(t, err)
		everything := string(shown) + target.Log.String()
		everything += strings.Join(target.DumpOwn(), "\n") + unpackedHistory(t, target)
		kit.Has(t, everything, `"P2"`)
		kit.Lacks(t, everything, "new-secret", "old-secret", kit.Passphrase)
	})
}

func TestASecretThatATriggerQuotesIsHidden(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.Postgres, pump, pump+`
		UPDATE device SET kind_id = NULL, password = 'one\two"three' || chr(10) || 'four!';
		CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$
			BEGIN RAISE 'locked: % % %', OLD, to_json(OLD), left(OLD.password, 7); END $$;
		CREATE TRIGGER t BEFORE UPDATE ON device FOR EACH ROW EXECUTE FUNCTION f()`)
	_, err := target.Try(source.Bundle(), "")
	kit.Fault(t, err, fault.ApplyRefused, "locked: (1,1,P1", "[secret]")
	kit.Lacks(t, err.Error(), "one", "two", "three", "four")
}

func TestARowThatMovesIntoANewEntityIsAlwaysListed(t *testing.T) {
	t.Parallel()
	catalog := strings.Replace(siteCatalog, "key: [device_id, name]", "key: [name]", 1)
	source := kit.New(t, kit.SQLite, catalog, siteTables, twoPoint+`
		INSERT INTO device (site_id, name) VALUES (1, 'P2');
		UPDATE point SET device_id = 2, pos = 9 WHERE id = 2`)
	target := kit.New(t, kit.SQLite, catalog, siteTables, twoPoint)
	job := target.Job(source.Bundle(), "", true)
	job.Detail = api.ChangedRows
	p, err := target.Run(t.Context(), job)
	kit.Check(t, err)
	kit.Equal(t, "the moved row's new position", p.Entities[1].Changes[0].Columns[1].After.Text, "9")
	target.Want(points, "1|P1|flow|1", "2|P2|speed|9")
}

func TestWithoutDependenciesTheTargetMustHaveThem(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, pump, north)
		data := source.BundleOf(api.Export{Select: []string{"device:*"}, NoDependencies: true, NoEncrypt: true})
		p, err := target.Try(data, "")
		kit.Fault(t, err, fault.PlanBlocked)
		kit.Has(t, kit.Blockers(p), "missing_reference",
			"kind “Pump”, which is in neither the bundle nor this environment")
		target.Exec(`INSERT INTO kind (name, note) VALUES ('Pump', 'differs')`)
		target.Import(data, "")
		target.Want(devices, "1|North|P1|Pump")
	})
}

func TestColumnsThatOneSideLacks(t *testing.T) {
	t.Parallel()
	const tags = `CREATE TABLE tag (id $ID, name $TEXT NOT NULL)`
	one := `INSERT INTO tag (name) VALUES ('a');`
	run(t, scenario{
		name:    "a defaulted extra column is left alone",
		tables:  tags,
		catalog: tagCatalog,
		source:  one + `INSERT INTO tag (name) VALUES ('b')`,
		target: `
			ALTER TABLE tag ADD extra int NOT NULL DEFAULT 5;
			INSERT INTO tag (name, extra) VALUES ('a', 9)`,
		query: `SELECT name, extra FROM tag`,
		want:  []string{"a|9", "b|5"},
	}, scenario{
		name:    "an extra column cannot be filled",
		tables:  tags,
		catalog: tagCatalog,
		source:  one,
		target: `
			DROP TABLE tag;
			CREATE TABLE tag (id $ID, name $TEXT NOT NULL, extra int NOT NULL)`,
		refused: []string{"column_mismatch", "tag.extra"},
	}, scenario{
		name:    "a missing column would lose data",
		tables:  tags,
		catalog: tagCatalog,
		source: `
			ALTER TABLE tag ADD extra int;
			INSERT INTO tag (name, extra) VALUES ('a', 1)`,
		refused: []string{"column_mismatch", "tag.extra"},
	}, scenario{
		name:    "a missing column is all NULL",
		tables:  tags,
		catalog: tagCatalog,
		source:  one + `ALTER TABLE tag ADD extra int`,
		query:   `SELECT name FROM tag`,
		want:    []string{"a"},
	}, scenario{
		name:    "a value is too long",
		tables:  tags,
		catalog: tagCatalog,
		only:    []string{kit.Postgres, kit.SQLServer},
		source:  `INSERT INTO tag (name) VALUES ('abcdef')`,
		target: `
			DROP TABLE tag;
			CREATE TABLE tag (id $ID, name varchar(3))`,
		refused: []string{"value_does_not_fit", "3 characters"},
	})
}
