package conformance

import (
	"strings"
	"testing"

	"transport/test/kit"
)

// An import under an earlier catalog recorded the target's own ids, its hidden rows and its keys.

// learning is a target whose catalog gains a word between two imports.
type learning struct {
	tables, older, newer string
	// source and target fill each side.
	source, target string
	// byHand changes an entity that the import wrote.
	byHand string
	// later changes the source so that the entity differs.
	later string
}

func (l learning) run(t *testing.T, d string) {
	t.Helper()
	importOnce := func() (source, target *kit.Env, before []string) {
		source, target = kit.New(t, d, l.older, l.tables, l.source), kit.New(t, d, l.older, l.tables, l.target)
		before = target.Dump()
		target.Import(source.Bundle(), "allow_deletes: true")
		source.Exec(l.later)
		return source.Under(l.newer), target.Under(l.newer), before
	}
	source, target, before := importOnce()
	p := target.Preview(source.Bundle(), "allow_deletes: true")
	kit.Equal(t, "blockers without a change by hand", kit.Blockers(p), "")
	kit.Equal(t, "something differs", p.Summary.Update > 0, true)
	target.Undo(1)
	kit.Same(t, "the target after the undo", target.Dump(), before)

	source, target, _ = importOnce()
	target.Exec(l.byHand)
	kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "allow_deletes: true")), "undecided_drift")
	p, _ = target.TryUndo(1, "")
	kit.Has(t, kit.Blockers(p), "changed_since")
}

func TestHistoryFromBeforeAWordIsReadUnderIt(t *testing.T) {
	t.Parallel()
	const undeclared = `{name: test, tables: {chart: {key: [name]}, board: {key: [name]}}}`
	embedded := learning{
		tables: chartTables, older: undeclared, newer: byPath,
		source: sourceCharts + board(`{"panels":[{"chart":1}],"main":2}`),
		target: targetCharts + board(`{"panels":[{"chart":2}],"main":3}`),
		byHand: `UPDATE board SET layout = '{"panels":[{"chart":3}],"main":1}'`,
	}
	secondPath := embedded
	secondPath.older = byPath
	secondPath.newer = boardCatalog + `[{to: chart.id, path: '$.panels[*].chart'}, {to: chart.id, path: '$.main'}]`
	newTable := embedded
	newTable.older = `{name: test, tables: {board: {key: [name]}}}`
	byTitle := strings.Replace(commentCatalog, "[subject_type, subject_id, title]", "[title]", 1)
	polymorphic := learning{
		tables: commentTables, older: byTitle, newer: byTitle + commentForms,
		source: sourceSubjects + `INSERT INTO comment (subject_type, subject_id, title) VALUES ('Device', 1, 'x')`,
		target: targetSubjects + `INSERT INTO comment (subject_type, subject_id, title) VALUES ('Site', 1, 'x')`,
		byHand: `UPDATE comment SET subject_id = 2`,
	}
	inKey := learning{
		tables: commentTables, older: commentCatalog, newer: commentCatalog + commentForms,
		source: sourceSubjects + `INSERT INTO comment (subject_type, subject_id, title, body)
			VALUES ('Site', 1, 'x', 'b')`,
		target: sourceSubjects + `INSERT INTO comment (subject_type, subject_id, title, body)
			VALUES ('Site', 1, 'x', 'a')`,
		later:  `UPDATE comment SET body = 'c'`,
		byHand: `UPDATE comment SET body = 'ours'`,
	}
	listed := learning{
		tables: recipeTables,
		older:  strings.Replace(stepsByID, "list: id", "key: [recipe_id, name]", 1),
		newer:  stepsByID,
		source: steps("wash mix heat", false), target: steps("mix@7 gone heat", false),
		byHand: `UPDATE step SET pos = 9 WHERE name = 'heat'`,
	}
	hidden := learning{
		tables: softTables,
		older:  strings.Replace(softCatalog, ", where: {learnt: {not: 1}}", "", 1),
		newer:  softCatalog,
		source: liveP1 + `INSERT INTO point (device_id, name, learnt) VALUES (1, 'seen', 1), (1, 'flow', 0)`,
		target: liveP1 + `INSERT INTO point (device_id, name, learnt) VALUES (1, 'seen', 1)`,
		later:  `UPDATE device SET note = 'newer'`,
		byHand: `UPDATE point SET learnt = 2 WHERE name = 'flow'`,
	}
	for name, l := range map[string]learning{
		"a path": embedded, "a second path": secondPath, "a path to a table that is new": newTable,
		"forms": polymorphic, "forms in the key": inKey, "a list": listed, "where": hidden,
	} {
		t.Run(name, func(t *testing.T) { kit.Each(t, l.run) })
	}
}

func TestAnImportThatMovedRowsOfAListIsUndoneOnceAWhereHidesOne(t *testing.T) {
	t.Parallel()
	source := kit.New(t, kit.SQLite, stepsByPos, recipeTables, steps("hidden@1 top@2 a@3 b@4", false))
	target := kit.New(t, kit.SQLite, stepsByPos, recipeTables, steps("hidden@1 a@2 b@3", true))
	before := target.Dump()
	id := target.Import(source.Bundle(), "").ImportID
	target.Under(strings.Replace(stepsByPos, "list: pos", "list: pos, where: {name: {not: hidden}}", 1)).Undo(id)
	kit.Same(t, "the target", target.Dump(), before)
}
