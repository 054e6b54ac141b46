package folder

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"transport/internal/entity"
	"transport/internal/yamlfile"
)

// readText returns the text of a file's first bytes.
func readText(root *os.Root, path string, most int64) ([]byte, error) {
	file, err := root.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(transform.NewReader(io.LimitReader(file, most), unicode.BOMOverride(transform.Nop)))
}

// weightOf measures a file for the limit on one entity. Parsing takes memory for each value, so a file that is
// nothing but tiny values counts as the longer one in which an export would have that many.
func weightOf(text []byte) int64 {
	const bytesForEachValue = 8
	values := 0
	for _, mark := range []string{",", "[", "{", ":", "?", "- ", "-\n", "-\r", idOpen} {
		values += bytes.Count(text, []byte(mark))
	}
	return int64(max(len(text), values*bytesForEachValue))
}

// parse returns a file's one document, or nil after a problem. A document has no aliases.
func parse(text []byte, report *problems) *yaml.Node {
	number := 0
	for line := range bytes.Lines(text) {
		number++
		switch {
		case !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0:
			report.notUTF8(number)
			return nil
		case bytes.ContainsFunc(line, isControl):
			report.controlCharacter(number)
			return nil
		case bytes.HasPrefix(line, []byte("<<<<<<<")), bytes.HasPrefix(line, []byte(">>>>>>>")):
			report.conflictMarker(number)
			return nil
		}
	}
	if !bytes.HasSuffix(text, []byte("\n")) {
		// An editor that drops the file's last line end must not take that of a script with it.
		text = append(text, '\n')
	}
	document, err := yamlfile.Document(text)
	if syntax, isSyntax := errors.AsType[yamlfile.SyntaxError](err); isSyntax {
		report.notYAML(lineOf(syntax, text), syntax.Reason)
		return nil
	}
	if err != nil {
		report.notOneDocument(err)
		return nil
	}
	if node := firstAnchor(document); node != nil {
		report.anchor(node.Line)
		return nil
	}
	return document
}

// lineOf returns the first line by which a text has its error. The YAML reader's own number is often that of the
// mapping around the mistake, which may begin hundreds of lines earlier.
func lineOf(syntax yamlfile.SyntaxError, text []byte) int {
	var ends []int
	end := 0
	for line := range bytes.Lines(text) {
		end += len(line)
		ends = append(ends, end)
	}
	return 1 + sort.Search(len(ends)-1, func(i int) bool {
		_, err := yamlfile.Document(text[:ends[i]])
		return errors.Is(err, syntax)
	})
}

// isControl reports whether a character is a control that YAML refuses, or one that it takes for a line end.
func isControl(char rune) bool {
	isWhiteSpace := char == '\t' || char == '\n' || char == '\r'
	return char < ' ' && !isWhiteSpace || char >= 0x7f && char <= 0x9f || char == 0xfffe || char == 0xffff
}

// firstAnchor finds the aliases too, since each comes after its anchor.
func firstAnchor(node *yaml.Node) *yaml.Node {
	if node.Anchor != "" || node.Kind == yaml.AliasNode {
		return node
	}
	for _, child := range node.Content {
		if found := firstAnchor(child); found != nil {
			return found
		}
	}
	return nil
}

// valueIn reads a node that must be a single value.
func valueIn(node *yaml.Node, columnType entity.Type) (entity.Value, error) {
	if node.Kind != yaml.ScalarNode {
		return nil, errNotSingle
	}
	return scalarIn(node).value(columnType)
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && scalarIn(node).isNull() }

func isLeftOut(node *yaml.Node) bool { return node.Kind == yaml.MappingNode && len(node.Content) == 0 }

// isCutAtHash reports whether a comment looks like the rest of an unquoted text, as in "Pump #2" or "#ff0000".
func isCutAtHash(name, value *yaml.Node) bool {
	comment := value.LineComment + name.LineComment
	isUnquoted := value.Kind == yaml.ScalarNode && value.Style == 0
	return isUnquoted && len(comment) > 1 && !strings.ContainsRune(" \t#", rune(comment[1]))
}
