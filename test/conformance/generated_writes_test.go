package conformance

import (
	"maps"
	"slices"
	"strings"

	"transport/internal/api"
	"transport/internal/plan"
	"transport/test/kit"
)

// plannedWrite is a change to one row that a plan promises.
type plannedWrite struct {
	api.RowChange
	// path is the row's afterwards, or before if it is deleted. inSource is the one that the source knows.
	path, inSource string
}

// writes returns the changes of the entities that are not skipped, parents first.
func (r *drawnRun) writes() (writes []plannedWrite) {
	add := func(root, rootInSource string, changes []api.RowChange) {
		for _, change := range changes {
			path := change.Key.String()
			writes = append(writes, plannedWrite{change, path, rootInSource + strings.TrimPrefix(path, root)})
		}
	}
	for _, m := range r.plan.Mappings {
		add(m.From.String(), m.From.String(), m.Rows)
	}
	for _, e := range r.plan.Entities {
		if e.Action != plan.Skipped {
			add(e.Name(), e.Key.String(), e.Changes)
		}
	}
	slices.SortStableFunc(writes, func(a, b plannedWrite) int { return len(a.Key) - len(b.Key) })
	return writes
}

// pathBefore returns the path that a changed row had. Back leads from its parents' new paths to their old ones.
func (s *drawnSchema) pathBefore(change api.RowChange, back pathRenames) string {
	path := change.Key.String()
	parent := back.follow(parentPath(path))
	name := lastName(path)
	for _, column := range change.Columns {
		switch column.Name {
		case "name":
			name = column.Before.String()
		case s.tableOf(path).parentColumn():
			parent = column.Before.String()
		}
	}
	return childPath(parent, name)
}

// renamesOf returns the paths that a run's plan gives to the rows which it updates, and the way back.
func (h *drawnHistory) renamesOf(r *drawnRun) (forth, back pathRenames) {
	forth, back = pathRenames{}, pathRenames{}
	for _, w := range r.writes() {
		if w.Action == plan.Update {
			back[w.path] = h.schema.pathBefore(w.RowChange, back)
			forth[back[w.path]] = w.path
		}
	}
	return forth, back
}

// checkWrites makes the plan's changes to the rows as they were, and requires the rows as they are.
func (h *drawnHistory) checkWrites(r *drawnRun) {
	writes := r.writes()
	forth, back := h.renamesOf(r)
	kept := maps.Clone(r.before)
	for _, w := range writes {
		h.checkPermitted(r, w)
		if w.Action == plan.Delete {
			h.checkOldValues(w, kept[w.path])
			delete(kept, w.path)
			h.seen["row deleted"]++
		}
	}
	want := kept.renamed(forth)
	kit.Equal(h.t, "the keys that the plan's renames leave", len(want), len(kept))
	for _, w := range writes {
		switch w.Action {
		case plan.Update:
			h.checkOldValues(w, kept[back[w.path]])
			h.setValues(r, w, want[w.path])
		case plan.Create:
			kit.Equal(h.t, "the plan creates "+w.path+", which is here", want[w.path] != nil, false)
			want[w.path] = h.newRow(r, w.path)
			h.setValues(r, w, want[w.path])
		}
	}
	beyondPlan := 0
	for _, path := range h.defaultChildren(r) {
		if want[path] == nil {
			beyondPlan++
			want[path] = h.newRow(r, path)
			h.seen["default child stays"]++
		} else {
			h.seen["default child taken over"]++
		}
	}
	kit.Same(h.t, "the rows after "+r.what, r.after.lines(), want.lines())
	if r.catalog.covers("channel") {
		kit.Equal(h.t, "the rows that the result says were added", addedRows(r.plan), beyondPlan)
	}
	h.checkArrived(r)
}

func addedRows(p *api.Plan) (rows int) {
	for _, alteration := range p.Altered {
		if alteration.Added {
			rows += alteration.Rows
		}
	}
	return rows
}

// defaultChildren returns the paths of the channels that the trigger makes during a run.
func (h *drawnHistory) defaultChildren(r *drawnRun) (paths []string) {
	for _, w := range r.writes() {
		if h.schema.defaultChild && w.Action == plan.Create && w.Table == "device" {
			paths = append(paths, childPath(w.path, defaultChannel))
		}
	}
	return paths
}

