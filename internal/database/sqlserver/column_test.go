package sqlserver

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"transport/internal/database/dialect"
	"transport/internal/entity"
)

// These tests need no server. They cover what Babelfish lacks, or does in another way.

func TestARealReadsTheSameWhetherOrNotItMayBeNull(t *testing.T) {
	column := columnRow{Base: "real", Size: 4}.describe()
	for _, fromDriver := range []any{float32(0.1), float64(float32(0.1))} {
		row, err := decode(nil, column, fromDriver)
		if err != nil || !row.At(0).Equal(entity.Float(0.1)) {
			t.Errorf("%T: got %v, %v", fromDriver, row, err)
		}
	}
}

func TestWhatAColumnWouldChangeIsKnownBeforeItIsWritten(t *testing.T) {
	text := entity.Text[string]
	var (
		real32   = columnRow{Base: "real", Size: 4}
		float    = columnRow{Base: "float", Size: 8}
		datetime = columnRow{Base: "datetime"}
		small    = columnRow{Base: "smalldatetime"}
		binary   = columnRow{Base: "binary", Size: 2}
		money    = columnRow{Base: "smallmoney", Digits: 10, Decimals: 4}
		latin    = columnRow{Base: "varchar", Size: 4, CodePage: 1252}
		utf8     = columnRow{Base: "varchar", Size: 4, CodePage: 65001}
		offset   = columnRow{Base: "datetimeoffset", Decimals: 7}
	)
	for _, c := range []struct {
		column       columnRow
		fits, misfit entity.Value
		problem      string
	}{
		{float, entity.Float(math.MaxFloat64), entity.Float(math.NaN()), "is NaN"},
		{float, entity.Float(0), entity.Float(math.Inf(1)), "is infinite"},
		{float, entity.Float(0x1p-1022), entity.Float(5e-324), "closer to zero"},
		{real32, entity.Float(1.1754944e-38), entity.Float(1e-40), "closer to zero"},
		{real32, entity.Float(0.1), entity.Float(math.Inf(-1)), "is infinite"},
		{datetime, text("1753-01-01 00:00:00"), text("1752-12-31 23:59:59"), "range of 1753-01-01 to"},
		{small, text("2020-01-01 10:01:00"), text("2020-01-01 10:00:40"), "more precise"},
		{small, text("1900-01-01"), text("1899-12-31"), "range of 1900-01-01"},
		{small, text("2079-06-06 23:59"), text("2079-06-07"), "range of 1900-01-01"},
		{offset, text("0001-01-01 05:00+05:00"), text("0001-01-01 04:00+05:00"), "range"},
		{binary, entity.Bytes([]byte{1, 0}), entity.Bytes([]byte{1}), "filled up with zeros"},
		{money, text("-214748.3648"), text("214748.3648"), "range of -214748.3648"},
		{latin, text("€uro"), text("жук"), "encoding lacks"},
		{utf8, text("жу"), text("жук"), "4 bytes"},
	} {
		column := c.column.describe()
		if _, err := column.Fit(c.fits, ""); err != nil {
			t.Errorf("%s in %s: %v", c.fits, column.Declared, err)
		}
		if _, err := column.Fit(c.misfit, ""); !strings.Contains(fmt.Sprint(err), c.problem) {
			t.Errorf("%s in %s: got %v, want %q", c.misfit, column.Declared, err, c.problem)
		}
	}
}

func TestOnlyTypesThatTravelExactlyAreCarried(t *testing.T) {
	for row, want := range map[columnRow]bool{
		{Base: "xml"}: true, {Base: "hierarchyid"}: true, {Base: "ntext"}: true,
		{Base: "sql_variant"}: false, {Base: "geometry"}: false, {Base: "geography"}: false,
		{Base: "user-defined"}: false, {Base: "int", Size: 4, Encrypted: true}: false,
	} {
		if carried := !row.describe().Uncarried; carried != want {
			t.Errorf("%+v is carried: %t", row, carried)
		}
	}
}

func TestMasksAndPoliciesAreNamedWithTheirWayOut(t *testing.T) {
	var builder dialect.Builder
	for i, name := range []string{"name", "password"} {
		at := dialect.Place{TableID: 7, TableName: "Device", InDefault: true, ColumnID: int64(i + 1)}
		builder.AddColumn(at, columnRow{Name: name, Base: "ntext"}.describe())
	}
	masked := []dialect.Place{{TableID: 7, ColumnID: 2}, {TableID: 8, ColumnID: 1}}
	server{User: "app"}.conceal(&builder, masked, []filteredRow{{TableID: 7, Policy: "by_site"}})
	table := builder.TableOf(7)
	got := strings.Join(append(table.Concealments(table.Columns), builder.Caveat), "\n")
	for _, want := range []string{
		"Table Device has the row-level security policy by_site", "transport_bypass_rls",
		"Device.password is masked", "GRANT UNMASK TO [app]", "GRANT VIEW DEFINITION TO [app]",
	} {
		if !strings.Contains(got, want) || strings.Contains(got, "Device.name") {
			t.Errorf("want %q, and nothing of Device.name, in:\n%s", want, got)
		}
	}
}

func TestAServerWithoutOpenJSONIsRefused(t *testing.T) {
	for s, want := range map[server]string{
		{Version: "13.0.5026.0", Edition: 2, Level: 130}:             "<nil>",
		{Version: "12.0.2000.8", Edition: 5, Level: 150}:             "<nil>",
		{Version: "12.0.2000.8", Babelfish: true, Level: 120}:        "<nil>",
		{Version: "12.0.6024.0", Edition: 2, Level: 120}:             "Upgrade the server",
		{Version: "12.0.2000.8", Edition: 5, Level: 120, Name: "db"}: "[db] SET COMPATIBILITY_LEVEL = 130",
		{Version: "16.0.1000.6", Edition: 3, Level: 100, Name: "db"}: "compatibility level 100",
	} {
		if got := fmt.Sprint(s.checkVersion()); !strings.Contains(got, want) {
			t.Errorf("%+v: got %s, want %s", s, got, want)
		}
	}
}
