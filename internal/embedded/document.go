package embedded

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// document is a text as a JSONPath sees it.
type document struct {
	root any
	// scalars says where each string and each number stands, by its JSON pointer.
	scalars map[string]Found
	// repeated has the pointer of each member that its object has twice.
	repeated []string
}

// isUnderRepeated reports whether a value has a namesake that the application may read in its place.
func (d *document) isUnderRepeated(pointer string) bool {
	isAbove := func(member string) bool { return strings.HasPrefix(pointer+"/", member+"/") }
	return slices.ContainsFunc(d.repeated, isAbove)
}

func readDocument(text []byte) (*document, error) {
	doc := &document{scalars: map[string]Found{}}
	if json.Valid(text) {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		doc.root = doc.readJSON(decoder, text, "")
		return doc, nil
	}
	array := arrayReader{document: doc, text: text, at: len(arrayBounds.Find(text))}
	root, ok := array.read("")
	if !ok || array.at != len(text) {
		return nil, errNotJSON
	}
	doc.root = root
	return doc, nil
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// readJSON reads the next value. The text is valid, so no token can fail.
func (d *document) readJSON(decoder *json.Decoder, text []byte, pointer string) any {
	before := int(decoder.InputOffset())
	token, _ := decoder.Token()
	end := int(decoder.InputOffset())
	switch token := token.(type) {
	case json.Number:
		d.scalars[pointer] = Found{Start: end - len(token), End: end, ID: string(token)}
	case string:
		openingQuote := before + bytes.IndexByte(text[before:], '"')
		d.scalars[pointer] = Found{Start: openingQuote + 1, End: end - 1, ID: token}
	case json.Delim:
		// The closing bracket is read last.
		defer func() { _, _ = decoder.Token() }()
		if token == '[' {
			list := []any{}
			for decoder.More() {
				list = append(list, d.readJSON(decoder, text, pointer+"/"+strconv.Itoa(len(list))))
			}
			return list
		}
		object := map[string]any{}
		for decoder.More() {
			member, _ := decoder.Token()
			name, _ := member.(string)
			ofMember := pointer + "/" + pointerEscaper.Replace(name)
			if _, isRepeated := object[name]; isRepeated {
				d.repeated = append(d.repeated, ofMember)
			}
			object[name] = d.readJSON(decoder, text, ofMember)
		}
		return object
	}
	return token
}

var (
	// arrayBounds matches what stands before an array whose positions do not begin at 1.
	arrayBounds = regexp.MustCompile(`^(?:\[-?\d+:-?\d+\])+=`)
	// arrayElement captures an element that has quotes, or else one that has none.
	arrayElement = regexp.MustCompile(`(?s)^\s*(?:"((?:[^"\\]|\\.)*)"|([^\s{},"\\]+))\s*`)
	arrayEscape  = regexp.MustCompile(`(?s)\\(.)`)
)

// arrayReader reads the literal of a PostgreSQL array, such as {1,NULL,3}, as a list.
type arrayReader struct {
	*document
	text []byte
	at   int
}

func (r *arrayReader) take(char byte) bool {
	found := r.at < len(r.text) && r.text[r.at] == char
	if found {
		r.at++
	}
	return found
}

// mostDimensions is PostgreSQL's own limit.
const mostDimensions = 6

func (r *arrayReader) read(pointer string) (list []any, ok bool) {
	if strings.Count(pointer, "/") >= mostDimensions || !r.take('{') {
		return nil, false
	}
	for {
		element, ok := r.readElement(pointer + "/" + strconv.Itoa(len(list)))
		if !ok {
			return nil, false
		}
		list = append(list, element)
		if !r.take(',') {
			return list, r.take('}')
		}
	}
}

func (r *arrayReader) readElement(pointer string) (element any, ok bool) {
	match := arrayElement.FindSubmatchIndex(r.text[r.at:])
	if match == nil {
		return r.read(pointer)
	}
	isQuoted := match[2] >= 0
	bounds := match[4:6]
	if isQuoted {
		bounds = match[2:4]
	}
	found := Found{Start: r.at + bounds[0], End: r.at + bounds[1]}
	found.ID = arrayEscape.ReplaceAllString(string(r.text[found.Start:found.End]), "$1")
	r.at += match[1]
	if !isQuoted && strings.EqualFold(found.ID, "NULL") {
		return nil, true
	}
	r.scalars[pointer] = found
	return found.ID, true
}
