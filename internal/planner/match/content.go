package match

import (
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"

	"transport/internal/entity"
	"transport/internal/secret"
)

// The content of a row is what an import compares of it, without its owner and its order. It is spelt as a
// hash, which is the same for an incoming row and for one of the target that means the same.

func (m *matcher) ownContent(row *entity.Row) string {
	return hashed(m.spellContent(row, m.identify))
}

// deepContent also has all that the row owns.
func (m *matcher) deepContent(row *entity.Row) string {
	owned := make([]string, len(row.Owned))
	for i, part := range row.Owned {
		owned[i] = m.deepContent(part) + strconv.Itoa(int(part.Place))
	}
	slices.Sort(owned)
	return hashed([]byte(m.ownContent(row) + strings.Join(owned, " ")))
}

// secretsOf spells the secrets that a row has values for. It is empty if there are none, as in most bundles.
func (m *matcher) secretsOf(row *entity.Row) string {
	var spelling entity.Tuple
	for field, f := range row.Table.Fields {
		value := row.Values.At(field)
		if f.To == nil && secret.ByOwnValues(row, field) && !value.IsAbsent() && value.String() != "" {
			spelling = spelling.AppendInt(int64(field)).Append(f.Type.Canonical(value))
		}
	}
	if spelling == nil {
		return ""
	}
	return hashed(spelling)
}

// orderOf spells the value that orders a row of a list. It is empty if that does not travel.
func (m *matcher) orderOf(row *entity.Row) string {
	table := m.Catalog.Of(row)
	if table.OrderColumn >= len(table.Fields) {
		return ""
	}
	return row.Values.At(table.OrderColumn).String()
}

func hashed(spelling []byte) string {
	defer clear(spelling)
	sum := sha256.Sum256(spelling)
	return string(sum[:])
}

func (m *matcher) spellContent(row *entity.Row, identify func(*entity.Row) []byte) entity.Tuple {
	table := m.Catalog.Of(row)
	spelling := entity.Tuple{}.AppendInt(int64(table.Index))
	for field, f := range table.Fields {
		isOrder := table.IsList() && field == table.OrderColumn
		if isOrder || field == row.OwnerField() || !secret.ComparedIn(row, field) || !m.sourceHas(row.Table, f.Name) {
			continue
		}
		if edge, isReference := row.Edge(field); isReference {
			spelling = spelling.Append(identify(edge.To))
		} else {
			spelling = spelling.Append(f.Type.Canonical(row.Comparable(field, identify)))
		}
	}
	return spelling
}

// identify spells the row that a reference leads to. Which row of a list that is may not be known yet, so
// any row in or under a list goes by its plain values.
func (m *matcher) identify(to *entity.Row) []byte {
	if to == nil {
		return nil
	}
	if !to.IsKeyedByPlace() {
		if m.IsIncoming(to) {
			m.match(to)
		}
		return m.AppendRef(nil, to)
	}
	return []byte(hashed(m.spellContent(to, func(*entity.Row) []byte { return nil })))
}

// sourceHas reports whether the source's rows of a table have a column. It is true if there are no such rows.
func (m *matcher) sourceHas(table *entity.Table, column string) bool {
	from := m.sourceTable(table)
	return from == nil || from.Field(column) >= 0
}

func (m *matcher) sourceTable(table *entity.Table) *entity.Table {
	if m.lists.sourceTables == nil {
		m.lists.sourceTables = map[*entity.Table]*entity.Table{}
		// The rows that a merge adds come last, and are not the source's.
		for i, row := range slices.Backward(m.Incoming) {
			m.lists.sourceTables[row.Table] = m.Source[i].Table
		}
	}
	return m.lists.sourceTables[table]
}
