package folder

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"transport/internal/entity"
)

// word is one member of a struct of a bundle's first line. Words are found by their JSON tags, so one that is
// added to the bundle reaches transport.yaml by itself.
type word struct {
	name     string
	optional bool
	value    reflect.Value
}

func wordsOf(record reflect.Value) []word {
	var words []word
	for _, field := range reflect.VisibleFields(record.Type()) {
		if name, options, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			words = append(words, word{name: name, optional: options != "", value: record.FieldByIndex(field.Index)})
		}
	}
	return words
}

func (w word) isLeftOut() bool {
	return w.optional && (w.value.IsZero() || w.value.Kind() == reflect.Slice && w.value.Len() == 0)
}

// spellWords gives each table a block of lines, and each column one line. The first line begins with lead.
func spellWords(record reflect.Value, lead, indent string) string {
	var text strings.Builder
	for _, w := range wordsOf(record) {
		switch {
		case w.isLeftOut():
			continue
		case w.name == "tables" && w.value.Len() > 0:
			text.WriteString(lead + "tables:\n")
			for _, table := range w.value.Seq2() {
				text.WriteString(spellWords(table, indent+"  - ", indent+"    "))
			}
		case w.name == "columns":
			text.WriteString(lead + "columns:\n")
			for _, column := range w.value.Seq2() {
				text.WriteString(indent + "  - " + spellInline(column) + "\n")
			}
		default:
			text.WriteString(lead + w.name + ": " + spellInline(w.value) + "\n")
		}
		lead = indent
	}
	return text.String()
}

func spellInline(value reflect.Value) string {
	if part, isPart := value.Interface().(entity.Part); isPart {
		return scalarOf(part.Value(), entity.TypeText, inBrackets).inline(inBrackets)
	}
	var items []string
	switch value.Kind() {
	case reflect.Pointer:
		return spellInline(value.Elem())
	case reflect.String:
		return textScalar(value.String(), inBrackets).inline(inBrackets)
	case reflect.Slice:
		for _, item := range value.Seq2() {
			items = append(items, spellInline(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case reflect.Struct:
		for _, w := range wordsOf(value) {
			if !w.isLeftOut() {
				items = append(items, w.name+": "+spellInline(w.value))
			}
		}
		return "{" + strings.Join(items, ", ") + "}"
	default:
		return fmt.Sprint(value.Interface())
	}
}

// readWords fills in a struct from a mapping, which messages call by a name.
func readWords(node *yaml.Node, record reflect.Value, name string, report *problems) {
	if node.Kind != yaml.MappingNode {
		report.badValue(node.Line, name, errNotMapping)
		return
	}
	words := wordsOf(record)
	known := make([]string, len(words))
	for i, w := range words {
		known[i] = w.name
	}
	given := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		switch at := slices.Index(known, pair[0].Value); {
		case at < 0:
			report.unknownName(pair[0], pair[1], "word of "+name, known)
		case given[known[at]] > 0:
			report.givenTwice(pair[0].Line, known[at], given[known[at]])
		default:
			given[known[at]] = pair[0].Line
			readWord(pair[1], words[at].value, known[at], report)
		}
	}
	for _, w := range words {
		if !w.optional && given[w.name] == 0 {
			report.missingWord(node.Line, w.name)
		}
	}
}

func readWord(node *yaml.Node, into reflect.Value, name string, report *problems) {
	// read returns a value of the same kind as like, unless that is NULL.
	read := func(columnType entity.Type, like entity.Value) entity.Value {
		value, err := valueIn(node, columnType)
		if err == nil && like != nil && value.Kind() != like.Kind() {
			err = errNoValue
		}
		if err != nil {
			report.badValue(node.Line, name, err)
			return like
		}
		return value
	}
	if part, isPart := into.Addr().Interface().(*entity.Part); isPart {
		*part = entity.PartOf(read(entity.TypeText, nil))
		return
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		readWord(node, into.Elem(), name, report)
	case reflect.Struct:
		readWords(node, into, name, report)
	case reflect.Slice:
		if node.Kind != yaml.SequenceNode {
			report.badValue(node.Line, name, errNotList)
			return
		}
		for i, item := range node.Content {
			into.Set(reflect.Append(into, reflect.Zero(into.Type().Elem())))
			readWord(item, into.Index(i), name, report)
		}
	case reflect.Bool:
		into.SetBool(read(entity.TypeBoolean, entity.Bool(false)).Bool())
	case reflect.Int:
		into.SetInt(read(entity.TypeInteger, entity.Int(0)).Int())
	default:
		into.SetString(read(entity.TypeText, entity.Text("")).String())
	}
}
