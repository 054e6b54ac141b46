package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/plant"
	"transport/internal/schema"
	"transport/internal/survey"
)

// checkMigrations returns what an import needs of Transport's own tables.
func (e *examination) checkMigrations(ctx context.Context, tables *schema.Schema) (needs dialect.Needs) {
	var lacking []string
	for _, name := range e.db.TablesOf(database.OwnMigrations) {
		if table := tables.Table(name); table != nil && table.InDefaultSchema {
			needs.Write = append(needs.Write, table)
		} else {
			lacking = append(lacking, name)
		}
	}
	for _, caution := range database.CautionsOnOtherSchemas(tables) {
		e.add(Migrations, dialect.Warn(caution))
	}
	pending, err := e.db.Pending(ctx, database.OwnMigrations)
	if e.failed(Migrations, err) {
		return needs
	}
	needs.Migrate = pending > 0
	switch {
	case pending > 0:
		e.add(Migrations, dialect.Warn(fmt.Sprintf("Transport's own tables lack %s. The first import runs that, as "+
			"`transport migrate` does. For a server with --no-migrate, have a DBA run the output of "+
			"`transport migrate --script %s`.", entity.Count(pending, "migration", "migrations"), e.db.Dialect())))
	case len(lacking) > 0:
		e.add(Migrations, dialect.Fail("Some of Transport's own tables are gone, or hidden from it: "+
			strings.Join(lacking, ", ")+". Grant the rights to them, or restore them from a backup."))
	default:
		e.add(Migrations, dialect.Pass("Transport's own tables are up to date."))
	}
	return needs
}

// checkCatalog returns the catalog if it fits the tables, whatever is wrong with their data.
func (e *examination) checkCatalog(ctx context.Context, tables *schema.Schema) *catalog.Catalog {
	file, err := e.ReadCatalog()
	if err == nil && e.BuiltIn {
		err = plant.Check(tables)
	}
	if e.failed(Catalog, err) {
		return nil
	}
	bound, err := file.Bind(tables)
	if e.failed(Catalog, err) {
		return nil
	}
	err = e.db.Read(ctx, func(tx *database.Tx) error {
		_, err := survey.Check(ctx, tx, file)
		return err
	})
	if fault.Is(err, fault.Forbidden) {
		e.add(Catalog, dialect.Fail("The catalog fits the tables, but its keys cannot be tested on their rows. "+
			fault.As(err).Message))
		return bound
	}
	count := entity.Count(len(bound.Tables), "table", "tables")
	e.conclude(Catalog, err, fmt.Sprintf("The catalog “%s” fits: %s, and no key occurs twice.", bound.Name, count))
	for _, warning := range survey.Warnings(bound) {
		e.add(Catalog, dialect.Warn("In "+warning))
	}
	e.countFindings(ctx, bound)
	return bound
}

// countFindings leaves the findings themselves to catalog check, since a new catalog may have dozens.
func (e *examination) countFindings(ctx context.Context, bound *catalog.Catalog) {
	var findings []survey.Finding
	// What keeps the rows from being read is reported by the checks of rights and of visibility.
	_ = e.db.Read(ctx, func(tx *database.Tx) (err error) {
		findings, err = survey.Findings(ctx, tx, bound)
		return err
	})
	if len(findings) > 0 {
		e.add(Catalog, dialect.Warn(fmt.Sprintf("The catalog may have missed something: `transport catalog "+
			"check` has %s about it.", entity.Count(len(findings), "warning", "warnings"))))
	}
}

func (e *examination) checkIndexes(ctx context.Context, bound *catalog.Catalog) {
	missing, err := survey.MissingIndexes(ctx, e.db, bound)
	if err != nil {
		// An import works without an index, so this is no failure.
		e.add(Indexes, dialect.Warn("The indexes could not be listed. The other checks may say why."))
		return
	}
	large, others := survey.AdviseOnIndexes(e.db, missing)
	for _, advice := range large {
		e.add(Indexes, dialect.Warn(advice))
	}
	switch {
	case others != "":
		e.add(Indexes, dialect.Pass(others))
	case len(large) == 0:
		e.add(Indexes, dialect.Pass("Each foreign key that a delete has to check has an index."))
	}
}

func addNeedsOf(bound *catalog.Catalog, needs *dialect.Needs) {
	for _, table := range bound.Tables {
		needs.Write = append(needs.Write, table.Schema)
	}
	for _, table := range bound.Tables {
		if table.Counter != nil && !slices.Contains(needs.Write, table.Counter.Table) {
			needs.Write = append(needs.Write, table.Counter.Table)
		}
	}
	for _, table := range bound.Tables {
		for _, fk := range table.Inbound {
			if !slices.Contains(needs.Write, fk.From) && !slices.Contains(needs.Read, fk.From) {
				needs.Read = append(needs.Read, fk.From)
			}
		}
	}
}

// checkVisibility looks at each column that an import reads, also in the tables that only refer to the catalog's.
func (e *examination) checkVisibility(tables *schema.Schema, bound *catalog.Catalog, own []*schema.Table) {
	var concealments []string
	for _, table := range own {
		concealments = append(concealments, table.Concealments(table.Columns)...)
	}
	if tables.Caveat != "" {
		concealments = append(concealments, tables.Caveat)
	}
	for _, table := range bound.Tables {
		concealments = append(concealments, table.Schema.Concealments(table.Stored)...)
		for _, fk := range table.Inbound {
			concealments = append(concealments, fk.From.Concealments(fk.Columns)...)
		}
	}
	slices.Sort(concealments)
	for _, concealment := range slices.Compact(concealments) {
		e.add(Visibility, dialect.Fail(concealment))
	}
	if len(concealments) == 0 {
		e.add(Visibility, dialect.Pass("No row is hidden from Transport, and no value is masked."))
	}
}

// checkLockAndRights reports whether a transaction that writes could be begun. Without the catalog,
// the needs are only a part, so their being met is no finding.
func (e *examination) checkLockAndRights(ctx context.Context, needs dialect.Needs, needsAreWhole bool) bool {
	var missing []dialect.Finding
	var rightsErr error
	locked := false
	err := e.db.Rehearse(ctx, func(tx *database.Tx) error {
		locked = true
		missing, rightsErr = tx.CheckRights(ctx, needs)
		return nil
	})
	switch {
	case !locked && fault.Is(err, fault.Busy):
		e.add(Lock, dialect.Fail("Another import or writer holds the import lock. Wait for its end. If none is "+
			"running, find and end its session, as the manual's page on locks describes."))
		return false
	case !locked:
		e.failed(Lock, err)
		return false
	}
	e.add(Lock, dialect.Pass("The import lock is free, and Transport may take it."))
	if e.failed(Rights, e.db.Fault(rightsErr)) {
		return true
	}
	e.add(Rights, missing...)
	if len(missing) == 0 && needsAreWhole {
		const granted = "Transport may write the catalog's tables and its own, and read all that refer to them."
		e.add(Rights, dialect.Pass(granted))
	}
	return true
}
