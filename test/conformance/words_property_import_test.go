package conformance

import (
	"cmp"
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
	h.checkSelection(r)
	h.checkEntities(r)
	h.checkDrift(r)
	h.noteImport(r)
	h.imports = append(h.imports, r)
	h.checkSecondImport(r)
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
	// A choice may name only what the bundle has, and only a preview tells whether a part of the source has a site.
	south := entity.KeyOf("South")
	isSouth := func(m api.Mapping) bool { return m.From.Equal(south) }
	if r.export.All || slices.ContainsFunc(h.send(r, false).Mappings, isSouth) {
		r.choices.Map(plan.MappingChoice{Table: "site", From: south, To: entity.KeyOf(r.south)})
	}
	for range oneOf(d, 0, 0, 0, 1, 2) {
		root := d.row(r.exported)
		r.choices.Decide(plan.EntityChoice{Table: root.table.name, Key: h.keyOf(r.there, root), Action: plan.Skip})
	}
	switch n := d.IntN(100); {
	case n < 15:
		h.chooseMapping(r, d)
	case n < 30:
		h.chooseCopy(r, d)
	}
}

// chooseMapping says that a row of the bundle is one here, renamed.
func (h *wordHistory) chooseMapping(r *wordRun, d wordDice) {
	from := d.row(r.exported.in(oneOf(d, "host", "board")))
	if from == nil {
		return
	}
	if to := d.row(h.here.roots().in(from.table.name)); to != nil {
		r.mappedFrom, r.mappedTo = from, to
		r.choices.Map(plan.MappingChoice{Table: to.table.name, From: h.keyOf(r.there, from), To: h.keyOf(h.here, to)})
	}
}

func (h *wordHistory) chooseCopy(r *wordRun, d wordDice) {
	r.copied = d.row(r.exported.where(func(root *wordRow) bool {
		isTaken := func(here *wordRow) bool { return here.table == root.table && here.cells["name"] == copyName }
		hasIdentity := func(row *wordRow) bool { return row.identity() != "" }
		return root.cells["name"] != "" && !slices.ContainsFunc(h.here, isTaken) &&
			!slices.ContainsFunc(r.there.entity(root), hasIdentity)
	}))
	if r.copied != nil {
		key := h.keyOf(r.there, r.copied)
		r.choices.Decide(plan.EntityChoice{Table: r.copied.table.name, Key: key, Action: plan.Copy, As: copyName})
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
	r.choices.Entities, r.copied = nil, nil
	r.dropMapping()
}

func (r *wordRun) dropMapping() {
	r.choices.Mappings = slices.DeleteFunc(r.choices.Mappings, func(m plan.MappingChoice) bool {
		return m.Table != "site"
	})
	r.mappedFrom, r.mappedTo = nil, nil
}

// checkEntities requires that each entity which was not skipped is as in the source, and all else as it was.
func (h *wordHistory) checkEntities(r *wordRun) {
	imported := map[string]bool{}
	for _, root := range r.exported {
		e := r.listed(root)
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
		if root == r.copied {
			h.seen["entity copied"]++
			for i, line := range want {
				if strings.HasPrefix(line, root.table.name+" "+r.nameHere(root)+":") {
					want[i] = strings.Replace(line, " name="+root.cells["name"], " name="+copyName, 1)
				}
			}
		}
		if !slices.EqualFunc(got, want, fitsLine) {
			kit.Same(h.t, "the imported entity", got, want)
		}
		imported[here.stamp()] = e.Action != plan.Unchanged
		for _, row := range r.there.entity(root) {
			now := r.after.named(row.table.name, r.nameHere(row))
			h.checkMatch(r, row, now)
			h.checkValuesThatStay(r, row, now)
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
		return c.Table == e.Table && c.Key.Equal(e.Key) && c.Action == plan.Skip
	})
	written := e.Action != plan.Skipped && e.Action != plan.Unchanged
	kit.Equal(h.t, "the skipped "+e.Name()+" is written", chosen && written, false)
	maySkip := chosen || !e.Selected || r.choices.OnConflict == plan.Skip || r.choices.OnDrift == plan.Skip
	kit.Equal(h.t, e.Name()+" is skipped for no reason", e.Action == plan.Skipped && !maySkip, false)
}

// checkMatch requires that an imported row is the one that a mapping, its identity or its key says.
func (h *wordHistory) checkMatch(r *wordRun, source, now *wordRow) {
	was := r.before.stamped(now.stamp())
	for row := source; row != nil && r.claimOf(source) == nil; row = r.there.owner(row) {
		if row.table.list != "" {
			h.checkSecretByPlace(r, source, was, now)
			return
		}
	}
	if want := r.matchOf(source); was != want {
		h.t.Fatalf("a row is not the one that it matches:\n%v should have become\n%s", want, now)
	}
	switch {
	case source == r.mappedFrom:
		h.seen["row mapped"]++
	case was != nil && was.identity() != "" && now.identity() != "" && was.identity() != now.identity():
		isDecided := r.choices.OnConflict == plan.Overwrite || r.listed(source).Drift != nil
		kit.Equal(h.t, "the user chose to overwrite the identity of "+was.String(), isDecided, true)
		h.seen["identity overwritten"]++
	}
}

// checkSecretByPlace requires the plan to list a secret that stays with a list's row whose content is another.
func (h *wordHistory) checkSecretByPlace(r *wordRun, source, was, now *wordRow) {
	isReplaced := r.export.IncludeSecrets && r.choices.OverwriteSecrets
	if was == nil || now.table.list == "" || now.looksLike(was) || isReplaced {
		return
	}
	for _, c := range now.table.columns {
		if strings.HasPrefix(now.cells[c.name], wordSecret) && now.cells[c.name] != source.cells[c.name] {
			isListed := slices.ContainsFunc(r.plan.Secrets, func(s plan.Secret) bool {
				return s.Table == now.table.name && s.ByPlace && s.Key.String() == r.before.name(was)
			})
			kit.Equal(h.t, "the plan lists the secret that stays by place in "+now.String(), isListed, true)
			h.seen["secret kept by place"]++
		}
	}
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
			if !c.local && secrets && want != source.cells[c.name] {
				h.seen["secret kept without consent"]++
			}
		case was != nil && want != was.cells[c.name]:
			h.seen["secret replaced"]++
		}
		kit.Equal(h.t, "the "+c.name+" of "+now.String(), now.cells[c.name], want)
	}
}

func (h *wordHistory) checkSecondImport(r *wordRun) {
	if r.mappedFrom != nil {
		// The mapping names its row by a key that it may have lost.
		if r.listed(r.mappedFrom).Action == plan.Skipped {
			return
		}
		r.dropMapping()
	}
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
