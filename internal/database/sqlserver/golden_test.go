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

// The file is what a DBA can read where no SQL Server runs. TRANSPORT_TEST_UPDATE rewrites it.
func TestTheGeneratedSQLIsWhatWasReviewed(t *testing.T) {
	var columns []*schema.Column
	for _, c := range []column{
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
		columns = append(columns, c.describe())
	}
	d, table := Dialect{}, &schema.Table{Schema: "dbo", Name: "Device"}
	filters := []dialect.Filter{{Column: columns[0], Values: []entity.Value{entity.Int(1)}}, {Column: columns[1], Values: []entity.Value{nil, entity.Text(`a"b`)}}}
	document, blobs := (&statement{}).pack([]entity.Tuple{entity.TupleOf(nil, entity.Text("a\"\n"), entity.Bool(true), entity.Float(0.1), entity.Bytes([]byte{255}))})
	var got strings.Builder
	for _, named := range [][2]string{
		{"columns", columnsSQL}, {"unique indexes", uniquesSQL}, {"foreign keys", foreignKeysSQL}, {"snapshot isolation", snapshotSQL},
		{"the import lock", fmt.Sprintf(lockSQL, 10000)}, {"whether OPENJSON reads escapes", escapesSQL},
		{"read in an apply", d.selectSQL(&statement{}, dialect.Query{Table: table, Columns: columns, Filters: filters, Lock: true})},
		{"read without a snapshot", d.selectSQL(&statement{}, dialect.Query{Table: table, Columns: columns[:1], Hold: true})},
		{"count references", d.selectSQL(&statement{}, dialect.Query{Table: table, Columns: columns[:1], Filters: filters[:1], Count: true})},
		{"compare keys", foldSQL(&statement{}, columns[1], nil)},
		{"insert", d.writeSQL(&statement{}, dialect.Batch{Table: table, Set: columns[1:]})},
		{"insert with the old id", d.writeSQL(&statement{}, dialect.Batch{Table: table, Set: columns[:2]})},
		{"update", d.writeSQL(&statement{}, dialect.Batch{Table: table, Set: columns[7:9], Where: columns[:1]})},
		{"delete without a primary key", d.writeSQL(&statement{}, dialect.Batch{Table: table, Where: columns[1:3]})},
		{"parameters", fmt.Sprintf("-- %s\n-- 0x%x", document, blobs)},
		{"page", d.Page("SELECT id FROM transport_import ORDER BY id DESC", 50, 51)},
		{"prune", d.DeleteSome("transport_bundle_unlock_attempt", "attempted_at < @p1", 1000)},
	} {
		fmt.Fprintf(&got, "-- %s\n%s\n\n", named[0], named[1])
	}
	const path = "testdata/statements.sql"
	if os.Getenv("TRANSPORT_TEST_UPDATE") != "" {
		if err := os.WriteFile(path, []byte(got.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if diff := cmp.Diff(string(want), got.String()); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestAnExportUsesASnapshotOrSaysThatItHoldsWritersUp(t *testing.T) {
	if level, caveat := readingBy([]int{1}); level != sql.LevelSnapshot || caveat != "" {
		t.Errorf("with snapshots on: %v, %q", level, caveat)
	}
	if level, caveat := readingBy([]int{0}); level == sql.LevelSnapshot || !strings.Contains(caveat, "holds up the application's writers") {
		t.Errorf("with snapshots off: %v, %q", level, caveat)
	}
}
