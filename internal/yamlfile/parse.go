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

// Parse returns the file's one document.
func (f *File) Parse(data []byte) (*yaml.Node, error) {
	if json.Valid(bytes.TrimPrefix(data, []byte(byteOrderMark))) {
		data = requoteJSON(data)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var document yaml.Node
	err := decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		return nil, f.errEmpty()
	}
	if err != nil {
		return nil, f.errNotYAML(err)
	}
	if hasAnotherDocument(decoder) {
		return nil, f.errSeveralDocuments()
	}
	return document.Content[0], nil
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

var anchorName = regexp.MustCompile(`anchor '.*'`)

func (f *File) errNotYAML(cause error) error {
	reason := strings.TrimPrefix(cause.Error(), "yaml: ")
	// What the reader took for an anchor's name may be a secret that begins with a star.
	reason = anchorName.ReplaceAllString(reason, "anchor (text that begins with *)")
	const message = "%s is not valid YAML: %s. " +
		"Use plain spaces (no tabs or no-break spaces), quote text that holds a colon, " +
		"remove any ``` lines, and save it as UTF-8."
	return fault.New(fault.Usage, message, f.Name, reason)
}

func (f *File) errSeveralDocuments() error {
	const message = "%s holds more than one YAML document. Join them, and remove the line of dashes between them."
	return fault.New(fault.Usage, message, f.Name)
}
