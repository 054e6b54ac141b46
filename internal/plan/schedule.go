package plan

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/entity"
)

// Step is one statement's worth of writes, all alike.
type Step struct {
	Action Action // Create, Update or Delete
	Table  *catalog.Table
	// Fields are the ones written. Those also in StandIn get a value that holds
	// their place, until a later step writes the real one or deletes the row.
	Fields, StandIn []int
	// Rows are the bundle's, or the target's where they are deleted.
	Rows []*entity.Row
}

// write is the change of one row, and the writes that must come before it.
type write struct {
	row    *entity.Row
	action Action
	after  []wait
	extra  *twoPass
	// The state of the search for cycles.
	level, index, low int32
	open              bool
}

// twoPass holds the fields of a write that a cycle splits in two.
type twoPass struct {
	early []int // get a stand-in before every other write
	late  []int // get a stand-in now, and their value after every other write
}

// wait is one write's need for another, and the way to do without it.
type wait struct {
	on    int32
	field int16
	way   way
	// early tells whose field it is: that of the write waited on, or the waiter's.
	early bool
}

// way ranks the means of breaking a cycle, the gentlest first.
type way uint8

const (
	byNull way = iota
	bySpareValue
	byDeferring
	noWay
)

type scheduler struct {
	*Draft
	writes []write
	of     map[*entity.Row]int32 // the write of a target's row
	ofWant []int32               // by wanted row, plus one
	waits  entity.Slab[wait]
	stack  []int32
	clock  int32
	cycles [][]int32
}

// schedule orders the writes so that no constraint is broken on the way.
func (d *Draft) schedule() {
	s := &scheduler{Draft: d, of: map[*entity.Row]int32{}, ofWant: make([]int32, len(d.nodes))}
	s.list()
	for i := range s.writes {
		s.waitForReferences(int32(i))
	}
	s.waitForUniqueValues()
	for s.findCycles() {
		for _, cycle := range s.cycles {
			if !s.breakCycle(cycle) {
				s.blockCycle(cycle)
			}
		}
		if len(d.stopped) > 0 {
			return
		}
	}
	s.group()
}

func (s *scheduler) list() {
	n := len(s.doomed)
	s.eachWritten(func(*Entity, *entity.Row, *entity.Row) { n++ })
	s.writes = make([]write, 0, n)
	s.eachWritten(func(_ *Entity, row, have *entity.Row) {
		w := write{row: row, action: Create}
		if have != nil {
			if w.action = Update; len(s.changed(row)) == 0 {
				return
			}
			s.of[have] = int32(len(s.writes))
		}
		s.writes = append(s.writes, w)
		s.ofWant[row.N] = int32(len(s.writes))
	})
	for _, e := range s.entities {
		for _, row := range e.left {
			if s.doomed[row] == e {
				s.of[row] = int32(len(s.writes))
				s.writes = append(s.writes, write{row: row, action: Delete})
			}
		}
	}
}

// fields appends the fields that a write sets, or for a delete gives up.
func (s *scheduler) fields(w *write, fields []int) []int {
	if w.action == Update {
		return append(fields, s.changed(w.row)...)
	}
	rest := w.row.Values
	for field := range w.row.Table.Fields {
		var v entity.Value
		if v, rest = rest.Cut(); !v.IsAbsent() {
			fields = append(fields, field)
		}
	}
	return fields
}

func (s *scheduler) add(waiter int32, w wait) {
	after := &s.writes[waiter].after
	if *after == nil {
		*after = s.waits.Take(2)[:0]
	}
	*after = append(*after, w)
}

func linkWay(link *catalog.Link) way {
	switch {
	case link.Nullable():
		return byNull
	case link.Deferrable:
		return byDeferring
	default:
		return noWay
	}
}

// waitForReferences has a row wait for the new rows that it refers to, and a
// delete wait for the rows that stop referring to it.
func (s *scheduler) waitForReferences(i int32) {
	w := &s.writes[i]
	t, fields := s.catalog.Of(w.row), w.row.Table.Refs
	if w.action == Update {
		fields = slices.DeleteFunc(s.changed(w.row), func(field int) bool { return t.Fields[field].To == nil })
	}
	for _, field := range fields {
		how := linkWay(t.Link(field))
		if w.action != Create {
			old := s.stored(w.row).Ref(field)
			if at, written := s.of[old]; written && at != i && (s.writes[at].action == Delete || s.rekeyed(s.writes[at].row)) {
				s.add(at, wait{on: i, field: int16(field), way: how, early: true})
			}
		}
		ref := w.row.Ref(field)
		if n := s.node(ref); n != nil && s.ofWant[ref.N] > 0 && (n.match == nil || s.rekeyed(ref)) {
			if t.InKey(field) { // a new row's id is found again by its key
				how = noWay
			}
			s.add(i, wait{on: s.ofWant[ref.N] - 1, field: int16(field), way: how})
		}
	}
}

// findCycles gives each write its level, and reports whether any wait in a circle.
// It is Tarjan's search for strongly connected components.
func (s *scheduler) findCycles() bool {
	s.cycles, s.clock = nil, 0
	for i := range s.writes {
		s.writes[i].index, s.writes[i].level = 0, 0
	}
	for i := range s.writes {
		if s.writes[i].index == 0 {
			s.visit(int32(i))
		}
	}
	return len(s.cycles) > 0
}

