package survey

import (
	"regexp"

	"transport/internal/entity"
	"transport/internal/schema"
)

var deletedName = regexp.MustCompile(`^(is_|date_)?(deleted|removed|discarded|trashed)(_(at|on|date|time|utc|flag))*$`)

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
	case !column.Nullable || (!holdsTimes(column) && !every(rows.texts(column), isTime)):
		return nil, nil
	}
	return live, values
}

func isTime(text string) bool {
	_, _, ok := entity.ParseTime(text)
	return ok
}
