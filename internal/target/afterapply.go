package target

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/plan"
	"transport/internal/schema"
)

// StepError is the failure of the SQL of an after_apply step.
type StepError struct {
	Step plan.AfterApply
	// Err may quote secrets.
	Err error
}

func (e *StepError) Error() string {
	return fmt.Sprintf("the after_apply step on line %d: %v", e.Step.Line, e.Err)
}

func (e *StepError) Unwrap() error { return e.Err }

// ForbiddenChange is the error of a step that has changed what travels. It says how, for each table.
type ForbiddenChange []string

func (c ForbiddenChange) Error() string { return strings.Join(c, ", and ") }

// runAfterApply runs the SQL of the steps that the plan triggers, in the catalog's order.
func (w *Writer) runAfterApply(ctx context.Context) error {
	runner := stepRunner{rowHasher: rowHasher{tx: w.Tx, seed: maphash.MakeSeed()}, tables: w.Plan.Catalog.Tables}
	for _, step := range w.Plan.AfterApply {
		if step.SQL == "" {
			continue
		}
		if err := runner.run(ctx, step.SQL); err != nil {
			return &StepError{Step: step, Err: err}
		}
	}
	return nil
}

// stepRunner runs steps, and holds each to changing only ignored columns and tables outside the catalog.
type stepRunner struct {
	rowHasher
	tables []*catalog.Table
	// current is how the last step left the tables. It is nil where they have to be read.
	current []tableHashes
}

func (r *stepRunner) run(ctx context.Context, sql string) (err error) {
	before := r.current
	if before == nil {
		if before, err = r.hashTables(ctx, r.tables); err != nil {
			return err
		}
	}
	if err := r.tx.SetSavepoint(ctx); err != nil {
		return err
	}
	if r.current, err = r.runAndHash(ctx, sql, r.tables); err != nil {
		return err
	}
	after := r.current
	if len(differences(before, after)) == 0 {
		return nil
	}
	// The application may have committed meanwhile. A rollback takes back the step's changes, and not those.
	r.current = nil
	if err := r.tx.RollBackToSavepoint(ctx); err != nil {
		return err
	}
	suspects, err := r.tablesTakenBack(ctx, before, after)
	if err != nil {
		return err
	}
	if len(suspects) > 0 {
		return r.runAlone(ctx, sql, suspects)
	}
	return r.tx.RunScript(ctx, sql)
}

func (r *stepRunner) runAndHash(ctx context.Context, sql string, tables []*catalog.Table) ([]tableHashes, error) {
	if err := r.tx.RunScript(ctx, sql); err != nil {
		return nil, err
	}
	return r.hashTables(ctx, tables)
}

// tablesTakenBack returns the tables in which a row that differed after the step is now as it was before.
func (r *stepRunner) tablesTakenBack(ctx context.Context, before, after []tableHashes) ([]*catalog.Table, error) {
	var tables []*catalog.Table
	for i, old := range before {
		differing := old.differingRows(after[i])
		if len(differing) == 0 {
			continue
		}
		now, err := r.hashTable(ctx, old.table)
		if err != nil {
			return nil, err
		}
		isAsBefore := func(identity uint64) bool { return now.rows[identity] == old.rows[identity] }
		if slices.ContainsFunc(differing, isAsBefore) {
			tables = append(tables, old.table)
		}
	}
	return tables, nil
}

// runAlone runs a step while nobody else can write to some tables. That settles whose change it was,
// since the application too may have changed a row and put it back.
func (r *stepRunner) runAlone(ctx context.Context, sql string, tables []*catalog.Table) error {
	stored := make([]*schema.Table, len(tables))
	for i, table := range tables {
		stored[i] = table.Schema
	}
	if err := r.tx.HoldTables(ctx, stored); err != nil {
		return err
	}
	before, err := r.hashTables(ctx, tables)
	if err != nil {
		return err
	}
	after, err := r.runAndHash(ctx, sql, tables)
	if err != nil {
		return err
	}
	if found := differences(before, after); len(found) > 0 {
		return ForbiddenChange(found)
	}
	return nil
}

// differences describes each table that differs.
func differences(before, after []tableHashes) []string {
	var found []string
	for i := range before {
		if difference := before[i].describeDifference(after[i]); difference != "" {
			found = append(found, difference)
		}
	}
	return found
}
