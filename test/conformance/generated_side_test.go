package conformance

import (
	"fmt"
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/importer"
	"transport/test/kit"
)

// drawnSide is the source or the target of a history, as someone with plain SQL reads and edits it.
type drawnSide struct {
	*kit.Env
	dice    dice
	name    string
	schema  *drawnSchema
	catalog drawnCatalog
}

const namesPerTable = 4

// useCatalog restarts Transport with another catalog.
func (s *drawnSide) useCatalog(c drawnCatalog) {
	text := c.yaml(s.schema)
	s.dice.Logf("%s has the catalog\n%s", s.name, text)
	file, err := catalog.Parse("catalog.yaml", []byte(text))
	kit.Check(s.T, err)
	s.catalog = c
	s.Exporter.Catalog = file
	s.Configure(func(c *importer.Config) { c.Direct = true })
}

// read returns every row of the application's tables.
func (s *drawnSide) read() plainRows {
	rows := plainRows{}
	pathOf := map[string]string{}
	for _, table := range s.schema.tables {
		columns := []string{"id", "name"}
		if table.parent != nil {
			columns = append(columns, table.parentColumn())
		}
		for _, topic := range table.topics()[1:] {
			columns = append(columns, strings.TrimPrefix(topic, table.name+"."))
		}
		for _, line := range s.Rows("SELECT " + strings.Join(columns, ", ") + " FROM " + table.name) {
			row := plainRow{}
			for i, value := range strings.Split(line, "|") {
				row.set(columns[i], strings.TrimPrefix(value, "NULL"))
			}
			path := childPath(pathOf[table.parentColumn()+row[table.parentColumn()]], row["name"])
			delete(row, "name")
			delete(row, table.parentColumn())
			row.set("kind_id", pathOf["kind_id"+row["kind_id"]])
			if rows[path] != nil {
				s.T.Fatalf("the %s has two rows with the key %s", s.name, path)
			}
			rows[path] = row
			pathOf[table.name+"_id"+row["id"]] = path
		}
	}
	return rows
}

func sqlLiteral(value string) string {
	if value == "" {
		return "NULL"
	}
	return "'" + value + "'"
}

// attempt runs statements in one transaction. The database may refuse them, as it would any user's.
func (s *drawnSide) attempt(what string, statements ...string) {
	ctx := s.T.Context()
	tx, err := s.DB.BeginTx(ctx, nil)
	kit.Check(s.T, err)
	for _, statement := range statements {
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			_ = tx.Rollback() // SQL Server has rolled back already, and says so.
			if _, refused := s.DB.Refusal(err); !refused && !strings.Contains(err.Error(), guardRefusal) {
				s.T.Fatalf("%v in: %s", err, statement)
			}
			return
		}
	}
	kit.Check(s.T, tx.Commit())
	s.dice.Logf("%s: %s", s.name, what)
}

// pathsOf returns the paths of a table's rows.
func (s *drawnSchema) pathsOf(rows plainRows, table *drawnTable) []string {
	return slices.DeleteFunc(sortedKeys(rows), func(path string) bool { return s.tableOf(path) != table })
}

func (c drawnColumn) draw(d dice) string {
	if c.nullable && d.chance(20) {
		return ""
	}
	return c.value(d.below(valuesPerColumn))
}

// drawKind returns the path of a kind, or nothing.
func (s *drawnSide) drawKind(rows plainRows) string {
	return drawOne(s.dice, append(s.schema.pathsOf(rows, s.schema.tableOf("kind")), "")...)
}

// addRow draws a row for a table, and inserts it if its key is free.
func (s *drawnSide) addRow(rows plainRows, table *drawnTable) {
	parents := []string{""}
	if table.parent != nil {
		parents = s.schema.pathsOf(rows, table.parent)
	}
	if len(parents) == 0 {
		return
	}
	row := plainRow{}
	for _, c := range table.columns {
		row.set(c.name, c.draw(s.dice))
	}
	if table.refersToKind {
		row.set("kind_id", s.drawKind(rows))
	}
	s.insert(rows, childPath(drawOne(s.dice, parents...), table.rowName(s.dice.below(namesPerTable))), row)
}

