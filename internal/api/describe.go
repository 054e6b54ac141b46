package api

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/history"
	"transport/internal/importer"
	"transport/internal/plan"
)

// remedyFlags are the CLI's flags that carry remedies out. The API's messages name them, because
// the CLI prints what a server sends.
var remedyFlags = map[plan.RemedyKind]string{
	plan.MapRow:           "--map",
	plan.CreateRow:        "--create-missing",
	plan.DecideConflict:   "--on-conflict",
	plan.DecideDrift:      "--on-drift",
	plan.AllowDeletes:     "--allow-deletes",
	plan.OverwriteSecrets: "--overwrite-secrets",
	plan.DecideRemoval:    "--on-drift, or `entities` in a choices file",
	plan.TakeSide:         "`take` in a choices file",
}

// describer turns rows into messages. The zero one is for a few rows, whose keys need not share memory.
type describer struct{ keys *entity.KeyCache }

// Describe turns an outcome into a message. That shares no row with the plan, so the session can be zeroed.
func Describe(outcome importer.Outcome, target string, detail Detail) *Plan {
	p := outcome.Plan
	described := describeWithoutEntities(outcome, target)
	described.Entities = make([]Entity, len(p.Entities))
	d := describer{keys: &entity.KeyCache{}}
	var changes []plan.RowChange
	if detail == Summary {
		for i, e := range p.Entities {
			changes = p.AppendChanges(changes[:0], e)
			described.Entities[i] = d.outline(e, changes)
		}
		if described.IsLong() {
			return described
		}
	}
	for i, e := range p.Entities {
		changes = p.AppendChanges(changes[:0], e)
		described.Entities[i] = d.entity(p, e, changes, detail)
	}
	return described
}

func describeWithoutEntities(outcome importer.Outcome, target string) *Plan {
	p := outcome.Plan
	described := &Plan{
		Digest:     p.Digest,
		Source:     outcome.From,
		Target:     target,
		Summary:    p.Summary,
		Mappings:   describeMappings(p),
		Blockers:   make([]Blocker, len(p.Blockers)),
		Secrets:    neverNil(p.Secrets),
		Notes:      neverNil(p.AllNotes()),
		Warnings:   p.Warnings,
		Altered:    p.Altered,
		AfterApply: p.AfterApply,
		Undoes:     outcome.Undoes,
		ImportID:   outcome.ImportID,
		Rehearsed:  outcome.Rehearsed,
		Signer:     outcome.Signer,
		RequestID:  outcome.RequestID,
		Emergency:  outcome.Emergency,
	}
	if outcome.Policy.IsOn() {
		described.Policy = &outcome.Policy
	}
	for i, b := range p.Blockers {
		message := b.MessageWith(remedyFlags)
		described.Blockers[i] = Blocker{Kind: b.Kind, Table: b.Table, Key: b.Key, Message: message, Cause: b.Cause}
	}
	return described
}

// neverNil copies a list. JSON would write a nil one as null.
func neverNil[T any](items []T) []T { return append([]T{}, items...) }

func describeMappings(p *plan.Plan) []Mapping {
	created := map[*plan.Mapping]*plan.Entity{}
	for _, e := range p.Created {
		created[e.Mapping] = e
	}
	mappings := make([]Mapping, len(p.Mappings))
	for i, recorded := range history.Mappings(p) {
		mappings[i].Mapping = recorded
		if e := created[p.Mappings[i]]; e != nil {
			mappings[i].Values = describeValues(p, e)
			mappings[i].Rows = Rows(p.Changes(e))
		}
	}
	return mappings
}

// DescribeEntity describes one entity of a plan with its rows.
func DescribeEntity(p *plan.Plan, e *plan.Entity, detail Detail) Entity {
	return describer{}.entity(p, e, p.Changes(e), detail)
}

func (d describer) entity(p *plan.Plan, e *plan.Entity, changes []plan.RowChange, detail Detail) Entity {
	described := d.outline(e, changes)
	described.Values = describeValues(p, e)
	described.Changes = d.rows(detail.listed(e.Intent, changes))
	if e.Drift != nil {
		described.Drift.Changes = d.rows(e.Drift.Changes)
	}
	if described.Merge != nil {
		described.Merge.Conflicts = describeConflicts(e.Merged.Conflicts)
	}
	return described
}

// Outline describes an entity without its rows.
func Outline(e *plan.Entity, changes []plan.RowChange) Entity { return describer{}.outline(e, changes) }

func (d describer) outline(e *plan.Entity, changes []plan.RowChange) Entity {
	outline := Entity{
		Table:    e.Table,
		Key:      e.Key,
		Action:   e.Action,
		Selected: e.Selected,
		UsedBy:   e.UsedBy,
		Removal:  describeRemoval(e.Removal),
		Rows:     Count(changes),
	}
	if e.Incoming != nil && !e.Waiting {
		if targetKey := d.keys.Of(e.Incoming); !targetKey.Equal(e.Key) {
			outline.TargetKey = targetKey
		} else if targetKey.Label() != "" {
			// The source's catalog may give no label.
			outline.Key = targetKey
		}
	}
	outline.Label = outline.KeyHere().Label()
	if e.Action == plan.Update && !d.keys.Of(e.Here).Equal(outline.KeyHere()) {
		outline.RenamedFrom = d.keys.Of(e.Here)
	}
	if e.Drift != nil {
		outline.Drift = &Drift{Import: e.Drift.Import, Both: e.Drift.Both, Removed: e.Drift.Removed}
		outline.Drift.CanMerge = e.CanMerge()
	}
	if e.IsMerged() {
		outline.Merge = &Merge{Base: e.Merged.Base}
	}
	return outline
}

func describeValues(p *plan.Plan, e *plan.Entity) []Value {
	var values []Value
	for setting := range p.Settings(e) {
		values = append(values, Value{
			Table:  setting.Table,
			Key:    setting.Key,
			Column: setting.Column,
			Value:  CellOfSetting(setting),
			Secret: setting.Secret,
		})
	}
	return values
}

// CellOfSetting returns the value of a new row as it may be shown.
func CellOfSetting(setting plan.Setting) Cell {
	switch {
	case setting.Missing:
		return Cell{Kind: NoCell}
	case setting.Secret:
		return Cell{Kind: SecretCell}
	}
	return cellOf(setting.Value)
}

// listed returns as many of an entity's changes as the level asks for.
func (d Detail) listed(intent plan.Action, changes []plan.RowChange) []plan.RowChange {
	switch {
	case d.countsNewRows() && intent == plan.Create:
		return slices.DeleteFunc(changes, onlyCounted)
	case d == Summary && intent == plan.Delete:
		return slices.DeleteFunc(changes, func(change plan.RowChange) bool { return change.Action == plan.Delete })
	}
	return changes
}

func (d Detail) countsNewRows() bool {
	return d == ChangedRows || d == Summary
}

// onlyCounted reports whether [ChangedRows] leaves out a change to a new entity. It keeps a row
// that exists and moves into the entity, and a row with a local reference.
func onlyCounted(change plan.RowChange) bool {
	if change.Action != plan.Create {
		return false
	}
	for edge := range change.After.Edges() {
		if edge.To != nil && change.After.Table.Fields[edge.Field].Local {
			return false
		}
	}
	return true
}
