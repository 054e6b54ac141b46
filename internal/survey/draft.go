// Package survey looks at an application's tables and data, to draft a catalog for
// them or to check one.
package survey

import (
	"context"
	"path"
	"slices"
	"strings"

	"transport/internal/database"
	"transport/internal/fault"
	"transport/internal/schema"
)

// tableDraft is what the draft says of one table.
type tableDraft struct {
	*schema.Table
	// references has the declared foreign keys, then the undeclared ones.
	references []*schema.ForeignKey
	key        []*schema.Column
	// keyReason says why that key was chosen.
	keyReason string
	owner     *schema.ForeignKey
	// neededBy is a table that refers to this one. It is set only if no pattern named this one.
	neededBy *schema.Table
	// leftOutReason says why the table is not in the catalog. It is empty for a table that is.
	leftOutReason string
}

func (t *tableDraft) isLeftOut() bool { return t.leftOutReason != "" }

// drafter makes the guesses for one draft.
type drafter struct {
	tx     *database.Tx
	schema *schema.Schema
	// tables holds every table that was considered, also those that are left out.
	tables []*tableDraft
}

// Draft returns a commented catalog of the tables that fit any of globs, or of all,
// with those that they refer to.
func Draft(ctx context.Context, tx *database.Tx, name string, globs []string) (string, error) {
	inspected, err := tx.Inspect(ctx)
	if err != nil {
		return "", err
	}
	d := &drafter{tx: tx, schema: inspected}
	if err := d.chooseTables(globs); err != nil {
		return "", err
	}
	// The list grows during the loop, as each table brings in those that it refers to.
	for i := 0; i < len(d.tables); i++ {
		if err := d.findReferences(ctx, d.tables[i]); err != nil {
			return "", err
		}
	}
	if err := d.findKeys(ctx); err != nil {
		return "", err
	}
	if len(d.keptTables()) == 0 {
		return "", noUsableKey(d.leftOutReasons("\n  "))
	}
	for _, table := range d.keptTables() {
		d.findOwner(table)
	}
	return d.print(name), nil
}

// chooseTables includes the application's tables that fit globs. Each glob must fit at least one.
func (d *drafter) chooseTables(globs []string) error {
	if len(globs) == 0 {
		globs = []string{everyTable}
	}
	for _, glob := range globs {
		found := false
		for _, table := range d.schema.Tables {
			if table.Own() {
				continue
			}
			if fitsGlob(glob, table.Name) || fitsGlob(glob, table.Schema+"."+table.Name) {
				found = true
				d.include(table, nil)
			}
		}
		if !found {
			return noTableFits(glob)
		}
	}
	return nil
}

// everyTable is the glob that any name fits.
const everyTable = ""

func fitsGlob(glob, name string) bool {
	if glob == everyTable || strings.EqualFold(glob, name) {
		return true
	}
	matched, _ := path.Match(strings.ToLower(glob), strings.ToLower(name)) // A bad pattern fits nothing.
	return matched
}

// include adds a table to those that are considered, unless it is one already.
func (d *drafter) include(table, neededBy *schema.Table) {
	if d.draftOf(table) != nil {
		return
	}
	draft := &tableDraft{Table: table, neededBy: neededBy}
	if table.Own() {
		draft.leftOutReason = "it is Transport's own"
	}
	d.tables = append(d.tables, draft)
}

// draftOf returns nil for a table that was not considered.
func (d *drafter) draftOf(table *schema.Table) *tableDraft {
	for _, draft := range d.tables {
		if draft.Table == table {
			return draft
		}
	}
	return nil
}

func (d *drafter) keptTables() []*tableDraft {
	return slices.DeleteFunc(slices.Clone(d.tables), (*tableDraft).isLeftOut)
}

func noTableFits(glob string) error {
	return fault.New(fault.NotFound,
		"The database has no table of an application that fits %q. "+
			"Check the database, and the pattern: * stands for any text.",
		glob)
}

func noUsableKey(reasons string) error {
	return fault.New(fault.NotFound,
		"No table has a usable key, so there is nothing to draft. "+
			"Write the catalog by hand, naming each table's key.%s",
		reasons)
}
