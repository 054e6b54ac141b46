package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"transport/test/kit"
)

// wordRow is one row as the database has it.
type wordRow struct {
	table *wordTable
	cells map[string]string
}

// wordRows are the rows of one side, or some of them.
type wordRows []*wordRow

// wordLink is an id within a cell.
type wordLink struct {
	table, id  string
	start, end int
}

func (r *wordRow) id() string    { return r.cells["id"] }
func (r *wordRow) stamp() string { return r.cells["stamp"] }

func (r *wordRow) number(column string) int {
	// Only columns of integers are asked for.
	n, _ := strconv.Atoi(r.cells[column])
	return n
}

func (r *wordRow) identity() string { return strings.TrimPrefix(r.cells["uuid"], wordNull) }

func (r *wordRow) clone() *wordRow { return &wordRow{table: r.table, cells: maps.Clone(r.cells)} }

func (r *wordRow) String() string {
	line := r.table.name
	for _, name := range r.table.columnNames() {
		line += " " + name + "=" + r.cells[name]
	}
	return strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(line)
}

// valuesOf returns what a column of this row may hold.
func (r *wordRow) valuesOf(c wordColumn) []string {
	if c.follows != "" {
		return c.valuesBy[r.cells[c.follows]]
	}
	return c.values
}

func (r *wordRow) isSecret(c wordColumn) bool { return strings.HasPrefix(r.valuesOf(c)[0], wordSecret) }

func (r *wordRow) isCompared(c wordColumn) bool { return !c.local && !r.isSecret(c) }

// links returns the ids in a cell, from the first to the last.
func (r *wordRow) links(c wordColumn) (links []wordLink) {
	cell := r.cells[c.name]
	for table, pattern := range c.embeds {
		for _, at := range pattern.FindAllStringSubmatchIndex(cell, -1) {
			links = append(links, wordLink{table: table, id: cell[at[2]:at[3]], start: at[2], end: at[3]})
		}
	}
	slices.SortFunc(links, func(a, b wordLink) int { return a.start - b.start })
	if c.embeds != nil || cell == wordNull || cell == "0" {
		return links
	}
	for _, value := range r.valuesOf(c) {
		if strings.HasPrefix(value, "<") && value != "<new>" {
			return []wordLink{{table: strings.Trim(value, "<>"), id: cell, end: len(cell)}}
		}
	}
	return nil
}

// rewritten returns a cell with other texts in place of its ids, and every other byte as it is.
func (r *wordRow) rewritten(c wordColumn, text func(wordLink) string) string {
	cell := r.cells[c.name]
	for _, link := range slices.Backward(r.links(c)) {
		cell = cell[:link.start] + text(link) + cell[link.end:]
	}
	return cell
}

func (rows wordRows) clone() wordRows {
	clones := make(wordRows, len(rows))
	for i, r := range rows {
		clones[i] = r.clone()
	}
	return clones
}

func (rows wordRows) where(keep func(*wordRow) bool) (kept wordRows) {
	for _, r := range rows {
		if keep(r) {
			kept = append(kept, r)
		}
	}
	return kept
}

func (rows wordRows) first(is func(*wordRow) bool) *wordRow {
	if at := slices.IndexFunc(rows, is); at >= 0 {
		return rows[at]
	}
	return nil
}

func (rows wordRows) in(table string) wordRows {
	return rows.where(func(r *wordRow) bool { return r.table.name == table })
}

func (rows wordRows) find(table, id string) *wordRow {
	return rows.first(func(r *wordRow) bool { return r.table.name == table && r.id() == id })
}

func (rows wordRows) stamped(stamp string) *wordRow {
	return rows.first(func(r *wordRow) bool { return r.stamp() == stamp })
}

func (rows wordRows) highestID(table string) (highest int) {
	for _, r := range rows.in(table) {
		highest = max(highest, r.number("id"))
	}
	return highest
}

// referred returns the rows that some columns of a row lead to. One that is missing is nil.
func (rows wordRows) referred(r *wordRow, columns ...string) (to wordRows) {
	for _, name := range columns {
		for _, link := range r.links(r.table.column(name)) {
			to = append(to, rows.find(link.table, link.id))
		}
	}
	return to
}

func (rows wordRows) allReferred(r *wordRow) wordRows {
	return rows.referred(r, r.table.columnNames()[2:]...)
}

func (rows wordRows) owner(r *wordRow) *wordRow {
	if owners := rows.referred(r, r.table.owners...); len(owners) > 0 {
		return owners[0]
	}
	return nil
}

func (rows wordRows) root(r *wordRow) *wordRow {
	if owner := rows.owner(r); owner != nil {
		return rows.root(owner)
	}
	return r
}

func (rows wordRows) isVisible(r *wordRow) bool {
	for _, c := range r.table.columns {
		if c.hides != "" && r.cells[c.name] == c.hides {
			return false
		}
	}
	owner := rows.owner(r)
	return owner == nil || rows.isVisible(owner)
}

func (rows wordRows) isHidden(r *wordRow) bool { return !rows.isVisible(r) }

func (rows wordRows) visible() wordRows { return rows.where(rows.isVisible) }

// roots returns the first row of each entity. Sites are mapped, and so are none.
func (rows wordRows) roots() wordRows {
	return rows.where(func(r *wordRow) bool {
		return r.table.name != "site" && rows.owner(r) == nil && rows.isVisible(r)
	})
}

func (rows wordRows) entity(root *wordRow) wordRows {
	return rows.where(func(r *wordRow) bool { return rows.root(r) == root && rows.isVisible(r) })
}

