package merge

import (
	"slices"
	"strconv"

	"transport/internal/entity"
)

// pairOwned makes the nodes of all that a row owns in any version. It leaves out the base's rows of the tables that
// this import does not look at.
func (m *entityMerge) pairOwned(owner *node) {
	owned := map[*entity.Table]*[3][]*entity.Row{}
	var tables []*entity.Table
	for _, v := range allVersions {
		if owner.rows[v] == nil {
			continue
		}
		for _, row := range owner.rows[v].Owned {
			table := m.matches.Catalog.Table(row.Table.Name)
			if table == nil || table.LeftAlone {
				continue
			}
			if owned[table.Table] == nil {
				owned[table.Table] = new([3][]*entity.Row)
				tables = append(tables, table.Table)
			}
			owned[table.Table][v] = append(owned[table.Table][v], row)
		}
	}
	for _, table := range tables {
		rows := *owned[table]
		var nodes []*node
		if table.IsList() {
			nodes = m.pairList(owner, table, rows)
		} else {
			nodes = m.pairByKey(table, rows)
		}
		owner.groups = append(owner.groups, m.newGroup(owner, table, rows, nodes))
	}
	for _, g := range owner.groups {
		for _, n := range g.nodes {
			m.pairOwned(n)
		}
	}
}

func (m *entityMerge) newGroup(owner *node, table *entity.Table, rows [3][]*entity.Row, nodes []*node) *group {
	g := &group{table: table}
	for _, n := range nodes {
		m.register(n, owner)
	}
	for _, v := range allVersions {
		for _, row := range rows[v] {
			g.inOrder[v] = append(g.inOrder[v], m.nodeOf[row])
		}
	}
	g.nodes = slices.DeleteFunc(nodes, func(n *node) bool { return n.row() == nil })
	if table.IsList() {
		g.lacksOneOrder = slices.ContainsFunc(g.nodes, func(n *node) bool { return n.mayBeAnother })
		g.order()
	}
	return g
}

// pairByKey pairs the two sides as the matches do, and finds the base of each pair by its identity or by either's key.
func (m *entityMerge) pairByKey(table *entity.Table, rows [3][]*entity.Row) []*node {
	var nodes []*node
	ofHere := map[*entity.Row]*node{}
	for _, row := range rows[here] {
		ofHere[row] = &node{rows: [3]*entity.Row{here: row}}
		nodes = append(nodes, ofHere[row])
	}
	var unmatched []*entity.Row
	for _, row := range rows[bundle] {
		if n := ofHere[m.matches.Match(row)]; n != nil && n.rows[bundle] == nil {
			n.rows[bundle] = row
		} else {
			unmatched = append(unmatched, row)
		}
	}
	keyOf := func(v version, row *entity.Row) string { return m.ownKey(table, v, row) }
	// Under a row of a list the matches may have taken another owner, so the keys have their turn.
	// A row whose identity leads elsewhere has moved, whatever has its key.
	keyUnlessMoved := func(v version, row *entity.Row) string {
		if m.matches.Identified[m.matches.Stored(row)] {
			return ""
		}
		return keyOf(v, row)
	}
	for _, row := range attach(nodes, bundle, unmatched, here, keyUnlessMoved) {
		nodes = append(nodes, &node{rows: [3]*entity.Row{bundle: row}})
	}
	open := rows[base]
	for _, spellRow := range []func(version, *entity.Row) string{identityOf, keyOf} {
		open = attach(nodes, base, open, here, spellRow)
		open = attach(nodes, base, open, bundle, spellRow)
	}
	for _, row := range open {
		nodes = append(nodes, &node{rows: [3]*entity.Row{base: row}})
	}
	return nodes
}

// attach gives each row of one version to a node that lacks this version, and whose row of another is spelt alike.
// It returns the rows for which there is none. The empty spelling is like no other.
func attach(
	nodes []*node, v version, rows []*entity.Row, like version, spellRow func(version, *entity.Row) string,
) (left []*entity.Row) {
	if len(rows) == 0 {
		return nil
	}
	open := map[string][]*node{}
	for _, n := range nodes {
		if n.rows[v] == nil && n.rows[like] != nil {
			spelt := spellRow(like, n.rows[like])
			open[spelt] = append(open[spelt], n)
		}
	}
	for _, row := range rows {
		spelt := spellRow(v, row)
		if spelt == "" || len(open[spelt]) == 0 {
			left = append(left, row)
			continue
		}
		open[spelt][0].rows[v] = row
		open[spelt] = open[spelt][1:]
	}
	return left
}

func identityOf(_ version, row *entity.Row) string {
	if row.Identity() == nil {
		return ""
	}
	return row.Table.Fields[row.Table.IdentityField()].Type.Canonical(row.Identity()).String()
}

// ownKey spells a row's key, alike in each version.
func (m *entityMerge) ownKey(table *entity.Table, v version, row *entity.Row) string {
	key := "key"
	for _, field := range table.Key {
		spelt, _ := spell(v, row, &table.Fields[field], m.identifyWhilePairing)
		key += strconv.Quote(spelt)
	}
	return key
}

// identifyWhilePairing spells a list's row that has no node yet by its plain values, since its place may have changed.
func (m *entityMerge) identifyWhilePairing(v version, to *entity.Row) []byte {
	to = m.ownVersion(v, to)
	if to == nil || to.Stub || m.nodeOf[to] != nil || !to.IsKeyedByPlace() || m.nodeOf[to.Root()] != m.root {
		return m.identify(v, to)
	}
	table := m.matches.Catalog.Table(to.Table.Name)
	if table == nil {
		return nil
	}
	return []byte(m.content(table.Table, v, to, func(version, *entity.Row) []byte { return nil }).String())
}
