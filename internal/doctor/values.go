package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/schema"
)

// checkValues tries each type out. One that fails is only a warning while none of the tables has its like.
func (e *examination) checkValues(ctx context.Context, tables []*schema.Table) {
	var probes []dialect.Probe
	err := e.db.Read(ctx, func(tx *database.Tx) (err error) {
		probes, err = tx.Probes(ctx)
		return err
	})
	if e.failed(Values, err) {
		return
	}
	types, values := 0, 0
	for _, probe := range probes {
		sent := awkwardValuesFor(probe.Required)
		created := false
		// A transaction ends at its first error, so each type has one of its own.
		err := e.db.Rehearse(ctx, func(tx *database.Tx) error {
			if err := tx.Run(ctx, probe.Create); err != nil {
				return err
			}
			created = true
			return roundTrip(ctx, tx, probe, sent)
		})
		switch {
		case err == nil:
			types++
			values += len(sent)
		case !created && fault.Is(err, fault.Forbidden):
			e.add(Values, dialect.Warn("No value could be tried, for want of a temporary table, which an import "+
				"does not need. "+fault.As(err).Message))
			return
		case fault.As(err) != nil:
			e.failed(Values, err)
			return
		default:
			e.add(Values, findingOfType(probe.Required, tables, err))
		}
	}
	if types > 0 {
		e.add(Values, dialect.Pass(fmt.Sprintf("%d awkward values of %d types were written to a temporary table, "+
			"and came back exactly.", values, types)))
	}
}

func findingOfType(probed *schema.Column, tables []*schema.Table, failure error) dialect.Finding {
	problem := fmt.Sprintf("The type %s failed: %v.", probed.Declared, failure)
	for _, table := range tables {
		isAlike := func(c *schema.Column) bool { return c.Type == probed.Type }
		if at := slices.IndexFunc(table.Columns, isAlike); at >= 0 {
			return dialect.Fail(fmt.Sprintf("%s An import of a column like %s.%s may be refused. %s",
				problem, table.Label(), table.Columns[at].Name, reportIt))
		}
	}
	return dialect.Warn(problem + " An import of such a column may be refused. " + reportIt)
}

// roundTrip takes values through each kind of statement that an import sends.
func roundTrip(ctx context.Context, tx *database.Tx, probe dialect.Probe, values []entity.Value) error {
	number := []*schema.Column{probe.Number}
	insert := dialect.Batch{Table: probe.Table, Set: probe.Table.Columns}
	update := dialect.Batch{Table: probe.Table, Set: []*schema.Column{probe.Optional}, Where: number}
	remove := dialect.Batch{Table: probe.Table, Where: number}
	for i, value := range values {
		n := entity.Int(int64(i))
		insert.Rows = append(insert.Rows, entity.TupleOf(n, value, nil))
		update.Rows = append(update.Rows, entity.TupleOf(value, n))
		remove.Rows = append(remove.Rows, entity.TupleOf(n))
	}
	if err := tx.Write(ctx, insert); err != nil {
		return err
	}
	if err := readBack(ctx, tx, probe, values, make([]entity.Value, len(values))); err != nil {
		return err
	}
	if err := lockAll(ctx, tx, probe, remove.Rows); err != nil {
		return err
	}
	if err := tx.Write(ctx, update); err != nil {
		return err
	}
	if err := readBack(ctx, tx, probe, values, values); err != nil {
		return err
	}
	if err := tx.Write(ctx, remove); err != nil {
		return err
	}
	left, err := tx.Count(ctx, probe.Table, nil)
	if err == nil && left > 0 {
		return errors.New("deleted rows were still there")
	}
	return err
}

func lockAll(ctx context.Context, tx *database.Tx, probe dialect.Probe, numbers []entity.Tuple) error {
	lock := dialect.RowLock{
		Table:   probe.Table,
		Purpose: dialect.ToDelete,
		Where:   []*schema.Column{probe.Number},
		Rows:    numbers,
		Read:    probe.Table.Columns,
	}
	allFound := true
	err := tx.Lock(ctx, []dialect.RowLock{lock}, func(_, _ int, values entity.Tuple) {
		allFound = allFound && values != nil
	})
	if err == nil && !allFound {
		return errors.New("a row could not be found to lock it")
	}
	return err
}

// readBack requires each row to hold its two values. Where keys are made of the type, it searches by them.
func readBack(ctx context.Context, tx *database.Tx, probe dialect.Probe, required, optional []entity.Value) error {
	query := dialect.Query{Table: probe.Table, Columns: probe.Table.Columns, Hold: true}
	valueType := probe.Required.Type
	if valueType == entity.TypeText || valueType == entity.TypeInteger || valueType == entity.TypeUUID {
		query.Filters = []dialect.Filter{{Column: probe.Required, Values: required}}
	}
	found := make([]bool, len(required))
	err := tx.Select(ctx, query, func(row entity.Tuple) error {
		i := row.At(0).Int()
		found[i] = true
		for column, sent := range []entity.Value{required[i], optional[i]} {
			if got := row.At(1 + column); !probe.Required.Canonical(got).Equal(probe.Required.Canonical(sent)) {
				return fmt.Errorf("%s came back as %s", quoted(sent), quoted(got))
			}
		}
		return nil
	})
	if lost := slices.Index(found, false); err == nil && lost >= 0 {
		return fmt.Errorf("%s was not found again", quoted(required[lost]))
	}
	return err
}

func quoted(value entity.Value) string {
	if value.IsNull() {
		return "NULL"
	}
	return fmt.Sprintf("%.60q", value.String())
}
