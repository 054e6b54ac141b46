package plan

import (
	"slices"
	"strings"

	"transport/internal/entity"
)

// MappingStatus says how a mapped row was resolved, or why it is not.
type MappingStatus string

// The statuses of a mapping.
const (
	Matched    MappingStatus = "matched"    // The target has a row with the same key.
	Chosen     MappingStatus = "chosen"     // The user named a row.
	Remembered MappingStatus = "remembered" // The user named a row in an earlier import.
	Creating   MappingStatus = "create"     // The user asked to create it.
	Unresolved MappingStatus = "unresolved" // The user has yet to choose.
	Waiting    MappingStatus = "waiting"    // Its parent must be mapped first.
)

// Mapping says which row of the target a row of a mapped table is.
type Mapping struct {
	Table    string
	From, To entity.Key
	Status   MappingStatus
	// Creatable is false where the source only refers to the row.
	Creatable bool
	// Exists is set where the target has a row with the same key.
	Exists bool
	// Row is the incoming row.
	Row *entity.Row
}

// EarlierMatch is a row of the target that a source's mapped row stood for in an earlier import.
type EarlierMatch struct {
	Table    string
	From, To entity.Key
	// Place tells that row from another that has no such key now, as in "id 5". It may be unknown.
	Place string
	// ID is the hash of To, which holds whatever becomes of the row's parents. Release 1 left it zero.
	ID Hash
}

// Resolved reports whether the mapping needs nothing more from the user.
func (m *Mapping) Resolved() bool { return m.Status != Unresolved && m.Status != Waiting }

// NamedByUser reports whether the user named the target's row, in this import or an earlier one.
func (s MappingStatus) NamedByUser() bool { return s == Chosen || s == Remembered }

// Candidates returns the keys of the rows that a mapped row could be mapped to: the target's rows
// under the same parents, and the one that it is mapped to now.
func (p *Plan) Candidates(m *Mapping) []entity.Key {
	var rows []*entity.Row
	for _, here := range p.Target.Set.Rows {
		if here.Table != m.Row.Table || here.Stub || here.Hidden() {
			continue
		}
		if p.SameParents(m.Row, here) || here == p.Match(m.Row) {
			rows = append(rows, here)
		}
	}
	slices.SortFunc(rows, entity.Compare)
	keys := make([]entity.Key, len(rows))
	for i, row := range rows {
		keys[i] = row.Key()
	}
	return keys
}

// Replayable returns choices that make this plan again wherever the target is the same.
// Remembered mappings are spelt out, and those that had no effect are dropped.
func (p *Plan) Replayable(c Choices) Choices {
	inClear := p.SecretsSetInClear(c)
	c = c.WithoutColumns(func(table, column string) bool {
		return slices.ContainsFunc(inClear, func(s Setting) bool {
			return strings.EqualFold(s.Table, table) && strings.EqualFold(s.Column, column)
		})
	})
	c.RememberedMappings = false
	c.Entities = slices.DeleteFunc(slices.Clone(c.Entities), func(e EntityChoice) bool { return e.Removal && !c.Prune })
	// Renames stay as they were chosen. The plan knows better what became of the other mappings.
	c.Mappings = slices.DeleteFunc(slices.Clone(c.Mappings), func(m MappingChoice) bool {
		table := p.Catalog.Table(m.Table)
		return table == nil || table.Mapped
	})
	for _, m := range p.Mappings {
		create := m.Status == Creating
		if m.Status.NamedByUser() || create {
			c.Mappings = append(c.Mappings, MappingChoice{Table: m.Table, From: m.From, To: m.To, Create: create})
		}
	}
	return c
}
