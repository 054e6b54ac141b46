package survey

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/schema"
	"transport/internal/secret"
)

// The kinds of finding.
const (
	UndeclaredID   = "undeclared_id"
	TypedID        = "typed_id"
	IDInSetting    = "id_in_setting"
	IDInJSON       = "id_in_json"
	IDInText       = "id_in_text"
	UncoveredRows  = "uncovered_rows"
	SurrogateKey   = "surrogate_key"
	PlaceAsKey     = "place_as_key"
	ReferredColumn = "referred_column"
	TreeColumns    = "tree_columns"
	RowCount       = "row_count"
	Allocator      = "allocator"
	SoftDelete     = "soft_delete"
	SecretColumn   = "secret_column"
	SecretRows     = "secret_rows"
)

// Finding is something in the tables or their data that the catalog seems to have missed.
type Finding struct {
	Kind, Table, Column string
	// Line is where the catalog file lists the table.
	Line int
	// Message says what was seen and what to write. It holds no value that may be secret.
	Message string
}

// Findings returns what a catalog seems to have missed, in the order of its lines. It reads a bounded
// sample, and of no other columns than an export reads.
func Findings(ctx context.Context, tx *database.Tx, bound *catalog.Catalog) ([]Finding, error) {
	return findings(ctx, tx, bound, false)
}

// FindingsFromAllTables is [Findings] with a look at tables outside the catalog too, which makes its advice
// more exact. It fails if the account may not read one that it needs.
func FindingsFromAllTables(ctx context.Context, tx *database.Tx, bound *catalog.Catalog) ([]Finding, error) {
	return findings(ctx, tx, bound, true)
}

// auditor holds what an observer sees against what a catalog says.
type auditor struct {
	*observer
	listed map[*schema.Table]*catalog.Table
	// counters has the columns that new_id counts in. They hold ids, and refer to no row.
	counters map[*schema.Column]bool
	found    []Finding
}

func findings(ctx context.Context, tx *database.Tx, bound *catalog.Catalog, readsOutside bool) ([]Finding, error) {
	inspected, err := tx.Inspect(ctx)
	if err != nil {
		return nil, err
	}
	a := &auditor{listed: map[*schema.Table]*catalog.Table{}, counters: map[*schema.Column]bool{}}
	for _, counter := range bound.ListedCounters() {
		a.counters[counter.Column] = true
	}
	// The catalog may have been bound in another transaction, and then has its own descriptions of its tables.
	var tables []*schema.Table
	isListed := map[string]bool{}
	for _, table := range bound.Tables {
		a.listed[table.Schema] = table
		isListed[table.Schema.Label()] = true
		tables = append(tables, table.Schema)
	}
	scope := slices.Clone(tables)
	for _, table := range inspected.Tables {
		if !isListed[table.Label()] {
			tables = append(tables, table)
		}
	}
	mayRead := func(table *schema.Table) bool { return readsOutside || a.listed[table] != nil }
	a.observer = newObserver(&sampler{
		ctx: ctx, tx: tx, mayRead: mayRead, mayReadColumn: a.mayReadColumn, withholds: a.isDeclaredSecret,
	}, tables)
	a.scope = func() []*schema.Table { return scope }
	a.keyOf = a.plainKey
	for _, table := range bound.Tables {
		a.audit(table)
	}
	if a.err != nil {
		return nil, a.err
	}
	return a.found, nil
}

func (a *auditor) mayReadColumn(table *schema.Table, column *schema.Column) bool {
	if looksSecret(table, column) {
		return false
	}
	listed := a.listed[table]
	return listed == nil || slices.Contains(listed.Stored, column)
}

func (a *auditor) isDeclaredSecret(table *schema.Table, column *schema.Column) bool {
	listed := a.listed[table]
	if listed == nil {
		return false
	}
	at := slices.Index(listed.Stored, column)
	return at >= 0 && at < len(listed.Fields) && secret.InAnyRow(listed.Table, at)
}