func (s *scheduler) visit(i int32) {
	s.clock++
	w, start, loops := &s.writes[i], len(s.stack), false
	w.index, w.low, w.open, s.stack = s.clock, s.clock, true, append(s.stack, i)
	for _, wait := range w.after {
		other := &s.writes[wait.on]
		if other.index == 0 {
			s.visit(wait.on)
		}
		if other.open {
			w.low = min(w.low, other.low)
		}
		w.level, loops = max(w.level, other.level+1), loops || wait.on == i
	}
	if w.low < w.index {
		return
	}
	members := s.stack[start:]
	for _, member := range members {
		s.writes[member].open = false
	}
	if s.stack = s.stack[:start]; len(members) > 1 || loops {
		s.cycles = append(s.cycles, slices.Sorted(slices.Values(members)))
	}
}

// breakCycle drops every wait within a cycle that the gentlest way can do without.
func (s *scheduler) breakCycle(cycle []int32) bool {
	within := func(w wait) bool {
		_, found := slices.BinarySearch(cycle, w.on)
		return found
	}
	best := noWay
	for _, i := range cycle {
		for _, w := range s.writes[i].after {
			if within(w) {
				best = min(best, w.way)
			}
		}
	}
	if best == noWay {
		return false
	}
	for _, i := range cycle {
		s.writes[i].after = slices.DeleteFunc(s.writes[i].after, func(w wait) bool {
			if w.way != best || !within(w) {
				return false
			}
			if w.early {
				include(&s.writes[w.on].split().early, int(w.field))
			} else {
				include(&s.writes[i].split().late, int(w.field))
			}
			return true
		})
	}
	return true
}

func (w *write) split() *twoPass {
	if w.extra == nil {
		w.extra = &twoPass{}
	}
	return w.extra
}

func include(fields *[]int, field int) {
	if at, found := slices.BinarySearch(*fields, field); !found {
		*fields = slices.Insert(*fields, at, field)
	}
}

func (s *scheduler) blockCycle(cycle []int32) {
	var names []string
	var e *Entity
	for _, i := range cycle {
		row := s.writes[i].row
		if e = s.doomed[row]; e == nil {
			e = s.nodes[row.N].entity
		}
		if s.stopped = append(s.stopped, e); len(names) < 4 {
			names = append(names, s.name(row))
		}
	}
	s.block(e, Cycle, "%s must each be written before the other, through NOT NULL references or unique values that cannot wait. Make one reference nullable or deferrable, or import the change in two steps.",
		strings.Join(names, " and "))
}

// group joins like writes into steps. Deletes that nothing waits for come last,
// so that SQLite does not hand a deleted row's id to a new one.
func (s *scheduler) group() {
	type ranked struct {
		Step
		rank int32
	}
	const early, last, late = -1, 1 << 29, 1 << 30
	var steps []*ranked
	byShape := map[string]*ranked{}
	var shape []byte
	add := func(rank int32, action Action, row *entity.Row, fields, standIn []int) {
		shape = binary.AppendUvarint(append(binary.AppendVarint(shape[:0], int64(rank)), action[0]), uint64(row.Table.Index))
		for _, list := range [][]int{fields, standIn} {
			shape = binary.AppendUvarint(shape, uint64(len(list)))
			for _, field := range list {
				shape = binary.AppendUvarint(shape, uint64(field))
			}
		}
		step := byShape[string(shape)]
		if step == nil {
			step = &ranked{Step{Action: action, Table: s.catalog.Of(row), Fields: slices.Clone(fields), StandIn: standIn}, rank}
			steps, byShape[string(shape)] = append(steps, step), step
		}
		step.Rows = append(step.Rows, row)
	}
	urgent := s.urgent()
	var fields []int
	for i := range s.writes {
		w, split := &s.writes[i], cmp.Or(s.writes[i].extra, &twoPass{})
		if len(split.early) > 0 {
			add(early, Update, w.row, split.early, split.early)
		}
		if len(split.late) > 0 {
			add(late, Update, w.row, split.late, nil)
		}
		switch {
		case w.action != Delete:
			fields = s.fields(w, fields[:0])
			add(w.level, w.action, w.row, fields, split.late)
		case urgent[int32(i)]:
			add(w.level, Delete, w.row, nil, nil)
		default:
			add(last+w.level, Delete, w.row, nil, nil)
		}
	}
	slices.SortStableFunc(steps, func(a, b *ranked) int { return cmp.Compare(a.rank, b.rank) })
	for _, step := range steps {
		s.plan.Steps = append(s.plan.Steps, step.Step)
	}
}

// urgent returns the deletes that an insert or an update waits for.
func (s *scheduler) urgent() map[int32]bool {
	urgent := map[int32]bool{}
	var mark func(w *write)
	mark = func(w *write) {
		for _, wait := range w.after {
			if other := &s.writes[wait.on]; other.action == Delete && !urgent[wait.on] {
				urgent[wait.on] = true
				mark(other)
			}
		}
	}
	for i := range s.writes {
		if len(s.doomed) > 0 && s.writes[i].action != Delete {
			mark(&s.writes[i])
		}
	}
	return urgent
}
