package conformance

import (
	"fmt"
	"strings"
	"testing"

	"transport/internal/fault"
	"transport/test/kit"
)

const (
	breweryTables = `
		CREATE TABLE unit (id $ID, name $TEXT NOT NULL);
		CREATE TABLE recipe (id $ID, name $TEXT NOT NULL, note $TEXT, unit_id int REFERENCES unit (id), token $TEXT);
		CREATE TABLE alarm (
			id $ID, recipe_id int NOT NULL REFERENCES recipe (id), name $TEXT NOT NULL, high int, low int
		);
		CREATE TABLE step (id $ID, recipe_id int NOT NULL REFERENCES recipe (id), verb $TEXT, minutes int);
		CREATE TABLE phase (id $ID, recipe_id int NOT NULL REFERENCES recipe (id), pos int NOT NULL, verb $TEXT)`
	breweryCatalog = `
name: test
tables:
  unit:   {key: [name]}
  recipe: {key: [name], secret: [token], references: {note: {to: alarm.id, pattern: '\{(\d+)\}'}}}
  alarm:  {key: [recipe_id, name], owner: recipe_id}
  step:   {list: id, owner: recipe_id}
  phase:  {list: pos, owner: recipe_id}
`
	brewing = `
		INSERT INTO unit (name) VALUES ('Kettle'), ('Tank');
		INSERT INTO recipe (name, note, unit_id) VALUES ('Brew', 'old', 1);
		INSERT INTO alarm (recipe_id, name, high, low) VALUES (1, 'Cold', 10, 1), (1, 'Hot', 90, 80);
		INSERT INTO step (recipe_id, verb, minutes) VALUES (1, 'fill', 1), (1, 'heat', 2), (1, 'drain', 3);
		INSERT INTO phase (recipe_id, pos, verb) VALUES (1, 1, 'a'), (1, 2, 'b'), (1, 3, 'c')`

	recipeValues = `SELECT r.note, u.name FROM recipe r LEFT JOIN unit u ON u.id = r.unit_id`
	alarmValues  = `SELECT name, high, low FROM alarm`
	brewingSteps = `SELECT (SELECT COUNT(*) FROM step e WHERE e.id <= s.id), verb, minutes FROM step s`
	phaseValues  = `SELECT pos, verb FROM phase`
	merging      = "on_drift: merge\nallow_deletes: true\n"
)

// breweries returns a source, and a target that has imported it.
func breweries(t *testing.T, d string) (source, target *kit.Env) {
	t.Helper()
	source = kit.New(t, d, breweryCatalog, breweryTables, brewing)
	target = kit.New(t, d, breweryCatalog, breweryTables)
	target.Import(source.Bundle(), "")
	return source, target
}

// mergeCase is one change on each side, and what a merge makes of the two.
type mergeCase struct {
	name, here, there, query string
	// want is the outcome, with what is here taken if there is a conflict.
	want []string
	// conflict is what a take must name, and wantOfBundle the outcome of taking the bundle's side.
	conflict     string
	wantOfBundle []string
}