// plainKey returns a table's key if that has no references. For a table outside the catalog it is a guess.
func (a *auditor) plainKey(table *schema.Table) []*schema.Column {
	listed := a.listed[table]
	if listed == nil {
		return plainNames(table)
	}
	if slices.ContainsFunc(listed.Key, func(field int) bool { return listed.Fields[field].To != nil }) {
		return nil
	}
	return listed.Columns(listed.KeyColumns)
}

func (a *auditor) add(kind string, table *catalog.Table, column *schema.Column, message string) {
	a.found = append(a.found, Finding{
		Kind: kind, Table: table.Name, Column: column.Name, Line: table.Line, Message: entity.Visible(message),
	})
}

func (a *auditor) audit(table *catalog.Table) {
	rows := a.visibleRows(table)
	a.auditKey(table, rows)
	a.auditIdentity(table)
	a.auditPlaceAsKey(table)
	a.auditReferredColumns(table)
	a.auditNewID(table)
	a.auditSoftDelete(table, rows)
	a.auditCoverage(table)
	tree := a.treeColumns(table.Schema, rows)
	copied := slices.DeleteFunc(slices.Clone(tree), func(column *schema.Column) bool {
		return !isCopied(table, column) || table.Declares(column)
	})
	if len(copied) > 0 {
		a.add(TreeColumns, table, copied[0], adviseOnTree(table.Name, copied))
	}
	for _, column := range table.Schema.Columns {
		if isCopied(table, column) && !slices.Contains(tree, column) && !a.counters[column] {
			a.auditIDs(table, rows, column)
			a.auditCount(table, rows, column)
		}
		a.auditSettings(table, rows, column)
		a.auditSecrets(table, rows, column)
	}
}

// visibleRows returns a table's sample without the rows that its where surely hides.
func (a *auditor) visibleRows(table *catalog.Table) *sample {
	rows := a.sampleOf(table.Schema)
	if len(table.Where) == 0 {
		return rows
	}
	cells := a.cellsOf(table, rows)
	return rows.only(func(row int) bool { return table.Where.Judge(cells.in(row)) != entity.Fails })
}

// valueField returns the field of a column that travels and is no reference, or -1.
func valueField(table *catalog.Table, column *schema.Column) int {
	field := table.PlaceOf(column)
	if field < 0 || field >= len(table.Fields) || table.Fields[field].To != nil {
		return -1
	}
	return field
}

// ordinaryField is [valueField] that also takes a reference whose forms let some rows have ordinary values.
func ordinaryField(table *catalog.Table, column *schema.Column) int {
	field := table.PlaceOf(column)
	if field >= 0 && field < len(table.Fields) && table.Fields[field].Forms.AllowOrdinary() {
		return field
	}
	return valueField(table, column)
}

// isCopied reports whether a new row gets the source's value of a column as it stands.
func isCopied(table *catalog.Table, column *schema.Column) bool {
	field := valueField(table, column)
	_, startsAnew := table.OnCreate[field]
	return field >= 0 && !startsAnew
}

func (a *auditor) auditIDs(table *catalog.Table, rows *sample, column *schema.Column) {
	if table.Declares(column) && findersOf(table.PathsAndPatterns(column)) == nil {
		return
	}
	a.addIDs(table, rows, a.hiddenIDsIn(table.Schema, rows, column))
}

// addIDs adds a finding about the ids that the column's paths and patterns do not find, if there are any.
func (a *auditor) addIDs(table *catalog.Table, rows *sample, found *hiddenIDs) {
	if found == nil {
		return
	}
	column := found.column
	paths, patterns := table.PathsAndPatterns(column)
	if declared := findersOf(paths, patterns); declared != nil {
		found.forms = slices.DeleteFunc(found.forms, func(f form) bool {
			return slices.Contains(paths, f.path) || covers(declared, f, rows.with(column).values[column])
		})
		if len(found.forms) == 0 {
			return
		}
	}
	advice := adviseOnIDs(table.Name, found, a.isListed) + " " + denyIDs(found, table.Declares(column))
	a.add(found.kind, table, column, advice)
}

