// Package schedule is the planner's last stage. It orders the writes so that none breaks a
// constraint on the way, and joins like writes into steps.
//
// Each write waits for some others: for a row that it refers to, or for a unique value to be given
// up. Where writes wait for each other in a cycle, a field gets a placeholder in an extra pass.
package schedule

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/decide"
)

// write is the change of one row.
type write struct {
	// row is an incoming row, or the target's for a delete.
	row    *entity.Row
	action plan.Action
	waits  []wait
	// passes is set only on a write that breaks a cycle.
	passes *extraPasses
	// level is higher than that of every write which this one waits for.
	level int32
}

// sets reports whether a write touches a field. An update touches only those that changed.
func (w *write) sets(field int, changed []int) bool {
	return w.action != plan.Update || slices.Contains(changed, field)
}

// extraPasses are the fields of a write that hold a placeholder for a while.
type extraPasses struct {
	// releasedFirst get a placeholder before all other writes, which frees their old values.
	releasedFirst []int
	// filledLast get a placeholder in the write itself, and their values after all other writes.
	filledLast []int
}

// wait is one write's need for another to come first. It is kept small, since most rows have one.
type wait struct {
	// on is the position of the other write.
	on int32
	// field is the field whose placeholder would end the wait, by the means that cycleBreak names.
	field      int16
	cycleBreak cycleBreak
	// fieldOfOther is set if that field is the other write's, which holds a value that this write
	// needs gone. Otherwise it is this write's reference to the other's row.
	fieldOfOther bool
	// forID is set if the other write only needs to get the lower id, which it can within one statement.
	forID bool
}

// scheduler is the state of one run of the stage.
type scheduler struct {
	*plan.Pairing
	decisions *decide.Result
	writes    []write
	// These have the position of each row's write, or noWrite. That of the target ends after its last written row.
	writeOfIncoming, writeOfTarget []int32
	waitLists                      entity.Slab[wait]
}

const noWrite = -1

// Writes returns the steps that carry the decisions out, or else the cycles that nothing can break.
// No other stage may have blocked an entity.
func Writes(pairing *plan.Pairing, decisions *decide.Result) ([]plan.Step, plan.Findings) {
	s := &scheduler{Pairing: pairing, decisions: decisions}
	s.listWrites()
	for i := range s.writes {
		s.waitForReferences(int32(i))
	}
	s.waitForUniqueValues()
	s.waitForLowerIDs()
	if found := s.breakCycles(); len(found.Blocked) > 0 {
		return nil, found
	}
	return s.steps(), plan.Findings{}
}

func (s *scheduler) listWrites() {
	most := len(s.decisions.DeletedBy)
	for range s.decisions.RowsToWrite() {
		most++
	}
	s.writes = make([]write, 0, most)
	s.writeOfIncoming = slices.Repeat([]int32{noWrite}, len(s.Incoming))

	for _, row := range s.decisions.RowsToWrite() {
		position := int32(len(s.writes))
		action := plan.Create
		if here := s.Match(row); here != nil {
			if len(s.ChangedFields(row)) == 0 {
				continue
			}
			action = plan.Update
			s.setWriteOfTarget(here, position)
		}
		s.writeOfIncoming[row.N] = position
		s.writes = append(s.writes, write{row: row, action: action})
	}
	for _, e := range s.decisions.Entities {
		for _, here := range e.Deleted {
			s.setWriteOfTarget(here, int32(len(s.writes)))
			s.writes = append(s.writes, write{row: here, action: plan.Delete})
		}
	}
}

func (s *scheduler) setWriteOfTarget(here *entity.Row, position int32) {
	for len(s.writeOfTarget) <= int(here.N) {
		s.writeOfTarget = append(s.writeOfTarget, noWrite)
	}
	s.writeOfTarget[here.N] = position
}

func (s *scheduler) addWait(waiter int32, w wait) {
	waits := &s.writes[waiter].waits
	if *waits == nil {
		*waits = s.waitLists.Take(2)[:0]
	}
	*waits = append(*waits, w)
}

// waitForReferences orders a write against those of the rows that it starts or stops referring to.
func (s *scheduler) waitForReferences(position int32) {
	w := &s.writes[position]
	var changed []int
	if w.action == plan.Update {
		changed = s.ChangedFields(w.row)
	}
	for _, field := range w.row.Table.RefFields {
		if !w.sets(field, changed) {
			continue
		}
		if w.action != plan.Create {
			s.releaseOldReference(position, field)
		}
		if to := w.row.Ref(field); w.action != plan.Delete && to != nil {
			s.waitForNewReference(position, entity.Edge{Field: field, To: to})
		}
	}
	// No database checks an id within a text, so giving one up needs no order.
	if w.action != plan.Delete && w.row.Embedded != nil {
		s.waitForEmbeddedReferences(position, changed)
	}
}

// waitForEmbeddedReferences orders a write against those of the rows whose ids it puts into texts.
func (s *scheduler) waitForEmbeddedReferences(position int32, changed []int) {
	w := &s.writes[position]
	for edge := range w.row.DistinctEdges() {
		if edge.Embedded && w.sets(edge.Field, changed) {
			s.waitForNewReference(position, edge)
		}
	}
}

// waitForLowerIDs makes the new rows of a list be inserted in its order, wherever their ids are to keep that.
func (s *scheduler) waitForLowerIDs() {
	type list struct {
		owner *entity.Row
		table *entity.Table
	}
	lastCreated := map[list]int32{}
	for position := range s.writes {
		row := s.writes[position].row
		if !row.Table.IsList() || s.writes[position].action != plan.Create {
			continue
		}
		table, in := s.Catalog.Of(row), list{owner: row.Owner(), table: row.Table}
		previous, found := lastCreated[in]
		if found && table.HasRisingIDs() && table.Tie(s.writes[previous].row, row) && !row.Brings(table.Identity[0]) {
			s.addWait(int32(position), wait{on: previous, cycleBreak: unbreakable, forID: true})
		}
		lastCreated[in] = int32(position)
	}
}

// releaseOldReference makes the row that a write stops referring to wait for that write, if the
// row is deleted or gets another value to be referred to by.
func (s *scheduler) releaseOldReference(position int32, field int) {
	row := s.writes[position].row
	referred := s.Stored(row).Ref(field)
	if referred == nil || int(referred.N) >= len(s.writeOfTarget) {
		return
	}
	other := s.writeOfTarget[referred.N]
	if other == noWrite || other == position {
		return
	}
	if s.writes[other].action == plan.Delete || s.ChangesReferredField(s.writes[other].row) {
		how := breakOfReference(s.Catalog.Of(row), field)
		s.addWait(other, wait{on: position, field: int16(field), cycleBreak: how, fieldOfOther: true})
	}
}

// waitForNewReference makes a write wait for the row that it starts referring to, if that row is
// created or gets another value to be referred to by.
func (s *scheduler) waitForNewReference(position int32, edge entity.Edge) {
	other := s.writeOfIncoming[edge.To.N]
	if other == noWrite {
		return
	}
	if s.Match(edge.To) != nil && !s.ChangesReferredField(edge.To) {
		return
	}
	table := s.Catalog.Of(s.writes[position].row)
	var how cycleBreak
	switch {
	case edge.Embedded:
		how = byBlank
	case table.InKey(edge.Field):
		// A new row's id is read back by its key, so the key must be whole from the start.
		how = unbreakable
	default:
		how = breakOfReference(table, edge.Field)
	}
	s.addWait(position, wait{on: other, field: int16(edge.Field), cycleBreak: how})
}
