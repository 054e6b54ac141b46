package plan

import (
	"encoding/json"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"transport/internal/entity"
	"transport/internal/yamlfile"
)

// ChoicesVersion is the version of the choices file that this release writes.
const ChoicesVersion = 1

// ParseChoices reads a choices file, YAML or JSON. The source names it in messages.
func ParseChoices(source string, data []byte) (Choices, error) {
	y := choicesReader{&yamlfile.File{Name: source}}
	root, err := y.Parse(data)
	if err != nil {
		return Choices{}, err
	}
	c := Choices{Version: ChoicesVersion}
	y.Read(root, "a choices file", yamlfile.Readers{
		"version":             y.version,
		"create_missing":      y.flag(&c.CreateMissing, "create_missing"),
		"allow_deletes":       y.flag(&c.AllowDeletes, "allow_deletes"),
		"overwrite_secrets":   y.flag(&c.OverwriteSecrets, "overwrite_secrets"),
		"remembered_mappings": y.flag(&c.RememberedMappings, "remembered_mappings"),
		"on_conflict":         y.decision(&c.OnConflict, "on_conflict", Overwrite, Skip),
		"on_drift":            y.decision(&c.OnDrift, "on_drift", Overwrite, Skip, Merge),
		"prune":               y.flag(&c.Prune, "prune"),
		"mappings":            func(n *yaml.Node) { c.Mappings = each(y.Items(n), y.mapping) },
		"entities":            func(n *yaml.Node) { c.Entities = each(y.Items(n), y.entity) },
		"values":              func(n *yaml.Node) { c.Values = each(y.Items(n), y.values) },
	})
	return c, y.Err()
}

func each[T any](items []*yaml.Node, read func(*yaml.Node) T) []T {
	var all []T
	for _, item := range items {
		all = append(all, read(item))
	}
	return all
}

// choicesReader reads the parts of a choices file. It notes each problem and reads on.
type choicesReader struct{ *yamlfile.File }

func (y choicesReader) version(n *yaml.Node) {
	if version := y.Word(n, "version").Text; version != strconv.Itoa(ChoicesVersion) {
		y.Problem(n.Line, "This Transport reads version %d of the choices file, not %q. "+
			"Correct it, or upgrade Transport.", ChoicesVersion, version)
	}
}

func (y choicesReader) flag(into *bool, name string) func(*yaml.Node) {
	return func(n *yaml.Node) { *into = y.Bool(n, name) }
}

func (y choicesReader) decision(into *Decision, name string, allowed ...Decision) func(*yaml.Node) {
	var words []string
	for _, decision := range allowed {
		words = append(words, string(decision))
	}
	return func(n *yaml.Node) { *into = Decision(y.Choice(n, name, words...)) }
}

func (y choicesReader) part(n *yaml.Node) entity.Part {
	return entity.PartOf(y.Value(n, "each part of a key, and each value,"))
}

func (y choicesReader) key(into *entity.Key) func(*yaml.Node) {
	return func(n *yaml.Node) {
		for _, item := range y.Items(n) {
			y.addParts(into, item)
		}
	}
}

// addParts takes a reference as a list within the list too, as a bundle writes it. It follows no alias
// to a list, which could multiply without end.
func (y choicesReader) addParts(into *entity.Key, n *yaml.Node) {
	if n.Kind != yaml.SequenceNode {
		*into = append(*into, y.part(n))
		return
	}
	for _, item := range n.Content {
		y.addParts(into, item)
	}
}

func (y choicesReader) text(into *string, name string) func(*yaml.Node) {
	return func(n *yaml.Node) { *into = y.Word(n, name).Text }
}

func (y choicesReader) mapping(n *yaml.Node) (m MappingChoice) {
	y.Read(n, "a mapping", yamlfile.Readers{
		"table":  y.text(&m.Table, "table"),
		"from":   y.key(&m.From),
		"to":     y.key(&m.To),
		"create": y.flag(&m.Create, "create"),
	})
	if m.Table == "" || m.From == nil || (m.To != nil) == m.Create {
		y.Problem(n.Line, "A mapping needs `table`, `from`, and either `to` or `create: true`.")
	}
	return m
}

