package conformance

import (
	"testing"

	"transport/internal/survey"
	"transport/test/kit"
)

const panelTables = `
	CREATE TABLE chart (id int NOT NULL PRIMARY KEY, name $TEXT NOT NULL UNIQUE);
	CREATE TABLE panel (id int NOT NULL PRIMARY KEY, name $TEXT NOT NULL UNIQUE);
	CREATE TABLE panel_option (panel_id int NOT NULL REFERENCES panel (id) ON DELETE CASCADE,
		option_name $TEXT NOT NULL, option_value $TEXT, PRIMARY KEY (panel_id, option_name));`

const panelRows = `
	INSERT INTO chart VALUES (7, 'Flow');
	INSERT INTO panel VALUES (1, 'Main');
	INSERT INTO panel_option VALUES (1, 'chart_id', '7'), (1, 'width', '7');`

const chartForm = "{to: chart.id, when: {option_name: chart_id}}"

// panelCatalog gives the options' values these forms.
func panelCatalog(forms string) string {
	return "{name: test, tables: {chart: {key: [name]}, panel: {key: [name]}, panel_option: " +
		"{key: [panel_id, option_name], owner: panel_id, references: {option_value: [" + forms + "]}}}}"
}

func onlyFinding(e *kit.Env, text, kind string) survey.Finding {
	e.T.Helper()
	findings := findingsOf(e, text)
	if len(findings) != 1 || findings[0].Kind != kind {
		e.T.Fatalf("want one finding of kind %s, got %+v", kind, findings)
	}
	return findings[0]
}

func TestADraftTranslatesTheIDInASettingAndNoOtherValue(t *testing.T) {
	t.Parallel()
	neighbours := map[string]struct{ option, form string }{
		"a plain value": {`'title', 'Plant'`, "- " + chartForm + "\n        - {to: none}\n"},
		"a secret name": {`'password', 'hunter2'`, chartForm},
		"a secret text": {`'broker', 'amqp://app:hunter2@broker/'`, "pattern: '^(.+)$'"},
		"ids in JSON":   {`'layout', '{"chart_id": 7}'`, "path: '$.chart_id'"},
	}
	kit.Each(t, func(t *testing.T, d string) {
		for name, c := range neighbours {
			t.Run("beside "+name, func(t *testing.T) {
				e := kit.New(t, d, "", panelTables, panelRows, `INSERT INTO panel_option VALUES (1, `+c.option+`)`)
				text := draft(e, "panel")
				kit.Has(t, text, c.form, "chart: # panel_option refers to it")
				wantNoFindings(e, text)

				target := kit.New(t, d, text, panelTables, `INSERT INTO chart VALUES (12, 'Flow')`)
				target.Import(e.Under(text).Bundle(), "")
				target.Want(`SELECT option_name FROM panel_option WHERE option_value = '12'`, "chart_id")
				target.Want(`SELECT option_name FROM panel_option WHERE option_value = '7'`, "width")
				target.Want(`SELECT option_name FROM panel_option WHERE option_value LIKE '%hunter2%'`)
				target.Want(`SELECT option_name FROM panel_option WHERE option_value LIKE '%: 7}'`)
			})
		}
	})
}

func TestASettingIsNoIDUnlessItsNameAndItsValuesFitATable(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, "", surveyedTables, `
		CREATE TABLE t (name $TEXT, value $TEXT);
		INSERT INTO t VALUES ('site_id', 'north'), ('chart_id', '555'), ('vlan_id', '1'), ('max_sites', '2'),
			('backup_site_id', '')`)
	wantNoFindings(e, surveyedCatalog("t: {key: [name]}"))
}

func TestTheFormOfASettingHasWhatStandsForNoID(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, "", panelTables, panelRows,
		`INSERT INTO panel VALUES (2, 'Spare'); INSERT INTO panel_option VALUES (2, 'chart_id', '')`)
	text := draft(e)
	kit.Has(t, text, `{to: chart.id, empty: "", when: {option_name: chart_id}}`)
	kit.Check(t, exportAll(e.Under(text)))
}

func TestALastFormForOrdinaryValuesHidesNoLaterIDOrSecret(t *testing.T) {
	t.Parallel()
	text := panelCatalog(chartForm + ", {to: none}")
	for _, c := range []struct{ option, kind, advice string }{
		{`'next_panel_id', '1'`, survey.IDInSetting, "{to: panel.id, when: {option_name: next_panel_id}}}`"},
		{`'layout', '{"chart_id": 7}'`, survey.IDInJSON, "path: '$.chart_id'"},
		{`'password', 'hunter2'`, survey.SecretRows, `when: {option_name: "*password*"}`},
		{`'broker', 'amqp://app:hunter2@broker/'`, survey.SecretRows, "`secret: [option_value]`"},
	} {
		e := kit.New(t, kit.SQLite, "", panelTables, panelRows, `INSERT INTO panel_option VALUES (1, `+c.option+`)`)
		kit.Has(t, onlyFinding(e, text, c.kind).Message, c.advice)
	}
}

func TestOneSettingCanBeCalledOrdinaryBesideTheIDsOfOthers(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, "", panelTables, panelRows, `INSERT INTO panel_option VALUES (1, 'panel_id', '1')`)
	for _, c := range []struct{ forms, denial string }{
		{chartForm + ", {to: none}", "{to: none, when: {option_name: panel_id}}"},
		{
			"{to: chart.id, pattern: '^(.+)$', when: {option_name: chart_id}}",
			"{to: none, pattern: '^(.+)$', when: {option_name: panel_id}}",
		},
	} {
		kit.Has(t, onlyFinding(e, panelCatalog(c.forms), survey.IDInSetting).Message, c.denial)
		wantNoFindings(e, panelCatalog(c.denial+", "+c.forms))
	}
}
