package browse

import (
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/target"
)

// Listed is a row as a list names it.
type Listed struct {
	Place
	// IsPart is set if the row is shown on the page of an entity that owns it.
	IsPart bool
	// Broken is set if the row has a broken reference, or its key leads to one.
	Broken bool
	// Twin is the row's number among the Twins rows of the list that have its key. Both are 0 if it is alone.
	Twin, Twins int
	// Distinction tells it from the other rows of the list that read alike, where anything does.
	Distinction string
}

// listed describes a row without regard to any other.
func (r *reading) listed(row *entity.Row) Listed {
	return Listed{
		Place:  Place{Table: row.Table.Name, Key: row.Key(), Mark: r.hash(row)},
		IsPart: target.Top(row) != row,
		Broken: HasBrokenReference(row) || HasBrokenKey(row),
	}
}

// list describes the rows that are shown of a longer list, and tells each from those that read like it.
func (r *reading) list(shown, all []*entity.Row) []Listed {
	type name struct {
		table    *entity.Table
		readable string
	}
	// The rows that read alike are grouped by their keys as typed. Each such group is one of twins.
	namesakes := map[name]map[string][]*entity.Row{}
	for _, row := range shown {
		namesakes[name{row.Table, row.Key().Readable()}] = map[string][]*entity.Row{}
	}
	for _, row := range all {
		key := row.Key()
		if groups := namesakes[name{row.Table, key.Readable()}]; groups != nil {
			groups[key.String()] = append(groups[key.String()], row)
		}
	}
	for _, groups := range namesakes {
		for _, twins := range groups {
			slices.SortFunc(twins, r.compare)
		}
	}
	list := make([]Listed, len(shown))
	for i, row := range shown {
		key := row.Key()
		groups := namesakes[name{row.Table, key.Readable()}]
		list[i] = r.listedAmong(row, groups[key.String()])
		if len(groups) > 1 && list[i].Distinction == "" {
			list[i].Distinction = "typed " + key.String()
		}
	}
	return list
}

// listedAmong describes one of the rows that have the same key, which are in order.
func (r *reading) listedAmong(row *entity.Row, twins []*entity.Row) Listed {
	listed := r.listed(row)
	if len(twins) < 2 {
		return listed
	}
	position := slices.Index(twins, row)
	listed.Twin, listed.Twins = position+1, len(twins)
	listed.Distinction = distinction(r.catalog.Of(row), row, twins)
	// The order of twins puts those that are all alike next to each other.
	for at := position - 1; at >= 0 && r.hash(twins[at]) == listed.Mark; at-- {
		listed.Copy++
	}
	return listed
}

// distinction gives a row's primary key or, if there is none, the values in which it differs from its twins.
func distinction(table *catalog.Table, row *entity.Row, twins []*entity.Row) string {
	if hasPrimaryKey(table) {
		return table.Locate(row)
	}
	var values []string
	for _, at := range table.Identity {
		value := row.Values.At(at)
		if slices.ContainsFunc(twins, func(twin *entity.Row) bool { return !twin.Values.At(at).Equal(value) }) {
			values = append(values, table.Stored[at].Name+" "+entity.Key{entity.PartOf(value)}.Readable())
		}
	}
	return strings.Join(values, ", ")
}

// HasBrokenReference reports whether a reference of a row is broken.
func HasBrokenReference(row *entity.Row) bool {
	for edge := range row.Edges() {
		if IsBroken(edge) {
			return true
		}
	}
	return false
}

// IsBroken reports whether a reference leads to no row, to several, round in a loop, or to one that a where hides.
func IsBroken(edge entity.Edge) bool { return edge.To != nil && (edge.To.Stub || edge.To.Hidden()) }

// HasBrokenKey reports whether a broken reference stands for a part of a row's key, at any depth.
func HasBrokenKey(row *entity.Row) bool {
	for edge := range row.KeyEdges() {
		if IsBroken(edge) || edge.To != nil && HasBrokenKey(edge.To) {
			return true
		}
	}
	return false
}
