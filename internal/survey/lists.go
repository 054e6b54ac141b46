package survey

import (
	"regexp"
	"slices"

	"transport/internal/schema"
)

var (
	// orderName matches a column that gives a row's place among its owner's.
	orderName = regexp.MustCompile(`^(position|pos|ordinal|order|seq|sequence|rank|idx|index|step|no|sort|` +
		`(sort|display|step|line|run|seq|sequence)_?(order|key|index|no|number))$`)
	// sequenceName matches the tables whose rows mean something by their order.
	sequenceName = regexp.MustCompile(`(step|stage|line|condition|operation|instruction)s?$`)
)

func isOrder(column *schema.Column) bool {
	return holdsWholeNumbers(column) && nameIs(column, orderName)
}

// placeIn returns the order of a list if a key has nothing else beside the owner, or nil.
func (d *drafter) placeIn(table *tableDraft, rows *sample, key []*schema.Column) *schema.Column {
	order := d.listOrder(table, rows)
	isPlaceOrOwner := func(column *schema.Column) bool {
		return column == order || slices.Contains(table.ownerColumns(), column)
	}
	if slices.Contains(key, order) && every(key, isPlaceOrOwner) {
		return order
	}
	return nil
}

// plainlyAList returns the order of rows that should be a list even if they have names, and the reason.
func (d *drafter) plainlyAList(table *tableDraft, rows *sample) (*schema.Column, string) {
	order := d.listOrder(table, rows)
	switch {
	case order == nil:
		return nil, ""
	case order != ownID(table.Table) && len(filledNames(table, rows)) == 0:
		return order, "an owner's rows have an order and no names"
	case order != ownID(table.Table):
		return nil, ""
	case d.isEmbeddedIn(table, table.owners[0]):
		return order, "the owner's text names these rows by id alone"
	case sequenceName.MatchString(snakeCase(table.Name)):
		return order, "by its name the order matters, and only the id gives one"
	default:
		return nil, ""
	}
}

// listOrder returns the column that could order a table's rows as a list, or nil if they cannot be one.
func (d *drafter) listOrder(table *tableDraft, rows *sample) *schema.Column {
	if table.owners == nil || len(table.PrimaryKey) == 0 {
		return nil
	}
	first := table.owners[0]
	if !first.required && len(table.owners) == 1 && (rows.filled(first.columns[0]) < rows.rows || rows.rows == 0) {
		return nil
	}
	order := firstNamed(table.Table, orderName, func(column *schema.Column) bool {
		isPlain := table.linkOf(column) == nil && idColumn(table.Table) != column
		return isOrder(column) && isPlain && d.usableInKey(table, column) && !d.isReferredTo(table, column)
	})
	if id := ownID(table.Table); order == nil && isNumbered(table.Table) && table.linkOf(id) == nil && !id.Computed {
		return id
	}
	return order
}
