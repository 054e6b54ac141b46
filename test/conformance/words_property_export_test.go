package conformance

import (
	"io"
	"slices"

	"transport/internal/api"
	"transport/internal/fault"
	"transport/test/kit"
)

func (h *wordHistory) export(d wordDice) *wordRun {
	r := &wordRun{there: h.there, south: "Works", export: api.Export{All: true, NoEncrypt: true}}
	if d.chance(10) {
		r.south = "Spare"
	}
	if d.chance(50) {
		r.export = api.Export{All: true, IncludeSecrets: true, Passphrase: kit.Passphrase}
	}
	roots := h.there.roots()
	r.exported = roots
	if root := d.row(roots); d.chance(25) {
		r.export.All = false
		r.export.Select = []string{root.table.name + ":" + h.there.name(root)}
		r.export.NoDependencies = d.chance(25)
		r.export.With = oneOf(d, nil, nil, []string{"host"}, []string{"board", "watch"})
		r.exported = h.there.selection(root, r.export)
	}
	h.logf("export %s from\n%s", h.json(r.export), h.there)
	h.schema.write(h.source, h.there)
	r.bundle = h.source.BundleOf(r.export)
	if !r.export.IncludeSecrets {
		h.checkBundleHasNoSecret(r.bundle)
	}
	return r
}

// usedBy returns the first rows of the entities, and the sites, to which an entity refers.
func (rows wordRows) usedBy(root *wordRow) (used wordRows) {
	for _, r := range rows.entity(root) {
		for _, to := range rows.allReferred(r) {
			used = append(used, rows.root(to))
		}
	}
	return used
}

// selection returns the first rows of the entities that the export of one must bring.
func (rows wordRows) selection(root *wordRow, export api.Export) wordRows {
	selected := wordRows{root}
	grow := func(belongs func(candidate, member *wordRow) bool) {
		for i := 0; i < len(selected); i++ {
			selected = append(selected, rows.roots().where(func(candidate *wordRow) bool {
				return !slices.Contains(selected, candidate) && belongs(candidate, selected[i])
			})...)
		}
	}
	grow(func(candidate, member *wordRow) bool {
		return slices.Contains(export.With, candidate.table.name) && slices.Contains(rows.usedBy(candidate), member)
	})
	grow(func(candidate, member *wordRow) bool {
		return !export.NoDependencies && slices.Contains(rows.usedBy(member), candidate)
	})
	return selected
}

// checkSelection requires a plan to list the entities that the export had to bring, and no others.
func (h *wordHistory) checkSelection(r *wordRun) {
	var got, want []string
	for _, e := range r.plan.Entities {
		got = append(got, e.Table+" "+e.Key.String())
	}
	for _, root := range r.exported {
		want = append(want, root.table.name+" "+r.there.name(root))
	}
	kit.Same(h.t, "the plan's entities", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

// exportBrokenRows requires that an id which leads nowhere, or to a hidden row, stops an export that names its row.
func (h *wordHistory) exportBrokenRows(d wordDice) {
	e := &wordEdit{wordDice: d, rows: h.there.clone()}
	broken := e.breakAReference()
	if broken == nil {
		return
	}
	h.open()
	h.logf("export with the broken %s from\n%s", broken, e.rows)
	h.schema.write(h.source, e.rows)
	_, err := h.source.Export(h.t.Context(), io.Discard, api.Export{All: true, NoEncrypt: true})
	if f := fault.As(err); f == nil || f.Code == fault.Internal {
		h.t.Fatalf("got %v, want the export to be refused\n%s", err, h.source.Log)
	}
	kit.Has(h.t, err.Error(), broken.table.name+" “")
	kit.Lacks(h.t, err.Error(), wordSecret)
	h.seen["export refused"]++
}
