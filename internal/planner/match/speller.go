package match

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
)

// Speller gives the target's rows the keys that the source has for them, or would have if it had them.
// That is the way back through the mappings and the renames.
type Speller struct {
	// sources has the source's rows that stand for a row of the target. Several may be mapped to one.
	sources map[*entity.Row][]*entity.Row
	// tables gives the source's table for one of the target.
	tables map[*entity.Table]*entity.Table
	// mappedNames has the name of each of the source's mapped rows.
	mappedNames map[string]bool
	// reading says which of several rows that stand for one is taken.
	reading int
	spelt   map[*entity.Row]*entity.Row
}

// Spellers returns one for each reading of the matches. There are several only if several rows are mapped to one.
func (r *Result) Spellers(sourceTables []*entity.Table) []*Speller {
	first := &Speller{
		sources:     map[*entity.Row][]*entity.Row{},
		tables:      map[*entity.Table]*entity.Table{},
		mappedNames: map[string]bool{},
		spelt:       map[*entity.Row]*entity.Row{},
	}
	for _, from := range sourceTables {
		if table := r.Catalog.Table(from.Name); table != nil {
			first.tables[table.Table] = from
		}
	}
	readings := 1
	for _, row := range r.Incoming {
		source := r.Source[row.N]
		if row.Table.Mapped {
			first.mappedNames[entity.TypedName(source.Table.Name, source.Key())] = true
		}
		// Only a row that others can refer to, or one that has left its key, adds to what its parents say.
		here := r.Match(row)
		if here == nil || r.IsPinned(row) || row.Owner() != nil && !r.Renamed[here] {
			continue
		}
		if row.Table.Mapped || first.sources[here] == nil {
			first.sources[here] = append(first.sources[here], source)
			readings = max(readings, len(first.sources[here]))
		}
	}
	spellers := []*Speller{first}
	for reading := 1; reading < readings; reading++ {
		other := *first
		other.reading, other.spelt = reading, map[*entity.Row]*entity.Row{}
		spellers = append(spellers, &other)
	}
	return spellers
}

// IsMatched reports whether a row of the source stands for a mapped row of the target.
func (s *Speller) IsMatched(mapped *entity.Row) bool { return len(s.sources[mapped]) > 0 }

// IsMatchOf reports whether the source's row with a key stands for a mapped row of the target.
func (s *Speller) IsMatchOf(mapped *entity.Row, sourceKey entity.Key) bool {
	hasKey := func(source *entity.Row) bool { return source.Key().Equal(sourceKey) }
	return slices.ContainsFunc(s.sources[mapped], hasKey)
}

// Disagreement names two rows of the source that are mapped to one, which the two spellers take differently.
func (s *Speller) Disagreement(other *Speller, mapped []*entity.Row) (one, another plan.Name) {
	for _, here := range mapped {
		if mine, theirs := s.Row(here), other.Row(here); s.IsMatched(here) && mine != theirs {
			return plan.NameOf(mine), plan.NameOf(theirs)
		}
	}
	return one, another
}

// Key returns a row's key as the source spells it.
func (s *Speller) Key(here *entity.Row) entity.Key { return s.Row(here).Key() }

// Row returns a row that has the source's key for one of the target.
func (s *Speller) Row(here *entity.Row) *entity.Row {
	if here == nil {
		return nil
	}
	if sources := s.sources[here]; sources != nil {
		return sources[min(s.reading, len(sources)-1)]
	}
	if s.spelt[here] == nil {
		s.spelt[here] = s.stubOf(here)
	}
	return s.spelt[here]
}

// anotherName is the name of a mapped row whose own, in the source, is that of a row which is mapped elsewhere.
// No pattern fits it but by a star.
var anotherName = entity.Text("\x00")

func (s *Speller) stubOf(here *entity.Row) *entity.Row {
	table := s.tables[here.Table]
	if table == nil {
		return here.StubUnder(s.Row)
	}
	values := slices.Repeat([]entity.Value{entity.Absent()}, len(table.Fields))
	stub := &entity.Row{Table: table, Refs: make([]*entity.Row, len(table.RefFields)), Place: here.Place, Stub: true}
	for _, field := range table.Key {
		at := here.Table.Field(table.Fields[field].Name)
		if at < 0 {
			continue
		}
		values[field] = here.Values.At(at)
		if edge, isReference := here.Edge(at); isReference && table.Fields[field].To != nil {
			values[field], stub.Refs[table.Fields[field].Ref] = nil, s.Row(edge.To)
		}
	}
	stub.Values = entity.TupleOf(values...)
	if here.Table.Mapped && s.mappedNames[entity.TypedName(table.Name, stub.Key())] {
		for _, field := range table.Key {
			if table.Fields[field].To == nil {
				values[field] = anotherName
			}
		}
		stub.Values = entity.TupleOf(values...)
	}
	return stub
}
