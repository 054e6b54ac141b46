package catalog

import (
	"strings"

	"transport/internal/entity"
	"transport/internal/secret"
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
