package bundle_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"transport/internal/bundle"
	"transport/internal/fault"
	"transport/test/kit"
)

const (
	rulesTables = `
		CREATE TABLE chart (id $ID, name $TEXT, uid $TEXT, gone int);
		CREATE TABLE panel (id $ID, chart_id int REFERENCES chart, parent_id int, kind $TEXT, target, layout $TEXT);
		INSERT INTO chart VALUES (1, 'Flow', 'u', NULL), (2, 'Old', 'v', 1);
		INSERT INTO panel
		VALUES (1, 1, 0, 'panel', 2, '[1,"1"]'), (2, NULL, 1, 'url', 'x', NULL), (3, 1, 0, 'pin', 7, '')`
	rulesCatalog = `
name: test
tables:
  chart: {key: [name], identity: uid, label: uid, where: {gone: null}}
  panel:
    list: id
    owner: [chart_id, parent_id]
    secret: [{column: target, when: {kind: pin}}]
    references:
      parent_id: {to: panel.id, empty: 0}
      target: [{to: panel.id, when: {kind: panel}}, {to: chart.id, when: {kind: chart}}, none]
      layout: {to: chart.id, path: '$[*]'}`
)

// contentUnderRules returns the lines of a bundle that uses every rule of format 2.
func contentUnderRules(t testing.TB, e *kit.Env) string {
	t.Helper()
	content, err := open(e.Bundle(), bundle.DefaultLimits, "")
	kit.Check(t, err)
	var encoded bytes.Buffer
	_, err = content.Encode(&encoded)
	kit.Check(t, err)
	unpacked, err := gzip.NewReader(&encoded)
	kit.Check(t, err)
	text, err := io.ReadAll(unpacked)
	kit.Check(t, err)
	return string(text)
}

func TestUnderRulesNoIDAndNoHiddenRowIsWritten(t *testing.T) {
	header, line, _ := strings.Cut(contentUnderRules(t, kit.New(t, kit.SQLite, rulesCatalog, rulesTables)), "\n")
	kit.Has(t, header, `"format":2`, `"list":"id"`, `"where":[{"column":"gone","values":[null]}]`)
	kit.Equal(t, "the entity", line, `{"table":"chart","selected":true,"row":["Flow","u",null],"owned":[`+
		`{"table":"panel","rows":[`+
		`[0,{"value":0},"panel",{"ref":["panel",[null,{"ref":["panel",[["Flow"],null,1]]},1]]},`+
		`{"parts":["[",[0,["Flow"]],",\"",[0,["Flow"]],"\"]"]}],`+
		`[0,{"value":0},"pin",{},{"value":""}],`+
		`[null,1,"url",{"value":"x"},null]]}]}`+"\n")
}

func TestContentThatBreaksItsOwnRulesIsDamaged(t *testing.T) {
	text := contentUnderRules(t, kit.New(t, kit.SQLite, rulesCatalog, rulesTables))
	for right, wrong := range map[string]string{
		`[0,{"value":0},"pin"`:  `[0,{"value":5},"pin"`,
		`{"ref":["panel",[null`: `{"ref":["other",[null`,
		`[0,["Flow"]],",`:       `[1,["Flow"]],",`,
		`,"\"]"]}`:              `]}`,
		`[null,1,"url"`:         `[["Flow"],1,"url"`,
		`"label":"uid"`:         `"label":"nothing"`,
	} {
		kit.Has(t, text, right)
		_, err := bundle.Decode(bytes.NewReader(packed(strings.Replace(text, right, wrong, 1), "", 0)), small)
		kit.Fault(t, err, fault.BadBundle, "damaged")
	}
}

func FuzzContentUnderRules(f *testing.F) {
	e := kit.New(f, kit.SQLite, rulesCatalog, rulesTables)
	f.Add(contentUnderRules(f, e))
	fuzzContent(f, e, rulesCatalog)
}