// newRow returns what the database gives a new row: its id, and the trigger's values if the trigger made it.
func (h *drawnHistory) newRow(r *drawnRun, path string) plainRow {
	row := plainRow{}
	if slices.Contains(h.defaultChildren(r), path) {
		row = h.schema.defaultChildRow()
	}
	row["id"] = r.after[path]["id"]
	return row
}

// valueColumns returns the columns of a change that are no part of the key.
func (h *drawnHistory) valueColumns(w plannedWrite) []api.Column {
	return slices.DeleteFunc(slices.Clone(w.Columns), func(c api.Column) bool {
		return c.Name == "name" || c.Name == h.schema.tableOf(w.path).parentColumn()
	})
}

func (h *drawnHistory) checkOldValues(w plannedWrite, row plainRow) {
	if row == nil {
		h.t.Fatalf("the plan would %s %s, which is not here", w.Action, w.path)
	}
	for _, column := range h.valueColumns(w) {
		if column.Before.Kind != api.SecretCell && !column.Before.IsZero() {
			kit.Equal(h.t, "the old "+column.Name+" of "+w.path, column.Before.String(), row[column.Name])
		}
	}
}

func (h *drawnHistory) setValues(r *drawnRun, w plannedWrite, row plainRow) {
	if len(h.valueColumns(w)) < len(w.Columns) {
		h.seen["row renamed"]++
	}
	for _, column := range h.valueColumns(w) {
		switch column.After.Kind {
		case api.NoCell:
		case api.SecretCell:
			row.set(column.Name, r.secretFor(w, column.Name))
		default:
			row.set(column.Name, column.After.String())
		}
	}
}

// checkPermitted requires that a write respects both catalogs, and has the consent that it needs.
func (h *drawnHistory) checkPermitted(r *drawnRun, w plannedWrite) {
	forbid := func(broken bool, why string) {
		if broken {
			h.t.Fatalf("%s may not %s %s, since %s", r.what, w.Action, w.path, why)
		}
	}
	forbid(!r.catalog.covers(w.Table), "one catalog lacks its table")
	forbid(r.catalog.says("mapped", w.Table) && w.Action != plan.Create, "its table is mapped")
	forbid(w.Action == plan.Delete && !r.choices.AllowDeletes, "deletes are not allowed")
	if w.Action != plan.Update {
		return
	}
	for _, column := range w.Columns {
		topic := w.Table + "." + column.Name
		forbid(r.catalog.says("local", topic), topic+" is local")
		forbid(r.catalog.says("secret", topic) && !r.choices.OverwriteSecrets, topic+" is secret")
	}
}

// checkArrived requires each entity that an import took to be as the bundle has it, so that a plan
// cannot keep its word by promising too little.
func (h *drawnHistory) checkArrived(r *drawnRun) {
	for _, e := range r.plan.Entities {
		if r.bundle == nil || e.Action == plan.Skipped {
			continue
		}
		root := e.Key.String()
		want := h.schema.entityIn(r.bundle.rows, root).renamed(pathRenames{root: e.Name()})
		got := h.withoutStrays(r, h.schema.entityIn(r.after, e.Name()))
		for _, topic := range h.schema.differences(got, want, r.catalog) {
			// A reference has another key here wherever the kind's rename is skipped or mapped.
			if !strings.HasSuffix(topic, ".kind_id") {
				h.t.Fatalf("%s differs from the bundle's in %s:\n%q\n%q", e.Name(), topic, got.lines(), want.lines())
			}
		}
	}
}

// strays returns the default children of a run that its plan does not have.
func (h *drawnHistory) strays(r *drawnRun) []string {
	return slices.DeleteFunc(h.defaultChildren(r), func(path string) bool {
		return slices.ContainsFunc(r.writes(), func(w plannedWrite) bool {
			return w.Action == plan.Create && w.path == path
		})
	})
}

func (h *drawnHistory) withoutStrays(r *drawnRun, rows plainRows) plainRows {
	rows = maps.Clone(rows)
	for _, path := range h.strays(r) {
		delete(rows, path)
	}
	return rows
}
