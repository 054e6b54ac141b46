package catalog

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"transport/internal/entity"
	"transport/internal/yamlfile"
)

// toNone is what a form leads to where a column holds an ordinary value.
const toNone = "none"

// referenceSpec is one entry of references.
type referenceSpec struct {
	column yamlfile.Word
	forms  []formSpec
}

// formSpec is one form of a reference.
type formSpec struct {
	// to is written as TABLE.COLUMN, or is toNone.
	to            yamlfile.Word
	when          conditionSpec
	empty         entity.Value
	path, pattern yamlfile.Word
}

func (f formSpec) leadsNowhere() bool { return strings.EqualFold(f.to.Text, toNone) }

func (f formSpec) isEmbedded() bool { return f.path.Text != "" || f.pattern.Text != "" }

// isForeignKey reports whether the entry says no more than a foreign key could.
func (r referenceSpec) isForeignKey() bool {
	if len(r.forms) != 1 {
		return false
	}
	form := r.forms[0]
	return !form.leadsNowhere() && !form.isEmbedded() && form.when == nil && form.empty == nil
}

func readReferences(in *yamlfile.File, node *yaml.Node) []referenceSpec {
	var references []referenceSpec
	for _, entry := range in.Entries(node, "references") {
		spec := referenceSpec{column: entry.Word}
		for _, item := range in.Items(entry.Value) {
			spec.forms = append(spec.forms, readForm(in, item))
		}
		if spec.forms == nil {
			// The binder then says what a reference looks like.
			spec.forms = []formSpec{{to: yamlfile.Word{Line: entry.Line}}}
		}
		references = append(references, spec)
	}
	return references
}

func readForm(in *yamlfile.File, node *yaml.Node) formSpec {
	if !yamlfile.IsMapping(node) {
		return formSpec{to: in.Word(node, "a reference")}
	}
	report := problems{File: in}
	filledWord := func(n *yaml.Node, what string) yamlfile.Word {
		word := in.Word(n, what)
		if n.Kind == yaml.ScalarNode && word.Text == "" {
			report.wordIsEmpty(n.Line, what)
		}
		return word
	}
	form := formSpec{to: yamlfile.Word{Line: node.Line}}
	in.Read(node, "a reference", yamlfile.Readers{
		"to":      func(n *yaml.Node) { form.to = in.Word(n, "to") },
		"when":    func(n *yaml.Node) { form.when = readCondition(in, n, "when") },
		"empty":   func(n *yaml.Node) { form.empty = in.Value(n, "empty") },
		"path":    func(n *yaml.Node) { form.path = filledWord(n, "path") },
		"pattern": func(n *yaml.Node) { form.pattern = filledWord(n, "pattern") },
	})
	if form.path.Text != "" && form.pattern.Text != "" {
		report.pathAndPattern(node.Line)
	}
	return form
}