var mergeCases = []mergeCase{
	{
		name: "two columns of a row", query: alarmValues, want: []string{"Cold|10|1", "Hot|95|70"},
		here:  `UPDATE alarm SET high = 95 WHERE name = 'Hot'`,
		there: `UPDATE alarm SET low = 70 WHERE name = 'Hot'`,
	},
	{
		name: "the same change", query: alarmValues, want: []string{"Cold|95|2", "Hot|95|80"},
		here:  `UPDATE alarm SET high = 95; UPDATE alarm SET low = 2 WHERE name = 'Cold'`,
		there: `UPDATE alarm SET high = 95`,
	},
	{
		name: "rows added and removed", query: alarmValues, want: []string{"Dry|1|NULL", "Wet|2|NULL"},
		here:  `DELETE FROM alarm WHERE name = 'Hot'; INSERT INTO alarm (recipe_id, name, high) VALUES (1, 'Dry', 1)`,
		there: `DELETE FROM alarm WHERE name = 'Cold'; INSERT INTO alarm (recipe_id, name, high) VALUES (1, 'Wet', 2)`,
	},
	{
		name: "a reference to a row that only the target has", query: recipeValues, want: []string{"new|Vat"},
		here:  `INSERT INTO unit (name) VALUES ('Vat'); UPDATE recipe SET unit_id = 3`,
		there: `UPDATE recipe SET note = 'new'`,
	},
	{
		name: "an id in a text, of a row added here", query: recipeValues, want: []string{"if {3}|Tank"},
		here:  `INSERT INTO alarm (recipe_id, name) VALUES (1, 'Dry'); UPDATE recipe SET note = 'if {3}'`,
		there: `UPDATE recipe SET unit_id = 2`,
	},
	{
		name: "one value", query: alarmValues, conflict: "table: alarm, key: [[Brew], Hot], column: high",
		here:  `UPDATE alarm SET high = 95 WHERE name = 'Hot'; UPDATE alarm SET low = 2 WHERE name = 'Cold'`,
		there: `UPDATE alarm SET high = 85, low = 70 WHERE name = 'Hot'`,
		want:  []string{"Cold|10|2", "Hot|95|70"}, wantOfBundle: []string{"Cold|10|2", "Hot|85|70"},
	},
	{
		name: "a row added on both sides", query: alarmValues + ` WHERE name = 'Dry'`,
		conflict: "table: ALARM, key: [Brew, Dry]",
		here:     `INSERT INTO alarm (recipe_id, name, high, low) VALUES (1, 'Dry', 1, 1)`,
		there:    `INSERT INTO alarm (recipe_id, name, high, low) VALUES (1, 'Dry', 2, 2)`,
		want:     []string{"Dry|1|1"}, wantOfBundle: []string{"Dry|2|2"},
	},
	{
		name: "changed here and removed there", query: alarmValues, conflict: "table: alarm, key: [Brew, Hot]",
		here:  `UPDATE alarm SET high = 95 WHERE name = 'Hot'`,
		there: `DELETE FROM alarm WHERE name = 'Hot'`,
		want:  []string{"Cold|10|1", "Hot|95|80"}, wantOfBundle: []string{"Cold|10|1"},
	},
	{
		name: "removed here and changed there", query: alarmValues, conflict: "table: alarm, key: [Brew, Hot]",
		here:  `DELETE FROM alarm WHERE name = 'Hot'`,
		there: `UPDATE alarm SET high = 85 WHERE name = 'Hot'`,
		want:  []string{"Cold|10|1"}, wantOfBundle: []string{"Cold|10|1", "Hot|85|80"},
	},
	{
		name: "the whole entity removed here", query: recipeValues, conflict: "table: recipe, key: [Brew]",
		here:         `DELETE FROM alarm; DELETE FROM step; DELETE FROM phase; DELETE FROM recipe`,
		there:        `UPDATE recipe SET note = 'new'`,
		wantOfBundle: []string{"new|Kettle"},
	},
	{
		name: "a list that grows here and is edited there", query: brewingSteps,
		here: `
			DELETE FROM step WHERE verb = 'fill';
			INSERT INTO step (recipe_id, verb, minutes) VALUES (1, 'rinse', 9)`,
		there: `UPDATE step SET minutes = 20 WHERE verb = 'heat'`,
		want:  []string{"1|heat|20", "2|drain|3", "3|rinse|9"},
	},
	{
		name: "a row put before one that is kept", query: brewingSteps,
		here: `INSERT INTO step (recipe_id, verb, minutes) VALUES (1, 'rinse', 9)`,
		there: `DELETE FROM step WHERE verb = 'drain';
			INSERT INTO step (recipe_id, verb, minutes) VALUES (1, 'stir', 7), (1, 'drain', 3)`,
		want: []string{"1|fill|1", "2|heat|2", "3|stir|7", "4|drain|3", "5|rinse|9"},
	},
	{
		name: "a row edited beside a new one", query: brewingSteps,
		here: `UPDATE step SET minutes = 30 WHERE verb = 'drain';
			INSERT INTO step (recipe_id, verb, minutes) VALUES (1, 'rinse', 9)`,
		there: `UPDATE step SET verb = 'empty' WHERE verb = 'drain'`,
		want:  []string{"1|fill|1", "2|heat|2", "3|empty|30", "4|rinse|9"},
	},
	{
		name: "a list renumbered here and edited there", query: phaseValues, want: []string{"1|z", "2|a", "3|B", "4|c"},
		here:  `UPDATE phase SET pos = pos + 1; INSERT INTO phase (recipe_id, pos, verb) VALUES (1, 1, 'z')`,
		there: `UPDATE phase SET verb = 'B' WHERE verb = 'b'`,
	},
	{
		name: "two rows added in one place", query: phaseValues + ` WHERE pos > 2`,
		conflict: "table: phase, key: [Brew]",
		here:     `INSERT INTO phase (recipe_id, pos, verb) VALUES (1, 4, 'mine')`,
		there:    `INSERT INTO phase (recipe_id, pos, verb) VALUES (1, 4, 'theirs')`,
		want:     []string{"3|c", "4|mine"}, wantOfBundle: []string{"3|c", "4|theirs"},
	},
	{
		name: "numbers that would clash", query: phaseValues + ` WHERE pos > 3`, conflict: "table: phase, key: [Brew]",
		here:  `UPDATE phase SET pos = pos + 1; INSERT INTO phase (recipe_id, pos, verb) VALUES (1, 1, 'z')`,
		there: `INSERT INTO phase (recipe_id, pos, verb) VALUES (1, 4, 'theirs')`,
		want:  []string{"4|c"}, wantOfBundle: []string{"4|theirs"},
	},
	{
		name: "a row moved and edited on both sides", query: brewingSteps, conflict: "table: step, key: [Brew]",
		here: `DELETE FROM step WHERE verb = 'fill';
			INSERT INTO step (recipe_id, verb, minutes) VALUES (1, 'fill', 8)`,
		there: `DELETE FROM step WHERE verb <> 'heat';
			INSERT INTO step (recipe_id, verb, minutes) VALUES (1, 'fill', 9), (1, 'drain', 3)`,
		want:         []string{"1|heat|2", "2|drain|3", "3|fill|8"},
		wantOfBundle: []string{"1|heat|2", "2|fill|9", "3|drain|3"},
	},
	{
		name: "removed here, and moved and edited there", query: brewingSteps, conflict: "table: step, key: [Brew]",
		here: `DELETE FROM step WHERE verb = 'fill'`,
		there: `DELETE FROM step WHERE verb = 'fill';
			INSERT INTO step (recipe_id, verb, minutes) VALUES (1, 'fill', 9)`,
		want: []string{"1|heat|2", "2|drain|3"}, wantOfBundle: []string{"1|heat|2", "2|drain|3", "3|fill|9"},
	},
	{
		name: "moved and edited here, and edited there", query: brewingSteps, conflict: "table: step, key: [Brew]",
		here: `DELETE FROM step WHERE verb = 'fill';
			INSERT INTO step (recipe_id, verb, minutes) VALUES (1, 'fill', 8)`,
		there:        `UPDATE step SET minutes = 9 WHERE verb = 'fill'`,
		want:         []string{"1|heat|2", "2|drain|3", "3|fill|8"},
		wantOfBundle: []string{"1|fill|9", "2|heat|2", "3|drain|3"},
	},
	{
		name: "moved here and removed there", query: phaseValues, conflict: "table: phase, key: [Brew, 1]",
		here:  `UPDATE phase SET pos = 4 WHERE verb = 'a'`,
		there: `DELETE FROM phase WHERE verb = 'a'`,
		want:  []string{"2|b", "3|c", "4|a"}, wantOfBundle: []string{"2|b", "3|c"},
	},
	{
		name: "passed by another here and removed there", query: phaseValues, want: []string{"3|c", "4|a"},
		here:  `UPDATE phase SET pos = 4 WHERE verb = 'a'`,
		there: `DELETE FROM phase WHERE verb = 'b'`,
	},
	{
		name: "one row added in two places", query: phaseValues + ` WHERE verb = 'x'`,
		conflict: "table: phase, key: [Brew]",
		here:     `INSERT INTO phase (recipe_id, pos, verb) VALUES (1, 0, 'x')`,
		there:    `INSERT INTO phase (recipe_id, pos, verb) VALUES (1, 4, 'x')`,
		want:     []string{"0|x"}, wantOfBundle: []string{"4|x"},
	},
}