func (a *auditor) isListed(table *schema.Table) bool { return a.listed[table] != nil }

// auditSettings looks for ids in those values of a key-value table that the catalog takes for ordinary ones.
func (a *auditor) auditSettings(table *catalog.Table, rows *sample, column *schema.Column) {
	field := ordinaryField(table, column)
	if _, startsAnew := table.OnCreate[field]; field < 0 || startsAnew || !nameIs(column, settingValueName) {
		return
	}
	_, patterns := table.PathsAndPatterns(column)
	forms := table.Fields[field].Forms
	if table.Ordinary(column) || (forms == nil && slices.Contains(patterns, wholeValue)) {
		return
	}
	hasWholeForms := table.Fields[field].To != nil
	copied := a.rowsWithoutOwnForm(table, rows, field)
	if hasWholeForms {
		// Such a column is a reference, which the other audits pass over.
		a.addIDs(table, copied, a.embeddedIDsIn(table.Schema, copied.with(column), column))
	}
	found := a.settingIDs(table.Schema, copied.with(column), column)
	if found == nil {
		return
	}
	if !hasWholeForms {
		found.forms = completeForms(found.forms, a.mustBeTested(table, rows, field))
	}
	advice := adviseOnIDs(table.Name, found, a.isListed) + " " + denySettings(table, found, hasWholeForms)
	a.add(IDInSetting, table, column, advice)
}

// mustBeTested reports whether a condition tests a field's own value, in the catalog or in another finding's advice.
func (a *auditor) mustBeTested(table *catalog.Table, rows *sample, field int) bool {
	column := table.Stored[field]
	tests := slices.Concat(table.Where, slices.Concat(table.Fields[field].SecretWhen...))
	if forms := table.Fields[field].Forms; forms != nil {
		for _, f := range slices.Concat(forms.Embedded, forms.Exempt) {
			tests = append(tests, f.When...)
		}
	}
	isTested := slices.ContainsFunc(tests, func(t entity.Test) bool { return t.Column == column.Name }) ||
		a.secretRowsIn(table.Schema, rows, column).testsItsColumn() ||
		a.embeddedIDsIn(table.Schema, rows.with(column), column).testsItsColumn()
	return isTested && holdsText(column)
}

// auditCount passes a count of a row's own parts, which travel with it and so keep it true.
func (a *auditor) auditCount(table *catalog.Table, rows *sample, column *schema.Column) {
	fk := a.countedBy(table.Schema, rows, column)
	if fk == nil || table.Declares(column) {
		return
	}
	isThatReference := func(link *catalog.Link) bool { return link.Columns[0] == fk.Columns[0] }
	if counted := a.listed[fk.From]; counted == nil || !slices.ContainsFunc(counted.OwnerLinks(), isThatReference) {
		a.add(RowCount, table, column, adviseOnCount(table.Name, column, fk.From))
	}
}

func (a *auditor) auditNewID(table *catalog.Table) {
	id := ownID(table.Schema)
	if id == nil || table.Counter != nil || table.Declares(id) || table.PlaceOf(id) < len(table.Fields) {
		return
	}
	if found := a.counterOf(table.Schema); found != nil {
		a.add(Allocator, table, id, adviseOnCounter(table.Name, id, found))
	}
}

func (a *auditor) auditSoftDelete(table *catalog.Table, rows *sample) {
	live, _ := notDeleted(table.Schema, rows)
	if live == nil || table.Declares(live.column) || slices.ContainsFunc(table.Where, func(t entity.Test) bool {
		return t.Column == live.column.Name
	}) {
		return
	}
	a.add(SoftDelete, table, live.column, adviseOnSoftDelete(table.Name, *live))
}
