package catalog

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"strings"

	"go.yaml.in/yaml/v3"

	"transport/internal/entity"
	"transport/internal/secret"
	"transport/internal/yamlfile"
)

// File is a parsed catalog file.
type File struct {
	Name   string
	source string
	data   []byte
}

// Parse reads a catalog file; source names it in messages. It fails only on what
// is not YAML: [File.Bind] reports every other problem, all at once.
func Parse(source string, data []byte) (*File, error) {
	file := &File{source: source, data: data}
	spec, _, err := file.read()
	if err != nil {
		return nil, err
	}
	file.Name = spec.name
	return file, nil
}

// Hash stands for all that the file says. Comments, spacing, line ends and the encoding do not count.
func (f *File) Hash() string {
	root, _ := yamlfile.Document(f.data) // This cannot fail, since Parse has read the same data.
	sum := sha256.New()
	hashNode(sum, root)
	return hex.EncodeToString(sum.Sum(nil))
}

// hashNode does not follow an alias, whose value is the name of an anchor that has been hashed.
func hashNode(sum hash.Hash, n *yaml.Node) {
	// Writing to a hash cannot fail.
	_, _ = fmt.Fprintf(sum, "%s %q %q %d\n", n.ShortTag(), n.Anchor, n.Value, len(n.Content))
	for _, child := range n.Content {
		hashNode(sum, child)
	}
}

// SecretColumns says which columns a file calls secret. It needs no database.
type SecretColumns struct{ tables []*tableSpec }

// SecretColumns returns the file's secret columns.
func (f *File) SecretColumns() SecretColumns {
	spec, _, _ := f.read() // This cannot fail, since Parse has read the same data.
	return SecretColumns{tables: spec.tables}
}

// Has reports whether a column is secret in any row. A table's schema is passed over, which errs on the side of hiding.
func (s SecretColumns) Has(table, column string) bool {
	return len(s.entriesFor(table, column)) > 0
}

func (s SecretColumns) entriesFor(table, column string) []secretSpec {
	var entries []secretSpec
	for _, listed := range s.tables {
		for _, entry := range listed.secret {
			isTable := strings.EqualFold(withoutSchema(table), withoutSchema(listed.name.Text))
			if isTable && strings.EqualFold(entry.column.Text, column) {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// Mark marks them in tables that were described before, or under another catalog.
func (s SecretColumns) Mark(tables []*entity.Table) {
	for _, table := range tables {
		for field, f := range table.Fields {
			for _, entry := range s.entriesFor(table.Name, f.Name) {
				switch {
				case table.InKey(field):
				case entry.when == nil:
					secret.Mark(table, field)
				default:
					secret.MarkWhen(table, field, entry.when.unchecked())
				}
			}
		}
	}
}

func withoutSchema(table string) string { return table[strings.LastIndex(table, ".")+1:] }
