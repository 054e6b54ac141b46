package conformance

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"transport/internal/api"
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/test/kit"
)

func (h *wordHistory) importBundle(d wordDice) {
	if h.there.roots() == nil {
		return
	}
	h.store()
	r := h.export(d)
	h.choose(r, d)
	if !h.carryOut(r) {
		h.checkBlockers(r)
		// Most blockers yield to consent, and a history is of more use if its imports are applied.
		careful := h.json(r.choices)
		r.consentToAll()
		if h.json(r.choices) == careful {
			return
		}
		if !h.carryOut(r) {
			h.checkBlockers(r)
			return
		}
	}
	h.checkEntities(r)
	h.checkDrift(r)
	h.noteImport(r)
	h.imports = append(h.imports, r)
	h.checkSecondImport(r)
}

func (h *wordHistory) export(d wordDice) *wordRun {
	r := &wordRun{there: h.there, south: "Works", export: api.Export{All: true, NoEncrypt: true}}
	if d.chance(10) {
		r.south = "Spare"
	}
	if d.chance(50) {
		r.export = api.Export{All: true, IncludeSecrets: true, Passphrase: kit.Passphrase}
	}
	if root := d.row(h.there.roots()); d.chance(25) {
		r.export.All = false
		r.export.Select = []string{root.table.name + ":" + oneOf(d, h.there.name(root), "*")}
		r.export.NoDependencies = d.chance(25)
	}
	h.logf("export %s from\n%s", h.json(r.export), h.there)
	h.schema.write(h.source, h.there)
	r.bundle = h.source.BundleOf(r.export)
	if !r.export.IncludeSecrets {
		h.checkBundleHasNoSecret(r.bundle)
	}
	return r
}

func (h *wordHistory) choose(r *wordRun, d wordDice) {
	decision := func() plan.Decision {
		return oneOf(d, plan.Overwrite, plan.Overwrite, plan.Overwrite, plan.Overwrite, plan.Skip, "")
	}
	r.choices = plan.Choices{
		Version:          1,
		OnConflict:       decision(),
		OnDrift:          decision(),
		AllowDeletes:     d.chance(90),
		OverwriteSecrets: d.chance(50),
	}
	// A choice may name only what the bundle has, which for a part of the source takes a preview to know.
	var part *api.Plan
	if !r.export.All {
		part = h.send(r, false)
	}
	south := entity.KeyOf("South")
	if part == nil || slices.ContainsFunc(part.Mappings, func(m api.Mapping) bool { return m.From.Equal(south) }) {
		r.choices.Map(plan.MappingChoice{Table: "site", From: south, To: entity.KeyOf(r.south)})
	}
	for range oneOf(d, 0, 0, 0, 1, 2) {
		if root := d.row(r.there.roots()); part == nil || r.listed(part, root) != nil {
			r.choices.Decide(plan.EntityChoice{Table: root.table.name, Key: h.keyOf(r.there, root), Action: plan.Skip})
		}
	}
}

func (h *wordHistory) keyOf(rows wordRows, row *wordRow) entity.Key {
	key, err := entity.ParseKey(rows.name(row))
	kit.Check(h.t, err)
	return key
}

func (r *wordRun) consentToAll() {
	r.choices.OnConflict, r.choices.OnDrift = plan.Overwrite, plan.Overwrite
	r.choices.AllowDeletes, r.choices.OverwriteSecrets = true, true
	r.choices.Entities = nil
}

// listed returns what a plan says of an entity of the source, or nil if the bundle lacks it.
func (r *wordRun) listed(p *api.Plan, root *wordRow) *api.Entity {
	name := r.there.name(root)
	for i, e := range p.Entities {
		if e.Table == root.table.name && e.Key.String() == name {
			return &p.Entities[i]
		}
	}
	return nil
}

func (r *wordRun) siteHere(site string) string { return strings.Replace(site, "South", r.south, 1) }

// nameHere returns the name that a row of the source must have in the target after an import.
func (r *wordRun) nameHere(row *wordRow) string {
	if row.table.name == "site" {
		return r.siteHere(row.cells["name"])
	}
	if e := r.listed(r.plan, r.there.root(row)); e != nil && e.Action == plan.Skipped {
		if here := r.after.identified(row, r.siteHere(r.there.siteOf(row))); here != nil {
			return r.after.name(here)
		}
		if row.table.list != "" {
			// The list keeps its order here, and the pairing decides which of its rows is meant.
			return r.nameHere(r.there.owner(row)) + "/" + anyPlace
		}
	}
	return r.there.nameBy(row, r.nameHere)
}

const anyPlace = "*"

