package conformance

import (
	"fmt"
	"testing"

	"transport/internal/fault"
	"transport/internal/survey"
	"transport/test/kit"
)

func TestARowThatNoFormCoversIsAFindingAndNoProblem(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		text := panelCatalog(chartForm)
		e := kit.New(t, d, text, panelTables, panelRows, `INSERT INTO panel_option VALUES (1, 'unset', NULL)`)
		kit.Fault(t, exportAll(e), fault.Usage, "no form of option_value covers the row")
		kit.Check(t, check(e, text))
		kit.Has(t, onlyFinding(e, text, survey.UncoveredRows).Message,
			"No form of panel_option.option_value covers 1 row, as where option_name is width.", "`{to: none}`")

		mended := panelCatalog(chartForm + ", {to: none}")
		wantNoFindings(e, mended)
		kit.Check(t, exportAll(e.Under(mended)))
	})
}

func TestUncoveredRowsThatHoldIDsAreGivenTheirForm(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, "", surveyedTables, `
		CREATE TABLE t (name $TEXT, subject_type $TEXT, subject_id int);
		INSERT INTO t VALUES ('a', 'Site', 1), ('b', 'Chart', 7), ('c', 'Ticket', 0)`)
	const declared = "t: {key: [name], references: {subject_id: " +
		"[{to: site.id, empty: 0, when: {subject_type: Site}}%s]}}"
	const advice = "{to: charts.id, when: {subject_type: Chart}}"
	message := onlyFinding(e, surveyedCatalog(fmt.Sprintf(declared, "")), survey.UncoveredRows).Message
	kit.Has(t, message, "covers 1 row", advice)
	kit.Lacks(t, message, "{to: none}")
	wantNoFindings(e, surveyedCatalog(fmt.Sprintf(declared, ", "+advice)))
}

func TestRowsThatAreNoConfigurationNeedNoForm(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, "", panelTables, panelRows)
	for _, hidden := range []string{
		pasted(t, panelCatalog(chartForm), "panel_option", "where: {option_name: chart_id}"),
		pasted(t, panelCatalog(chartForm), "panel", "where: {name: {not: Main}}"),
	} {
		wantNoFindings(e, hidden)
		kit.Check(t, exportAll(e.Under(hidden)))
	}
	onlyFinding(e, pasted(t, panelCatalog(chartForm), "panel", "where: {name: Main}"), survey.UncoveredRows)
}
