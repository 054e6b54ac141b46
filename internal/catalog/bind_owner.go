package catalog

import "slices"

// addOwner finds the references that the word owner names.
func (b *binder) addOwner(table *tableBinding) {
	for _, name := range table.spec.owners {
		if name.Text == "" {
			continue
		}
		column := b.findColumn(table.Schema, name)
		if column == nil {
			continue
		}
		field := table.fieldOf(column)
		switch {
		case field < 0 || table.Fields[field].To == nil:
			b.report.ownerNotReference(table, column)
		case table.Fields[field].Local:
			b.report.ownerLocal(table, column)
		case table.Mapped:
			b.report.ownerOfMapped(table)
		case !table.IsOwner(field):
			table.Owners = append(table.Owners, field)
		}
	}
}

// checkOwnerLoop reports a table whose owners lead back to it, and to no table of entities.
func (b *binder) checkOwnerLoop(table *tableBinding) {
	if leadsToEntities(table.Table, map[*Table]bool{}) {
		return
	}
	path := []string{table.Name}
	current := table.Table
	// The bound on the path ends a walk into a loop that this table is not part of.
	for len(path) <= len(b.tables) {
		current = current.OwnerLinks()[0].Target
		path = append(path, current.Name)
		if current == table.Table {
			b.report.ownerLoop(table, path)
			return
		}
	}
}

// leadsToEntities reports whether a table's rows can be entities, or parts of any. A table may own itself
// if the reference can be NULL, because that is a tree whose top has no owner.
func leadsToEntities(table *Table, seen map[*Table]bool) bool {
	if seen[table] {
		return false
	}
	seen[table] = true
	return !table.IsOwned() || slices.ContainsFunc(table.OwnerLinks(), func(link *Link) bool {
		return link.Target == table && link.Nullable() || leadsToEntities(link.Target, seen)
	})
}
