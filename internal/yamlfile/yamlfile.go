// Package yamlfile reads the YAML that people write by hand, and collects every
// problem in it with its line.
package yamlfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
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

var (
	jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	// The name of an anchor may be a secret that begins with a star.
	anchorName = regexp.MustCompile(`anchor '.*'`)
)

// requote respells JSON's strings, since the YAML reader lacks \/ and surrogate pairs.
func requote(data []byte) []byte {
	return jsonString.ReplaceAllFunc(data, func(quoted []byte) []byte {
		var text string
		_ = json.Unmarshal(quoted, &text) // the whole is valid
		return strconv.AppendQuote(nil, text)
	})
}

// Parse returns the file's one document.
func (f *File) Parse(data []byte) (*yaml.Node, error) {
	if json.Valid(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		data = requote(data)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var doc, next yaml.Node
	switch err := decoder.Decode(&doc); {
	case errors.Is(err, io.EOF):
		return nil, fault.New(fault.Usage, "%s is empty. Check that it is the right file.", f.Name)
	case err != nil:
		return nil, fault.New(fault.Usage, "%s is not valid YAML: %s. Use plain spaces (no tabs or no-break spaces), quote text that holds a colon, remove any ``` lines, and save it as UTF-8.",
			f.Name, anchorName.ReplaceAllString(strings.TrimPrefix(err.Error(), "yaml: "), "anchor (text that begins with *)"))
	}
	if err := decoder.Decode(&next); !errors.Is(err, io.EOF) && (err != nil || !IsNull(next.Content[0])) {
		return nil, fault.New(fault.Usage, "%s holds more than one YAML document. Join them, and remove the line of dashes between them.", f.Name)
	}
	return doc.Content[0], nil
}

// Problem records what is wrong on a line.
func (f *File) Problem(line int, format string, args ...any) {
	if p := (problem{line, fmt.Sprintf(format, args...)}); !slices.Contains(f.problems, p) {
		f.problems = append(f.problems, p)
	}
}

// Err returns every problem as one fault, or nil.
func (f *File) Err() error {
	if len(f.problems) == 0 {
		return nil
	}
	slices.SortStableFunc(f.problems, func(a, b problem) int { return a.line - b.line })
	var b strings.Builder
	for _, p := range f.problems {
		fmt.Fprintf(&b, "\n  line %d: %s", p.line, entity.Visible(p.text))
	}
	return fault.New(fault.Usage, "%s has %s:%s", f.Name, entity.Count(len(f.problems), "problem", "problems"), b.String())
}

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
	if n = resolve(n); !IsNull(n) && !IsMapping(n) {
		f.Problem(n.Line, "%s must be names with values, as in {name: value}.", what)
		return nil
	}
	var entries []Entry
	for pair := range slices.Chunk(n.Content, 2) {
		name := f.Word(pair[0], "a name")
		if at := slices.IndexFunc(entries, func(e Entry) bool { return strings.EqualFold(e.Text, name.Text) }); at >= 0 {
			f.Problem(name.Line, "%q is already given on line %d. Keep one of the two.", name.Text, entries[at].Line)
			continue
		}
		entries = append(entries, Entry{name, pair[1]})
	}
	return entries
}

// Readers holds what to do with each word that a mapping may have.
type Readers map[string]func(*yaml.Node)

// Read passes the value of each word of a mapping, in any letter case, to its reader.
func (f *File) Read(n *yaml.Node, what string, readers Readers) {
	for _, e := range f.Entries(n, what) {
		if read, ok := readers[strings.ToLower(e.Text)]; ok {
			read(e.Value)
			continue
		}
		var known []string
		for word := range readers {
			known = append(known, word)
		}
		f.Problem(e.Line, "%q is not a word of %s. %s", e.Text, what, Suggest(e.Text, known))
	}
}

// Word returns a single value as it was typed, so that 007 and 1.50 keep their digits.
func (f *File) Word(n *yaml.Node, what string) Word {
	if n = resolve(n); n.Kind != yaml.ScalarNode {
		f.Problem(n.Line, "%s must be a single value. Quote it if it holds brackets or a colon.", what)
	}
	return Word{n.Value, n.Line}
}

// Items returns a list's items. A single value is a list of one.
func (f *File) Items(n *yaml.Node) []*yaml.Node {
	switch n = resolve(n); {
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
	default:
		f.Problem(n.Line, "%s must be true or false.", what)
	}
	return false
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
