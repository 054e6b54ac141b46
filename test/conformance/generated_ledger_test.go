package conformance

import (
	"maps"
	"strings"

	"transport/internal/api"
	"transport/internal/plan"
)

// driftLedger is the test's own account of what Transport has left of each entity, by the entity's path.
// Neither it nor its entries are changed in place, since an undo goes back to an earlier one.
type driftLedger map[string]ledgerEntry

// ledgerEntry bounds an entity's drift from both sides. A difference from left must be reported,
// and nothing may be reported unless a topic is touched.
type ledgerEntry struct {
	// left has the rows of the covered tables. A NULL is an empty value, and an unknown value is left out.
	left plainRows
	// covered are the topics that a run compared, and touched are those changed by hand since.
	covered, touched map[string]bool
	// absent is set if the entity was left not to exist. One that is then made by hand may count as drift.
	absent bool
}

func (e ledgerEntry) clone() ledgerEntry {
	c := ledgerEntry{left: e.left.renamed(nil), covered: map[string]bool{}, touched: map[string]bool{}}
	c.absent = e.absent
	maps.Copy(c.covered, e.covered)
	maps.Copy(c.touched, e.touched)
	return c
}

// handEdits returns where an entity's rows are not as they were left, in the topics that a catalog covers.
func (h *drawnHistory) handEdits(e ledgerEntry, rows plainRows, catalog drawnCatalog) (edits []string) {
	for _, path := range sortedKeys(rows) {
		table := h.schema.tableOf(path).name
		if e.left[path] == nil && e.covered[table] && catalog.covers(table) {
			edits = append(edits, path+" was added")
		}
	}
	for _, path := range sortedKeys(e.left) {
		table := h.schema.tableOf(path).name
		if rows[path] == nil && catalog.covers(table) {
			edits = append(edits, path+" was deleted")
		}
		for _, column := range sortedKeys(e.left[path]) {
			if rows[path] != nil && rows[path][column] != e.left[path][column] && catalog.covers(table+"."+column) {
				edits = append(edits, column+" of "+path+" was changed")
			}
		}
	}
	return edits
}

// noteHandEdit marks what an edit has touched. Entities are known by key, so a rename touches two.
func (h *drawnHistory) noteHandEdit(before, after plainRows) {
	ledger := driftLedger{}
	for root, e := range h.ledger {
		e = e.clone()
		edited := h.schema.differences(h.schema.entityIn(before, root), h.schema.entityIn(after, root), drawnCatalog{})
		for _, topic := range edited {
			e.touched[topic] = e.covered[topic] || e.absent
		}
		ledger[root] = e
	}
	h.ledger = ledger
}

// completed returns an entry that has learnt from an entity's rows whatever it did not know of a
// catalog's topics. What it knew stays, and with it any drift.
func (h *drawnHistory) completed(e ledgerEntry, rows plainRows, catalog drawnCatalog) ledgerEntry {
	c := e.clone()
	for path, row := range rows {
		table := h.schema.tableOf(path)
		if !e.covered[table.name] && catalog.covers(table.name) {
			c.left[path] = plainRow{}
		}
		for _, topic := range table.topics()[1:] {
			_, column, _ := strings.Cut(topic, ".")
			if c.left[path] != nil && !e.covered[topic] && catalog.covers(topic) {
				c.left[path][column] = row[column]
			}
		}
	}
	for _, table := range h.schema.tables {
		for _, topic := range table.topics() {
			c.covered[topic] = e.covered[topic] || catalog.covers(topic)
		}
	}
	return c
}

// replaced returns an entry that has a catalog's topics from a newer one, and keeps its own others.
func (h *drawnHistory) replaced(e, newer ledgerEntry, catalog drawnCatalog) ledgerEntry {
	c := e.clone()
	maps.DeleteFunc(c.left, func(path string, _ plainRow) bool {
		return newer.left[path] == nil && catalog.covers(h.schema.tableOf(path).name)
	})
	for path, row := range newer.left {
		table := h.schema.tableOf(path).name
		if !catalog.covers(table) {
			continue
		}
		values := plainRow{}
		for column, value := range c.left[path] {
			if !catalog.covers(table + "." + column) {
				values[column] = value
			}
		}
		for column, value := range row {
			if catalog.covers(table + "." + column) {
				values[column] = value
			}
		}
		c.left[path] = values
	}
	for topic := range newer.covered {
		if catalog.covers(topic) {
			c.covered[topic] = true
			c.touched[topic] = newer.touched[topic]
		}
	}
	return c
}

