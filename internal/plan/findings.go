package plan

import (
	"slices"

	"transport/internal/entity"
)

// Findings are the blockers that a stage has found, and the entities that cannot be written.
type Findings struct {
	Blockers []Blocker
	Blocked  []*Entity

	// listed has the message of each of Blockers.
	listed map[string]bool
}

// Block stops an entity for a reason. A reason that stops several entities is listed once.
func (f *Findings) Block(e *Entity, b Blocker) {
	b.Table, b.Key = e.Table, e.Key
	f.Stop(e)
	f.list(b)
}

// Stop stops an entity for a reason that is listed under another.
func (f *Findings) Stop(e *Entity) { f.Blocked = append(f.Blocked, e) }

// Add appends the findings of a later stage.
func (f *Findings) Add(later Findings) {
	f.Blocked = append(f.Blocked, later.Blocked...)
	for _, b := range later.Blockers {
		f.list(b)
	}
}

func (f *Findings) list(b Blocker) {
	message := b.Message()
	if f.listed[message] {
		return
	}
	if f.listed == nil {
		f.listed = map[string]bool{}
	}
	f.listed[message] = true
	f.Blockers = append(f.Blockers, b)
}

// Problem is something wrong with one incoming row. It is found before anything is decided, and
// blocks the plan only if the row turns out to be imported or needed.
type Problem struct {
	Blocker
	// Field is the field whose value is wrong, or WholeRow.
	Field int
}

// WholeRow is the Field of a problem that is not about one value.
const WholeRow = -1

// Problems holds the problems of incoming rows, by the position of each row.
// Its methods never write to a row's earlier list, so a shallow copy can be changed safely.
type Problems map[int32][]Problem

// Of returns a row's problems in the order in which they were found.
func (p Problems) Of(row *entity.Row) []Problem { return p[row.N] }

// Add notes a problem of a row.
func (p Problems) Add(row *entity.Row, field int, b Blocker) {
	p[row.N] = append(slices.Clip(p[row.N]), Problem{Blocker: b, Field: field})
}

// Forget drops the problems of one field, whose value has been replaced.
func (p Problems) Forget(row *entity.Row, field int) {
	if problems := p[row.N]; problems != nil {
		p[row.N] = slices.DeleteFunc(slices.Clone(problems), func(old Problem) bool { return old.Field == field })
	}
}
