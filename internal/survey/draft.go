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
	// asked is set if one of the user's patterns fits the table, and named also if they gave none.
	asked, named bool
	// meant is set if a pattern asks for the table, and does not just happen to fit a log or its like.
	meant bool
	// leftOutReason says why the table cannot be in the catalog, whichever tables need it.
	leftOutReason string
	// lacks is the table for want of which this one is left out, or nil.
	lacks *schema.Table
	// seen is nil until the table's rows have been looked at.
	seen *observations
	// repeats remembers, for each key that the database has tested, an example of its repeating or nothing.
	repeats map[string]string
	tableChoices
}

// tableChoices depend on which other tables are kept, so each round makes them anew.
type tableChoices struct {
	kept bool
	// keptReason says why a table that was not named is kept.
	keptReason string
	// owners is empty for a table of entities. It has several where each row has one of them.
	owners      []*link
	ownerReason string
	ownerKnown  bool
	naming
}

// drafter makes the guesses for one draft.
type drafter struct {
	*observer
	// drafts has an entry for each of the application's tables.
	drafts map[*schema.Table]*tableDraft
	// kept has the tables of the catalog, in the order in which they were reached.
	kept []*tableDraft
	// typedPairs remembers the answers of [drafter.hasTypedPair].
	typedPairs map[*schema.Table]bool
	// usesCascades is set if the schema's authors mark parts by cascading deletes, so that a lack of one tells.
	usesCascades bool
}

// Draft returns a commented catalog of the tables that fit any of globs, or of all,
// with their parts and the tables that they refer to.
func Draft(ctx context.Context, tx *database.Tx, name string, globs []string) (string, error) {
	inspected, err := tx.Inspect(ctx)
	if err != nil {
		return "", err
	}
	d := newDrafter(ctx, tx, inspected)
	if err := d.nameTables(globs); err != nil {
		return "", err
	}
	// A table that is left out takes with it those that need it, and may take away a part of another's key.
	for isSettled := false; !isSettled && d.err == nil; {
		d.gather()
		isSettled = d.chooseKeys()
	}
	text := d.print(name)
	switch {
	case d.err != nil:
		return "", d.err
	case len(d.kept) == 0 && len(globs) > 0:
		return "", namedTablesRefused(d.refusals("\n  "))
	case len(d.kept) == 0:
		return "", nothingToDraft(d.leftOutReasons("\n  "))
	default:
		return text, nil
	}
}

func newDrafter(ctx context.Context, tx *database.Tx, inspected *schema.Schema) *drafter {
	d := &drafter{drafts: map[*schema.Table]*tableDraft{}, typedPairs: map[*schema.Table]bool{}}
	d.observer = newObserver(&sampler{
		ctx:           ctx,
		tx:            tx,
		mayRead:       func(*schema.Table) bool { return true },
		mayReadColumn: func(*schema.Table, *schema.Column) bool { return true },
		withholds:     func(*schema.Table, *schema.Column) bool { return false },
	}, inspected.Tables)
	d.keyOf = plainNames
	d.scope = func() []*schema.Table {
		return slices.DeleteFunc(slices.Clone(d.tables), func(table *schema.Table) bool {
			draft := d.drafts[table]
			return draft.leftOutReason != "" || (!draft.named && !draft.kept)
		})
	}
	references, cascades := 0, 0
	for _, table := range d.tables {
		d.drafts[table] = &tableDraft{
			Table: table, leftOutReason: d.notConfiguration(table), repeats: map[string]string{},
		}
		for _, fk := range table.ForeignKeys {
			references++
			if fk.Cascades {
				cascades++
			}
		}
	}
	d.usesCascades = 10*cascades > references
	return d
}

// nameTables marks the tables that fit globs. Each glob must fit at least one. A glob that fits nothing
// but tables which look like logs must mean them.
func (d *drafter) nameTables(globs []string) error {
	if len(globs) == 0 && len(d.tables) == 0 {
		return noTableFits("*")
	}
	for _, table := range d.tables {
		d.drafts[table].named = len(globs) == 0
	}
	for _, glob := range globs {
		var fitting []*tableDraft
		for _, table := range d.tables {
			if fitsGlob(glob, table.Name) || fitsGlob(glob, table.Schema+"."+table.Name) {
				fitting = append(fitting, d.drafts[table])
			}
		}
		if fitting == nil {
			return noTableFits(glob)
		}
		insists := every(fitting, func(table *tableDraft) bool { return d.notConfiguration(table.Table) != "" })
		for _, table := range fitting {
			table.asked, table.named = true, true
			if insists {
				table.leftOutReason = ""
			}
			table.meant = table.leftOutReason == ""
		}
	}
	return nil
}

