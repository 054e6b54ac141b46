package plan

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"transport/internal/entity"
	"transport/internal/fault"
)

// Setting is a value of a new row that the user may give or change.
type Setting struct {
	Table  string
	Key    entity.Key // the row's, as the source has it
	Column string
	Type   entity.Type
	Value  entity.Value // nil for a secret
	Secret bool
	// Missing is set where neither the bundle nor the user gave a value.
	Missing bool
	// Required is set where the column cannot be left out.
	Required bool
	Nullable bool
}

// settable reports whether a field's value belongs to the target.
func (d *Draft) settable(row *entity.Row, field int) bool {
	f := row.Table.Fields[field]
	if f.To != nil || row.Table.InKey(field) {
		return false
	}
	return f.Local || f.Secret || row.Root().Table.Mapped || d.source.Set.Rows[row.N].Table.Field(f.Name) < 0
}

// newRows yields the rows that the plan would create for an entity.
func (d *Draft) newRows(e *Entity) iter.Seq[*entity.Row] {
	return func(yield func(*entity.Row) bool) {
		if e.After == nil || e.Waiting || e.Action == Skipped || e.Intent == Unchanged {
			return
		}
		for row := range e.After.Tree() {
			if d.nodes[row.N].match == nil && !yield(row) {
				return
			}
		}
	}
}

// Settings yields the values that the user may give to an entity's new rows.
func (p *Plan) Settings(e *Entity) iter.Seq[Setting] {
	d := p.draft
	return func(yield func(Setting) bool) {
		fields := map[*entity.Table][]int{}
		for row := range d.newRows(e) {
			if _, known := fields[row.Table]; !known {
				fields[row.Table] = slices.DeleteFunc(allFields(row.Table), func(field int) bool { return !d.settable(row, field) })
			}
			for _, field := range fields[row.Table] {
				if !yield(d.setting(row, field)) {
					return
				}
			}
		}
	}
}

func allFields(t *entity.Table) []int {
	fields := make([]int, len(t.Fields))
	for i := range fields {
		fields[i] = i
	}
	return fields
}

func (d *Draft) setting(row *entity.Row, field int) Setting {
	f, column, v := row.Table.Fields[field], d.catalog.Of(row).Stored[field], row.Values.At(field)
	s := Setting{
		Table: row.Table.Name, Key: d.sourceKey(row), Column: f.Name, Type: f.Type, Secret: f.Secret,
		Missing: v.IsAbsent(), Required: !column.Optional(), Nullable: column.Nullable,
	}
	if !f.Secret {
		s.Value = v
	}
	return s
}

func (d *Draft) readValues(v ValueChoice) error {
	row, err := d.chosen(v.Table, v.Key)
	if err != nil {
		return err
	}
	if _, twice := d.values[row]; twice {
		return fault.New(fault.Usage, "%s has values in two places of the choices. Join them.", d.name(row))
	}
	check := func(column string, secret bool) error {
		switch field := row.Table.Field(column); {
		case field < 0 || row.Stub || !d.settable(row, field):
			return fault.New(fault.Usage, "The column %q of %s cannot be set. Values are for new mapped rows, and for the local and secret columns of other new rows.", column, d.name(row))
		case row.Table.Fields[field].Secret != secret:
			return fault.New(fault.Usage, "Secret columns go under `secrets`, and others under `set`. Move %s of %s.", column, d.name(row))
		}
		return nil
	}
	for _, column := range slices.Sorted(maps.Keys(v.Set)) {
		if err := check(column, false); err != nil {
			return err
		}
	}
	for _, column := range slices.Sorted(maps.Keys(v.Secrets)) {
		if v.Secrets[column].File != "" {
			return fault.New(fault.Usage, "The secret %s of %s names a file, and a server opens no path. Send it as {value: TEXT}.", column, d.name(row))
		}
		if err := check(column, true); err != nil {
			return err
		}
	}
	d.values[row] = v
	return nil
}

// supply puts a value in the place of the source's, and of what was wrong with that.
func (d *Draft) supply(row *entity.Row, field int, v entity.Value) {
	if flaws := d.flaws[row]; flaws != nil {
		d.flaws[row] = slices.DeleteFunc(flaws, func(f flaw) bool { return f.field == field })
	}
	if f := row.Table.Fields[field]; f.To != nil {
		row.Refs[f.Ref] = nil
		d.set(row, field, nil)
		return
	}
	d.set(row, field, d.fitted(row, field, v, ""))
}

// start gives a new row the values that belong here.
func (d *Draft) start(row *entity.Row) {
	t := d.catalog.Of(row)
	if d.undo == nil {
		for field, v := range t.OnCreate {
			d.supply(row, field, v)
		}
	}
	chosen := d.values[row]
	for column, part := range chosen.Set {
		var v entity.Value
		if !part.Null {
			v = entity.Text(part.Text)
		}
		d.supply(row, t.Field(column), v)
	}
	for column, secret := range chosen.Secrets {
		v := entity.Text(secret.Value)
		d.supply(row, t.Field(column), v)
		clear(v)
	}
}

// keep leaves an existing row the secrets that it has, unless the user consented.
func (d *Draft) keep(row, have *entity.Row) {
	if _, given := d.values[row]; given {
		d.plan.Notes = append(d.plan.Notes, fmt.Sprintf("%s exists here already, so the values chosen for it are not used.", d.name(row)))
	}
	if row.Root().Table.Mapped {
		return
	}
	for field, f := range row.Table.Fields {
		if !f.Secret || f.Local {
			continue
		}
		old, v := have.Values.At(field), row.Values.At(field)
		if v.IsAbsent() || old.IsNull() || f.Type.Same(old, v) {
			continue
		}
		e := d.nodes[row.N].entity
		d.secrets[e] = append(d.secrets[e], Secret{Table: row.Table.Name, Key: have.Key(), Column: f.Name, Replaced: d.choices.OverwriteSecrets})
		if !d.choices.OverwriteSecrets {
			d.set(row, field, entity.Absent())
		}
	}
}

// checkColumns blocks a new row that lacks a value which the target requires.
func (d *Draft) checkColumns(e *Entity, row *entity.Row) {
	t, rest := d.catalog.Of(row), row.Values
	for field, f := range t.Fields {
		var v entity.Value
		switch v, rest = rest.Cut(); {
		case f.To != nil && row.Refs[f.Ref] == nil && v.IsNull() && !t.Link(field).Nullable():
			d.block(e, ValueDoesNotFit, "%s: the reference %s is NULL, which the column does not allow. Set it in the source, or skip the entity.", d.name(row), f.Name)
		case !v.IsAbsent() || t.Stored[field].Optional() && !t.InKey(field):
		case f.Secret:
			d.block(e, MissingSecret, "%s is new and needs its secret %s, which the bundle does not have. Supply it in the Map step or a choices file, or export with secrets.", d.name(row), f.Name)
		default:
			d.block(e, ColumnMismatch, "New rows need a value for %s.%s, which the bundle lacks. Give the column a default, supply the values, or add the column in the source and export again.", t.Name, f.Name)
		}
	}
	for _, c := range t.Unfilled {
		if at := slices.Index(t.Stored, c); d.undo == nil || at < 0 || row.Values.At(at).IsAbsent() {
			d.block(e, ColumnMismatch, "New rows need a value for %s.%s, which has no default and does not travel, being ignored, an id or what other rows refer to. Give it a default, or in the catalog set `new_id`, add it to `key` or take it out of `ignore`.", t.Name, c.Name)
		}
	}
}
