package plan

import (
	"iter"
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/secret"
)

// Setting is a value of a new row that the user may give or change.
type Setting struct {
	// Row is the incoming row.
	Row   *entity.Row
	Table string
	// Key is the row's key as the source spells it.
	Key    entity.Key
	Column string
	Type   entity.Type
	// Value is nil for a secret.
	Value  entity.Value
	Secret bool
	// Missing is set where neither the source nor the user gave a value.
	Missing bool
	// Required is set where the column cannot be left out.
	Required bool
	Nullable bool
}

// NewRows yields the rows that the plan would create for an entity.
func (p *Plan) NewRows(e *Entity) iter.Seq[*entity.Row] {
	return func(yield func(*entity.Row) bool) {
		if e.Waiting || e.Action == Skipped || e.Intent == Unchanged {
			return
		}
		for row := range e.Incoming.Tree() {
			if p.Counterpart(row) == nil && !yield(row) {
				return
			}
		}
	}
}

// Settings yields the values that the user may give to an entity's new rows.
func (p *Plan) Settings(e *Entity) iter.Seq[Setting] {
	return func(yield func(Setting) bool) {
		if e.Mapping == nil && p.settingsOnlyInMapped {
			return
		}
		// Within one entity, all rows of a table have the same settable fields, unless a condition says otherwise.
		var table *entity.Table
		var fields []int
		var differ bool
		for row := range p.NewRows(e) {
			if row.Table != table || differ {
				table, fields, differ = row.Table, p.settableFields(row), differsByRow(row.Table)
			}
			for _, field := range fields {
				if !yield(p.Setting(row, field)) {
					return
				}
			}
		}
	}
}

// NoteSettableTables spares [Plan.Settings] its search where none but mapped entities can have any.
func (r *Rows) NoteSettableTables() {
	type tables struct{ incoming, source *entity.Table }
	seen := map[tables]bool{}
	var last tables
	for i, row := range r.Incoming {
		pair := tables{incoming: row.Table, source: r.Source[i].Table}
		if pair == last || seen[pair] || row.Table.Mapped {
			continue
		}
		seen[pair], last = true, pair
		for field, f := range row.Table.Fields {
			if f.Local || secret.InAnyRow(row.Table, field) || pair.source.FieldLike(row.Table, field) < 0 {
				return
			}
		}
	}
	r.settingsOnlyInMapped = true
}

func differsByRow(table *entity.Table) bool {
	return slices.ContainsFunc(table.Fields, func(f entity.Field) bool { return f.SecretWhen != nil || f.Forms != nil })
}

func (p *Plan) settableFields(row *entity.Row) []int {
	var fields []int
	for field := range row.Table.Fields {
		if p.Settable(row, field) {
			fields = append(fields, field)
		}
	}
	return fields
}

// Setting returns one field of an incoming row, which must be settable.
func (p *Plan) Setting(row *entity.Row, field int) Setting {
	column := p.Catalog.Of(row).Stored[field]
	value := row.Values.At(field)
	s := Setting{
		Row:      row,
		Table:    row.Table.Name,
		Key:      p.SourceKey(row),
		Column:   row.Table.Fields[field].Name,
		Type:     row.Table.Fields[field].Type,
		Secret:   secret.Is(row, field),
		Missing:  value.IsAbsent(),
		Required: !column.Optional(),
		Nullable: column.Nullable,
	}
	if !s.Secret {
		s.Value = value
	}
	return s
}

// SecretsSetInClear returns the settings that choices give as ordinary values, and that are secret all the same.
// That happens where another typed value makes the row meet a secret's condition.
func (p *Plan) SecretsSetInClear(c Choices) (settings []Setting) {
	isSet := map[string]bool{}
	nameOf := func(table string, key entity.Key, column string) string {
		return FoldedName(table, key) + "\x00" + strings.ToLower(column)
	}
	for _, v := range c.Values {
		for column := range v.Set {
			isSet[nameOf(v.Table, v.Key, column)] = true
		}
	}
	if len(isSet) == 0 {
		return nil
	}
	for _, e := range p.AllEntities() {
		for s := range p.Settings(e) {
			if s.Secret && isSet[nameOf(s.Table, s.Key, s.Column)] {
				settings = append(settings, s)
			}
		}
	}
	return settings
}

// Misfit says why a setting's column cannot hold its value. It is empty if the column can.
func (p *Plan) Misfit(s Setting) string {
	for _, blocker := range p.Blockers {
		misfit := blocker.Misfit
		if misfit != nil && blocker.Names[0].Incoming.N == s.Row.N && strings.EqualFold(misfit.Column, s.Column) {
			return misfit.Why
		}
	}
	return ""
}
