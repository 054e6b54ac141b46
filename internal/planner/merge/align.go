package merge

import (
	"fmt"
	"slices"

	"github.com/aymanbagabas/go-udiff/lcs"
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

// spelling is one version of a list, spelt in the ways by which its rows are paired.
type spelling struct {
	identities, deep, own []string
	contents              []content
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
