package survey

import (
	"regexp"
	"slices"

	"transport/internal/entity"
	"transport/internal/schema"
)

var (
	deletedName = regexp.MustCompile(`^(is_|date_)?(deleted|removed|discarded|trashed)(_(at|on|date|time|utc|flag))*$`)
	isNo        = regexp.MustCompile(`^(?i)(n|no|f|false|0)$`).MatchString
	isYes       = regexp.MustCompile(`^(?i)(y|yes|t|true|x|1)$`).MatchString
	// isNever matches the dates that stand for none in a column that cannot be NULL.
	isNever = regexp.MustCompile(`^(0000-00-00|(0001|1753|1900|1970)-01-01|9999-12-31)`).MatchString
)

// notDeleted returns the condition that the rows which are not soft-deleted meet, and the value that they have.
// The condition is nil for a table without such a column.
func notDeleted(table *schema.Table, rows *sample) (*test, []entity.Value) {
	column := firstNamed(table, deletedName, func(column *schema.Column) bool { return !column.Computed })
	if column == nil {
		return nil, nil
	}
	live := &test{column: column}
	var values []entity.Value
	if column.Nullable {
		live.values, values = []string{"null"}, []entity.Value{nil}
	}
	switch {
	case column.Type == entity.TypeBoolean:
		live.values, values = append(live.values, "false"), append(values, entity.Bool(false))
	case holdsWholeNumbers(column):
		live.values, values = append(live.values, "0"), append(values, entity.Int(0))
	default:
		for _, value := range rows.values[column] {
			switch text := value.String(); {
			case value.IsNull() || slices.ContainsFunc(values, value.Equal):
			case text == "" || isNo(text) || isNever(text):
				live.values, values = append(live.values, yamlValue(text)), append(values, value)
			case !holdsTimes(column) && !isYes(text) && !isTime(text):
				return nil, nil
			}
		}
	}
	if values == nil {
		return nil, nil
	}
	return live, values
}

func isTime(text string) bool {
	_, _, ok := entity.ParseTime(text)
	return ok
}
