package merge

import (
	"slices"
	"strconv"
	"strings"

	"transport/internal/entity"
	"transport/internal/secret"
)

// This file spells the three versions of a list for [align], and makes nodes of what that finds.

func (m *entityMerge) content(table *entity.Table, v version, row *entity.Row, identify identifier) content {
	if m.contentFields[table] == nil {
		m.contentFields[table] = m.findContentFields(table)
	}
	var values content
	for _, f := range m.contentFields[table] {
		spelt, _ := spell(v, row, f, identify)
		values = append(values, spelt)
	}
	return values
}

func (m *entityMerge) findContentFields(table *entity.Table) []*entity.Field {
	fields := []*entity.Field{}
	for field := range table.Fields {
		f := &table.Fields[field]
		isContent := !f.Local && !table.IsOwner(field) && !isOrderColumn(table, field)
		if isContent && m.travels(table, f) && m.baseHas(table, f) {
			fields = append(fields, f)
		}
	}
	return fields
}

// baseHas reports whether the base compared a column in each row that did not keep a secret there.
func (m *entityMerge) baseHas(table *entity.Table, f *entity.Field) bool {
	recorded := m.agreed.Record.Table(table.Name)
	if recorded == nil {
		return true
	}
	at := recorded.Field(f.Name)
	if at < 0 || recorded.Fields[at].Local {
		return false
	}
	for row := range m.agreed.Root.Tree() {
		if row.Table == recorded && row.Values.At(at).IsAbsent() && !secret.MayMeet(recorded, at, row.Cell) {
			return false
		}
	}
	return true
}

// deepContent also has all that a row owns.
func (m *entityMerge) deepContent(table *entity.Table, v version, row *entity.Row) string {
	var parts []string
	for _, owned := range row.Owned {
		if its := m.matches.Catalog.Table(owned.Table.Name); its != nil && !its.LeftAlone {
			parts = append(parts, its.Name+strconv.Itoa(int(owned.Place))+m.deepContent(its.Table, v, owned))
		}
	}
	slices.Sort(parts)
	return m.content(table, v, row, m.identifyWhilePairing).String() + "{" + strings.Join(parts, " ") + "}"
}

func (m *entityMerge) spellList(table *entity.Table, v version, rows []*entity.Row) (s spelling) {
	for _, row := range rows {
		values := m.content(table, v, row, m.identifyWhilePairing)
		s.identities = append(s.identities, identityOf(v, row))
		s.deep = append(s.deep, m.deepContent(table, v, row))
		s.own = append(s.own, values.String())
		s.contents = append(s.contents, values)
	}
	return s
}

// pairList returns a node for each row of the base, and then for each that a side has added.
func (m *entityMerge) pairList(owner *node, table *entity.Table, rows [3][]*entity.Row) []*node {
	nodes := make([]*node, len(rows[base]))
	for i, row := range rows[base] {
		nodes[i] = &node{rows: [3]*entity.Row{base: row}}
	}
	var spelt [3]spelling
	for _, v := range allVersions {
		spelt[v] = m.spellList(table, v, rows[v])
	}
	var aligned [3]alignment
	aligned[here] = align(spelt[base], spelt[here])
	ownersMatch := owner.isOnBothSides() && m.matches.Match(owner.rows[bundle]) == owner.rows[here]
	if ownersMatch && slices.Equal(spelt[base].deep, spelt[here].deep) {
		// With nothing to keep, the list is paired as an overwrite would pair it.
		aligned[bundle] = m.alignAsMatched(rows)
	} else {
		aligned[bundle] = align(spelt[base], spelt[bundle])
	}
	for _, side := range []version{here, bundle} {
		other := side.otherSide()
		// A row that both sides have edited alike is the same one, wherever one of them has moved it.
		aligned[side].pairAlike(aligned[other].inBaseOrder(spelt[other].deep), spelt[side].deep)
		for i, at := range aligned[side].base {
			if at != unpaired {
				nodes[at].rows[side] = rows[side][i]
				nodes[at].byPlace = nodes[at].byPlace || aligned[side].byPlace[i]
			}
		}
	}
	added := addedNodes(rows, spelt, aligned, nodes)
	doubtAdded(added, nodes, spelt)
	return append(nodes, added...)
}

// doubtAdded marks each new row of one side that the other has added elsewhere, or that is much like one which its side
// has lost and the other has removed or edited. It may be that row, moved and edited, and would double or revive it.
func doubtAdded(added, ofBase []*node, spelt [3]spelling) {
	var lost [3][]content
	for i, n := range ofBase {
		for _, side := range []version{here, bundle} {
			other := n.rows[side.otherSide()]
			isUntouched := other != nil && spelt[side.otherSide()].deep[other.Place-1] == spelt[base].deep[i]
			if n.rows[side] == nil && !isUntouched {
				lost[side] = append(lost[side], spelt[base].contents[i])
			}
		}
	}
	isAddedBy := [3]map[string]bool{here: {}, bundle: {}}
	for _, n := range added {
		if n.isOnBothSides() {
			continue
		}
		side := n.onlySide()
		at := n.rows[side].Place - 1
		isAddedBy[side][spelt[side].deep[at]] = true
		n.mayBeAnother = isAddedBy[side.otherSide()][spelt[side].deep[at]] ||
			slices.ContainsFunc(lost[side], spelt[side].contents[at].isMuchLike)
	}
}

// addedNodes gives the two sides one node for a row that both have added alike, after the same row.
func addedNodes(rows [3][]*entity.Row, spelt [3]spelling, aligned [3]alignment, ofBase []*node) (added []*node) {
	open := map[string][]*node{}
	for _, side := range []version{here, bundle} {
		after := unpaired
		for i, at := range aligned[side].base {
			if at != unpaired {
				if ofBase[at].isOnBothSides() {
					after = at
				}
				continue
			}
			alike := strconv.Itoa(after) + spelt[side].deep[i]
			if side == bundle && len(open[alike]) > 0 {
				open[alike][0].rows[bundle] = rows[bundle][i]
				open[alike] = open[alike][1:]
				continue
			}
			n := &node{}
			n.rows[side] = rows[side][i]
			added = append(added, n)
			if side == here {
				open[alike] = append(open[alike], n)
			}
		}
	}
	return added
}

func (m *entityMerge) alignAsMatched(rows [3][]*entity.Row) alignment {
	a := newAlignment(len(rows[base]), len(rows[bundle]))
	for i, row := range rows[bundle] {
		// Its identity may have led a row to another list.
		match := m.matches.Match(row)
		isInThisList := match != nil && len(rows[here]) > 0 && match.Owner() == rows[here][0].Owner()
		if isInThisList && a.pair(int(match.Place)-1, i) {
			a.byPlace[i] = m.matches.ByPlace[row]
		}
	}
	return a
}
