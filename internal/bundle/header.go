package bundle

import (
	"errors"
	"slices"
	"strings"
	"time"

	"transport/internal/entity"
	"transport/internal/secret"
)

// header is the first line of the content. It repeats the manifest, and describes the tables.
type header struct {
	Manifest
	Exported  time.Time         `json:"exported,omitzero"`
	Selection *entity.Selection `json:"selection,omitempty"`
	Tables    []tableHeader     `json:"tables"`
}

type tableHeader struct {
	Name    string         `json:"name"`
	Key     []string       `json:"key"`
	Owner   string         `json:"owner,omitempty"`
	Mapped  bool           `json:"mapped,omitempty"`
	Label   string         `json:"label,omitempty"`
	Columns []columnHeader `json:"columns"`
	// These are rules of format 2. FurtherOwners follow Owner.
	FurtherOwners []string         `json:"further_owners,omitempty"`
	List          string           `json:"list,omitempty"`
	Identity      string           `json:"identity,omitempty"`
	Where         entity.Condition `json:"where,omitempty"`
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
	// These are rules of format 2.
	SecretWhen []entity.Condition `json:"secret_when,omitempty"`
	Forms      []formHeader       `json:"forms,omitempty"`
	Embedded   []formHeader       `json:"embedded,omitempty"`
}

func headerOf(content *Content) header {
	var tables []tableHeader
	for _, table := range content.Tables {
		tables = append(tables, tableHeaderOf(table, content.HomeColumns[table]))
	}
	slices.SortFunc(tables, func(a, b tableHeader) int { return strings.Compare(a.Name, b.Name) })
	return header{Manifest: content.Manifest, Exported: content.Exported, Selection: content.Selection, Tables: tables}
}

func tableHeaderOf(table *entity.Table, homeColumns []string) tableHeader {
	described := tableHeader{Name: table.Name, Mapped: table.Mapped, Home: homeColumns, LeftAlone: table.LeftAlone}
	for _, field := range table.Key {
		described.Key = append(described.Key, table.Fields[field].Name)
	}
	for i, field := range table.Owners {
		if i == 0 {
			described.Owner = table.Fields[field].Name
		} else {
			described.FurtherOwners = append(described.FurtherOwners, table.Fields[field].Name)
		}
	}
	described.List, described.Where = table.ListOrder, table.Where
	if field := table.IdentityField(); field >= 0 {
		described.Identity = table.Fields[field].Name
	}
	if field := table.LabelField(); field >= 0 {
		described.Label = table.Fields[field].Name
	}
	for _, field := range table.Fields {
		column := columnHeader{Name: field.Name, Type: field.Type, Secret: field.Secret, Local: field.Local}
		if field.To != nil {
			column.References = field.To.Name
		}
		column.SecretWhen = field.SecretWhen
		if field.Forms != nil {
			column.Forms, column.Embedded = formHeadersOf(field.Forms.Whole), formHeadersOf(field.Forms.Embedded)
		}
		described.Columns = append(described.Columns, column)
	}
	return described
}

var errHeader = errors.New("its tables do not fit together")

// UnfitTableError says which of a header's tables makes no sense.
type UnfitTableError struct{ Position int }

func (UnfitTableError) Error() string { return errHeader.Error() }

// content returns a content that has h's tables and no entities yet, and those tables by name.
func (h header) content() (*Content, map[string]*entity.Table, error) {
	content := &Content{Manifest: h.Manifest, Exported: h.Exported}
	content.Set = &entity.Set{}
	content.Selection = h.Selection
	content.HomeColumns = map[*entity.Table][]string{}

	// Every table must exist before any gets its fields, since a reference may lead to a later one.
	byName := map[string]*entity.Table{}
	for i, described := range h.Tables {
		table := &entity.Table{Name: described.Name, Index: i, Mapped: described.Mapped}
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
			return nil, nil, UnfitTableError{Position: i}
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
		forms, formsFit := column.forms(byName)
		if isReference != (to != nil) || !formsFit {
			return false
		}
		positions[column.Name] = table.Add(entity.Field{
			Name:       column.Name,
			Type:       column.Type,
			To:         to,
			Forms:      forms,
			Secret:     column.Secret,
			SecretWhen: column.SecretWhen,
			Local:      column.Local,
		})
	}
	if !h.fillOwners(table, positions) || !h.fillIdentityAndLabel(table, positions) {
		return false
	}
	for _, name := range h.Key {
		field, ok := positions[name]
		if !ok || secret.InAnyRow(table, field) || table.Fields[field].Forms.HaveEmbedded() {
			return false
		}
		// A key may name each column only once.
		delete(positions, name)
		table.Key = append(table.Key, field)
	}
	table.ListOrder, table.Where = h.List, h.Where
	return len(table.Key) > 0 && (!table.IsList() || slices.Equal(table.Key, table.Owners))
}

func (h tableHeader) fillOwners(table *entity.Table, positions map[string]int) bool {
	if h.Owner == "" {
		return h.FurtherOwners == nil
	}
	for _, name := range append([]string{h.Owner}, h.FurtherOwners...) {
		field, ok := positions[name]
		if !ok || table.Fields[field].To == nil || table.IsOwner(field) {
			return false
		}
		table.Owners = append(table.Owners, field)
	}
	return true
}

// fillIdentityAndLabel refuses a secret for either, since both are shown.
func (h tableHeader) fillIdentityAndLabel(table *entity.Table, positions map[string]int) bool {
	fill := func(name string, set func(field int)) bool {
		field, ok := positions[name]
		if name == "" || !ok || secret.InAnyRow(table, field) {
			return name == ""
		}
		set(field)
		return true
	}
	return fill(h.Identity, table.SetIdentityField) && fill(h.Label, table.SetLabelField)
}
