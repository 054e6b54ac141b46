package catalog

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"transport/internal/entity"
	"transport/internal/yamlfile"
)

// The values of new_id, which are the ways in which Transport can make a row's id.
const (
	NewUUID       = "uuid"
	NewMaxPlusOne = "max_plus_one"
	// NewFromCounter is written as {counter: TABLE.COLUMN}.
	NewFromCounter = "counter"
)

// catalogSpec holds the words of a whole file, as the user wrote them.
type catalogSpec struct {
	name       string
	ignore     []yamlfile.Word
	tables     []*tableSpec
	afterApply []afterApplySpec
}

// tableSpec holds the words of one table, as the user wrote them. No name in it has been looked up.
type tableSpec struct {
	name       yamlfile.Word
	key        []yamlfile.Word
	owners     []yamlfile.Word
	list       yamlfile.Word
	identity   yamlfile.Word
	label      yamlfile.Word
	where      conditionSpec
	mapped     bool
	secret     []secretSpec
	local      []yamlfile.Word
	ignore     []yamlfile.Word
	notSecret  []yamlfile.Word
	newID      yamlfile.Word
	counter    *counterSpec
	references []referenceSpec
	onCreate   []onCreateSpec
}

// secretSpec is one entry of secret. It has no condition if the column is secret in every row.
type secretSpec struct {
	column yamlfile.Word
	when   conditionSpec
}

// counterSpec is a new_id that names the application's counter.
type counterSpec struct {
	// column is written as TABLE.COLUMN.
	column    yamlfile.Word
	where     conditionSpec
	holdsNext bool
}

// afterApplySpec is one entry of after_apply.
type afterApplySpec struct {
	line      int
	tables    []yamlfile.Word
	sql, tell string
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
		"after_apply": func(n *yaml.Node) {
			for _, item := range in.Items(n) {
				spec.afterApply = append(spec.afterApply, readAfterApply(in, item))
			}
		},
	})
	return spec
}

func readTable(in *yamlfile.File, table yamlfile.Entry) *tableSpec {
	spec := &tableSpec{name: table.Word}
	in.Read(table.Value, "a table", yamlfile.Readers{
		"key":        func(n *yaml.Node) { spec.key = in.Words(n, "key") },
		"owner":      func(n *yaml.Node) { spec.owners = in.Words(n, "owner") },
		"list":       func(n *yaml.Node) { spec.list = in.Word(n, "list") },
		"identity":   func(n *yaml.Node) { spec.identity = in.Word(n, "identity") },
		"label":      func(n *yaml.Node) { spec.label = in.Word(n, "label") },
		"where":      func(n *yaml.Node) { spec.where = readCondition(in, n, "where") },
		"mapped":     func(n *yaml.Node) { spec.mapped = in.Bool(n, "mapped") },
		"secret":     func(n *yaml.Node) { spec.secret = readSecrets(in, n) },
		"local":      func(n *yaml.Node) { spec.local = in.Words(n, "local") },
		"ignore":     func(n *yaml.Node) { spec.ignore = in.Words(n, "ignore") },
		"not_secret": func(n *yaml.Node) { spec.notSecret = in.Words(n, "not_secret") },
		"new_id":     func(n *yaml.Node) { spec.newID, spec.counter = readNewID(in, n) },
		"references": func(n *yaml.Node) { spec.references = readReferences(in, n) },
		"on_create":  func(n *yaml.Node) { spec.onCreate = readOnCreate(in, n) },
	})
	return spec
}

func readNewID(in *yamlfile.File, node *yaml.Node) (yamlfile.Word, *counterSpec) {
	if !yamlfile.IsMapping(node) {
		kind := strings.ToLower(in.Word(node, "new_id").Text)
		if kind != NewUUID && kind != NewMaxPlusOne {
			problems{File: in}.unknownNewID(node.Line)
			kind = ""
		}
		return yamlfile.Word{Text: kind, Line: node.Line}, nil
	}
	counter := &counterSpec{column: yamlfile.Word{Line: node.Line}}
	in.Read(node, "new_id", yamlfile.Readers{
		"counter": func(n *yaml.Node) { counter.column = in.Word(n, "counter") },
		"where":   func(n *yaml.Node) { counter.where = readCondition(in, n, "where") },
		"holds":   func(n *yaml.Node) { counter.holdsNext = in.Choice(n, "holds", "last", "next") == "next" },
	})
	return yamlfile.Word{Text: NewFromCounter, Line: node.Line}, counter
}

func readSecrets(in *yamlfile.File, node *yaml.Node) []secretSpec {
	var secrets []secretSpec
	for _, item := range in.Items(node) {
		if !yamlfile.IsMapping(item) {
			secrets = append(secrets, secretSpec{column: in.Word(item, "each item of secret")})
			continue
		}
		var spec secretSpec
		in.Read(item, "a secret", yamlfile.Readers{
			"column": func(n *yaml.Node) { spec.column = in.Word(n, "column") },
			"when":   func(n *yaml.Node) { spec.when = readCondition(in, n, "when") },
		})
		if spec.column.Text == "" {
			problems{File: in}.secretNamesNoColumn(item.Line)
			continue
		}
		secrets = append(secrets, spec)
	}
	return secrets
}

func readAfterApply(in *yamlfile.File, node *yaml.Node) afterApplySpec {
	spec := afterApplySpec{line: node.Line}
	in.Read(node, "a step of after_apply", yamlfile.Readers{
		"tables": func(n *yaml.Node) { spec.tables = in.Words(n, "tables") },
		"sql":    func(n *yaml.Node) { spec.sql = strings.TrimSpace(in.Value(n, "sql").String()) },
		"tell":   func(n *yaml.Node) { spec.tell = strings.TrimSpace(in.Value(n, "tell").String()) },
	})
	if len(spec.tables) == 0 || spec.sql == "" && spec.tell == "" {
		problems{File: in}.stepIsIncomplete(node.Line)
	}
	return spec
}

func readOnCreate(in *yamlfile.File, node *yaml.Node) []onCreateSpec {
	var values []onCreateSpec
	for _, entry := range in.Entries(node, "on_create") {
		value := in.Value(entry.Value, "a value of on_create")
		values = append(values, onCreateSpec{column: entry.Word, value: value})
	}
	return values
}
