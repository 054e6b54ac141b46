package web

import (
	"transport/internal/api"
	"transport/internal/plan"
	"transport/views"
)

// mostRowsNamed is how many new rows with one value in one column a report names. More are counted.
const mostRowsNamed = 10

// reportValues returns the values that new rows start with, each once for all the rows that have it.
// It only counts the secrets that nothing gives.
func reportValues(p *plan.Plan, detail api.Detail) (values []*views.StartingValue, unset api.UnsetSecrets) {
	type place struct {
		table, column, text string
		kind                api.CellKind
	}
	byPlace := map[place]*views.StartingValue{}
	for _, planned := range p.AllEntities() {
		for setting := range p.Settings(planned) {
			if setting.Secret && setting.Missing {
				unset.Add(setting.Table, setting.Column)
				continue
			}
			cell := api.CellOfSetting(setting)
			at := place{table: setting.Table, column: setting.Column, text: cell.Text, kind: cell.Kind}
			value := byPlace[at]
			if value == nil {
				value = &views.StartingValue{Table: setting.Table, Column: setting.Column, Value: cell}
				byPlace[at] = value
				values = append(values, value)
			}
			value.Rows++
			if value.Rows <= mostRowsNamed || detail == api.AllRows {
				value.Keys = append(value.Keys, setting.Row.Key().Readable())
			}
		}
	}
	return values, unset
}
