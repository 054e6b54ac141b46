package catalog

import "transport/internal/entity"

// addOwner finds the reference that the word owner names.
func (b *binder) addOwner(table *tableBinding) {
	if table.spec.owner.Text == "" {
		return
	}
	column := b.findColumn(table.Schema, table.spec.owner)
	if column == nil {
		return
	}
	field := table.fieldOf(column)
	switch {
	case field < 0 || table.Fields[field].To == nil:
		b.report.ownerNotReference(table, column)
	case table.Fields[field].Local:
		b.report.ownerLocal(table, column)
	case table.Mapped:
		b.report.ownerOfMapped(table)
	default:
		table.Owner = field
	}
}

// checkOwnerLoop reports a table whose owners lead back to it. A table may own itself if the
// reference can be NULL, because that is a tree whose top has no owner.
func (b *binder) checkOwnerLoop(table *tableBinding) {
	path := []string{table.Name}
	current := table.Table
	// The bound on the path ends a walk into a loop that this table is not part of.
	for current.Owner != entity.NoOwner && len(path) <= len(b.tables) {
		link := current.Link(current.Owner)
		if link.Target == current && link.Nullable() {
			return
		}
		current = link.Target
		path = append(path, current.Name)
		if current == table.Table {
			b.report.ownerLoop(table, path)
			return
		}
	}
}