// fitsLine reports whether a line is as expected, where [anyPlace] stands for any place in a list.
func fitsLine(got, want string) bool {
	literal := strings.NewReplacer(`\`, `\\`, `[`, `\[`, `?`, `\?`, "/"+anyPlace, "/*", "*", `\*`)
	// The pattern is well formed, since all that is special in it is escaped.
	fits, _ := path.Match(literal.Replace(want), got)
	return fits
}

// checkEntities requires that each entity which was not skipped is as in the source, and all else as it was.
func (h *wordHistory) checkEntities(r *wordRun) {
	imported := map[string]bool{}
	for _, root := range r.there.roots() {
		e := r.listed(r.plan, root)
		if e == nil {
			kit.Equal(h.t, "a whole bundle lacks "+root.String(), r.export.All, false)
			continue
		}
		h.checkDecision(r, e)
		if e.Action == plan.Skipped {
			h.seen["entity skipped"]++
			continue
		}
		here := r.after.named(root.table.name, r.nameHere(root))
		if here == nil {
			h.t.Fatalf("the target lacks %s %s", root.table.name, r.nameHere(root))
		}
		got, want := r.after.spell(here, r.after.name), r.there.spell(root, r.nameHere)
		if !slices.EqualFunc(got, want, fitsLine) {
			kit.Same(h.t, "the imported entity", got, want)
		}
		imported[here.stamp()] = e.Action != plan.Unchanged
		for _, row := range r.there.entity(root) {
			h.checkValuesThatStay(r, row, r.after.named(row.table.name, r.nameHere(row)))
		}
	}
	for _, was := range r.before {
		if !imported[r.before.root(was).stamp()] {
			h.checkUntouched(r, was)
		} else if now := r.after.stamped(was.stamp()); now == nil || now.id() != was.id() {
			kit.Equal(h.t, "there is consent to deleting "+was.String(), r.choices.AllowDeletes, true)
		}
	}
	for _, now := range r.after {
		isNew := r.before.stamped(now.stamp()) == nil
		kit.Equal(h.t, "a stray row is added: "+now.String(), isNew && !imported[r.after.root(now).stamp()], false)
	}
}

// checkDecision requires that an entity is skipped if the user said so, and one that was selected only then.
func (h *wordHistory) checkDecision(r *wordRun, e *api.Entity) {
	chosen := slices.ContainsFunc(r.choices.Entities, func(c plan.EntityChoice) bool {
		return c.Table == e.Table && c.Key.Equal(e.Key)
	})
	written := e.Action != plan.Skipped && e.Action != plan.Unchanged
	kit.Equal(h.t, "the skipped "+e.Name()+" is written", chosen && written, false)
	maySkip := chosen || !e.Selected || r.choices.OnConflict == plan.Skip || r.choices.OnDrift == plan.Skip
	kit.Equal(h.t, e.Name()+" is skipped for no reason", e.Action == plan.Skipped && !maySkip, false)
}

// checkValuesThatStay judges the secret and local values of an imported row.
func (h *wordHistory) checkValuesThatStay(r *wordRun, source, now *wordRow) {
	was := r.before.stamped(now.stamp())
	for _, c := range source.table.columns {
		want := source.cells[c.name]
		switch secrets := r.export.IncludeSecrets; {
		case source.isCompared(c):
			if was != nil && was.isSecret(c) && was.cells[c.name] != wordNull && was.cells[c.name] != want {
				kit.Equal(h.t, "consent to replace the secret of "+was.String(), r.choices.OverwriteSecrets, true)
				h.seen["secret became plain"]++
			}
			for _, link := range source.links(c) {
				if c.embeds != nil && source.cells[c.name] != now.cells[c.name] {
					h.seen["embedded id of "+link.table+" rewritten"]++
				}
			}
			continue
		case was == nil && c.local:
			want = cmp.Or(c.onCreate, want)
		case was == nil && !secrets:
			want = wordNull
		case was != nil && (c.local || !secrets || !r.choices.OverwriteSecrets):
			want = was.cells[c.name]
		case was != nil && want != was.cells[c.name]:
			h.seen["secret replaced"]++
		}
		kit.Equal(h.t, "the "+c.name+" of "+now.String(), now.cells[c.name], want)
	}
}

func (h *wordHistory) checkSecondImport(r *wordRun) {
	again := h.send(r, false)
	if again.Summary.Changes()+len(again.Blockers) > 0 {
		h.t.Fatalf("a second import would change something: %s", h.json(again))
	}
	for _, e := range again.Entities {
		if e.Drift != nil && e.Action != plan.Skipped {
			h.t.Fatalf("a second import flags drift: %s", h.json(e))
		}
	}
}
