package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"transport/internal/api"
	"transport/test/kit"
)

// shape is a kind of table whose work could grow faster than its rows.
type shape struct {
	name    string
	catalog string
	// small is the first of the two sizes. The second is ten times that.
	small int
	// tables and rows return the SQL that makes the tables, and the SQL that fills them, at one size.
	tables, rows func(size int) string
	// change alters every row.
	change string
}

func always(sql string) func(int) string { return func(int) string { return sql } }

// counting returns a statement that may select from n, whose column i counts from 0 to the size.
func counting(sql string) func(int) string {
	return func(size int) string { return fmt.Sprintf(numbers, size) + sql }
}

// eachColumn repeats some SQL for each column of a wide table, whose number takes the place of #.
func eachColumn(count int, sql string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(strings.ReplaceAll(sql, "#", fmt.Sprint(i)))
	}
	return all.String()
}

const (
	treeTable = `CREATE TABLE node (id $ID, name $LONG UNIQUE, parent_id int REFERENCES node, amount int)`
	treeRows  = `INSERT INTO node SELECT i + 1, 'node ' || i, CASE WHEN i > 0 THEN (i + 3) / 4 END, i FROM n`
)

var shapes = []shape{
	{
		name:    "nullable key",
		catalog: `{name: shapes, tables: {setting: {key: [zone, name]}}}`,
		small:   2000,
		tables:  always(`CREATE TABLE setting (zone $LONG, name $LONG, amount int, UNIQUE (zone, name))`),
		rows: counting(`INSERT INTO setting
			SELECT CASE WHEN i % 2 = 1 THEN 'zone ' || i END, 'name ' || i, i FROM n`),
		change: `UPDATE setting SET amount = amount + 1`,
	},
	{
		name:    "no index",
		catalog: `{name: shapes, tables: {setting: {key: [name]}}}`,
		small:   2000,
		tables:  always(`CREATE TABLE setting (name $LONG, amount int)`),
		rows:    counting(`INSERT INTO setting SELECT 'name ' || i, i FROM n`),
		change:  `UPDATE setting SET amount = amount + 1`,
	},
	{
		name:    "tree without an index",
		catalog: `{name: shapes, tables: {node: {key: [name]}}}`,
		small:   2000,
		tables:  always(treeTable),
		rows:    counting(treeRows),
		change:  `UPDATE node SET amount = amount + 1`,
	},
	{
		name:    "tree with an index",
		catalog: `{name: shapes, tables: {node: {key: [name]}}}`,
		small:   2000,
		tables:  always(treeTable + `; CREATE INDEX node_parent ON node (parent_id)`),
		rows:    counting(treeRows),
		change:  `UPDATE node SET amount = amount + 1`,
	},
	{
		name:    "columns of 1000 rows",
		catalog: `{name: shapes, tables: {wide: {key: [name]}}}`,
		small:   90,
		tables: func(columns int) string {
			return `CREATE TABLE wide (id $ID, name $LONG UNIQUE, amount int` + eachColumn(columns, ", c# int") + `)`
		},
		rows: func(columns int) string {
			return fmt.Sprintf(numbers, 1000) +
				`INSERT INTO wide SELECT i + 1, 'row ' || i, i` + eachColumn(columns, ", i + #") + ` FROM n`
		},
		change: `UPDATE wide SET amount = amount + 1`,
	},
	{
		name:    "chain with the parent in its key",
		catalog: `{name: shapes, tables: {node: {key: [parent_id, name]}}}`,
		small:   390,
		tables: always(`CREATE TABLE node (
			id $ID, parent_id int REFERENCES node, name $LONG, amount int, UNIQUE (parent_id, name))`),
		rows:   counting(`INSERT INTO node SELECT i + 1, CASE WHEN i > 0 THEN i END, 'n' || i, i FROM n`),
		change: `UPDATE node SET amount = amount + 1`,
	},
}

// BenchmarkShapes moves each shape at one and at ten times its size, and reports the seconds of each step.
func BenchmarkShapes(b *testing.B) {
	for _, s := range shapes {
		for _, dialect := range []string{kit.SQLite, kit.Postgres} {
			for _, size := range []int{s.small, 10 * s.small} {
				b.Run(fmt.Sprintf("%s/%s/%d", s.name, dialect, size), func(b *testing.B) {
					steps := stopwatch{}
					for b.Loop() {
						s.move(b, dialect, size, steps)
					}
					steps.report(b)
				})
			}
		}
	}
}

// move exports a shape, imports it, imports a change of every row, and takes both imports back.
func (s shape) move(b *testing.B, dialect string, size int, steps stopwatch) {
	b.Helper()
	source := kit.New(b, dialect, s.catalog, s.tables(size), s.rows(size))
	target := kit.New(b, dialect, s.catalog, s.tables(size))
	var first []byte
	steps.time("export", func() { first = source.Bundle() })
	source.Exec(s.change)
	second := source.Bundle()

	var created, updated, restored, removed *api.Plan
	steps.time("create", func() { created = apply(target, first, 0) })
	steps.time("update", func() { updated = apply(target, second, 0) })
	steps.time("undo-update", func() { restored = apply(target, nil, updated.ImportID) })
	steps.time("undo-create", func() { removed = apply(target, nil, created.ImportID) })
	kit.Equal(b, "updated", updated.Summary.Update, created.Summary.Create)
	kit.Equal(b, "restored", restored.Summary.Update, created.Summary.Create)
	kit.Equal(b, "removed", removed.Summary.Delete, created.Summary.Create)
}

// apply imports a bundle or else undoes an import, and asks for as much detail as the command line does.
func apply(target *kit.Env, bundle []byte, undo int64) *api.Plan {
	target.T.Helper()
	job := target.Job(bundle, "allow_deletes: true", true)
	job.Undo, job.Detail = undo, api.ChangedRows
	if undo != 0 {
		job.Detail = api.Summary
	}
	p, err := target.Run(target.T.Context(), job)
	kit.Check(target.T, err)
	return p
}

// stopwatch adds up the time of each step of a benchmark.
type stopwatch map[string]time.Duration

func (s stopwatch) time(step string, work func()) {
	start := time.Now()
	work()
	s[step] += time.Since(start)
}

// report gives the steps in the place of the whole, which includes making the databases.
func (s stopwatch) report(b *testing.B) {
	b.Helper()
	b.ReportMetric(0, "ns/op")
	for step, took := range s {
		b.ReportMetric(took.Seconds()/float64(b.N), "s/"+step)
	}
}
