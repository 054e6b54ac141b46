// Package embedded finds where ids stand within a text: by a regular expression, or by a JSONPath in
// JSON or in a PostgreSQL array. It only says where, so that all around an id can stay as it is.
package embedded

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/theory/jsonpath"
)

// Found is one id within a text.
type Found struct {
	// Start and End bound the id's characters, without any quotes around them.
	Start, End int
	// ID is those characters with their escapes resolved.
	ID string
}

// Finder finds the ids of one form.
type Finder interface {
	// Find returns the ids in the order in which they stand. An error says what the text has in their
	// place, in words that follow "leads to" and that quote none of it.
	Find(text []byte) ([]Found, error)
	// Escape returns an id as it must be written in the place of one that was found.
	Escape(id string) string
}

// ByPattern returns a Finder for which the first group of each match is an id.
func ByPattern(pattern string) (Finder, error) {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	if compiled.NumSubexp() == 0 {
		return nil, errors.New("it has no group in round brackets around the id")
	}
	return patternFinder{compiled}, nil
}

type patternFinder struct{ pattern *regexp.Regexp }

func (p patternFinder) Find(text []byte) ([]Found, error) {
	var found []Found
	for _, match := range p.pattern.FindAllSubmatchIndex(text, -1) {
		// A group that is empty, or takes no part in a match, holds no id.
		if start, end := match[2], match[3]; end > start {
			found = append(found, Found{Start: start, End: end, ID: string(text[start:end])})
		}
	}
	return found, nil
}

func (patternFinder) Escape(id string) string { return id }

// ByPath returns a Finder for which each value at a JSONPath is an id. A null is none.
func ByPath(path string) (Finder, error) {
	parsed, err := jsonpath.Parse(path)
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "jsonpath: "))
	}
	return pathFinder{parsed}, nil
}

type pathFinder struct{ path *jsonpath.Path }

var (
	errNotJSON = errors.New("a text that is not JSON")
	errList    = errors.New("a list in the place of an id, for which its path must end in [*]")
	errTwice   = errors.New("a member that its object has twice")
	errNoID    = errors.New("an object or a boolean in the place of an id")
)

func (p pathFinder) Find(text []byte) ([]Found, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, nil
	}
	doc, err := readDocument(text)
	if err != nil {
		return nil, err
	}
	var found []Found
	for _, node := range p.path.SelectLocated(doc.root).Deduplicate() {
		switch node.Node.(type) {
		case nil:
		case string, json.Number:
			pointer := node.Path.Pointer()
			if doc.isUnderRepeated(pointer) {
				return nil, errTwice
			}
			found = append(found, doc.scalars[pointer])
		case []any:
			return nil, errList
		default:
			return nil, errNoID
		}
	}
	slices.SortFunc(found, func(a, b Found) int { return a.Start - b.Start })
	return found, nil
}

func (pathFinder) Escape(id string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(id) // Any string can be encoded.
	return strings.TrimSuffix(quoted.String()[1:], "\"\n")
}
