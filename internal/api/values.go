package api

import (
	"strings"

	"transport/internal/entity"
	"transport/internal/plan"
)

// StartingValue is a value that new rows have in one column.
type StartingValue struct {
	Table, Column string
	Value         Cell
	// Keys are those of the first of the Rows that have it.
	Keys []string
	Rows int
}

// Where names the rows that have the value.
func (v StartingValue) Where() string {
	keys := strings.Join(v.Keys, ", ")
	if more := v.Rows - len(v.Keys); more > 0 {
		return entity.Number(v.Rows) + " rows: " + keys + ", and " + entity.Number(more) + " more"
	}
	return keys
}

// mostRowsNamed is how many new rows with one value in one column a report names. More are counted.
const mostRowsNamed = 10

// StartingValues returns the values that new rows start with, each once for all the rows that have it.
// It only counts the secrets that nothing gives.
func StartingValues(p *plan.Plan, detail Detail) (values []*StartingValue, unset UnsetSecrets) {
	type place struct {
		table, column, text string
		kind                CellKind
	}
	byPlace := map[place]*StartingValue{}
	for _, planned := range p.AllEntities() {
		for setting := range p.Settings(planned) {
			if setting.Secret && setting.Missing {
				unset.Add(setting.Table, setting.Column)
				continue
			}
			cell := CellOfSetting(setting)
			at := place{table: setting.Table, column: setting.Column, text: cell.Text, kind: cell.Kind}
			value := byPlace[at]
			if value == nil {
				value = &StartingValue{Table: setting.Table, Column: setting.Column, Value: cell}
				byPlace[at] = value
				values = append(values, value)
			}
			value.Rows++
			if value.Rows <= mostRowsNamed || detail == AllRows {
				value.Keys = append(value.Keys, setting.Row.Key().Readable())
			}
		}
	}
	return values, unset
}