func taking(conflict, side string) string {
	const choices = "entities: [{table: recipe, key: [Brew], action: merge, take: [{%s, side: %s}]}]"
	return fmt.Sprintf(choices, conflict, side)
}

func TestAMergeKeepsBothSidesChangesAndAsksWhereItCannot(t *testing.T) {
	t.Parallel()
	for _, c := range mergeCases {
		t.Run(c.name, func(t *testing.T) {
			kit.Each(t, func(t *testing.T, d string) {
				source, target := breweries(t, d)
				source.Exec(c.there)
				target.Exec(c.here)
				data, before, choices := source.Bundle(), target.Dump(), merging
				if c.conflict != "" {
					p, err := target.Try(data, merging)
					kit.Fault(t, err, fault.PlanBlocked)
					kit.Has(t, kit.Blockers(p), "merge_conflict: ")
					p = target.Import(data, merging+taking(c.conflict, "bundle"))
					target.Want(c.query, c.wantOfBundle...)
					target.Undo(p.ImportID)
					choices += taking(c.conflict, "here")
				}
				p := target.Import(data, choices)
				target.Want(c.query, c.want...)
				kit.Equal(t, "blockers of the next merge", kit.Blockers(target.Preview(data, merging)), "")
				kit.Equal(t, "entities with drift", len(target.Drifted("recipe:*")), 1)
				target.Undo(p.ImportID)
				kit.Same(t, "the target after an undo", target.Dump(), before)
			})
		})
	}
}

