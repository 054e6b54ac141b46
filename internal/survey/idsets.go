package survey

import (
	"math"
	"strings"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// mostTested is the most values that are looked up among one table's ids.
const mostTested = 200

// idSet is the ids of a table, or the first of them.
type idSet struct {
	has     map[string]bool
	whole   bool
	highest int64
}

// idColumn returns the column by which a catalog can refer to a table's rows, or nil.
func idColumn(table *schema.Table) *schema.Column {
	// A catalog writes a reference as TABLE.COLUMN, so it cannot name a column that has a dot.
	if len(table.PrimaryKey) != 1 || strings.Contains(table.PrimaryKey[0].Name, ".") {
		return nil
	}
	return table.PrimaryKey[0]
}

// ownID returns a table's id, unless that is borrowed from another table.
func ownID(table *schema.Table) *schema.Column {
	id := idColumn(table)
	if firstWithColumn(table.ForeignKeys, id) != nil {
		return nil
	}
	return id
}

func isNumbered(table *schema.Table) bool {
	id := ownID(table)
	return id != nil && holdsWholeNumbers(id)
}

func (s *sampler) idsOf(table *schema.Table) *idSet {
	if known := s.ids[table]; known != nil {
		return known
	}
	ids := &idSet{has: map[string]bool{}}
	s.read(dialect.Query{Table: table, Columns: table.PrimaryKey, Limit: mostRows}, func(row entity.Tuple) {
		id := row.At(0)
		ids.has[strings.ToLower(id.String())] = true
		if id.Kind() == entity.KindInt {
			ids.highest = max(ids.highest, id.Int())
		}
	})
	ids.whole = len(ids.has) < mostRows
	if s.ids == nil {
		s.ids = map[*schema.Table]*idSet{}
	}
	s.ids[table] = ids
	return ids
}

// overlap says how many of some values are ids of a table. Nothing is tested in a table that cannot be read.
type overlap struct {
	tested, found int
	// chance is how likely it is that as many numbers which mean something else would all be found.
	chance float64
}

func (o overlap) all() bool { return o.tested > 0 && o.found == o.tested }

// nearlyAll allows for a few ids whose rows were deleted.
func (o overlap) nearlyAll() bool { return o.tested > 0 && 10*o.found >= 9*o.tested }

// contradicts reports whether most of the values are no ids.
func (o overlap) contradicts() bool { return 2*o.found < o.tested }

// proves reports whether the values alone show their table. They cannot where its ids are 1, 2, 3 and so on.
func (o overlap) proves() bool { return o.nearlyAll() && o.found >= 3 && o.chance < 1e-4 }

// lookUp tests distinct values against the ids of a table, which must have an [idColumn].
func (s *sampler) lookUp(table *schema.Table, values []string) overlap {
	id := idColumn(table)
	if len(values) == 0 || !s.canRead(table) || id.Concealed != "" {
		return overlap{}
	}
	ids := s.idsOf(table)
	result := overlap{tested: min(len(values), mostTested), chance: 1}
	var unseen []entity.Value
	for i := range result.tested {
		// The tested values are spread over all, since the first rows of a table are often alike.
		value := values[i*len(values)/result.tested]
		if ids.has[strings.ToLower(value)] {
			result.found++
		} else if fitted, err := id.Fit(entity.Text(value), ""); err == nil && !ids.whole {
			unseen = append(unseen, fitted)
		}
	}
	filters := []dialect.Filter{{Column: id, Values: unseen}}
	s.read(dialect.Query{Table: table, Columns: table.PrimaryKey, Filters: filters}, func(entity.Tuple) {
		result.found++
	})
	switch {
	case !holdsWholeNumbers(id):
		result.chance = 0
	case ids.whole && ids.highest > 0:
		result.chance = math.Pow(float64(len(ids.has))/float64(ids.highest), float64(result.found))
	}
	return result
}

// valuesByID returns what the rows with these ids have in a column. The table must have an [idColumn].
func (s *sampler) valuesByID(table *schema.Table, column *schema.Column, ids []string) map[string]string {
	filter := dialect.Filter{Column: idColumn(table)}
	for _, id := range ids {
		if fitted, err := filter.Column.Fit(entity.Text(id), ""); err == nil {
			filter.Values = append(filter.Values, fitted)
		}
	}
	values := map[string]string{}
	if column.Concealed == "" && s.mayReadColumn(table, column) && !s.withholds(table, column) {
		columns := []*schema.Column{filter.Column, column}
		query := dialect.Query{Table: table, Columns: columns, Filters: []dialect.Filter{filter}}
		s.read(query, func(row entity.Tuple) {
			values[row.At(0).String()] = row.At(1).String()
		})
	}
	return values
}
