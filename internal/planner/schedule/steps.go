package schedule

import (
	"cmp"
	"encoding/binary"
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
)

// Steps run in the order of their ranks. The rank of an ordinary write is its level.
const (
	releaseRank = -1
	// Deletes that no insert or update waits for come after those, so that SQLite does not hand a
	// deleted row's id to a new row.
	lateDeleteRank = 1 << 29
	fillRank       = 1 << 30
)

// steps joins like writes of one rank into a step.
func (s *scheduler) steps() []plan.Step {
	g := grouper{pairing: s.Pairing, byShape: map[string]*rankedStep{}}
	neededFirst := s.deletesNeededFirst()
	var fields []int
	for position := range s.writes {
		w := &s.writes[position]
		var passes extraPasses
		if w.passes != nil {
			passes = *w.passes
		}
		if len(passes.releasedFirst) > 0 {
			g.add(releaseRank, plan.Update, w.row, passes.releasedFirst, passes.releasedFirst)
		}
		if len(passes.filledLast) > 0 {
			g.add(fillRank, plan.Update, w.row, passes.filledLast, nil)
		}
		switch {
		case w.action == plan.Create:
			fields = appendFieldsWithValues(fields[:0], w.row)
			g.add(w.level, plan.Create, w.row, fields, passes.filledLast)
		case w.action == plan.Update:
			changed := s.ChangedFields(w.row)
			for _, released := range passes.releasedFirst {
				changed = withField(changed, released)
			}
			g.add(w.level, plan.Update, w.row, changed, passes.filledLast)
		case neededFirst[int32(position)]:
			g.add(w.level, plan.Delete, w.row, nil, nil)
		default:
			g.add(lateDeleteRank+w.level, plan.Delete, w.row, nil, nil)
		}
	}
	return g.inOrder()
}

// shareStatement reports whether two creates in one table have one shape.
func (s *scheduler) shareStatement(one, other *write) bool {
	placeholders := func(w *write) []int {
		if w.passes == nil {
			return nil
		}
		return w.passes.filledLast
	}
	return (s.Predecessors[one.row] == nil) == (s.Predecessors[other.row] == nil) &&
		slices.Equal(placeholders(one), placeholders(other)) &&
		slices.Equal(appendFieldsWithValues(nil, one.row), appendFieldsWithValues(nil, other.row))
}

func appendFieldsWithValues(fields []int, row *entity.Row) []int {
	for field, value := range row.FieldValues() {
		if !value.IsAbsent() {
			fields = append(fields, field)
		}
	}
	return fields
}

// deletesNeededFirst returns the positions of the deletes that an insert or an update waits for,
// directly or through other deletes.
func (s *scheduler) deletesNeededFirst() map[int32]bool {
	if len(s.decisions.DeletedBy) == 0 {
		return nil
	}
	needed := map[int32]bool{}
	var follow func(w *write)
	follow = func(w *write) {
		for _, wait := range w.waits {
			if other := &s.writes[wait.on]; other.action == plan.Delete && !needed[wait.on] {
				needed[wait.on] = true
				follow(other)
			}
		}
	}
	for position := range s.writes {
		if w := &s.writes[position]; w.action != plan.Delete {
			follow(w)
		}
	}
	return needed
}

type rankedStep struct {
	plan.Step
	rank int32
}

// grouper collects rows into steps. A step's shape is all that it has but its rows.
type grouper struct {
	pairing *plan.Pairing
	steps   []*rankedStep
	byShape map[string]*rankedStep
	shape   []byte
	// last is the step that took the last row, and so most likely takes the next.
	last *rankedStep
}

func (g *grouper) add(rank int32, action plan.Action, row *entity.Row, fields, placeholders []int) {
	shape := plan.Step{
		Action:       action,
		Table:        g.pairing.Catalog.Of(row),
		Fields:       fields,
		Placeholders: placeholders,
		MadeAgain:    action == plan.Create && g.pairing.Predecessors[row] != nil,
	}
	if g.last == nil || g.last.rank != rank || !sameShape(&g.last.Step, &shape) {
		g.last = g.stepFor(rank, shape)
	}
	g.last.Rows = append(g.last.Rows, row)
}

func sameShape(one, other *plan.Step) bool {
	return one.Action == other.Action && one.Table == other.Table && one.MadeAgain == other.MadeAgain &&
		slices.Equal(one.Fields, other.Fields) && slices.Equal(one.Placeholders, other.Placeholders)
}

// stepFor returns the step of a rank that has a shape, and adds it if there is none.
func (g *grouper) stepFor(rank int32, shape plan.Step) *rankedStep {
	g.shape = binary.AppendVarint(g.shape[:0], int64(rank))
	g.shape = append(g.shape, shape.Action[0])
	g.shape = binary.AppendUvarint(g.shape, uint64(shape.Table.Index))
	g.shape = appendList(g.shape, shape.Fields)
	g.shape = appendList(g.shape, shape.Placeholders)
	if shape.MadeAgain {
		g.shape = append(g.shape, 1)
	}
	step := g.byShape[string(g.shape)]
	if step == nil {
		step = &rankedStep{rank: rank, Step: shape}
		step.Fields = slices.Clone(shape.Fields)
		g.steps = append(g.steps, step)
		g.byShape[string(g.shape)] = step
	}
	return step
}

func appendList(shape []byte, fields []int) []byte {
	shape = binary.AppendUvarint(shape, uint64(len(fields)))
	for _, field := range fields {
		shape = binary.AppendUvarint(shape, uint64(field))
	}
	return shape
}

func (g *grouper) inOrder() []plan.Step {
	slices.SortStableFunc(g.steps, func(a, b *rankedStep) int { return cmp.Compare(a.rank, b.rank) })
	steps := make([]plan.Step, len(g.steps))
	for i, step := range g.steps {
		steps[i] = step.Step
	}
	return steps
}
