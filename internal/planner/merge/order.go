package merge

import (
	"cmp"
	"math"
	"slices"

	"transport/internal/entity"
)

func (n *node) isOnBothSides() bool { return n.rows[here] != nil && n.rows[bundle] != nil }

// onlySide returns the side that has a row which the other lacks.
func (n *node) onlySide() version {
	if n.rows[here] == nil {
		return bundle
	}
	return here
}

// order puts a list's nodes in the order that keeps what each side has done, or finds that there is none: both sides
// have moved rows in their own ways, or have added different rows in one place.
func (g *group) order() {
	g.markMoved(here)
	g.markMoved(bundle)
	var common [3][]*node
	for _, v := range allVersions {
		isNotEverywhere := func(n *node) bool { return n.rows[base] == nil || !n.isOnBothSides() }
		common[v] = slices.DeleteFunc(slices.Clone(g.inOrder[v]), isNotEverywhere)
	}
	leading := common[bundle]
	if slices.Equal(common[bundle], common[base]) {
		leading = common[here]
	} else if !slices.Equal(common[here], common[base]) && !slices.Equal(common[here], common[bundle]) {
		g.lacksOneOrder = true
	}
	followersHere, followersInBundle := followers(g.inOrder[here]), followers(g.inOrder[bundle])
	g.nodes = nil
	for _, leader := range append([]*node{nil}, leading...) {
		if leader != nil {
			g.nodes = append(g.nodes, leader)
		}
		g.addFollowers(followersHere[leader], followersInBundle[leader])
	}
}

// markMoved notes the rows that a side has put before or after another.
func (g *group) markMoved(side version) {
	old := slices.DeleteFunc(slices.Clone(g.inOrder[side]), func(n *node) bool { return n.rows[base] == nil })
	latest, earliest := int32(0), int32(math.MaxInt32)
	for _, n := range old {
		n.isOutOfOrder[side] = placeInBase(n) < latest
		latest = max(latest, placeInBase(n))
	}
	for _, n := range slices.Backward(old) {
		n.isOutOfOrder[side] = n.isOutOfOrder[side] || placeInBase(n) > earliest
		earliest = min(earliest, placeInBase(n))
	}
}

// followers gives, for each row that all versions have, the other rows that come directly after it.
// Those at the top follow nil.
func followers(list []*node) map[*node][]*node {
	after := map[*node][]*node{}
	var leader *node
	for _, n := range list {
		if n.rows[base] != nil && n.isOnBothSides() {
			leader = n
		} else {
			after[leader] = append(after[leader], n)
		}
	}
	return after
}

// addFollowers adds what the two sides have in one place. Only one of them may have added rows that the other lacks.
func (g *group) addFollowers(ofHere, ofBundle []*node) {
	isAddedByOne := func(n *node) bool { return n.rows[base] == nil && !n.isOnBothSides() }
	first, second := ofBundle, ofHere
	if slices.ContainsFunc(ofHere, isAddedByOne) {
		g.lacksOneOrder = g.lacksOneOrder || slices.ContainsFunc(ofBundle, isAddedByOne)
		first, second = ofHere, ofBundle
	}
	isShared := (*node).isOnBothSides
	isOneSided := func(n *node) bool { return !isShared(n) }
	shared := slices.DeleteFunc(slices.Clone(first), isOneSided)
	g.lacksOneOrder = g.lacksOneOrder || !slices.Equal(shared, slices.DeleteFunc(slices.Clone(second), isOneSided))

	// A row that one side has removed may stay after all, and then stands where the base had it.
	merged := slices.Clone(first)
	for _, n := range slices.DeleteFunc(slices.Clone(second), isShared) {
		at := slices.IndexFunc(merged, func(other *node) bool { return placeInBase(other) > placeInBase(n) })
		if at < 0 || n.rows[base] == nil {
			at = len(merged)
		}
		merged = slices.Insert(merged, at, n)
	}
	g.nodes = append(g.nodes, merged...)
}

func placeInBase(n *node) int32 {
	if n.rows[base] == nil {
		return 0
	}
	return n.rows[base].Place
}

// numbersAgree reports whether the values of a list's order column, as they are merged, give the order of its outcome.
// Two rows may share one only if they do so on one side.
func (g *group) numbersAgree() bool {
	field := g.table.Field(g.table.ListOrder)
	if field < 0 {
		return true
	}
	compare := func(one, other *entity.Row) int {
		return g.table.Fields[field].Type.Compare(one.Values.At(field), other.Values.At(field))
	}
	chosen := func(n *node) *entity.Row {
		if slices.Contains(n.kept, field) {
			return n.rows[here]
		}
		return cmp.Or(n.rows[bundle], n.rows[here])
	}
	for i := 1; i < len(g.outcome); i++ {
		previous, next := g.outcome[i-1], g.outcome[i]
		tieOn := func(v version) bool {
			return previous.rows[v] != nil && next.rows[v] != nil && compare(previous.rows[v], next.rows[v]) == 0
		}
		if order := compare(chosen(previous), chosen(next)); order > 0 || order == 0 && !tieOn(here) && !tieOn(bundle) {
			return false
		}
	}
	return true
}
