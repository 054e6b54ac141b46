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

// MarkSecrets marks the file's secret columns in tables that were not bound by it.
func (f *File) MarkSecrets(tables []*entity.Table) {
	spec, _, _ := f.read() // This cannot fail, since Parse has read the same data.
	for _, listed := range spec.tables {
		for _, table := range tables {
			if !strings.EqualFold(withoutSchema(table.Name), withoutSchema(listed.name.Text)) {
				continue
			}
			for _, column := range listed.secret {
				if field := table.Field(column.Text); field >= 0 && !table.InKey(field) {
					secret.Mark(table, field)
				}
			}
		}
	}
}

func withoutSchema(table string) string { return table[strings.LastIndex(table, ".")+1:] }
