package conformance

import (
	"slices"
	"strings"

	"transport/internal/plan"
	"transport/test/kit"
)

// The checks in this file need only the target's rows before and after a run, and follow each by its stamp.

// checkSound requires that a run leaves rows which the application itself could have written.
func (h *wordHistory) checkSound(r *wordRun) {
	for _, row := range r.after {
		for _, c := range row.table.columns {
			for _, link := range row.links(c) {
				isLost := link.id != missingID && r.after.find(link.table, link.id) == nil
				kit.Equal(h.t, "an id leads nowhere in "+row.String(), isLost, false)
			}
		}
	}
	kit.Equal(h.t, "a folder is within itself", r.after.hasKeyLoop(), false)
	kit.Equal(h.t, "two rows share a key or an identity", h.schema.hasClash(r.after), false)
	for _, row := range r.after {
		for _, c := range row.table.columns {
			if !row.isSecret(c) && strings.Contains(row.cells[c.name], wordSecret) {
				h.t.Fatalf("a secret has come to light in %s", row)
			}
		}
	}
}

func (h *wordHistory) checkHiddenRows(r *wordRun) {
	hidden := r.before.where(r.before.isHidden)
	kit.Same(h.t, "the hidden rows", r.after.where(r.after.isHidden).lines(), hidden.lines())
	for _, row := range hidden {
		h.checkUntouched(r, row)
		h.seen["hidden row kept"]++
	}
}

// checkUntouched requires that a row is as it was, and that no other row has taken an id that it refers to.
func (h *wordHistory) checkUntouched(r *wordRun, was *wordRow) {
	now := r.after.stamped(was.stamp())
	if now == nil || now.String() != was.String() {
		h.t.Fatalf("a row that was not to be written has changed from\n%s to\n%v", was, now)
	}
	columns := was.table.columnNames()[2:]
	kit.Equal(h.t, "the rows referred to by "+was.String(), r.after.traced(now, columns), r.before.traced(was, columns))
}

// checkRowsStayThemselves requires that a row which the specification matches with one from before is that row.
func (h *wordHistory) checkRowsStayThemselves(r *wordRun) {
	for _, now := range r.after.visible() {
		was := r.before.stamped(now.stamp())
		if want := r.predecessor(now); want != nil && want != was {
			h.t.Fatalf("a row has not stayed itself:\n%s should have become\n%s", want, now)
		}
		if was == nil {
			continue
		}
		if now.id() != was.id() {
			kit.Equal(h.t, "only a list's row gets a new id: "+now.String(), now.table.list != "", true)
			h.seen["row made again"]++
		}
		h.noteChange(r, was, now)
	}
}

func (h *wordHistory) noteChange(r *wordRun, was, now *wordRow) {
	oldName := r.before.name(was)
	switch {
	case now.cells["name"] != was.cells["name"]:
		h.seen["row renamed"]++
		if heir := r.after.named(now.table.name, oldName); heir != nil && r.before.stamped(heir.stamp()) == nil {
			h.seen["old name reused"]++
		} else if heir != nil && r.before.name(r.before.stamped(heir.stamp())) == r.after.name(now) {
			h.seen["names swapped"]++
		}
	case now.table.list != "" && lastName(oldName) != lastName(r.after.name(now)):
		h.seen[now.table.name+" moved"]++
	}
}

// predecessor returns the row from before a run that a row must be, or nil if the specification leaves that open.
func (r *wordRun) predecessor(now *wordRow) *wordRow {
	if now.table.list != "" {
		return r.predecessorInList(now)
	}
	if r.undone != nil {
		// An undo gives ids back, so a row that has one both before and after the import is the same.
		if was := r.before.find(now.table.name, now.id()); was != nil && r.undone.before.stamped(was.stamp()) != nil {
			return was
		}
		return nil
	}
	// Those under a list have no match that a name would tell.
	if owner := r.after.owner(now); owner == nil || owner.table.list == "" {
		return nil
	}
	key := r.after.traced(now, now.table.key)
	return r.before.first(func(was *wordRow) bool {
		return was.table == now.table && r.before.traced(was, was.table.key) == key
	})
}

// content returns the columns by which a row of a list is paired.
func (r *wordRow) content() (names []string) {
	for _, c := range r.table.columns {
		if r.isCompared(c) && c.name != r.table.list && !slices.Contains(r.table.owners, c.name) {
			names = append(names, c.name)
		}
	}
	return names
}

// looksLike reports whether two rows of a list have the same content, whichever rows their ids lead to.
func (r *wordRow) looksLike(other *wordRow) bool {
	table := func(link wordLink) string { return link.table }
	return !slices.ContainsFunc(r.content(), func(name string) bool {
		return other.rewritten(r.table.column(name), table) != r.rewritten(r.table.column(name), table)
	})
}

// predecessorInList goes by content, where no other row of the list could be taken for the row on either side.
func (r *wordRun) predecessorInList(now *wordRow) *wordRow {
	// Where a merge has asked which row is which, the side that was taken says which rows stay, in an undo too.
	for run := r; run != nil; run = run.undone {
		if run.choices.OnDrift == plan.Merge && len(run.choices.Entities) > 0 {
			return nil
		}
	}
	t := now.table
	oldOwner := r.before.stamped(r.after.owner(now).stamp())
	if oldOwner == nil {
		return nil
	}
	content := now.content()
	old := r.before.listOf(oldOwner, t).where(now.looksLike)
	if len(old) != 1 || len(r.after.listOf(r.after.owner(now), t).where(now.looksLike)) != 1 {
		return nil
	}
	refersToList := slices.ContainsFunc(r.after.referred(now, content...), func(to *wordRow) bool {
		return to == nil || to.table.list != ""
	})
	if refersToList || r.before.traced(old[0], content) != r.after.traced(now, content) {
		return nil
	}
	return old[0]
}

// traced spells some columns of a row, with a stamp in place of every id.
func (rows wordRows) traced(r *wordRow, columns []string) string {
	var cells []string
	for _, name := range columns {
		cells = append(cells, r.rewritten(r.table.column(name), func(link wordLink) string {
			if to := rows.find(link.table, link.id); to != nil {
				return to.stamp()
			}
			return link.id
		}))
	}
	return strings.Join(cells, "|")
}
