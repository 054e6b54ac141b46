package conformance

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// wordDice makes all choices of one step from one seed, so that a history still means much the same
// when shrinking has taken other steps out of it.
type wordDice struct{ *rand.Rand }

func newWordDice(seed, step int) wordDice {
	return wordDice{rand.New(rand.NewPCG(uint64(seed), uint64(step)))}
}

func (d wordDice) chance(percent int) bool { return d.IntN(100) < percent }

func (d wordDice) newText() string { return fmt.Sprintf("t%010x", d.Int64N(1<<40)) }

func oneOf[T any](d wordDice, items ...T) T { return items[d.IntN(len(items))] }

// row picks by stamp and not by position, so that the pick does not depend on rows that were not picked.
// It returns nil if there is no row.
func (d wordDice) row(rows wordRows) (picked *wordRow) {
	salt := d.newText()
	var least string
	for _, r := range rows {
		if sum := sha256.Sum256([]byte(salt + r.stamp())); picked == nil || string(sum[:]) < least {
			picked, least = r, string(sum[:])
		}
	}
	return picked
}

// wordEdit is a change to the rows of one side, as its application would make it.
type wordEdit struct {
	wordDice
	rows wordRows
	// failed is set if the change cannot be made.
	failed bool
}

// edited returns the rows after a change, or as they are if that would break one of the application's rules.
func (s wordSchema) edited(rows wordRows, d wordDice, change func(*wordEdit)) wordRows {
	for range 3 {
		e := &wordEdit{wordDice: d, rows: rows.clone()}
		change(e)
		e.repair()
		if !e.failed && !e.rows.hasKeyLoop() && !s.hasClash(e.rows) {
			return e.rows
		}
	}
	return rows
}

// change makes one change of any kind.
func (e *wordEdit) change() {
	r := e.row(e.rows.where(func(r *wordRow) bool { return r.table.name != "site" }))
	isList := func(r *wordRow) bool { return r.table.list != "" }
	canBeRenamed := func(r *wordRow) bool { return r.identity() != "" && !isList(r) }
	hasWhere := func(r *wordRow) bool { return r.table.whereColumn().hides != "" }
	on := func(is func(*wordRow) bool, change func(*wordRow)) {
		if r := e.row(e.rows.where(is)); r != nil {
			change(r)
		}
	}
	switch n := e.IntN(100); {
	case n < 14 || r == nil:
		e.add(oneOf(e.wordDice, wordTables[1:]...))
	case n < 40:
		e.redraw(r, oneOf(e.wordDice, r.table.columns...))
	case n < 46:
		on(func(r *wordRow) bool { return r.cells["kind"] != "" }, func(r *wordRow) { e.redraw(r, kindColumn) })
	case n < 52:
		e.remove(r)
	case n < 56:
		on(isList, e.remove)
	case n < 72:
		on(isList, e.move)
	case n < 78:
		on(isList, e.repeat)
	case n < 86:
		on(canBeRenamed, e.rename)
	case n < 92:
		on(canBeRenamed, e.swapNames)
	default:
		on(hasWhere, e.hideOrShow)
	}
}

func (t *wordTable) whereColumn() wordColumn {
	for _, c := range t.columns {
		if c.hides != "" {
			return c
		}
	}
	return wordColumn{}
}

func (e *wordEdit) newID(t *wordTable) string {
	if t.lacksID {
		return "0"
	}
	return strconv.Itoa(max(e.rows.highestID(t.name), 6) + 1 + e.IntN(2))
}

func (e *wordEdit) add(t *wordTable) {
	r := &wordRow{table: t, cells: map[string]string{"id": e.newID(t), "stamp": e.newText()}}
	for _, c := range t.columns {
		e.draw(r, c)
	}
	// Lists are of interest only when they are long, so a new row often joins one.
	if neighbour := e.row(e.rows.in(t.name)); t.list != "" && neighbour != nil && e.chance(60) {
		r.cells[t.owners[0]] = neighbour.cells[t.owners[0]]
	}
	e.rows = append(e.rows, r)
}

var wordPlaceholder = regexp.MustCompile(`<\w+>`)