// insert adds a row, unless its key is taken or its parent is missing.
func (s *drawnSide) insert(rows plainRows, path string, row plainRow) {
	table := s.schema.tableOf(path)
	parent := rows[parentPath(path)]
	if rows[path] != nil || table.parent != nil && parent == nil {
		return
	}
	values := plainRow{"name": lastName(path)}
	for _, c := range table.columns {
		values.set(c.name, row[c.name])
	}
	values.set("kind_id", rows[row["kind_id"]]["id"])
	values.set(table.parentColumn(), parent["id"])
	columns := sortedKeys(values)
	var literals []string
	for _, column := range columns {
		literals = append(literals, sqlLiteral(values[column]))
	}
	const insert = "INSERT INTO %s (%s) VALUES (%s)"
	statement := fmt.Sprintf(insert, table.name, strings.Join(columns, ", "), strings.Join(literals, ", "))
	s.attempt(fmt.Sprint("add ", path, " ", map[string]string(row)), statement)
}

// edit makes one change, of a kind that users make.
func (s *drawnSide) edit() {
	rows := s.read()
	change := drawOne(s.dice, "set", "set", "set", "set", "add", "add", "delete", "rename", "rename", "swap")
	if change == "add" || len(rows) == 0 {
		s.addRow(rows, drawOne(s.dice, s.schema.tables...))
		return
	}
	path := drawOne(s.dice, sortedKeys(rows)...)
	switch change {
	case "set":
		s.setValue(rows, path)
	case "delete":
		s.deleteRow(rows, path)
	case "rename":
		s.renameRow(rows, path)
	case "swap":
		s.swapValues(rows, path)
	}
}

func (s *drawnSide) update(rows plainRows, path, column, value string) string {
	const update = "UPDATE %s SET %s = %s WHERE id = %s"
	return fmt.Sprintf(update, s.schema.tableOf(path).name, column, sqlLiteral(value), rows[path]["id"])
}

func (s *drawnSide) setValue(rows plainRows, path string) {
	table := s.schema.tableOf(path)
	if table.refersToKind && s.dice.chance(20) {
		kind := s.drawKind(rows)
		s.attempt(fmt.Sprintf("set kind_id of %s to %q", path, kind), s.update(rows, path, "kind_id", rows[kind]["id"]))
		return
	}
	column := drawOne(s.dice, table.columns...)
	value := column.draw(s.dice)
	s.attempt(fmt.Sprintf("set %s of %s to %q", column.name, path, value), s.update(rows, path, column.name, value))
}

// deleteRow deletes a row with all that have it in their keys, children first.
func (s *drawnSide) deleteRow(rows plainRows, root string) {
	var statements []string
	for _, path := range slices.Backward(sortedKeys(rows)) {
		if isAtOrBelow(path, root) {
			statements = append(statements, "DELETE FROM "+s.schema.tableOf(path).name+" WHERE id = "+rows[path]["id"])
		}
	}
	s.attempt("delete "+root, statements...)
}

// renameRow gives a row another name. A row that has that name takes the old one.
func (s *drawnSide) renameRow(rows plainRows, path string) {
	name := s.schema.tableOf(path).rowName(s.dice.below(namesPerTable))
	holder := childPath(parentPath(path), name)
	if rows[holder] == nil {
		s.attempt("rename "+path+" to "+name, s.update(rows, path, "name", name))
		return
	}
	s.exchange(rows, "name", [2]string{path, holder}, [2]string{lastName(path), name})
}

// swapValues exchanges a value between two rows of a table, a unique one if there is any.
func (s *drawnSide) swapValues(rows plainRows, path string) {
	table := s.schema.tableOf(path)
	other := drawOne(s.dice, s.schema.pathsOf(rows, table)...)
	columns := slices.DeleteFunc(slices.Clone(table.columns), func(c drawnColumn) bool { return c.unique == "" })
	if len(columns) == 0 {
		columns = table.columns
	}
	column := drawOne(s.dice, columns...).name
	s.exchange(rows, column, [2]string{path, other}, [2]string{rows[path][column], rows[other][column]})
}

// exchange gives each of two rows the other's value, by way of one that no row has.
func (s *drawnSide) exchange(rows plainRows, column string, paths, values [2]string) {
	s.attempt(fmt.Sprintf("swap %s of %s and %s", column, paths[0], paths[1]),
		s.update(rows, paths[0], column, "-1"),
		s.update(rows, paths[1], column, values[0]),
		s.update(rows, paths[0], column, values[1]))
}
