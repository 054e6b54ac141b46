package plan_test

import (
	"encoding/json"
	"strings"
	"testing"

	"transport/internal/fault"
	"transport/internal/plan"
	"transport/test/kit"
)

const clean = `version: 1
allow_deletes: true
mappings:
  - {table: site, from: ["007", "1.50", null, "null"], to: ["no"]}
entities:
  - {table: template, key: [Pump], action: copy, as: "2"}
  - {table: device, key: ["007"], action: skip, removal: true}
  - table: template
    key: [Valve]
    action: merge
    take: [{table: alarm, key: [[Valve], "1.50"], column: limit, side: here}]
prune: true
values:
  - {table: connection, key: [plc], set: {port: "502", note: null}}
`

// meaning returns the choices of a file as JSON, so that two files can be compared.
func meaning(t *testing.T, text string) string {
	t.Helper()
	choices, err := plan.ParseChoices("choices.yaml", []byte(text))
	kit.Check(t, err)
	data, err := json.Marshal(choices)
	kit.Check(t, err)
	return string(data)
}

func TestAChoicesFileAsPeopleSaveItMeansTheSame(t *testing.T) {
	want := meaning(t, clean)
	kit.Has(t, want, `["007","1.50",null,"null"]`, `"prune":true`, `"removal":true`,
		`"take":[{"table":"alarm","key":["Valve","1.50"],"column":"limit","side":"here"}]`)
	unquote := strings.NewReplacer(`"007"`, "007", `"1.50"`, "1.50", `"502"`, "502", `"no"`, "no", `"2"`, "2")
	changeCase := strings.NewReplacer(
		"table:", "Table:", "copy", "COPY", "side: here", "Side: HERE", "true", "True", "mappings", "MAPPINGS")
	for name, text := range map[string]string{
		"a BOM and CRLF":    "\ufeff" + strings.ReplaceAll(clean, "\n", " # note\r\n"),
		"unquoted numbers":  unquote.Replace(clean),
		"other letter case": changeCase.Replace(clean),
		"JSON":              want,
		"JSON with tabs":    strings.NewReplacer(`{"`, "{\n\t\"", `,"t`, ",\n\t\"t").Replace(want),
	} {
		kit.Equal(t, name, meaning(t, text), want)
	}
}

func TestJSONsOwnEscapesAreRead(t *testing.T) {
	const escaped = `{"mappings": [{"table": "site", "from": ["a\/b \ud83d\udca7 \\ud83d"], "create": true}]}`
	kit.Has(t, meaning(t, escaped), `["a/b 💧 \\ud83d"]`)
}

func TestAMisplacedSecretIsNotRepeated(t *testing.T) {
	for _, secret := range []string{"hunter2", "{hunter2}", "[hunter2]", "*hunter2"} {
		text := "values:\n- {table: a, key: [b], secrets: {password: " + secret + "}}"
		_, err := plan.ParseChoices("choices.yaml", []byte(text))
		kit.Fault(t, err, fault.Usage)
		kit.Lacks(t, err.Error(), "hunter2")
	}
}

// Any choices that can be read mean the same after Transport has written them out again.
func FuzzChoices(f *testing.F) {
	f.Add(clean)
	f.Add(`entities: [{table: "~", key: ["", "a\r\nb", "\x7f\u0085", "<<"], action: skip}]`)
	f.Fuzz(func(t *testing.T, text string) {
		choices, err := plan.ParseChoices("choices.yaml", []byte(text))
		if err != nil {
			kit.Fault(t, err, fault.Usage, "choices.yaml")
			return
		}
		want, err := json.Marshal(choices.WithoutSecrets())
		kit.Check(t, err)
		file, err := choices.YAML()
		kit.Check(t, err)
		kit.Equal(t, "as YAML", meaning(t, string(file)), string(want))
		kit.Equal(t, "as JSON", meaning(t, string(want)), string(want))
	})
}