func (e *wordEdit) draw(r *wordRow, c wordColumn) {
	value := oneOf(e.wordDice, r.valuesOf(c)...)
	r.cells[c.name] = wordPlaceholder.ReplaceAllStringFunc(value, func(word string) string {
		if word == "<new>" {
			return e.newText()
		}
		rows := e.rows.in(strings.Trim(word, "<>")).where(e.rows.isVisible)
		// Ids in a text mostly lead to the row's own entity, as they do in real applications.
		own := rows.where(func(other *wordRow) bool { return e.rows.root(other) == e.rows.root(r) })
		if e.chance(75) && c.embeds != nil && own != nil && word != "<board>" {
			rows = own
		}
		if to := e.row(rows); to != nil {
			return to.id()
		}
		e.failed = true
		return "0"
	})
}

func (e *wordEdit) redraw(r *wordRow, c wordColumn) {
	e.draw(r, c)
	for _, other := range r.table.columns {
		if other.follows == c.name {
			e.draw(r, other)
		}
	}
}

// drawReferences gives a row's texts new ids, which may be those of rows that were added after it.
func (e *wordEdit) drawReferences() {
	for _, r := range e.rows {
		for _, c := range r.table.columns {
			if c.embeds != nil && e.chance(50) {
				old := r.cells[c.name]
				if e.draw(r, c); e.failed {
					r.cells[c.name], e.failed = old, false
				}
			}
		}
	}
}

// remove deletes a row, with all that has it as owner or in its key.
func (e *wordEdit) remove(r *wordRow) {
	dependents := e.rows.where(func(other *wordRow) bool {
		return slices.Contains(e.rows.referred(other, slices.Concat(other.table.key, other.table.owners)...), r)
	})
	e.rows = e.rows.where(func(other *wordRow) bool { return other != r })
	for _, dependent := range dependents {
		e.remove(dependent)
	}
}

// repair takes away each reference to a row that is gone, or from a visible row to a hidden one.
func (e *wordEdit) repair() {
	for _, r := range e.rows {
		for _, c := range r.table.columns {
			isBroken := func(to *wordRow) bool { return to == nil || e.rows.isVisible(r) && e.rows.isHidden(to) }
			if !slices.ContainsFunc(e.rows.referred(r, c.name), isBroken) {
				continue
			}
			switch {
			case slices.Contains(r.table.key, c.name) || slices.Contains(r.table.owners, c.name):
				e.failed = true
			case c.follows != "":
				r.cells[c.name] = wordNull
			default:
				r.cells[c.name] = c.values[0]
			}
		}
	}
}

// missingID is an id that no row ever has.
const missingID = "99999"

// breakAReference has a visible row refer to one that is hidden or missing. It returns that row, if it finds one.
func (e *wordEdit) breakAReference() *wordRow {
	breakable := func(r *wordRow) []wordColumn {
		return slices.DeleteFunc(slices.Clone(r.table.columns), func(c wordColumn) bool {
			return r.links(c) == nil || slices.Contains(slices.Concat(r.table.key, r.table.owners), c.name)
		})
	}
	r := e.row(e.rows.visible().where(func(r *wordRow) bool { return len(breakable(r)) > 0 }))
	if r == nil {
		return nil
	}
	c := oneOf(e.wordDice, breakable(r)...)
	link, id := oneOf(e.wordDice, r.links(c)...), missingID
	if hidden := e.row(e.rows.in(link.table).where(e.rows.isHidden)); hidden != nil && e.chance(70) {
		id = hidden.id()
	}
	r.cells[c.name] = r.cells[c.name][:link.start] + id + r.cells[c.name][link.end:]
	return r
}

// renumber gives rows other ids, and has every reference follow.
func (e *wordEdit) renumber(ids map[*wordRow]string) {
	for _, r := range e.rows {
		for _, c := range r.table.columns {
			r.cells[c.name] = r.rewritten(c, func(link wordLink) string {
				if id, ok := ids[e.rows.find(link.table, link.id)]; ok {
					return id
				}
				return link.id
			})
		}
	}
	for r, id := range ids {
		r.cells["id"] = id
	}
}

