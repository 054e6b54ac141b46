package catalog

import (
	"go.yaml.in/yaml/v3"

	"transport/internal/entity"
	"transport/internal/yamlfile"
)

// The values of new_id, which are the ways in which Transport can make a row's id.
const (
	NewUUID       = "uuid"
	NewMaxPlusOne = "max_plus_one"
)

// catalogSpec holds the words of a whole file, as the user wrote them.
type catalogSpec struct {
	name   string
	ignore []yamlfile.Word
	tables []*tableSpec
}

// tableSpec holds the words of one table, as the user wrote them. No name in it has been looked up.
type tableSpec struct {
	name       yamlfile.Word
	key        []yamlfile.Word
	owner      yamlfile.Word
	mapped     bool
	secret     []yamlfile.Word
	local      []yamlfile.Word
	ignore     []yamlfile.Word
	notSecret  []yamlfile.Word
	newID      yamlfile.Word
	references []referenceSpec
	onCreate   []onCreateSpec
}

// referenceSpec is one entry of references.
type referenceSpec struct {
	column yamlfile.Word
	// to is written as TABLE.COLUMN.
	to yamlfile.Word
}

// onCreateSpec is one entry of on_create.
type onCreateSpec struct {
	column yamlfile.Word
	value  entity.Value
}

// read returns the file's words, and the problems with their form. It fails only on what is not YAML.
func (f *File) read() (*catalogSpec, problems, error) {
	in := &yamlfile.File{Name: f.source}
	root, err := in.Parse(f.data)
	if err != nil {
		return nil, problems{}, err
	}
	spec := readCatalog(in, root)
	report := problems{File: in}
	if spec.name == "" {
		report.noName(root.Line)
	}
	if len(spec.tables) == 0 {
		report.noTables(root.Line)
	}
	return spec, report, nil
}

func readCatalog(in *yamlfile.File, root *yaml.Node) *catalogSpec {
	spec := &catalogSpec{}
	in.Read(root, "a catalog", yamlfile.Readers{
		"name":   func(n *yaml.Node) { spec.name = in.Word(n, "name").Text },
		"ignore": func(n *yaml.Node) { spec.ignore = in.Words(n, "ignore") },
		"tables": func(n *yaml.Node) {
			for _, entry := range in.Entries(n, "tables") {
				spec.tables = append(spec.tables, readTable(in, entry))
			}
		},
	})
	return spec
}

func readTable(in *yamlfile.File, table yamlfile.Entry) *tableSpec {
	spec := &tableSpec{name: table.Word}
	in.Read(table.Value, "a table", yamlfile.Readers{
		"key":        func(n *yaml.Node) { spec.key = in.Words(n, "key") },
		"owner":      func(n *yaml.Node) { spec.owner = in.Word(n, "owner") },
		"mapped":     func(n *yaml.Node) { spec.mapped = in.Bool(n, "mapped") },
		"secret":     func(n *yaml.Node) { spec.secret = in.Words(n, "secret") },
		"local":      func(n *yaml.Node) { spec.local = in.Words(n, "local") },
		"ignore":     func(n *yaml.Node) { spec.ignore = in.Words(n, "ignore") },
		"not_secret": func(n *yaml.Node) { spec.notSecret = in.Words(n, "not_secret") },
		"new_id":     func(n *yaml.Node) { spec.newID = readNewID(in, n) },
		"references": func(n *yaml.Node) { spec.references = readReferences(in, n) },
		"on_create":  func(n *yaml.Node) { spec.onCreate = readOnCreate(in, n) },
	})
	return spec
}

func readNewID(in *yamlfile.File, node *yaml.Node) yamlfile.Word {
	kind := in.Choice(node, "new_id", NewUUID, NewMaxPlusOne)
	return yamlfile.Word{Text: kind, Line: node.Line}
}

func readReferences(in *yamlfile.File, node *yaml.Node) []referenceSpec {
	var references []referenceSpec
	for _, entry := range in.Entries(node, "references") {
		to := in.Word(entry.Value, "a reference")
		references = append(references, referenceSpec{column: entry.Word, to: to})
	}
	return references
}

func readOnCreate(in *yamlfile.File, node *yaml.Node) []onCreateSpec {
	var values []onCreateSpec
	for _, entry := range in.Entries(node, "on_create") {
		value := in.Value(entry.Value, "a value of on_create")
		values = append(values, onCreateSpec{column: entry.Word, value: value})
	}
	return values
}