func TestAListRowThatGetsValuesFromBothSidesIsWarnedOf(t *testing.T) {
	t.Parallel()
	source, target := breweries(t, kit.SQLite)
	target.Exec(`UPDATE step SET minutes = 30 WHERE verb = 'heat'`)
	source.Exec(`UPDATE step SET minutes = 10 WHERE verb = 'fill'`)
	kit.Same(t, "the warnings for two rows", target.Preview(source.Bundle(), merging).Warnings, nil)
	source.Exec(`UPDATE step SET verb = 'chill' WHERE verb = 'heat'`)
	kit.Has(t, strings.Join(target.Preview(source.Bundle(), merging).Warnings, ""),
		"step “Brew/2” gets values from both sides")
}

func TestAnUndoTakesBackTheBaseOfAnEntityThatAMergeDidNotWrite(t *testing.T) {
	t.Parallel()
	source, target := breweries(t, kit.SQLite)
	target.Exec(`UPDATE recipe SET note = 'fix'`)
	source.Exec(`UPDATE recipe SET note = 'new'; INSERT INTO unit (name) VALUES ('Vat')`)
	data := source.Bundle()
	merge := target.Import(data, merging+taking("table: recipe, key: [Brew]", "here"))
	undo := target.Undo(merge.ImportID)
	kit.Same(t, "the drift after the undo", target.Drifted(), []string{"changed recipe Brew since 1"})
	kit.Has(t, kit.Blockers(target.Preview(data, merging)), "merge_conflict: ")
	target.Undo(undo.ImportID)
	kit.Same(t, "the drift once that is undone", target.Drifted(), []string{"changed recipe Brew since 2"})
	kit.Equal(t, "the blockers then", kit.Blockers(target.Preview(data, merging)), "")
}

