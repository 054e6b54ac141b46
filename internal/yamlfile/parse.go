package yamlfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"transport/internal/fault"
)

const byteOrderMark = "\ufeff"

// These are the errors of [Document], beside a [SyntaxError].
var (
	ErrEmpty            = errors.New("the file is empty")
	ErrSeveralDocuments = errors.New("the file holds more than one document")
)

// SyntaxError says why a text is not YAML, in words that quote none of it.
type SyntaxError struct {
	// Line is 0 if it is not known.
	Line   int
	Reason string
}

func (e SyntaxError) Error() string {
	if e.Line == 0 {
		return e.Reason
	}
	return "line " + strconv.Itoa(e.Line) + ": " + e.Reason
}

// Parse returns the file's one document.
func (f *File) Parse(data []byte) (*yaml.Node, error) {
	document, err := Document(data)
	switch {
	case err == nil:
		return document, nil
	case errors.Is(err, ErrEmpty):
		return nil, f.errEmpty()
	case errors.Is(err, ErrSeveralDocuments):
		return nil, f.errSeveralDocuments()
	default:
		return nil, f.errNotYAML(err)
	}
}

// Document is [File.Parse] for a caller that words the errors itself.
func Document(data []byte) (*yaml.Node, error) {
	if json.Valid(bytes.TrimPrefix(data, []byte(byteOrderMark))) {
		data = requoteJSON(data)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var document yaml.Node
	err := decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		return nil, ErrEmpty
	}
	if err != nil {
		return nil, syntaxErrorOf(err)
	}
	if hasAnotherDocument(decoder) {
		return nil, ErrSeveralDocuments
	}
	return document.Content[0], nil
}

var (
	lineAndReason = regexp.MustCompile(`^line (\d+): (.*)`)
	anchorName    = regexp.MustCompile(`anchor '.*'`)
)

func syntaxErrorOf(cause error) SyntaxError {
	e := SyntaxError{Reason: strings.TrimPrefix(cause.Error(), "yaml: ")}
	if match := lineAndReason.FindStringSubmatch(e.Reason); match != nil {
		e.Line, _ = strconv.Atoi(match[1]) // The pattern allows only digits.
		e.Reason = match[2]
	}
	// What the reader took for an anchor's name may be a secret that begins with a star.
	e.Reason = anchorName.ReplaceAllString(e.Reason, "anchor (text that begins with *)")
	return e
}

// hasAnotherDocument does not count an empty document, which a last line of dashes makes.
func hasAnotherDocument(decoder *yaml.Decoder) bool {
	var next yaml.Node
	err := decoder.Decode(&next)
	if errors.Is(err, io.EOF) {
		return false
	}
	return err != nil || !IsNull(next.Content[0])
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// requoteJSON respells the strings of valid JSON, since the YAML reader lacks \/ and surrogate pairs.
func requoteJSON(data []byte) []byte {
	return jsonString.ReplaceAllFunc(data, func(quoted []byte) []byte {
		var text string
		_ = json.Unmarshal(quoted, &text) // Each string of a valid document is valid.
		return strconv.AppendQuote(nil, text)
	})
}

func (f *File) errEmpty() error {
	return fault.New(fault.Usage, "%s is empty. Check that it is the right file.", f.Name)
}

func (f *File) errNotYAML(cause error) error {
	const message = "%s is not valid YAML: %s. " +
		"Use plain spaces (no tabs or no-break spaces), quote text that holds a colon, " +
		"remove any ``` lines, and save it as UTF-8."
	return fault.New(fault.Usage, message, f.Name, cause)
}

func (f *File) errSeveralDocuments() error {
	const message = "%s holds more than one YAML document. Join them, and remove the line of dashes between them."
	return fault.New(fault.Usage, message, f.Name)
}
