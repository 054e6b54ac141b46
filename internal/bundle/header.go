package bundle

import (
	"errors"
	"slices"
	"strings"

	"transport/internal/entity"
)

// header is the first line of the content.
type header struct {
	Manifest
	Tables []tableHeader `json:"tables"`
}

type tableHeader struct {
	Name    string         `json:"name"`
	Key     []string       `json:"key"`
	Owner   string         `json:"owner,omitempty"`
	Mapped  bool           `json:"mapped,omitempty"`
	Columns []columnHeader `json:"columns"`
	Home    []string       `json:"home,omitempty"`
}

type columnHeader struct {
	Name       string      `json:"name"`
	Type       entity.Type `json:"type,omitempty"`
	References string      `json:"references,omitempty"`
	Secret     bool        `json:"secret,omitempty"`
	Local      bool        `json:"local,omitempty"`
}

func headerOf(c *Content) header {
	h := header{Manifest: c.Manifest}
	for _, t := range c.Tables {
		th := tableHeader{Name: t.Name, Mapped: t.Mapped, Home: c.HomeColumns[t]}
		for _, field := range t.Key {
			th.Key = append(th.Key, t.Fields[field].Name)
		}
		if t.Owner != entity.NoOwner {
			th.Owner = t.Fields[t.Owner].Name
		}
		for _, f := range t.Fields {
			column := columnHeader{Name: f.Name, Type: f.Type, Secret: f.Secret, Local: f.Local}
			if f.To != nil {
				column.References = f.To.Name
			}
			th.Columns = append(th.Columns, column)
		}
		h.Tables = append(h.Tables, th)
	}
	slices.SortFunc(h.Tables, func(a, b tableHeader) int { return strings.Compare(a.Name, b.Name) })
	return h
}

var errHeader = errors.New("its tables do not fit together")

// content returns the tables that h describes, with no entities yet.
func (h header) content() (*Content, map[string]*entity.Table, error) {
	c := &Content{Manifest: h.Manifest}
	c.Set = &entity.Set{}
	c.HomeColumns = map[*entity.Table][]string{}
	named := map[string]*entity.Table{}
	for i, th := range h.Tables {
		t := &entity.Table{Name: th.Name, Index: i, Mapped: th.Mapped, Owner: entity.NoOwner}
		c.Tables, named[th.Name] = append(c.Tables, t), t
		if len(th.Home) > 0 {
			c.HomeColumns[t] = th.Home
		}
	}
	for i, th := range h.Tables {
		if named[th.Name] != c.Tables[i] || !th.fill(c.Tables[i], named) {
			return nil, nil, errHeader
		}
	}
	return c, named, nil
}

func (th tableHeader) fill(t *entity.Table, named map[string]*entity.Table) bool {
	position := map[string]int{}
	for _, column := range th.Columns {
		to := named[column.References]
		if (to == nil) != (column.References == "") {
			return false
		}
		position[column.Name] = t.Add(entity.Field{Name: column.Name, Type: column.Type, To: to, Secret: column.Secret, Local: column.Local})
	}
	if th.Owner != "" {
		field, ok := position[th.Owner]
		if !ok || t.Fields[field].To == nil {
			return false
		}
		t.Owner = field
	}
	for _, name := range th.Key {
		field, ok := position[name]
		if !ok || t.Fields[field].Secret {
			return false
		}
		delete(position, name) // a key names each column once
		t.Key = append(t.Key, field)
	}
	return len(t.Key) > 0
}