func TestWhatAMergeKeptIsStillDriftAndTheNextMergeKeepsItToo(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := breweries(t, d)
		target.Exec(`UPDATE alarm SET high = 95 WHERE name = 'Hot'`)
		source.Exec(`UPDATE recipe SET note = 'new'`)
		merged := target.Import(source.Bundle(), merging)
		record, err := target.Record(t.Context(), merged.ImportID, "all")
		kit.Check(t, err)
		kit.Equal(t, "the rows that history says were written", record.Entities[0].Rows.String(), "1 row changed")
		kit.Same(t, "the drift", target.Drifted(), []string{"changed recipe Brew since 2"})

		source.Exec(`UPDATE recipe SET note = 'newer'`)
		kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "on_conflict: overwrite")), "undecided_drift")
		// A skip in between changes nothing of the base.
		target.Import(source.Bundle(), "on_drift: skip")
		target.Import(source.Bundle(), merging)
		target.Want(recipeValues, "newer|Kettle")
		target.Want(alarmValues, "Cold|10|1", "Hot|95|80")

		source.Exec(`UPDATE alarm SET high = 95 WHERE name = 'Hot'`)
		target.Import(source.Bundle(), "")
		kit.Same(t, "the drift once the source has the hot fix", target.Drifted(), nil)
	})
}

func TestARowThatOneSideRemovedAndTheOtherCameToUseIsAConflict(t *testing.T) {
	t.Parallel()
	source, target := breweries(t, kit.SQLite)
	target.Exec(`UPDATE recipe SET note = 'if {2}'`)
	source.Exec(`DELETE FROM alarm WHERE name = 'Hot'`)
	kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), merging)),
		"merge_conflict: alarm “Brew/Hot” is not in the bundle, and was changed here or is needed by a change here")
	const hot = "table: alarm, key: [Brew, Hot]"
	kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), merging+taking(hot, "bundle"))), "missing_reference")
	target.Import(source.Bundle(), merging+taking(hot, "here"))
	target.Want(`SELECT id, name FROM alarm`, "1|Cold", "2|Hot")
}

func TestNothingIsMergedAgainstWhatASkipSaw(t *testing.T) {
	t.Parallel()
	source := kit.New(t, kit.SQLite, breweryCatalog, breweryTables, brewing)
	target := kit.New(t, kit.SQLite, breweryCatalog, breweryTables, brewing, `UPDATE alarm SET low = 0`)
	const mergeBrew = "entities: [{table: recipe, key: [Brew], action: merge}]"
	p := target.Preview(source.Bundle(), mergeBrew)
	kit.Has(t, kit.Blockers(p), "undecided_conflict: recipe “Brew” cannot be merged")
	target.Import(source.Bundle(), "on_conflict: skip")
	target.Exec(`UPDATE recipe SET note = 'mine'`)
	p = target.Preview(source.Bundle(), merging)
	kit.Has(t, kit.Blockers(p), "undecided_drift: recipe “Brew” cannot be merged")
	kit.Equal(t, "a merge is offered", p.Entities[0].Drift.CanMerge, false)

	// Once an import finds the two sides alike, that is a base.
	target.Exec(`UPDATE recipe SET note = 'old'`)
	source.Exec(`UPDATE alarm SET low = 0`)
	target.Import(source.Bundle(), "")
	target.Exec(`UPDATE recipe SET note = 'mine'`)
	source.Exec(`UPDATE recipe SET unit_id = 2`)
	target.Import(source.Bundle(), mergeBrew)
	target.Want(recipeValues, "mine|Tank")
}

