package bundle

import (
	"errors"
	"slices"
	"strings"
	"time"

	"transport/internal/entity"
)

// header is the first line of the content. It repeats the manifest, and describes the tables.
type header struct {
	Manifest
	Exported time.Time     `json:"exported,omitzero"`
	Tables   []tableHeader `json:"tables"`
}

type tableHeader struct {
	Name    string         `json:"name"`
	Key     []string       `json:"key"`
	Owner   string         `json:"owner,omitempty"`
	Mapped  bool           `json:"mapped,omitempty"`
	Columns []columnHeader `json:"columns"`
	// Only the records of history have these two.
	Home      []string `json:"home,omitempty"`
	LeftAlone bool     `json:"left_alone,omitempty"`
}

type columnHeader struct {
	Name       string      `json:"name"`
	Type       entity.Type `json:"type,omitempty"`
	References string      `json:"references,omitempty"`
	Secret     bool        `json:"secret,omitempty"`
	Local      bool        `json:"local,omitempty"`
}

func headerOf(content *Content) header {
	var tables []tableHeader
	for _, table := range content.Tables {
		tables = append(tables, tableHeaderOf(table, content.HomeColumns[table]))
	}
	slices.SortFunc(tables, func(a, b tableHeader) int { return strings.Compare(a.Name, b.Name) })
	return header{Manifest: content.Manifest, Exported: content.Exported, Tables: tables}
}

func tableHeaderOf(table *entity.Table, homeColumns []string) tableHeader {
	described := tableHeader{Name: table.Name, Mapped: table.Mapped, Home: homeColumns, LeftAlone: table.LeftAlone}
	for _, field := range table.Key {
		described.Key = append(described.Key, table.Fields[field].Name)
	}
	if table.Owner != entity.NoOwner {
		described.Owner = table.Fields[table.Owner].Name
	}
	for _, field := range table.Fields {
		column := columnHeader{Name: field.Name, Type: field.Type, Secret: field.Secret, Local: field.Local}
		if field.To != nil {
			column.References = field.To.Name
		}
		described.Columns = append(described.Columns, column)
	}
	return described
}

var errHeader = errors.New("its tables do not fit together")

// content returns a content that has h's tables and no entities yet, and those tables by name.
func (h header) content() (*Content, map[string]*entity.Table, error) {
	content := &Content{Manifest: h.Manifest, Exported: h.Exported}
	content.Set = &entity.Set{}
	content.HomeColumns = map[*entity.Table][]string{}

	// Every table must exist before any gets its fields, since a reference may lead to a later one.
	byName := map[string]*entity.Table{}
	for i, described := range h.Tables {
		table := &entity.Table{Name: described.Name, Index: i, Mapped: described.Mapped, Owner: entity.NoOwner}
		table.LeftAlone = described.LeftAlone
		content.Tables = append(content.Tables, table)
		byName[table.Name] = table
		if len(described.Home) > 0 {
			content.HomeColumns[table] = described.Home
		}
	}
	for i, table := range content.Tables {
		nameRepeats := byName[table.Name] != table
		if nameRepeats || !h.Tables[i].fill(table, byName) {
			return nil, nil, errHeader
		}
	}
	return content, byName, nil
}

// fill gives a table its fields, its owner and its key. It reports whether they make sense.
func (h tableHeader) fill(table *entity.Table, byName map[string]*entity.Table) bool {
	positions := map[string]int{}
	for _, column := range h.Columns {
		to := byName[column.References]
		isReference := column.References != ""
		if isReference != (to != nil) {
			return false
		}
		positions[column.Name] = table.Add(entity.Field{
			Name:   column.Name,
			Type:   column.Type,
			To:     to,
			Secret: column.Secret,
			Local:  column.Local,
		})
	}
	if h.Owner != "" {
		field, ok := positions[h.Owner]
		if !ok || table.Fields[field].To == nil {
			return false
		}
		table.Owner = field
	}
	for _, name := range h.Key {
		field, ok := positions[name]
		if !ok || table.Fields[field].Secret {
			return false
		}
		// A key may name each column only once.
		delete(positions, name)
		table.Key = append(table.Key, field)
	}
	return len(table.Key) > 0
}
