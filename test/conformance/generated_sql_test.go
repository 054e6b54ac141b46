package conformance

import (
	"fmt"
	"slices"
	"strings"

	"transport/test/kit"
)

// statements returns the SQL that makes one side's tables.
func (s *drawnSchema) statements(dialect string, guarded bool) (all []string) {
	for _, table := range s.tables {
		parts := table.definitions()
		if guarded && s.guard.table == table && s.guard.form == "check" {
			// SQLite quotes a CHECK that has no name, and its literals would be taken for leaks.
			parts = append(parts, "CONSTRAINT allowed CHECK (v1 NOT "+s.guard.values()+")")
		}
		all = append(all, fmt.Sprintf("CREATE TABLE %s (%s)", table.name, strings.Join(parts, ", ")))
	}
	if s.defaultChild {
		all = append(all, triggerSQL(dialect, "child", "AFTER INSERT ON device", "1 = 1", s.defaultChildSQL()))
	}
	if guarded {
		all = append(all, s.guard.statements(dialect)...)
	}
	return all
}

func (t *drawnTable) definitions() []string {
	parts := []string{"id $ID", "name $TEXT NOT NULL"}
	var constraints []string
	if t.parent != nil {
		reference := fmt.Sprintf("%s int NOT NULL REFERENCES %s (id)", t.parentColumn(), t.parent.name)
		if t.cascades {
			reference += " ON DELETE CASCADE"
		}
		parts = append(parts, reference)
	}
	if t.refersToKind {
		parts = append(parts, "kind_id int REFERENCES kind (id)")
	}
	if t.keyIndexed {
		constraints = append(constraints, "UNIQUE ("+t.key()+")")
	}
	for _, c := range t.columns {
		part := c.name + " $TEXT"
		if c.number {
			part = c.name + " int"
		}
		if !c.nullable {
			part += " NOT NULL"
		}
		parts = append(parts, part)
		if c.unique != "" {
			constraints = append(constraints, "UNIQUE ("+c.unique+")")
		}
	}
	return slices.Concat(parts, constraints)
}

func (t *drawnTable) key() string { return strings.TrimPrefix(t.parentColumn()+", name", ", ") }

// defaultChildRow returns the values that the trigger gives its channel.
func (s *drawnSchema) defaultChildRow() plainRow {
	row := plainRow{}
	for _, c := range s.tableOf("channel").columns {
		if !c.nullable {
			row[c.name] = c.value(0)
		}
	}
	return row
}

func (s *drawnSchema) defaultChildSQL() string {
	columns := "device_id, name"
	values := "NEW.id, '" + defaultChannel + "'"
	row := s.defaultChildRow()
	for _, column := range sortedKeys(row) {
		columns += ", " + column
		values += ", " + sqlLiteral(row[column])
	}
	return fmt.Sprintf("INSERT INTO channel (%s) VALUES (%s)", columns, values)
}

func (g *drawnGuard) values() string {
	column := g.table.columns[0]
	return fmt.Sprintf("IN ('%s', '%s')", column.value(1), column.value(2))
}

func (g *drawnGuard) statements(dialect string) []string {
	// refuse returns a trigger that quotes every value of the versions of a row.
	refuse := func(event string, versions ...string) string {
		message := "'" + guardRefusal + "'"
		for _, version := range versions {
			for _, c := range g.table.columns {
				message += fmt.Sprintf(" || ' ' || COALESCE(CAST(%s.%s AS text), '')", version, c.name)
			}
		}
		action := "SELECT RAISE(ABORT, " + message + ")"
		if dialect == kit.Postgres {
			action = fmt.Sprintf("RAISE USING ERRCODE = '%s', MESSAGE = %s", g.sqlState, message)
		}
		return triggerSQL(dialect, "no_"+event, "BEFORE "+event+" ON "+g.table.name, "NEW.v1 "+g.values(), action)
	}
	switch g.form {
	case "index":
		return []string{fmt.Sprintf("CREATE UNIQUE INDEX few ON %s (v1) WHERE v1 %s", g.table.name, g.values())}
	case "trigger":
		return []string{refuse("INSERT", "NEW"), refuse("UPDATE", "OLD", "NEW")}
	}
	return nil
}

func triggerSQL(dialect, name, event, condition, action string) string {
	trigger := fmt.Sprintf("CREATE TRIGGER %s %s FOR EACH ROW WHEN (%s)", name, event, condition)
	if dialect == kit.SQLite {
		return trigger + " BEGIN " + action + "; END"
	}
	const function = "CREATE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %s; RETURN NEW; END $$; "
	return fmt.Sprintf(function, name, action) + trigger + " EXECUTE FUNCTION " + name + "()"
}
