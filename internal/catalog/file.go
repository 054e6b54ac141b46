// Package catalog says which tables move and how their rows are identified. A
// [File] is what the user wrote; a [Catalog] is that checked against a database.
package catalog

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"transport/internal/entity"
	"transport/internal/secret"
	"transport/internal/yamlfile"
)

// File is a parsed catalog file.
type File struct {
	Name   string
	source string
	data   []byte
}

// The ways in which Transport can make a row's id.
const (
	NewUUID       = "uuid"
	NewMaxPlusOne = "max_plus_one"
)

type spec struct {
	name   string
	ignore []yamlfile.Word
	tables []*tableSpec
}

type tableSpec struct {
	name, owner, newID         yamlfile.Word
	key, secret, local, ignore []yamlfile.Word
	notSecret                  []yamlfile.Word
	mapped                     bool
	references                 []referenceSpec
	onCreate                   []valueSpec
}

type referenceSpec struct{ column, to yamlfile.Word }

type valueSpec struct {
	column yamlfile.Word
	value  entity.Value
}

// Parse reads a catalog file; source names it in messages. It fails only on what
// is not YAML: [File.Bind] reports every other problem, all at once.
func Parse(source string, data []byte) (*File, error) {
	f := &File{source: source, data: data}
	s, _, err := f.read()
	if err != nil {
		return nil, err
	}
	f.Name = s.name
	return f, nil
}

// MarkSecrets marks the file's secret columns in tables that were not bound by it.
func (f *File) MarkSecrets(tables []*entity.Table) {
	s, _, _ := f.read() // Parse has read it
	bare := func(name string) string { return name[strings.LastIndex(name, ".")+1:] }
	for _, spec := range s.tables {
		for _, t := range tables {
			for _, column := range spec.secret {
				if field := t.Field(column.Text); field >= 0 && !t.InKey(field) && strings.EqualFold(bare(t.Name), bare(spec.name.Text)) {
					secret.Mark(t, field)
				}
			}
		}
	}
}

func (f *File) read() (*spec, *yamlfile.File, error) {
	y := &yamlfile.File{Name: f.source}
	root, err := y.Parse(f.data)
	if err != nil {
		return nil, nil, err
	}
	s := &spec{}
	y.Read(root, "a catalog", yamlfile.Readers{
		"name":   func(n *yaml.Node) { s.name = y.Word(n, "name").Text },
		"ignore": func(n *yaml.Node) { s.ignore = y.Words(n, "ignore") },
		"tables": func(n *yaml.Node) {
			for _, e := range y.Entries(n, "tables") {
				s.tables = append(s.tables, readTable(y, e))
			}
		},
	})
	if s.name == "" {
		y.Problem(root.Line, "The catalog has no name. Add a line such as `name: plant`.")
	}
	if len(s.tables) == 0 {
		y.Problem(root.Line, "The catalog has no tables. List them under `tables:`.")
	}
	return s, y, nil
}

func readTable(y *yamlfile.File, e yamlfile.Entry) *tableSpec {
	t := &tableSpec{name: e.Word}
	y.Read(e.Value, "a table", yamlfile.Readers{
		"key":        func(n *yaml.Node) { t.key = y.Words(n, "key") },
		"owner":      func(n *yaml.Node) { t.owner = y.Word(n, "owner") },
		"mapped":     func(n *yaml.Node) { t.mapped = y.Bool(n, "mapped") },
		"secret":     func(n *yaml.Node) { t.secret = y.Words(n, "secret") },
		"local":      func(n *yaml.Node) { t.local = y.Words(n, "local") },
		"ignore":     func(n *yaml.Node) { t.ignore = y.Words(n, "ignore") },
		"not_secret": func(n *yaml.Node) { t.notSecret = y.Words(n, "not_secret") },
		"new_id": func(n *yaml.Node) {
			t.newID = yamlfile.Word{Text: y.Choice(n, "new_id", NewUUID, NewMaxPlusOne), Line: n.Line}
		},
		"references": func(n *yaml.Node) {
			for _, e := range y.Entries(n, "references") {
				t.references = append(t.references, referenceSpec{e.Word, y.Word(e.Value, "a reference")})
			}
		},
		"on_create": func(n *yaml.Node) {
			for _, e := range y.Entries(n, "on_create") {
				t.onCreate = append(t.onCreate, valueSpec{e.Word, y.Value(e.Value, "a value of on_create")})
			}
		},
	})
	return t
}
