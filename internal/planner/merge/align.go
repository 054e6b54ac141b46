package merge

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"transport/internal/entity"
	"transport/internal/secret"
)

// The rows of a list have no names, so each side's are aligned with the base's by what they hold.

// content is the values that all three versions of a list's row can have, without its owner and its order.
type content []string

func (c content) String() string { return fmt.Sprintf("%q", []string(c)) }

// likeness counts the values that two rows share.
func (c content) likeness(other content) (shared int) {
	for i := range c {
		if c[i] == other[i] {
			shared++
		}
	}
	return shared
}

// isMuchLike reports whether two rows share at least half of their values.
func (c content) isMuchLike(other content) bool { return 2*c.likeness(other) >= len(c) }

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

// spelling is one version of a list, spelt in the ways by which its rows are paired.
type spelling struct {
	identities, deep, own []string
	contents              []content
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

// doubtAdded marks each new row of one side that the other has added elsewhere, or that is much like one which both
// have lost. The side may have moved and edited that row, and keeping it would then double a step or revive one.
func doubtAdded(added, ofBase []*node, spelt [3]spelling) {
	var lost []content
	for i, n := range ofBase {
		if n.row() == nil {
			lost = append(lost, spelt[base].contents[i])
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
			slices.ContainsFunc(lost, spelt[side].contents[at].isMuchLike)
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

const unpaired = -1

// alignment says which row of the base each row of one side is.
type alignment struct {
	// base has a position in the base, or unpaired, for each row of the side.
	base    []int
	byPlace []bool
	// taken has an entry for each row of the base.
	taken []bool
}

func newAlignment(baseRows, sideRows int) alignment {
	return alignment{
		base:    slices.Repeat([]int{unpaired}, sideRows),
		byPlace: make([]bool, sideRows),
		taken:   make([]bool, baseRows),
	}
}

func (a alignment) pair(inBase, inSide int) bool {
	isFree := !a.taken[inBase] && a.base[inSide] == unpaired
	if isFree {
		a.base[inSide], a.taken[inBase] = inBase, true
	}
	return isFree
}

// inBaseOrder gives each row of the base the spelling that it has on this side, or the empty one if it is gone.
func (a alignment) inBaseOrder(side []string) []string {
	spelt := make([]string, len(a.taken))
	for i, at := range a.base {
		if at != unpaired {
			spelt[at] = side[i]
		}
	}
	return spelt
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

// align pairs rows from the surest likeness to the least sure.
func align(base, side spelling) alignment {
	a := newAlignment(len(base.deep), len(side.deep))
	a.pairAlike(base.identities, side.identities)
	// Equal rows keep their order, unless one side has more of them. Their neighbours then tell which are which.
	a.pairAlike(onlyBalanced(base.deep, side.deep), side.deep)
	a.pairInSequence(base.deep, side.deep)
	a.pairAlike(base.deep, side.deep)
	a.pairAlike(base.own, side.own)
	for _, g := range a.gaps() {
		a.pairMostAlike(g, base.contents, side.contents)
	}
	for _, g := range a.gaps() {
		for i := 0; i < len(g.base) && len(g.base) == len(g.side); i++ {
			a.byPlace[g.side[i]] = a.pair(g.base[i], g.side[i])
		}
	}
	a.doubtMovedTwins(base)
	return a
}

// doubtMovedTwins marks each row that has another place, and that the base has an equal of.
func (a alignment) doubtMovedTwins(base spelling) {
	count := map[string]int{}
	for _, spelt := range base.own {
		count[spelt]++
	}
	for i, at := range a.base {
		if at != unpaired && at != i && count[base.own[at]] > 1 {
			a.byPlace[i] = true
		}
	}
}

// onlyBalanced returns the base's spellings, with the empty one for each that a side has more or less often.
func onlyBalanced(base, side []string) []string {
	surplus := map[string]int{}
	for _, spelt := range base {
		surplus[spelt]++
	}
	for _, spelt := range side {
		surplus[spelt]--
	}
	balanced := make([]string, len(base))
	for i, spelt := range base {
		if surplus[spelt] == 0 {
			balanced[i] = spelt
		}
	}
	return balanced
}

// pairInSequence pairs the longest sequence of rows that both have.
func (a alignment) pairInSequence(base, side []string) {
	end := lcs.Diff{Start: len(base), End: len(base), ReplStart: len(side), ReplEnd: len(side)}
	inBase, inSide := 0, 0
	for _, edit := range append(lcs.DiffLines(base, side), end) {
		for ; inBase < edit.Start; inBase, inSide = inBase+1, inSide+1 {
			a.pair(inBase, inSide)
		}
		inBase, inSide = edit.End, edit.ReplEnd
	}
}

// pairAlike pairs the open rows that are spelt alike, wherever they stand. The empty spelling is like no other.
func (a alignment) pairAlike(base, side []string) {
	open := map[string][]int{}
	for i, spelt := range base {
		if !a.taken[i] && spelt != "" {
			open[spelt] = append(open[spelt], i)
		}
	}
	for i, spelt := range side {
		if len(open[spelt]) > 0 && a.pair(open[spelt][0], i) {
			open[spelt] = open[spelt][1:]
		}
	}
}

// gap is the open rows of both versions that follow one paired row.
type gap struct{ base, side []int }

func (a alignment) gaps() []gap {
	// The first is that at the top, and each other follows the row of the base before its position.
	gaps := make([]gap, len(a.taken)+1)
	current := 0
	for i, isTaken := range a.taken {
		if isTaken {
			current = i + 1
		} else {
			gaps[current].base = append(gaps[current].base, i)
		}
	}
	current = 0
	for i, at := range a.base {
		if at != unpaired {
			current = at + 1
		} else {
			gaps[current].side = append(gaps[current].side, i)
		}
	}
	return gaps
}

// mostPairsToWeigh bounds the work on a list that was rewritten.
const mostPairsToWeigh = 10_000

// pairMostAlike pairs two rows of a gap that share at least half of their values, and more than either shares
// with any other. That tells an edited row from one that was added beside it.
func (a alignment) pairMostAlike(g gap, base, side []content) {
	if len(g.base)*len(g.side) > mostPairsToWeigh {
		return
	}
	for _, inBase := range g.base {
		inSide := mostAlike(base[inBase], side, g.side)
		if inSide != unpaired && mostAlike(side[inSide], base, g.base) == inBase {
			a.byPlace[inSide] = a.pair(inBase, inSide)
		}
	}
}

func mostAlike(row content, rows []content, candidates []int) int {
	best, mostShared := unpaired, 0
	for _, i := range candidates {
		switch shared := row.likeness(rows[i]); {
		case shared > mostShared:
			best, mostShared = i, shared
		case shared == mostShared:
			best = unpaired
		}
	}
	if best == unpaired || !row.isMuchLike(rows[best]) {
		return unpaired
	}
	return best
}
