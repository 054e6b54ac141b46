package api

// A catalog may mark a column as secret after a review was stored. Its values are then hidden as they are read.

func (r *Review) hide(table, column string, cells ...*Cell) {
	for _, cell := range cells {
		if cell.Kind == TextCell && r.isSecret(table, column) {
			*cell = Cell{Kind: SecretCell}
		}
	}
}

func (r *Review) hideSecrets() {
	if r.isSecret == nil {
		return
	}
	for _, value := range r.Values {
		r.hide(value.Table, value.Column, &value.Value)
	}
	for _, mapping := range r.Plan.Mappings {
		r.hideInValues(mapping.Values)
		r.hideInRows(mapping.Rows)
	}
}

func (r *Review) hideSecretsOf(e *Entity) {
	if r.isSecret == nil {
		return
	}
	r.hideInValues(e.Values)
	r.hideInRows(e.Changes)
	if e.Drift != nil {
		r.hideInRows(e.Drift.Changes)
	}
	if e.Merge == nil {
		return
	}
	for i := range e.Merge.Conflicts {
		conflict := &e.Merge.Conflicts[i]
		r.hide(conflict.Table, conflict.Column, &conflict.Base, &conflict.Here, &conflict.Bundle)
		r.hideInRows(conflict.ChangesHere)
		r.hideInRows(conflict.ChangesInBundle)
	}
}

func (r *Review) hideInValues(values []Value) {
	for i := range values {
		r.hide(values[i].Table, values[i].Column, &values[i].Value)
	}
}

func (r *Review) hideInRows(rows []RowChange) {
	for _, row := range rows {
		for i := range row.Columns {
			column := &row.Columns[i]
			r.hide(row.Table, column.Name, &column.Before, &column.After)
		}
	}
}