// noteRun brings the ledger up to date with an import or an undo that was applied.
func (h *drawnHistory) noteRun(r *drawnRun) {
	forth, _ := h.renamesOf(r)
	ledger := h.carriedOver(r, forth)
	for _, e := range r.plan.Entities {
		here := h.pathHere(r, e)
		// An undo that finds an entity restored already has no bundle to hold it against, so drift stays.
		passedOver := e.Action == plan.Skipped || e.Action == plan.Unchanged && r.undone != nil
		if r.undone != nil && here != "" && !passedOver && r.after[here] == nil {
			ledger[here] = r.undone.entryOfAbsent(here)
		}
		switch {
		case e.Action == plan.Delete:
		case passedOver && here != "":
			root := forth.follow(here)
			ledger[root] = h.completed(ledger[root], h.schema.entityIn(r.after, root), r.catalog)
		case passedOver:
			if _, listed := ledger[e.Name()]; !listed && r.after[e.Name()] == nil {
				ledger[e.Name()] = ledgerEntry{absent: true}
			}
		default:
			ledger[e.Name()] = h.taken(r, e, ledger[e.Name()])
		}
	}
	h.ledger = ledger
}

// entryOfAbsent returns the entry of a key that is left without an entity once a run is undone.
// If the run brought back what was removed by hand, that removal counts again.
func (r *drawnRun) entryOfAbsent(path string) ledgerEntry {
	if earlier, listed := r.ledgerBefore[path]; listed && r.before[path] == nil {
		return earlier
	}
	return ledgerEntry{absent: true}
}

// carriedOver returns the ledger under the paths that a run leaves. It forgets the rows that the
// run deleted or created, since their old values say nothing of the rows that may have those keys next.
func (h *drawnHistory) carriedOver(r *drawnRun, forth pathRenames) driftLedger {
	gone := map[string]bool{}
	var created []string
	for _, w := range r.writes() {
		switch w.Action {
		case plan.Delete:
			gone[w.path] = true
		case plan.Create:
			created = append(created, w.path)
		}
	}
	ledger := driftLedger{}
	for _, root := range sortedKeys(h.ledger) {
		e := h.ledger[root].clone()
		maps.DeleteFunc(e.left, func(path string, _ plainRow) bool { return gone[path] || gone[parentPath(path)] })
		e.left = e.left.renamed(forth)
		for _, path := range created {
			maps.DeleteFunc(e.left, func(left string, _ plainRow) bool {
				return isAtOrBelow(left, path) && h.schema.entityOf(path) == forth.follow(root)
			})
		}
		to := forth.follow(root)
		if _, held := ledger[to]; !gone[root] && (to != root || !held) {
			ledger[to] = e
		}
	}
	return ledger
}

// taken returns the entry of an entity that a run has written, or has found as it should be.
func (h *drawnHistory) taken(r *drawnRun, e api.Entity, entry ledgerEntry) ledgerEntry {
	var earlier ledgerEntry
	if r.undone != nil {
		// The undo brings back the hand edits that the import overwrote, and they are drift again.
		earlier = r.undone.ledgerBefore[e.Name()]
	}
	rows := h.schema.entityIn(r.after, e.Name())
	if _, refers := earlier.left[e.Name()]["kind_id"]; refers && r.skipsAKind() && !earlier.touched["device.kind_id"] {
		// The kind keeps its new name if that rename is skipped, which is no change by hand.
		earlier = earlier.clone()
		earlier.left[e.Name()]["kind_id"] = rows[e.Name()]["kind_id"]
	}
	planned := h.withoutStrays(r, rows)
	entry = h.replaced(entry, h.completed(earlier, planned, r.catalog), r.catalog)
	entry.absent = earlier.absent
	// A child that the trigger made unasked is the application's doing, and so a change made here.
	for _, topic := range h.schema.differences(planned, rows, r.catalog) {
		entry.touched[topic] = true
	}
	return entry
}

// pathHere returns the path that a plan's entity has before the run, or nothing if the target lacks it.
func (h *drawnHistory) pathHere(r *drawnRun, e api.Entity) string {
	_, back := h.renamesOf(r)
	path := childPath(back.follow(parentPath(e.Name())), lastName(e.Name()))
	for _, change := range e.Changes {
		if change.Table != e.Table {
			continue
		}
		switch change.Action {
		case plan.Create:
			return ""
		case plan.Delete:
			path = change.Key.String()
		default:
			path = h.schema.pathBefore(change, back)
		}
	}
	if r.before[path] == nil {
		return ""
	}
	return path
}
