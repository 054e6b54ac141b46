// Package api is the management API: its messages, the [Client] that sends them, and
// [Local], which answers them. Pages and the CLI render the same messages.
package api

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/history"
	"transport/internal/importer"
	"transport/internal/plan"
)

// Detail says how much of each entity a plan spells out.
type Detail string

// The levels of detail.
const (
	AllRows Detail = "all"
	// ChangedRows only counts the rows of a new entity, of which there may be millions.
	ChangedRows Detail = "changed"
)

// rows describes as many of an entity's changes as the level asks for. A row that
// exists and moves into a new entity is always among them, as is one with a local reference.
func (d Detail) rows(intent plan.Action, changes []plan.RowChange) []RowChange {
	if d == ChangedRows && intent == plan.Create {
		changes = slices.DeleteFunc(changes, func(c plan.RowChange) bool {
			t := c.Row().Table
			return c.Action == plan.Create && !slices.ContainsFunc(t.RefFields, func(field int) bool { return t.Fields[field].Local && c.After.Ref(field) != nil })
		})
	}
	return Rows(changes)
}

// Plan is what an import or an undo would change, or did.
type Plan struct {
	Digest   string        `json:"digest"`
	Source   string        `json:"source"`
	Target   string        `json:"target"`
	Summary  plan.Summary  `json:"summary"`
	Entities []Entity      `json:"entities"`
	Mappings []Mapping     `json:"mappings"`
	Blockers []Blocker     `json:"blockers"`
	Secrets  []plan.Secret `json:"secrets"`
	Notes    []string      `json:"notes"`
	Undoes   int64         `json:"undoes,omitempty"`
	ImportID int64         `json:"import_id,omitempty"`
}

// Mapping is how a mapped row is resolved, with its values if it is created.
type Mapping struct {
	history.Mapping
	Values []Value     `json:"values,omitempty"`
	Rows   []RowChange `json:"changes,omitempty"`
}

// Entity is what happens to one entity.
type Entity struct {
	Table    string      `json:"table"`
	Key      entity.Key  `json:"key"`
	Action   plan.Action `json:"action"`
	Selected bool        `json:"selected"`
	// TargetKey is set where a mapping or a copy gives it another key here.
	TargetKey entity.Key  `json:"target_key,omitempty"`
	UsedBy    int         `json:"used_by,omitempty"`
	Drift     *Drift      `json:"drift,omitempty"`
	Rows      RowCounts   `json:"rows"`
	Changes   []RowChange `json:"changes,omitempty"`
	Values    []Value     `json:"values,omitempty"`
}

// Drift is what was changed in the target since an import left the entity.
type Drift struct {
	Import  int64       `json:"import_id"`
	Both    bool        `json:"bundle_changed_too"`
	Changes []RowChange `json:"changes"`
}

// Value is a value of a new row that belongs to the target.
type Value struct {
	Table  string     `json:"table"`
	Key    entity.Key `json:"key"`
	Column string     `json:"column"`
	// Value is left out where nothing gives one.
	Value Cell `json:"value,omitzero"`
}

// Blocker is one reason why a plan cannot be applied.
type Blocker struct {
	Kind  plan.BlockerKind `json:"kind"`
	Table string           `json:"table,omitempty"`
	Key   entity.Key       `json:"key,omitempty"`
	// Message gives the cause and the ways out, each with its flag if it has one.
	Message string `json:"message"`
}

// remedyFlags are the CLI's flags that carry remedies out. The API's messages name them, because
// the CLI prints what a server sends.
var remedyFlags = map[plan.RemedyKind]string{
	plan.MapRow:         "--map",
	plan.CreateRow:      "--create-missing",
	plan.DecideConflict: "--on-conflict",
	plan.DecideDrift:    "--on-drift",
	plan.AllowDeletes:   "--allow-deletes",
}

// Describe turns an outcome into a message. That shares no row with the plan, so the session can be zeroed.
func Describe(outcome importer.Outcome, target string, detail Detail) *Plan {
	p := outcome.Plan
	described := &Plan{
		Digest:   p.Digest,
		Source:   outcome.From,
		Target:   target,
		Summary:  p.Summary,
		Entities: make([]Entity, len(p.Entities)),
		Mappings: describeMappings(p),
		Blockers: make([]Blocker, len(p.Blockers)),
		Secrets:  neverNil(p.Secrets),
		Notes:    neverNil(p.Notes),
		Undoes:   outcome.Undoes,
		ImportID: outcome.ImportID,
	}
	for i, e := range p.Entities {
		described.Entities[i] = describeEntity(p, e, detail)
	}
	for i, b := range p.Blockers {
		described.Blockers[i] = Blocker{Kind: b.Kind, Table: b.Table, Key: b.Key, Message: b.MessageWith(remedyFlags)}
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
			mappings[i].Values = values(p, e)
			mappings[i].Rows = Rows(p.Changes(e))
		}
	}
	return mappings
}

func describeEntity(p *plan.Plan, e *plan.Entity, detail Detail) Entity {
	changes := p.Changes(e)
	described := Outline(e, changes)
	described.Values = values(p, e)
	described.Changes = detail.rows(e.Intent, changes)
	if e.Drift != nil {
		described.Drift.Changes = Rows(e.Drift.Changes)
	}
	return described
}

// Outline describes an entity without its rows.
func Outline(e *plan.Entity, changes []plan.RowChange) Entity {
	m := Entity{Table: e.Table, Key: e.Key, Action: e.Action, Selected: e.Selected, UsedBy: e.UsedBy, Rows: Count(changes)}
	if e.Incoming != nil && !e.Waiting {
		if here := e.Incoming.Key(); !slices.Equal(here, e.Key) {
			m.TargetKey = here
		}
	}
	if e.Drift != nil {
		m.Drift = &Drift{Import: e.Drift.Import, Both: e.Drift.Both}
	}
	return m
}

func values(p *plan.Plan, e *plan.Entity) []Value {
	var all []Value
	for s := range p.Settings(e) {
		v := Value{Table: s.Table, Key: s.Key, Column: s.Column}
		switch {
		case s.Missing:
		case s.Secret:
			v.Value = Cell{Kind: SecretCell}
		default:
			v.Value = cellOf(s.Value)
		}
		all = append(all, v)
	}
	return all
}

// Name names the entity as it is, or will be, in the target.
func (e Entity) Name() string {
	if e.TargetKey != nil {
		return e.TargetKey.String()
	}
	return e.Key.String()
}

// Words says which of the three cases a drift is.
func (d Drift) Words() string {
	if d.Both {
		return "changed here and in the bundle"
	}
	return "changed here only"
}
