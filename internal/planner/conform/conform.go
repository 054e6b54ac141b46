// Package conform is the planner's first stage. It puts a source's rows into the shape of the
// target's tables, notes what does not fit, and finds the row that each choice names.
package conform

import (
	"bytes"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/plan"
)

// Result is a source in the target's shape.
type Result struct {
	plan.Rows
	// Entities are the source's entities, made of incoming rows.
	Entities []entity.Entity
	// Removed are the entities that should go, as the source has them.
	Removed []*entity.Row
	// Copies are the entities that are imported under a new name.
	Copies   []Copy
	Problems plan.Problems
	// Unmatchable are the incoming rows that the two catalogs read so differently that nothing can be said of them.
	Unmatchable map[*entity.Row]bool
	// FromTarget is the source's.
	FromTarget bool
	Choices    Choices
	// Pins settle what some rows are in the target. Only a merge has any.
	Pins map[*entity.Row]Pin
	// Wanted is what the target must be searched for before the rows can be matched.
	Wanted plan.Wanted
	// Arena holds the values that had to change. The others are still the source's.
	Arena *entity.Arena

	bySourceKey *KeyIndex
}

// Pin is the row of the target that an incoming one stands for, whatever its key says.
type Pin struct {
	// Here is nil for a row that is new, or that stays away.
	Here *entity.Row
	// ByPlace is set if nothing but their places in a list pairs the two.
	ByPlace bool
}

// Source fits a snapshot to a catalog. It refuses a table that the two sides describe
// differently, and a choice that names no row or cannot apply to its row. A rename that is among
// alreadyRenamed is passed over.
func Source(
	c *catalog.Catalog, source *entity.Snapshot, choices plan.Choices, alreadyRenamed []plan.Rename,
) (_ *Result, err error) {
	set := &entity.Set{}
	defer func() {
		if err != nil {
			set.Arena.Zero()
		}
	}()
	r, err := fitRows(c, source, set)
	if err != nil {
		return nil, err
	}
	r.Entities = make([]entity.Entity, len(source.Entities))
	for i, e := range source.Entities {
		r.Entities[i] = entity.Entity{Row: r.Incoming[e.N], Selected: e.Selected}
	}
	if source.Removed != nil {
		// These rows are never written. They are fitted so that the target is searched for their keys.
		if _, err := fitRows(c, source.Removed, set); err != nil {
			return nil, err
		}
		for _, e := range source.Removed.Entities {
			if !c.Table(e.Table.Name).Mapped {
				r.Removed = append(r.Removed, e.Row)
			}
		}
	}
	if err := r.bindChoices(choices, alreadyRenamed); err != nil {
		return nil, err
	}
	like := slices.Clip(set.Rows)
	for _, c := range r.Copies {
		like = append(like, c.Original)
	}
	r.Wanted = plan.Wanted{Like: like, Keys: r.Choices.mappedKeys(), WithIDs: RowsWithIDs(&r.Rows)}
	return r, nil
}

// fitRows adds each row of a snapshot to a set, in the target's shape.
func fitRows(c *catalog.Catalog, source *entity.Snapshot, set *entity.Set) (*Result, error) {
	shapes, err := shapesOf(c, source)
	if err != nil {
		return nil, err
	}
	first := len(set.Rows)
	set.Rows = slices.Grow(set.Rows, len(source.Set.Rows))
	r := &Result{
		Problems:    plan.Problems{},
		Unmatchable: map[*entity.Row]bool{},
		FromTarget:  source.FromTarget,
		Arena:       &set.Arena,
	}
	f := fitter{problems: r.Problems}
	defer f.zero()
	for _, from := range source.Set.Rows {
		s := shapes[from.Table.Index]
		row := set.New(s.table.Table, nil)
		row.Stub = from.Stub
		row.Values = from.Values
		row.Place = from.Place
		// Most rows fit as they are, and go on sharing the source's memory.
		if fitted := f.values(row, from, s); !bytes.Equal(fitted, from.Values) {
			row.Values = set.Arena.Keep(fitted)
		}
		r.noteMismatches(row, s.mismatches)
	}
	r.Rows = plan.Rows{Catalog: c, Incoming: set.Rows[first:], Source: source.Set.Rows}
	link(r.Rows, shapes)
	return r, nil
}

// noteMismatches gives a row the problems of its table. A row that is only referred to, or is mapped, can
// still be found as long as its key is read alike.
func (r *Result) noteMismatches(row *entity.Row, mismatches []mismatch) {
	for _, m := range mismatches {
		if m.inKey || !row.Stub {
			r.Problems.Add(row, plan.WholeRow, m.blocker)
		}
		if m.inKey || !row.Stub && !row.Table.Mapped {
			r.Unmatchable[row] = true
		}
	}
}

// link gives the incoming rows the references and owned rows that the source's have.
func link(rows plan.Rows, shapes []*shape) {
	var ownedLists entity.Slab[*entity.Row]
	for i, from := range rows.Source {
		row := rows.Incoming[i]
		s := shapes[from.Table.Index]
		for ref, field := range row.Table.RefFields {
			if at := s.positions[field]; at >= 0 && from.Ref(at) != nil {
				row.Refs[ref] = rows.Incoming[from.Ref(at).N]
			}
		}
		if from.Embedded != nil {
			linkEmbedded(rows, row, from, s)
		}
		row.Owned = ownedLists.Take(len(from.Owned))
		for i, owned := range from.Owned {
			row.Owned[i] = rows.Incoming[owned.N]
		}
	}
}

func linkEmbedded(rows plan.Rows, row, from *entity.Row, s *shape) {
	for field := range row.Table.Fields {
		if at := s.positions[field]; at >= 0 && from.Embedding(at) != nil {
			embedding := *from.Embedding(at)
			embedding.Field = field
			row.Embed(embedding)
		}
	}
	row.RedirectEmbedded(func(edge entity.Edge) *entity.Row { return rows.Incoming[edge.To.N] })
}

// RowsWithIDs returns the incoming rows that bring the id which they must get if they are created.
func RowsWithIDs(rows *plan.Rows) []*entity.Row {
	var found []*entity.Row
	for _, row := range rows.Incoming {
		if !row.Stub && bringsID(rows.Catalog.Of(row), row) {
			found = append(found, row)
		}
	}
	return found
}

func bringsID(table *catalog.Table, row *entity.Row) bool {
	for _, at := range table.Identity {
		isField := at < len(table.Fields)
		if isField || !row.Brings(at) {
			return false
		}
	}
	return true
}

// Copy is an entity that is imported under a new name.
type Copy struct {
	Incoming *entity.Row
	// Original is a stub with the source's key. Once it is matched, it is the target's entity with that key.
	Original *entity.Row
}
