package schedule

import (
	"slices"

	"transport/internal/catalog"
	"transport/internal/plan"
)

// cycleBreak is a means of doing without a wait. The gentlest comes first.
type cycleBreak uint8

const (
	byNull       cycleBreak = iota // A reference is NULL for a while.
	bySpareValue                   // A unique column holds a value that no row has.
	byBlank                        // A text has 0 in the place of an id.
	byDeferring                    // A reference dangles, which the database checks only at the commit.
	byOnlyNull                     // A field is NULL for a while, which a unique index allows to one row at a time.
	unbreakable
)

func breakOfReference(table *catalog.Table, field int) cycleBreak {
	switch isNull := table.PlaceholderIsNull(field); {
	case isNull && (table.NullClashes(field) || table.InKey(field)):
		// A new row is read back by its key, which no other may have then, whether or not an index says so.
		return byOnlyNull
	case isNull:
		return byNull
	case table.Link(field).Deferrable:
		return byDeferring
	default:
		return unbreakable
	}
}

// mostSingleBreaks bounds the rounds in which a cycle loses one wait alone. A swap or a ring needs
// just one NULL; cycles that overlap may need many, and would take a search for each.
const mostSingleBreaks = 8

// breakCycles drops waits until none form a cycle, which leaves each write with its level.
// It gives up at the first cycles that cannot be broken, and returns those.
func (s *scheduler) breakCycles() plan.Findings {
	var found plan.Findings
	for round := 0; len(found.Blocked) == 0; round++ {
		cycles := findCycles(s.writes, s.shareStatement)
		if len(cycles) == 0 {
			break
		}
		for _, cycle := range cycles {
			if how := s.gentlestBreak(cycle); how != unbreakable {
				s.dropWaits(cycle, how, how == byOnlyNull && round < mostSingleBreaks)
			} else {
				s.blockCycle(cycle, &found)
			}
		}
	}
	return found
}

// cycle is the sorted positions of writes that all wait for each other, directly or not.
type cycle []int32

func (c cycle) has(position int32) bool {
	_, found := slices.BinarySearch(c, position)
	return found
}

func (s *scheduler) gentlestBreak(c cycle) cycleBreak {
	gentlest := unbreakable
	for _, position := range c {
		for _, w := range s.writes[position].waits {
			if c.has(w.on) {
				gentlest = min(gentlest, w.cycleBreak)
			}
		}
	}
	return gentlest
}

// dropWaits replaces each wait within a cycle that can be broken in one way with an extra pass.
// With justOne set it replaces only the first.
func (s *scheduler) dropWaits(c cycle, how cycleBreak, justOne bool) {
	enough := false
	for _, position := range c {
		waiter := &s.writes[position]
		kept := waiter.waits[:0]
		for _, w := range waiter.waits {
			if enough || w.cycleBreak != how || !c.has(w.on) {
				kept = append(kept, w)
				continue
			}
			enough = justOne
			if w.fieldOfOther {
				passes := s.writes[w.on].extraPasses()
				passes.releasedFirst = withField(passes.releasedFirst, int(w.field))
			} else {
				passes := waiter.extraPasses()
				passes.filledLast = withField(passes.filledLast, int(w.field))
			}
		}
		waiter.waits = kept
	}
}

func (w *write) extraPasses() *extraPasses {
	if w.passes == nil {
		w.passes = &extraPasses{}
	}
	return w.passes
}

// withField adds a field to a sorted list, unless the list has it. It leaves the old list as it is.
func withField(fields []int, field int) []int {
	at, found := slices.BinarySearch(fields, field)
	if found {
		return fields
	}
	return slices.Insert(slices.Clip(fields), at, field)
}

// mostNamed is how many of a cycle's rows its blocker names.
const mostNamed = 4

func (s *scheduler) blockCycle(c cycle, found *plan.Findings) {
	var names []plan.Name
	var e *plan.Entity
	for _, position := range c {
		var name plan.Name
		if w := s.writes[position]; w.action == plan.Delete {
			e, name = s.decisions.DeletedBy[w.row], plan.NameOf(w.row)
		} else {
			e, name = s.decisions.EntityOf(w.row), s.SourceName(w.row)
		}
		found.Stop(e)
		names = append(names, name)
	}
	found.Block(e, plan.WritesFormCycle(names[:min(len(names), mostNamed)]))
}

// cycleSearch is Tarjan's search for strongly connected components.
type cycleSearch struct {
	writes []write
	marks  []searchMark
	stack  []int32
	visits int32
	cycles []cycle
	// shareStatement reports whether two writes of one level would be in one step.
	shareStatement func(one, other *write) bool
}

type searchMark struct {
	// order counts the visits from 1. Lowest is the least order on the stack that the write reaches.
	order, lowest int32
	onStack       bool
}

// findCycles returns the cycles among writes. If there are none, it has set each write's level.
func findCycles(writes []write, shareStatement func(one, other *write) bool) []cycle {
	search := cycleSearch{writes: writes, marks: make([]searchMark, len(writes)), shareStatement: shareStatement}
	for position := range writes {
		if search.marks[position].order == 0 {
			search.visit(int32(position))
		}
	}
	return search.cycles
}

func (s *cycleSearch) visit(position int32) {
	s.visits++
	mark := &s.marks[position]
	*mark = searchMark{order: s.visits, lowest: s.visits, onStack: true}
	start := len(s.stack)
	s.stack = append(s.stack, position)

	w := &s.writes[position]
	w.level = 0
	waitsForItself := false
	for _, wait := range w.waits {
		other := &s.marks[wait.on]
		if other.order == 0 {
			s.visit(wait.on)
		}
		if other.onStack {
			mark.lowest = min(mark.lowest, other.lowest)
		}
		if earlier := &s.writes[wait.on]; wait.forID && s.shareStatement(earlier, w) {
			w.level = max(w.level, earlier.level)
		} else {
			w.level = max(w.level, earlier.level+1)
		}
		waitsForItself = waitsForItself || wait.on == position
	}
	if mark.lowest < mark.order {
		return
	}

	component := s.stack[start:]
	s.stack = s.stack[:start]
	for _, member := range component {
		s.marks[member].onStack = false
	}
	if len(component) > 1 || waitsForItself {
		s.cycles = append(s.cycles, slices.Sorted(slices.Values(component)))
	}
}
