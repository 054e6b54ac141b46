package merge

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
)

// resolve settles which rows stay, and which side each value comes from. In a conflict that is still open, the
// side here counts for now, so that the plan shows nothing as lost.
func (m *entityMerge) resolve() {
	for isFirst := true; isFirst || m.contestRemovedRows(); isFirst = false {
		m.merged.Conflicts = nil
		for _, n := range m.nodes {
			n.stays, n.kept = false, nil
		}
		m.resolveRow(m.root)
	}
	m.merged.NothingWritten = !m.root.stays
	for _, n := range m.nodes {
		if m.isJoinedByPlace(n) {
			m.merged.JoinedByPlace = append(m.merged.JoinedByPlace, plan.Name{Table: n.row().Table.Name, Key: m.key(n)})
		}
	}
}

// isJoinedByPlace reports whether a list's row gets a value from each side, although one of them may have put another
// row in its place.
func (m *entityMerge) isJoinedByPlace(n *node) bool {
	if !n.stays || !n.byPlace || !n.isOnBothSides() {
		return false
	}
	var gives [3]bool
	for _, field := range m.differingFields(n) {
		if !isOrderColumn(n.row().Table, field) {
			gives[n.sideOf(field)] = true
		}
	}
	return gives[here] && gives[bundle]
}

func (m *entityMerge) resolveRow(n *node) {
	if !n.isOnBothSides() {
		m.resolveOneSided(n)
		return
	}
	n.stays = true
	for _, field := range m.differingFields(n) {
		if m.sideOfValue(n, field) == here {
			n.kept = append(n.kept, field)
		}
	}
	for _, g := range n.groups {
		m.resolveGroup(n, g)
	}
}

func (m *entityMerge) sideOfValue(n *node, field int) version {
	if untouchedHere, _ := m.compare(n, field, base, here); untouchedHere {
		return bundle
	}
	if untouchedInBundle, _ := m.compare(n, field, base, bundle); untouchedInBundle {
		return here
	}
	return m.conflict(plan.InValue, n, n.row().Table.Fields[field].Name)
}

// resolveOneSided keeps a row that a side has added, and lets one go that a side has removed, unless the other
// side has changed it.
func (m *entityMerge) resolveOneSided(n *node) {
	side, removed, unknown := here, plan.RemovedInBundle, plan.OnlyHere
	if n.rows[here] == nil {
		side, removed, unknown = bundle, plan.RemovedHere, plan.OnlyInBundle
	}
	winner := side
	switch {
	case !m.knownToBase(n.row().Table):
		winner = m.conflict(unknown, n, "")
	case n.rows[base] == nil:
	case m.contested[n] || m.hasChanged(n, side) || m.hasMoved(n, side):
		winner = m.conflict(removed, n, "")
	default:
		winner = side.otherSide()
	}
	m.takeWhole(n, winner)
}

// takeWhole makes a row, with all that it owns, what one side has.
func (m *entityMerge) takeWhole(n *node, side version) {
	n.stays, n.kept = n.rows[side] != nil, nil
	if side == here && n.isOnBothSides() {
		n.kept = m.differingFields(n)
	}
	for _, g := range n.groups {
		m.takeWholeGroup(g, side)
	}
}

func (m *entityMerge) takeWholeGroup(g *group, side version) {
	g.outcome = g.inOrder[side]
	for _, n := range g.nodes {
		m.takeWhole(n, side)
	}
}

func (m *entityMerge) resolveGroup(owner *node, g *group) {
	earlier := len(m.merged.Conflicts)
	g.outcome = nil
	for _, n := range g.nodes {
		m.resolveRow(n)
		if n.stays {
			g.outcome = append(g.outcome, n)
		}
	}
	if !g.table.IsList() {
		return
	}
	// A side's number for one row, or one of its rows in a table without a base, says nothing apart from the rest.
	concernsWholeList := func(c plan.Conflict) bool {
		isNumber := c.Column != "" && c.Table == g.table.Name && isOrderColumn(g.table, g.table.Field(c.Column))
		return isNumber || !m.knownToBase(g.table)
	}
	if g.lacksOneOrder || !g.numbersAgree() || slices.ContainsFunc(m.merged.Conflicts[earlier:], concernsWholeList) {
		m.merged.Conflicts = m.merged.Conflicts[:earlier]
		m.takeWholeGroup(g, m.listConflict(owner, g))
	}
}

// conflict notes one in a row, or in one of its columns, and returns the side that counts.
func (m *entityMerge) conflict(kind plan.ConflictKind, n *node, column string) version {
	take := plan.Take{Table: n.row().Table.Name, Key: m.key(n), Column: column}
	return m.addConflict(kind, take, [3][]*node{{n}, {n}, {n}})
}

func (m *entityMerge) listConflict(owner *node, g *group) version {
	return m.addConflict(plan.InOrder, plan.Take{Table: g.table.Name, Key: m.key(owner)}, g.inOrder)
}

func (m *entityMerge) addConflict(kind plan.ConflictKind, take plan.Take, nodes [3][]*node) version {
	var rows [3][]*entity.Row
	for _, v := range allVersions {
		for _, n := range nodes[v] {
			if n.rows[v] != nil {
				rows[v] = append(rows[v], n.rows[v])
			}
		}
	}
	take.Side = sideTaken(m.takes, take)
	m.merged.Conflicts = append(m.merged.Conflicts, plan.Conflict{
		Kind:    kind,
		Take:    take,
		Base:    rows[base],
		Here:    rows[here],
		Bundle:  rows[bundle],
		Renames: m.agreed.Renames,
	})
	return versionOf(take.Side)
}

// contestRemovedRows marks each row that would go although something that stays refers to it. The side that
// refers to it has then as good as changed it. It reports whether it has marked any that was not marked before.
func (m *entityMerge) contestRemovedRows() (foundMore bool) {
	for _, n := range m.nodes {
		if !n.stays {
			continue
		}
		for _, to := range n.references() {
			gone := m.nodeOf[to]
			if gone == nil || gone.stays {
				continue
			}
			for !gone.parent.stays {
				gone = gone.parent
			}
			foundMore = foundMore || !m.contested[gone]
			m.contested[gone] = true
		}
	}
	return foundMore
}

// references returns the rows that a node's outcome refers to.
func (n *node) references() (rows []*entity.Row) {
	for _, side := range []version{here, bundle} {
		if n.rows[side] == nil {
			continue
		}
		for edge := range n.rows[side].Edges() {
			if edge.To != nil && n.sideOf(edge.Field) == side {
				rows = append(rows, edge.To)
			}
		}
	}
	return rows
}

// sideOf returns the side whose value a field ends up with.
func (n *node) sideOf(field int) version {
	row := n.rows[bundle]
	if row == nil || slices.Contains(n.kept, field) {
		return here
	}
	if n.rows[here] != nil && (row.Table.Fields[field].Local || row.Values.At(field).IsAbsent()) {
		return here
	}
	return bundle
}