// move takes a row to the end of its list or of its tie, or has it change places with another.
func (e *wordEdit) move(r *wordRow) {
	switch other, order := e.row(e.rows.listOf(e.rows.owner(r), r.table)), r.table.list; {
	case other == nil || other == r:
		e.renumber(map[*wordRow]string{r: e.newID(r.table)})
	case order == "id" || r.cells[order] == other.cells[order]:
		e.renumber(map[*wordRow]string{r: other.id(), other: r.id()})
	default:
		r.cells[order], other.cells[order] = other.cells[order], r.cells[order]
	}
}

// addLike adds a row that is compared as equal to another, but has its own identity.
func (e *wordEdit) addLike(r *wordRow) *wordRow {
	like := r.clone()
	like.cells["id"], like.cells["stamp"] = e.newID(r.table), e.newText()
	for _, c := range r.table.columns {
		if !r.isCompared(c) || c.name == "uuid" {
			e.draw(like, c)
		}
	}
	e.rows = append(e.rows, like)
	return like
}

func (e *wordEdit) repeat(r *wordRow) {
	if like := e.addLike(r); r.table.unique != nil {
		e.draw(like, r.table.column(r.table.list))
	}
}

// rename may leave the old name to a new row.
func (e *wordEdit) rename(r *wordRow) {
	if e.chance(40) {
		e.addLike(r)
	}
	e.draw(r, nameColumn)
}

func (e *wordEdit) swapNames(r *wordRow) {
	other := e.row(e.rows.in(r.table.name).where(func(other *wordRow) bool { return other != r }))
	if other == nil {
		return
	}
	for _, column := range r.table.key {
		r.cells[column], other.cells[column] = other.cells[column], r.cells[column]
	}
}

// hideOrShow may put a visible twin beside the row that it hides, as a soft delete and a new row do.
func (e *wordEdit) hideOrShow(r *wordRow) {
	c := r.table.whereColumn()
	if r.cells[c.name] == c.hides {
		e.draw(r, c)
		return
	}
	if e.chance(60) {
		twin := e.addLike(r)
		if r.identity() != "" && e.chance(50) {
			twin.cells["uuid"] = r.identity()
		}
		r = oneOf(e.wordDice, r, twin)
	}
	r.cells[c.name] = c.hides
}

func (rows wordRows) hasKeyLoop() bool {
	for _, folder := range rows.in("folder") {
		for depth := 0; folder != nil; depth++ {
			if depth > len(rows) {
				return true
			}
			folder = rows.find("folder", folder.cells["parent_id"])
		}
	}
	return false
}

// hasClash reports whether two rows share a key, an identity or the values of a unique index.
func (s wordSchema) hasClash(rows wordRows) bool {
	var claims []string
	for _, r := range rows {
		claim := func(what string, columns ...string) {
			for _, column := range columns {
				what += "|" + r.cells[column]
			}
			claims = append(claims, r.table.name+" "+what)
		}
		if s.hasIndex(r.table) {
			claim("index", r.table.unique...)
		}
		if r.table.key != nil && rows.isVisible(r) {
			claim("key", r.table.key...)
		}
		if r.identity() != "" && rows.isVisible(r) {
			claim("identity under "+rows.siteOf(r), "uuid")
		}
	}
	slices.Sort(claims)
	return len(slices.Compact(slices.Clone(claims))) < len(claims)
}

// dropIdentities lets more entities be copied.
func (e *wordEdit) dropIdentities() {
	for _, r := range e.rows {
		if r.identity() != "" {
			r.cells["uuid"] = wordNull
		}
	}
}

// becomeAnotherSide gives every row another id in the same order, and other values that are not compared.
func (e *wordEdit) becomeAnotherSide() {
	ids := map[*wordRow]string{}
	shift := oneOf(e.wordDice, -6, -1, 1, 90)
	for _, r := range e.rows {
		if !r.table.lacksID {
			ids[r] = strconv.Itoa(r.number("id") + shift)
		}
		r.cells["stamp"] += "h"
		for _, c := range r.table.columns {
			if !r.isCompared(c) {
				r.cells[c.name] += "h"
			}
		}
	}
	e.renumber(ids)
}
