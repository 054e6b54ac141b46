// Package yamlfile reads the YAML that people write by hand, and collects every
// problem in it with its line.
package yamlfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"transport/internal/entity"
	"transport/internal/fault"
)

// File is one file being read, and the problems found in it so far.
type File struct {
	Name     string
	problems []problem
}

type problem struct {
	line int
	text string
}

// Word is a piece of text and the line on which it stands.
type Word struct {
	Text string
	Line int
}

// Entry is one name of a mapping and its value.
type Entry struct {
	Word
	Value *yaml.Node
}

// Problem records what is wrong on a line, unless it is recorded already.
func (f *File) Problem(line int, format string, args ...any) {
	p := problem{line: line, text: fmt.Sprintf(format, args...)}
	if !slices.Contains(f.problems, p) {
		f.problems = append(f.problems, p)
	}
}

// Err returns every problem as one fault, or nil.
func (f *File) Err() error {
	if len(f.problems) == 0 {
		return nil
	}
	slices.SortStableFunc(f.problems, func(a, b problem) int { return a.line - b.line })
	var list strings.Builder
	for _, p := range f.problems {
		fmt.Fprintf(&list, "\n  line %d: %s", p.line, entity.Visible(p.text))
	}
	count := entity.Count(len(f.problems), "problem", "problems")
	return fault.New(fault.Usage, "%s has %s:%s", f.Name, count, list.String())
}

// resolve follows an alias to the node that it stands for.
func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// IsNull reports whether n is null or left empty.
func IsNull(n *yaml.Node) bool { return resolve(n).Tag == "!!null" }

// IsMapping reports whether n holds names with values.
func IsMapping(n *yaml.Node) bool { return resolve(n).Kind == yaml.MappingNode }

// Entries returns a mapping's entries in order. what names it in a problem.
func (f *File) Entries(n *yaml.Node, what string) []Entry {
	n = resolve(n)
	if !IsNull(n) && !IsMapping(n) {
		f.Problem(n.Line, "%s must be names with values, as in {name: value}.", what)
		return nil
	}
	var entries []Entry
	for pair := range slices.Chunk(n.Content, 2) {
		name := f.Word(pair[0], "a name")
		earlier := slices.IndexFunc(entries, func(e Entry) bool { return strings.EqualFold(e.Text, name.Text) })
		if earlier >= 0 {
			const message = "%q is already given on line %d. Keep one of the two."
			f.Problem(name.Line, message, name.Text, entries[earlier].Line)
			continue
		}
		entries = append(entries, Entry{Word: name, Value: pair[1]})
	}
	return entries
}

// Readers holds what to do with each word that a mapping may have.
type Readers map[string]func(*yaml.Node)

// Read passes the value of each word of a mapping, in any letter case, to its reader.
func (f *File) Read(n *yaml.Node, what string, readers Readers) {
	for _, entry := range f.Entries(n, what) {
		if read, ok := readers[strings.ToLower(entry.Text)]; ok {
			read(entry.Value)
			continue
		}
		known := slices.Collect(maps.Keys(readers))
		f.Problem(entry.Line, "%q is not a word of %s. %s", entry.Text, what, Suggest(entry.Text, known))
	}
}

// Word returns a single value as it was typed, so that 007 and 1.50 keep their digits.
func (f *File) Word(n *yaml.Node, what string) Word {
	n = resolve(n)
	if n.Kind != yaml.ScalarNode {
		f.Problem(n.Line, "%s must be a single value. Quote it if it holds brackets or a colon.", what)
	}
	return Word{Text: n.Value, Line: n.Line}
}

// Items returns a list's items. A single value is a list of one.
func (f *File) Items(n *yaml.Node) []*yaml.Node {
	n = resolve(n)
	switch {
	case n.Kind == yaml.SequenceNode:
		return n.Content
	case IsNull(n):
		return nil
	default:
		return []*yaml.Node{n}
	}
}

// Words returns a list of single values.
func (f *File) Words(n *yaml.Node, what string) []Word {
	var words []Word
	for _, item := range f.Items(n) {
		words = append(words, f.Word(item, "each item of "+what))
	}
	return words
}

// Bool returns true or false.
func (f *File) Bool(n *yaml.Node, what string) bool {
	switch strings.ToLower(f.Word(n, what).Text) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
		return false
	default:
		f.Problem(n.Line, "%s must be true or false.", what)
		return false
	}
}

// Value returns NULL, or text for a column to convert to its own type.
func (f *File) Value(n *yaml.Node, what string) entity.Value {
	if IsNull(n) {
		return nil
	}
	return entity.Text(f.Word(n, what).Text)
}

// Choice returns one of the allowed words, in any letter case.
func (f *File) Choice(n *yaml.Node, what string, allowed ...string) string {
	word := strings.ToLower(f.Word(n, what).Text)
	if !slices.Contains(allowed, word) {
		f.Problem(n.Line, "%s must be %s.", what, strings.Join(allowed, " or "))
	}
	return word
}