func (y choicesReader) entity(n *yaml.Node) (e EntityChoice) {
	y.Read(n, "an entity", yamlfile.Readers{
		"table":   y.text(&e.Table, "table"),
		"key":     y.key(&e.Key),
		"as":      y.text(&e.As, "as"),
		"action":  y.decision(&e.Action, "action", Overwrite, Skip, Copy, Merge),
		"removal": y.flag(&e.Removal, "removal"),
		"take":    func(n *yaml.Node) { e.Take = y.takes(n) },
	})
	if e.Take != nil && e.Action != Merge {
		y.Problem(n.Line, "Only a merge takes sides. Write `action: merge`, or remove `take`.")
	}
	if e.Table == "" || e.Key == nil || e.Action == "" || (e.Action == Copy) != (e.As != "") {
		y.Problem(n.Line, "An entity needs `table`, `key` and `action`. "+
			"A copy, and nothing else, also needs its new name under `as`.")
	}
	return e
}

func (y choicesReader) takes(list *yaml.Node) (takes []Take) {
	for _, n := range y.Items(list) {
		var t Take
		y.Read(n, "a side to take", yamlfile.Readers{
			"table":  y.text(&t.Table, "table"),
			"key":    y.key(&t.Key),
			"column": y.text(&t.Column, "column"),
			"side":   func(n *yaml.Node) { t.Side = Side(y.Choice(n, "side", string(Here), string(Bundle))) },
		})
		contradicts := func(other Take) bool { return other.IsAbout(t) && other.Side != t.Side }
		if t.Table == "" || t.Key == nil || t.Side == "" {
			y.Problem(n.Line, "A side to take needs `table`, `key` and `side`, and may name a `column`.")
		} else if slices.ContainsFunc(takes, contradicts) {
			y.Problem(n.Line, "Both sides of one conflict are taken. Keep one of the two.")
		}
		takes = append(takes, t)
	}
	return takes
}

func (y choicesReader) values(n *yaml.Node) ValueChoice {
	v := newValueChoice("", nil)
	y.Read(n, "a row's values", yamlfile.Readers{
		"table": y.text(&v.Table, "table"),
		"key":   y.key(&v.Key),
		"set": func(n *yaml.Node) {
			for _, e := range y.Entries(n, "set") {
				v.Set[e.Text] = y.part(e.Value)
			}
		},
		"secrets": func(n *yaml.Node) {
			for _, e := range y.Entries(n, "secrets") {
				v.Secrets[e.Text] = y.secret(e)
			}
		},
	})
	if v.Table == "" || v.Key == nil {
		y.Problem(n.Line, "A row's values need `table` and `key`.")
	}
	return v
}

// secret reads one secret. The usual messages would quote an unknown word, which may be the
// secret itself in the wrong place, so they go to a reader whose problems are dropped.
func (y choicesReader) secret(e yamlfile.Entry) (s SecretValue) {
	quiet := choicesReader{&yamlfile.File{}}
	quiet.Read(e.Value, "a secret", yamlfile.Readers{
		"file":  quiet.text(&s.File, "file"),
		"value": func(n *yaml.Node) { s.Value = SecretText(quiet.Word(n, "value").Text) },
		"ask":   quiet.flag(&s.Ask, "ask"),
	})
	forms := 0
	for _, given := range []bool{s.File != "", len(s.Value) > 0, s.Ask} {
		if given {
			forms++
		}
	}
	if quiet.Err() != nil || forms != 1 {
		y.Problem(e.Line, "The secret %s must be {file: PATH} or {value: TEXT}, or else {ask: true}.", e.Text)
	}
	return s
}

// YAML returns the choices as a file, without their secrets.
func (c Choices) YAML() ([]byte, error) {
	data, err := json.Marshal(c.WithoutSecrets())
	if err != nil {
		return nil, err
	}
	doc, err := (&yamlfile.File{}).Parse(data)
	if err != nil {
		return nil, err
	}
	restyle(doc, 0)
	if slices.ContainsFunc(c.Values, func(v ValueChoice) bool { return len(v.Secrets) > 0 }) {
		doc.HeadComment = "A secret is not written down, so a replay asks for it. " +
			"To give it in advance, put {file: PATH} in place of {ask: true}."
	}
	return yaml.Marshal(doc)
}

// restyle turns JSON's style into YAML's: one line for each item of a list, and quotes only
// where they are needed.
func restyle(n *yaml.Node, depth int) {
	if depth < 2 || n.Kind == yaml.ScalarNode {
		n.Style = 0
	}
	for _, child := range n.Content {
		restyle(child, depth+1)
	}
}
