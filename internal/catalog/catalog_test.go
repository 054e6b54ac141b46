package catalog_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"transport/internal/catalog"
	"transport/internal/fault"
	"transport/internal/schema"
	"transport/internal/secret"
	"transport/test/kit"
)

const clean = `name: test
ignore: [touched]
tables:
  site:
    key: [name]
    mapped: true
  device:
    key: [site_id, name]
    owner: site_id
    local: [enabled]
    on_create: {enabled: false}
    secret: [password]
    references: {twin: device.id}
    new_id: max_plus_one
`

func tables(t testing.TB) *schema.Schema {
	t.Helper()
	env := kit.New(t, kit.SQLite, "", `CREATE TABLE site (id $ID, name $TEXT);
		CREATE TABLE device (id int PRIMARY KEY, site_id int REFERENCES site, name $TEXT,
			enabled $BOOL, password $TEXT, twin int, touched $TEXT)`)
	s, err := env.DB.Inspect(t.Context())
	kit.Check(t, err)
	return s
}

// meaning binds a catalog and describes the result, so that two spellings can be compared.
func meaning(s *schema.Schema, text string) (string, error) {
	file, err := catalog.Parse("catalog.yaml", []byte(text))
	if err != nil {
		return "", err
	}
	c, err := file.Bind(s)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	for _, t := range c.InKeyOrder() {
		fmt.Fprintln(&b, t.Name, t.Key, t.Owners, t.Mapped, t.OnCreate, t.NewIDColumns)
		for i, f := range t.Fields {
			fmt.Fprintln(&b, f.Name, f.To != nil, secret.InColumn(t.Table, i), f.Local)
		}
	}
	return b.String(), nil
}

func TestAFileAsPeopleSaveItMeansTheSame(t *testing.T) {
	s := tables(t)
	want, err := meaning(s, clean)
	kit.Check(t, err)
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	withoutLists := strings.NewReplacer("[name]", "name", "[password]", "password", "true", "yes")
	for name, text := range map[string]string{
		"a BOM and CRLF":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":            string(wide),
		"other letter case": strings.ToUpper(clean),
		"comments":          "---\n# note\n" + strings.ReplaceAll(clean, "\n", "  # note\n\n") + "...\n",
		"single values":     withoutLists.Replace(clean),
	} {
		got, err := meaning(s, text)
		kit.Check(t, err)
		kit.Equal(t, name, got, want)
	}
}

func TestAMistakeIsNamedWithItsLine(t *testing.T) {
	s := tables(t)
	for _, c := range []struct{ right, wrong, message string }{
		{"    mapped", "\tmapped", "line 6"},
		{"mapped: true", "mapped: maybe", "line 6: mapped must be true or false"},
		{"mapped: true", "key: [id]", `line 6: "key" is already given on line 5`},
		{"owner: site_id", "owner: name", "line 9: The owner device.name is not a reference"},
		{"enabled: false", "enabled: 7", "line 11: The on_create value of device.enabled is neither true nor false"},
		{"[password]", "[name]", "device.name is in the key, so it cannot be secret"},
		{"device.id", "device", "line 13: A reference names a table and its column"},
		{"max_plus_one", "uuid", "line 14: Table device has no id column"},
	} {
		_, err := meaning(s, strings.Replace(clean, c.right, c.wrong, 1))
		kit.Fault(t, err, fault.Usage, c.message)
	}
}

func FuzzCatalog(f *testing.F) {
	s := tables(f)
	f.Add(clean)
	f.Add(`{name: a, after_apply: {tables: site, sql: b}, tables: {site: {key: name, identity: name, where: {id: 1}},
		device: {list: id, owner: [twin, site_id], label: twin, secret: {column: name, when: {site_id: {not: a}}},
			new_id: {counter: site.id, where: {name: a}}, on_create: {touched: a}, ignore: touched, references: {
				twin: [{to: device.id, when: {site_id: a}, empty: 0}, none], password: {to: site.id, path: $}}}}}`)
	f.Add("name: &a x\ntables: &t {site: *t, device: {key: *a}}")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := meaning(s, text); err != nil {
			kit.Fault(t, err, fault.Usage, "catalog.yaml")
		}
	})
}

func TestAMistakeInAConditionAFormOrAListIsNamed(t *testing.T) {
	s := tables(t)
	const twin, key, last = "device.id", "key: [site_id, name]", "new_id: max_plus_one"
	for _, c := range []struct{ right, wrong, message string }{
		{twin, "{to: device.id, emty: 0}", `"emty" is not a word of a reference. Did you mean "empty"?`},
		{twin, "{empty: 0}", "as in `twin: table.id`"},
		{twin, "{to: device.id, path: $.a, pattern: (a)}", "both `path` and `pattern`"},
		{twin, "{to: device.id, path: 'a.b'}", "The path 'a.b' cannot be read"},
		{twin, "{to: device.id, path: ''}", "path is empty"},
		{twin, `{to: device.id, pattern: '\d+'}`, "it has no group"},
		{twin, `{to: device.id, pattern: '(a'}`, "missing closing )"},
		{twin, "[device.id, site.id]", "The form that leads to site.id is never used"},
		{twin, "[{to: device.id, when: {name: a}}, device.name]", "leads to device already by its column id"},
		{twin, "{to: device.id, empty: x}", "The value of `empty` for twin is not a 64-bit whole number"},
		{twin, "{to: device.id, when: {touched: a}}", "`when` cannot test device.touched"},
		{twin, "{to: device.id, when: {id: 1}}", "add it to `key`"},
		{twin, "{to: device.id, when: {password: a}}", "cannot depend on device.password"},
		{twin, "{to: device.id, when: {twin: a}}", "A condition cannot test device.twin"},
		{"twin: device.id", "site_id: {to: site.id, empty: 0}", "The database has a foreign key on device.site_id"},
		{"twin: device.id", "touched: {to: site.id, empty: 0}", "device.touched is ignored"},
		{"twin: device.id", "name: {to: site.id, path: $}", "so it cannot be in the key"},
		{last, "where: {nam: a}", `line 14: Table device has no column "nam". Did you mean "name"?`},
		{last, "where: {}", "where tests no column"},
		{last, "where: name is null", "where must be names with values"},
		{last, "where: {name: []}", "The test of name has no values"},
		{last, "where: {name: {like: a}}", `"like" is not a word of a condition`},
		{last, "where: {enabled: perhaps}", `No row can have "perhaps" in enabled`},
		{last, `where: {site_id: 'a\b'}`, "cannot be read as a key"},
		{"[password]", "[{when: {name: a}}]", "A secret of some rows names its column"},
		{last, "list: id", "both `key` and `list`"},
		{key, "list: password", "device.password cannot order a list"},
		{"key: [name]", "list: id", "Table site is a list, so it needs an owner"},
		{last, "identity: password", "device.password cannot be an identity"},
		{last, "label: password", "device.password cannot be a label"},
		{"max_plus_one", "counter", "or name a counter"},
		{"max_plus_one", "{counter: site}", "A counter names a table and its column"},
		{"max_plus_one", "{counter: site.id, where: {nam: a}}", `Table site has no column "nam"`},
		{"ignore: [touched]", "after_apply: [{tables: [site]}]", "needs `tables`, and `sql` or `tell`"},
		{"ignore: [touched]", "after_apply: [{tables: [sit], tell: a}]", `Did you mean "site"?`},
	} {
		_, err := meaning(s, strings.Replace(clean, c.right, c.wrong, 1))
		kit.Fault(t, err, fault.Usage, c.message)
	}
}