func fitsGlob(glob, name string) bool {
	if glob == "" || strings.EqualFold(glob, name) {
		return true
	}
	matched, _ := path.Match(strings.ToLower(glob), strings.ToLower(name)) // A bad pattern fits nothing.
	return matched
}

// gather keeps the named tables, and then whatever a kept table refers to or owns.
func (d *drafter) gather() {
	d.kept = nil
	for _, table := range d.tables {
		d.drafts[table].tableChoices = tableChoices{}
	}
	for _, table := range d.tables {
		if d.drafts[table].named {
			d.keep(table, "")
		}
	}
	// The list grows during the loop.
	for i := 0; i < len(d.kept); i++ {
		table := d.kept[i]
		d.chooseOwner(table)
		for _, to := range d.neededBy(table) {
			d.keep(to, table.Label()+" refers to it")
		}
		for _, part := range d.neighbours(table) {
			d.chooseOwner(part)
			if slices.ContainsFunc(part.owners, func(l *link) bool { return slices.Contains(l.to, table.Table) }) {
				d.keep(part.Table, "a part of "+table.Label())
			}
		}
	}
}

func (d *drafter) keep(table *schema.Table, reason string) {
	if draft := d.drafts[table]; d.mayKeep(table) && !draft.kept {
		draft.kept, draft.keptReason = true, reason
		d.kept = append(d.kept, draft)
	}
}

// mayKeep is false for a table that is left out, and for one of Transport's own.
func (d *drafter) mayKeep(table *schema.Table) bool {
	return d.drafts[table] != nil && d.drafts[table].leftOutReason == ""
}

func (d *drafter) isKept(table *schema.Table) bool { return d.mayKeep(table) && d.drafts[table].kept }

// neededBy returns the tables that a table's rows refer to.
func (d *drafter) neededBy(table *tableDraft) []*schema.Table {
	var needed []*schema.Table
	for _, l := range d.observe(table).links {
		// A table of tags or comments is a part of many others, and is kept for the sake of some of them.
		isSharedPart := !table.named && l.typeColumn != nil && slices.Contains(table.owners, l)
		// The draft ignores an audit column, so it does not need the table behind it.
		if !isSharedPart && !slices.ContainsFunc(l.columns, isOptionalAudit) && !d.isUnused(table, l) {
			needed = append(needed, l.to...)
		}
	}
	for _, found := range slices.Concat(table.seen.ids, table.seen.settings) {
		for _, f := range found.forms {
			isSetting := found.kind == IDInSetting && !f.isDoubtful
			if f.to != nil && (isSetting || f.path != "" || f.pattern != "") {
				needed = append(needed, f.to)
			}
		}
	}
	return needed
}

// isUnused reports whether a table that was not named has an optional reference which none of its rows uses.
// To follow those would bring most of a large schema into every draft.
func (d *drafter) isUnused(table *tableDraft, l *link) bool {
	isIndexed := slices.ContainsFunc(table.Uniques, func(unique *schema.Unique) bool {
		return slices.Contains(unique.Columns, l.columns[0])
	})
	if table.named || len(l.columns) > 1 || !l.columns[0].Nullable || isIndexed || slices.Contains(table.owners, l) {
		return false
	}
	rows := d.sampleOf(table.Table)
	return rows.whole && rows.rows > 0 && rows.filled(l.columns[0]) == 0
}

// neighbours returns the tables that are not kept yet and that may refer to a table.
func (d *drafter) neighbours(table *tableDraft) []*tableDraft {
	referring := map[*schema.Table]bool{}
	for _, fk := range slices.Concat(d.inbound[table.Table], d.referencesTo(table.Table)) {
		referring[fk.From] = true
	}
	var found []*tableDraft
	for _, other := range d.tables {
		if d.mayKeep(other) && !d.drafts[other].kept && (referring[other] || d.hasTypedPair(other)) {
			found = append(found, d.drafts[other])
		}
	}
	return found
}

func noTableFits(glob string) error {
	return fault.New(fault.NotFound,
		"The database has no table of an application that fits %q. "+
			"Check the database, and the pattern: * stands for any text.",
		glob)
}

func nothingToDraft(reasons string) error {
	return fault.New(fault.NotFound,
		"No table looks like configuration with a usable key, so there is nothing to draft. "+
			"Write the catalog by hand, naming each table's key.%s",
		reasons)
}

func namedTablesRefused(refusals string) error {
	return fault.New(fault.NotFound, "None of the tables that --table names can be drafted.%s", refusals)
}
