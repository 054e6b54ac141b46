package sqlserver

import (
	"database/sql"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// sampleColumns returns columns of the types that the dialect treats differently.
func sampleColumns() []*schema.Column {
	var columns []*schema.Column
	for _, row := range []columnRow{
		{Name: "id", Base: "int", Size: 4, Numbered: true},
		{Name: "na]me", Base: "nvarchar", Size: 200, Collated: "Latin1_General_CI_AS", Nullable: true},
		{Name: "code", Base: "char", Size: 4, Collated: "Latin1_General_CI_AS"},
		{Name: "amount", Base: "money", Digits: 19, Decimals: 4},
		{Name: "gain", Base: "real", Size: 4},
		{Name: "on", Base: "bit"},
		{Name: "uid", Base: "uniqueidentifier"},
		{Name: "blob", Base: "varbinary", Size: -1},
		{Name: "seen", Base: "datetime"},
		{Name: "moment", Base: "datetimeoffset", Decimals: 7},
		{Name: "doc", Base: "xml"},
	} {
		columns = append(columns, row.describe())
	}
	return columns
}

// sampleStatements returns one of each statement that the dialect sends, under a heading.
func sampleStatements() string {
	d := Dialect{}
	table := &schema.Table{Schema: "dbo", Name: "Device"}
	columns := sampleColumns()
	filters := []dialect.Filter{
		{Column: columns[0], Values: []entity.Value{entity.Int(1)}},
		{Column: columns[1], Values: []entity.Value{nil, entity.Text(`a"b`)}},
	}
	row := entity.TupleOf(nil, entity.Text("a\"\n"), entity.Bool(true), entity.Float(0.1), entity.Bytes([]byte{255}))
	document, blobs := (&statement{}).pack([]entity.Tuple{row})

	var out strings.Builder
	add := func(heading, text string) { fmt.Fprintf(&out, "-- %s\n%s\n\n", heading, text) }
	addQuery := func(heading string, q dialect.Query) { add(heading, d.selectSQL(&statement{}, q)) }
	addLock := func(heading string, purpose dialect.Purpose) {
		lock := dialect.RowLock{Table: table, Purpose: purpose, Where: columns[:1], Read: columns[:3]}
		add(heading, d.lockRowsSQL(&statement{}, lock, nil))
	}
	addBatch := func(heading string, batch dialect.Batch) { add(heading, d.writeSQL(&statement{}, batch)) }

	add("columns", columnsSQL)
	add("unique indexes", fmt.Sprintf(uniquesSQL, filterSQL))
	add("foreign keys", foreignKeysSQL)
	add("triggers", triggersSQL)
	add("the server", serverSQL)
	add("masked columns", maskedSQL)
	add("filtered tables", filteredSQL)
	add("each use of a connection", fmt.Sprintf(sessionSQL, 10000))
	add("doctor: the database's state", stateSQL)
	add("doctor: a right", hasRightSQL)
	add("doctor: the right to migrate", mayCreateSQL)
	add("doctor: the database's collation", collationSQL)
	add("snapshot isolation", snapshotSQL)
	add("the import lock", fmt.Sprintf(lockSQL, "Exclusive", 10000))
	add("whether OPENJSON reads escapes", escapesSQL)
	addQuery("read in an apply", dialect.Query{Table: table, Columns: columns, Filters: filters})
	addLock("lock rows to write", dialect.ToUpdate)
	addLock("lock rows to refer to", dialect.ToRefer)
	addQuery("read without a snapshot", dialect.Query{Table: table, Columns: columns[:1], Hold: true})
	addQuery("count references before a delete",
		dialect.Query{Table: table, Columns: columns[:1], Filters: filters[:1], Count: true, Hold: true})
	add("compare keys", foldSQL(&statement{}, columns[1], nil))
	add("what a code page keeps", narrowSQL(&statement{}, columns[2], nil))
	addBatch("insert", dialect.Batch{Table: table, Set: columns[1:]})
	addBatch("insert into a list", dialect.Batch{Table: table, Set: columns[1:3], InOrder: true})
	addBatch("insert with the old id", dialect.Batch{Table: table, Set: columns[:2]})
	addBatch("update", dialect.Batch{Table: table, Set: columns[7:9], Where: columns[:1]})
	addBatch("delete without a primary key", dialect.Batch{Table: table, Where: columns[1:3]})
	add("parameters", fmt.Sprintf("-- %s\n-- 0x%x", document, blobs))
	add("page", d.Page("SELECT id FROM transport_import ORDER BY id DESC", 50, 51))
	add("prune", d.DeleteSome("transport_bundle_unlock_attempt", "attempted_at < @p1", 1000))
	return out.String()
}

// The file is what a DBA can read where no SQL Server runs. TRANSPORT_TEST_UPDATE rewrites it.
func TestTheGeneratedSQLIsWhatWasReviewed(t *testing.T) {
	got := sampleStatements()
	const path = "testdata/statements.sql"
	if os.Getenv("TRANSPORT_TEST_UPDATE") != "" {
		if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestAnExportUsesASnapshotOrSaysThatItHoldsWritersUp(t *testing.T) {
	level, caveat := readIsolation([]int{1})
	if level != sql.LevelSnapshot || caveat != "" {
		t.Errorf("with snapshots on: %v, %q", level, caveat)
	}
	level, caveat = readIsolation([]int{0})
	if level == sql.LevelSnapshot || !strings.Contains(caveat, "holds up the application's writers") {
		t.Errorf("with snapshots off: %v, %q", level, caveat)
	}
}