func TestAColumnThatTheBaseLacksConflictsWhereTheSidesDiffer(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := breweries(t, d)
		const addColumn = `ALTER TABLE alarm ADD delay int`
		source.Exec(addColumn, `UPDATE alarm SET delay = 5`)
		target.Exec(addColumn, `UPDATE alarm SET delay = 5 WHERE name = 'Cold'`)
		// The skip sees the new column, and that is no base for it.
		target.Import(source.Bundle(), "on_conflict: skip")
		target.Exec(`UPDATE recipe SET note = 'mine'`)
		p := target.Preview(source.Bundle(), merging)
		kit.Equal(t, "blockers", len(p.Blockers), 1)
		kit.Has(t, kit.Blockers(p), "merge_conflict: The delay of alarm “Brew/Hot” differs here and in the bundle")
		target.Import(source.Bundle(), merging+taking("table: alarm, key: [Brew, Hot], column: delay", "bundle"))
		target.Want(`SELECT r.note, a.delay FROM recipe r, alarm a`, "mine|5", "mine|5")
	})
}

func TestAMergeLeavesSecretsToConsentAndShowsNone(t *testing.T) {
	t.Parallel()
	source, target := breweries(t, kit.SQLite)
	source.Exec(`UPDATE recipe SET token = 'hush-there', unit_id = 2`)
	target.Exec(`UPDATE recipe SET token = 'hush-here', note = 'mine'`)
	p := target.Import(source.Locked(), merging)
	target.Want(`SELECT token, note, unit_id FROM recipe`, "hush-here|mine|2")
	kit.Lacks(t, fmt.Sprintf("%+v", p)+strings.Join(target.DumpOwn(), " "), "hush")
	target.Import(source.Locked(), merging+"overwrite_secrets: true")
	target.Want(`SELECT token, note FROM recipe`, "hush-there|mine")
}

func TestAChangedEntityThatAPruningBundleLacksIsAConflict(t *testing.T) {
	t.Parallel()
	source, target := breweries(t, kit.SQLite)
	source.Exec(`DELETE FROM alarm; DELETE FROM step; DELETE FROM phase; DELETE FROM recipe`)
	target.Exec(`UPDATE recipe SET note = 'mine'`)
	data, choices := source.Bundle(), merging+"prune: true\n"
	kit.Has(t, kit.Blockers(target.Preview(data, choices)), "merge_conflict: recipe “Brew” is not in the bundle")
	target.Import(data, choices+taking("table: recipe, key: [Brew]", "here"))
	target.Want(recipeValues, "mine|Kettle")
	removing := strings.Replace(taking("table: recipe, key: [Brew]", "bundle"), "action:", "removal: true, action:", 1)
	target.Import(data, choices+removing)
	target.Want(recipeValues)
}

func TestASideMustNameATableAndAColumn(t *testing.T) {
	t.Parallel()
	source, target := breweries(t, kit.SQLite)
	_, err := target.Try(source.Bundle(), taking("table: alarm, key: [Brew, Hot], column: hihg", "here"))
	kit.Fault(t, err, fault.Usage, `"hihg"`, "high")
	_, err = target.Try(source.Bundle(), taking("table: alarms, key: [Brew, Hot]", "here"))
	kit.Fault(t, err, fault.Usage, `"alarms"`)
}

func TestNothingIsMergedAgainstAnotherEntityThatHadItsKey(t *testing.T) {
	t.Parallel()
	const tables = `CREATE TABLE pump (id $ID, name $TEXT NOT NULL, uid $TEXT, speed int)`
	const catalog = `{name: test, tables: {pump: {key: [name], identity: uid}}}`
	source := kit.New(t, kit.SQLite, catalog, tables,
		`INSERT INTO pump (name, uid, speed) VALUES ('A', 'a', 1), ('B', 'b', 2)`)
	target := kit.New(t, kit.SQLite, catalog, tables)
	target.Import(source.Bundle(), "")
	// Against the base of the pump that was called B, this fix would look like no change.
	target.Exec(`DELETE FROM pump WHERE uid = 'b'; UPDATE pump SET name = 'B', speed = 2`)
	p := target.Preview(source.Bundle("pump:A"), merging)
	kit.Same(t, "the plan", kit.Actions(p), []string{"blocked pump A"})
}
