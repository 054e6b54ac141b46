package survey

import (
	"slices"

	"transport/internal/schema"
)

// observer looks at names and rows for what a database does not declare. A draft turns what it sees
// into words, and a check into findings.
type observer struct {
	*sampler
	// tables are the application's.
	tables []*schema.Table
	names  tableNames
	// inbound has the foreign keys that lead to each table.
	inbound map[*schema.Table][]*schema.ForeignKey
	// namedInbound is nil until [observer.referencesTo] has filled it.
	namedInbound map[*schema.Table][]*schema.ForeignKey
	allocators   []*allocator
	// scope returns the tables among which a value is looked for when no name says where it leads.
	scope func() []*schema.Table
	// keyOf returns the columns by which a condition spells a table's rows, or nil.
	keyOf func(*schema.Table) []*schema.Column
	// fields is nil until [observer.fieldTarget] has read the definitions.
	fields map[string]*schema.Table
}

func newObserver(rows *sampler, tables []*schema.Table) *observer {
	tables = slices.DeleteFunc(slices.Clone(tables), (*schema.Table).Own)
	o := &observer{
		sampler: rows,
		tables:  tables,
		names:   indexTableNames(tables),
		inbound: map[*schema.Table][]*schema.ForeignKey{},
	}
	for _, table := range tables {
		if found := asAllocator(table); found != nil {
			o.allocators = append(o.allocators, found)
		}
		for _, fk := range table.ForeignKeys {
			o.inbound[fk.To] = append(o.inbound[fk.To], fk)
		}
	}
	return o
}

// hiddenIDs is a column that seems to hold ids, although no foreign key says so.
type hiddenIDs struct {
	kind   string
	column *schema.Column
	forms  []form
	// evidence says in a few words why the forms lead where they do.
	evidence string
	// typeColumn says which table an id is of. It is set only for [TypedID] and [IDInSetting].
	typeColumn *schema.Column
	// spelledBy is the key by which the forms name the rows that typeColumn refers to, if it is a reference.
	spelledBy []*schema.Column
}

// form is one entry under references.
type form struct {
	// to is nil where the table is not known, and for an ordinary value.
	to       *schema.Table
	ordinary bool
	// isDoubtful is set where ordinary values often look the same. A finding asks, but a draft does not declare it.
	isDoubtful bool
	// perhaps has the tables that the values would fit, where to is not known.
	perhaps              []*schema.Table
	path, pattern, empty string
	when                 *test
}

// test is a condition on one column. Its values are YAML.
type test struct {
	column *schema.Column
	values []string
	not    bool
}

// hiddenIDsIn returns nil for a column that seems to be an ordinary value.
func (o *observer) hiddenIDsIn(table *schema.Table, rows *sample, column *schema.Column) *hiddenIDs {
	if column.Computed || column.Uncarried || firstWithColumn(table.ForeignKeys, column) != nil {
		return nil
	}
	if found := o.typedIDs(table, rows, column); found != nil {
		return found
	}
	if found := o.plainIDs(table, rows, column); found != nil {
		return found
	}
	return o.embeddedIDsIn(table, rows.with(column), column)
}

// embeddedIDsIn sees the ids that stand inside a column's values. Its forms quote none of those values.
func (o *observer) embeddedIDsIn(table *schema.Table, rows *sample, column *schema.Column) *hiddenIDs {
	if found := o.idsInJSON(table, rows, column); found != nil {
		return found
	}
	return o.idsInText(table, rows, column)
}

// borneOut returns the first of the named tables whose ids the values nearly all are, or nil.
func (o *observer) borneOut(named []namedTable, values []string) *schema.Table {
	for _, to := range named {
		if idColumn(to.Table) != nil && o.lookUp(to.Table, values).nearlyAll() {
			return to.Table
		}
	}
	return nil
}

// mostlyBorneOut allows for more ids whose rows were deleted, since no delete cascades into a text.
func (o *observer) mostlyBorneOut(named []namedTable, values []string) *schema.Table {
	for _, to := range named {
		if !to.plainly || idColumn(to.Table) == nil {
			continue
		}
		if seen := o.lookUp(to.Table, values); seen.found >= 2 && !seen.contradicts() {
			return to.Table
		}
	}
	return nil
}

// likeliest is [observer.borneOut], or else the first plainly named table that the values do not contradict.
func (o *observer) likeliest(named []namedTable, values []string) *schema.Table {
	if to := o.borneOut(named, values); to != nil {
		return to
	}
	for _, to := range named {
		if to.plainly && idColumn(to.Table) != nil && !o.lookUp(to.Table, values).contradicts() {
			return to.Table
		}
	}
	return nil
}

// byValues returns a form that leads to the one table which the values prove, or else lists those that they fit.
func (o *observer) byValues(values []string) form {
	var fitting, proven []*schema.Table
	numbers := every(values, isDigits)
	for _, table := range o.scope() {
		if ownID(table) == nil || isNumbered(table) != numbers {
			continue
		}
		found := o.lookUp(table, values)
		if found.nearlyAll() {
			fitting = append(fitting, table)
		}
		if found.proves() || (found.all() && every(values, isUUID)) {
			proven = append(proven, table)
		}
	}
	if len(proven) == 1 {
		return form{to: proven[0]}
	}
	return form{perhaps: fitting}
}

func firstWithColumn(references []*schema.ForeignKey, column *schema.Column) *schema.ForeignKey {
	for _, fk := range references {
		if slices.Contains(fk.Columns, column) {
			return fk
		}
	}
	return nil
}

// referencesTo returns the references of one column that lead to a table: the foreign keys, and the
// columns that are named after it.
func (o *observer) referencesTo(table *schema.Table) []*schema.ForeignKey {
	if o.namedInbound == nil {
		o.namedInbound = map[*schema.Table][]*schema.ForeignKey{}
		for _, from := range o.tables {
			for _, column := range from.Columns {
				if fk := o.referenceByName(from, column); fk != nil {
					o.namedInbound[fk.To] = append(o.namedInbound[fk.To], fk)
				}
			}
		}
	}
	all := slices.Concat(o.inbound[table], o.namedInbound[table])
	return slices.DeleteFunc(all, func(fk *schema.ForeignKey) bool { return len(fk.Columns) != 1 })
}

// referenceByName returns the undeclared reference that a column's name plainly suggests, or nil.
func (o *observer) referenceByName(from *schema.Table, column *schema.Column) *schema.ForeignKey {
	stem, _ := idStem(column.Name)
	if stem == "" || firstWithColumn(from.ForeignKeys, column) != nil {
		return nil
	}
	for _, to := range o.targetsFor(from, column, stem, o.names.endingOf(stem, from)) {
		if to.plainly {
			columns := []*schema.Column{column}
			return &schema.ForeignKey{From: from, Columns: columns, To: to.Table, ToColumns: to.PrimaryKey}
		}
	}
	return nil
}
