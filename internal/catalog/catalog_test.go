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
	f.Add("name: &a x\ntables: &t {site: *t, device: {key: *a}}")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := meaning(s, text); err != nil {
			kit.Fault(t, err, fault.Usage, "catalog.yaml")
		}
	})
}