// listOf returns in order the visible rows that an owner has in a list.
func (rows wordRows) listOf(owner *wordRow, t *wordTable) wordRows {
	list := rows.where(func(r *wordRow) bool { return r.table == t && rows.owner(r) == owner && rows.isVisible(r) })
	slices.SortFunc(list, func(a, b *wordRow) int {
		return cmp.Or(a.number(t.list)-b.number(t.list), a.number("id")-b.number("id"))
	})
	return list
}

// siteOf returns the name of the site under which a row's identity counts, if there is one.
func (rows wordRows) siteOf(r *wordRow) string {
	if root := rows.root(r); root.table.name == "host" {
		return rows.referred(root, "site_id")[0].cells["name"]
	}
	return ""
}

// identified returns the visible row that has the identity of r, under a site.
func (rows wordRows) identified(r *wordRow, site string) *wordRow {
	return rows.first(func(other *wordRow) bool {
		return other.table == r.table && r.identity() != "" && other.identity() == r.identity() &&
			rows.isVisible(other) && rows.siteOf(other) == site
	})
}

// name returns a row's key as it is typed.
func (rows wordRows) name(r *wordRow) string {
	if r == nil {
		return "missing"
	}
	if !rows.isVisible(r) {
		return "hidden " + r.id()
	}
	return rows.nameBy(r, rows.name)
}

// nameBy is name, where nameOf gives those of the rows in the key.
func (rows wordRows) nameBy(r *wordRow, nameOf func(*wordRow) string) string {
	if r.table.list != "" {
		owner := rows.owner(r)
		return fmt.Sprint(nameOf(owner), "/", 1+slices.Index(rows.listOf(owner, r.table), r))
	}
	var parts []string
	for _, column := range r.table.key {
		switch cell, to := r.cells[column], rows.referred(r, column); {
		case to != nil:
			parts = append(parts, nameOf(to[0]))
		case cell == wordNull || cell == "0":
			parts = append(parts, `\N`)
		default:
			parts = append(parts, cell)
		}
	}
	return strings.Join(parts, "/")
}

func (rows wordRows) named(table, name string) *wordRow {
	return rows.in(table).first(func(r *wordRow) bool { return rows.name(r) == name })
}

// spell returns what is compared of an entity, a row to a line, with a name in place of every id.
func (rows wordRows) spell(root *wordRow, nameOf func(*wordRow) string) (lines []string) {
	for _, r := range rows.entity(root) {
		line := r.table.name + " " + nameOf(r) + ":"
		for _, c := range r.table.columns {
			if r.isCompared(c) {
				line += " " + c.name + "=" + r.rewritten(c, func(link wordLink) string {
					if to := rows.find(link.table, link.id); to != nil {
						return "<" + link.table + " " + nameOf(to) + ">"
					}
					return link.id
				})
			}
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

func (rows wordRows) lines() (lines []string) {
	for _, r := range rows {
		lines = append(lines, r.String())
	}
	slices.Sort(lines)
	return lines
}

func (rows wordRows) String() string { return strings.Join(rows.lines(), "\n") }

func readWordRows(e *kit.Env) (rows wordRows) {
	for _, t := range wordTables {
		names := t.columnNames()
		columns := strings.Join(names, ", ")
		columns = strings.Replace(columns, modelColumn, "(SELECT name FROM model WHERE id = model_id)", 1)
		if t.lacksID {
			columns = strings.Replace(columns, "id", "0", 1)
		}
		for _, line := range e.Rows("SELECT " + columns + " FROM " + t.name) {
			r := &wordRow{table: t, cells: map[string]string{}}
			for i, cell := range strings.Split(line, "|") {
				r.cells[names[i]] = cell
			}
			rows = append(rows, r)
		}
	}
	return rows
}

// write replaces all rows of a database. That is simpler than finding an order in which to make each change.
func (s wordSchema) write(e *kit.Env, rows wordRows) {
	var statements []string
	for _, t := range slices.Backward(wordTables) {
		statements = append(statements, "DELETE FROM "+t.name)
	}
	for _, t := range wordTables {
		if own := rows.in(t.name); own != nil {
			statements = append(statements, s.insert(e.DB.Dialect(), own))
		}
	}
	script := strings.Join(statements, ";\n")
	if e.DB.Dialect() == kit.SQLite {
		// Each statement would otherwise wait for the disk.
		script = "BEGIN; " + script + "; COMMIT"
	}
	e.Exec(script)
}

// insert returns the SQL that adds rows of one table with their ids, and keeps the database from giving those again.
func (s wordSchema) insert(dialect string, rows wordRows) string {
	t := rows[0].table
	names := t.columnNames()
	if t.lacksID {
		names = names[1:]
	}
	var tuples []string
	for _, r := range rows {
		var values []string
		for _, name := range names {
			value := strings.Replace("'"+r.cells[name]+"'", "'NULL'", wordNull, 1)
			if name == modelColumn {
				value = "(SELECT id FROM model WHERE name = " + value + ")"
			}
			values = append(values, value)
		}
		tuples = append(tuples, "("+strings.Join(values, ", ")+")")
	}
	columns := strings.Join(names, ", ")
	insert := fmt.Sprintf("INSERT INTO %s (%s) VALUES %s", t.name, columns, strings.Join(tuples, ", "))
	switch {
	case !s.generatesIDs(t) || dialect == kit.SQLite:
		return insert
	case dialect == kit.Postgres:
		return fmt.Sprintf("%s; SELECT setval('%s_id_seq', GREATEST(last_value, %d)) FROM %[2]s_id_seq",
			insert, t.name, rows.highestID(t.name))
	default:
		return fmt.Sprintf("SET IDENTITY_INSERT %s ON; %s; SET IDENTITY_INSERT %[1]s OFF", t.name, insert)
	}
}
