package conformance

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"transport/internal/api"
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/test/kit"
)

// syncSeeds give histories that together have all of [syncEvents].
var syncSeeds = []string{"1", "2", "8"}

var syncEvents = []string{
	"entity pruned", "diff empty after a prune", "difference found", "drift listed", "removal listed as drift",
	"value kept from here", "value taken from the bundle", "row kept from here", "row stays removed",
	"side taken", "merge undone", "prune undone",
}

func TestInAnyHistoryAMergeLosesNoChangeAndAPruneLeavesNoDifference(t *testing.T) {
	// This test is not parallel, since it sets rapid's flags.
	kit.Each(t, func(t *testing.T, d string) {
		seen := map[string]int{}
		newTarget := emptyDatabases(t, d)
		seededFrom(t, syncSeeds, func(draw *rapid.T) {
			words := &wordHistory{t: shrinkingT{TB: t, draw: draw}, logf: draw.Logf, newTarget: newTarget, seen: seen}
			steps := (&syncHistory{wordHistory: words}).steps(2)
			words.play(steps, drawSeeds(draw, len(steps)))
		})
		t.Log(seen)
		for _, event := range syncEvents {
			if seen[event] == 0 {
				t.Errorf("no history had the event %q", event)
			}
		}
	})
}

// syncHistory changes both sides of a history, merges them, and brings them into step again by pruning.
type syncHistory struct {
	*wordHistory
	// agreedThere and agreedHere are the two sides as they last were in step. They are nil if that was blocked.
	agreedThere, agreedHere wordRows
}

func (h *syncHistory) steps(rounds int) []wordStep {
	own := func(step func(wordDice)) wordStep { return func(_ *wordHistory, d wordDice) { step(d) } }
	byHand := own(func(d wordDice) { h.here = h.schema.edited(h.here, d, (*wordEdit).change) })
	steps := append(firstWordSteps(), own(h.pruneAll))
	for range rounds {
		steps = slices.Concat(steps,
			slices.Repeat([]wordStep{inSource((*wordEdit).change), byHand}, 5),
			[]wordStep{own(h.merge), own(h.pruneAll)},
		)
	}
	return steps
}

// newRun exports everything, and maps the one site that has another name here.
func (h *syncHistory) newRun(d wordDice, onDrift plan.Decision) *wordRun {
	h.store()
	r := &wordRun{there: h.there, south: "Works", export: api.Export{All: true, NoEncrypt: true}}
	if d.chance(70) {
		r.export = api.Export{All: true, IncludeSecrets: true, Passphrase: kit.Passphrase}
	}
	h.logf("export from\n%s", h.there)
	h.schema.write(h.source, h.there)
	r.bundle = h.source.BundleOf(r.export)
	r.choices = plan.Choices{Version: 1, OnConflict: plan.Overwrite, OnDrift: onDrift}
	r.choices.AllowDeletes, r.choices.OverwriteSecrets = true, true
	r.choices.Map(plan.MappingChoice{Table: "site", From: entity.KeyOf("South"), To: entity.KeyOf("Works")})
	return r
}

const southIsWorks = "site:South=Works"

func (h *syncHistory) pruneAll(d wordDice) {
	h.agreedThere, h.agreedHere = nil, nil
	if h.there.roots() == nil {
		return
	}
	r := h.newRun(d, plan.Overwrite)
	r.choices.Prune = true
	h.checkDiff(r)
	if !h.carryOut(r) {
		return
	}
	kit.Same(h.t, "the target after a prune", h.here.spellAll(), h.there.withSouthAsWorks().spellAll())
	h.checkDiff(r)
	h.seen["diff empty after a prune"]++
	h.checkDriftEnds(*r)
	h.seen["entity pruned"] += r.plan.Summary.Delete
	if r.plan.Summary.Delete > 0 && d.chance(50) && h.undoAndRedo(r) {
		h.seen["prune undone"]++
		h.checkDriftEnds(*r)
	}
	h.agreedThere, h.agreedHere = h.there, h.here
}

// checkDriftEnds requires that a prune leaves no drift. A fingerprint from before a rename by hand may outlast it as
// a removed entity, and must then go with the next.
func (h *syncHistory) checkDriftEnds(prune wordRun) {
	h.store()
	lingering := h.target.Drifted()
	if lingering == nil {
		return
	}
	for _, line := range lingering {
		kit.Equal(h.t, "the status of "+line, strings.Fields(line)[0], string(api.Removed))
	}
	kit.Equal(h.t, "a second prune is applied", h.carryOut(&prune), true)
	kit.Equal(h.t, "what a second prune creates or deletes", prune.plan.Summary.Create+prune.plan.Summary.Delete, 0)
	kit.Same(h.t, "the drift after a second prune", h.target.Drifted(), nil)
}

// undoAndRedo requires that an undo restores every row, and that undoing it brings the run back.
func (h *syncHistory) undoAndRedo(r *wordRun) bool {
	if r.plan.Summary.Changes() == 0 || r.replacedANamesake() || r.repairedAReference() {
		return false
	}
	h.undoExactly(h.undoExactly(r))
	return true
}

// checkDiff requires diff to find a difference exactly if the two sides have one, whichever way it is asked.
func (h *syncHistory) checkDiff(r *wordRun) {
	differs := !slices.Equal(h.here.spellAll(), h.there.withSouthAsWorks().spellAll())
	there := h.source.Side
	bundle, here := h.target.SideOf(r.bundle), h.target.Side()
	found := h.target.Differences(bundle, here, southIsWorks)
	kit.Equal(h.t, "diff finds a difference: "+strings.Join(found, ", "), len(found) > 0, differs)
	kit.Same(h.t, "the diff of the two databases", h.target.Differences(there(), here, southIsWorks), found)
	back := h.target.Differences(here, h.target.SideOf(r.bundle), "site:Works=South")
	kit.Equal(h.t, "the differences the other way round: "+strings.Join(back, ", "), len(back), len(found))
	ofHere := h.target.SideOf(h.target.Bundle())
	ofBundles := h.target.Differences(h.target.SideOf(r.bundle), ofHere, southIsWorks)
	slices.Sort(ofBundles)
	slices.Sort(found)
	kit.Same(h.t, "the diff of two bundles", ofBundles, found)
	h.seen["difference found"] += len(found)
}

func (rows wordRows) withSouthAsWorks() wordRows {
	renamed := rows.clone()
	renamed.named("site", "South").cells["name"] = "Works"
	return renamed
}

// spellEntities spells each entity, by its table and key.
func (rows wordRows) spellEntities() map[string][]string {
	spelt := map[string][]string{}
	for _, root := range rows.roots() {
		name := root.table.name + " " + rows.name(root)
		spelt[name] = append(spelt[name], rows.spell(root, rows.name)...)
	}
	return spelt
}

func (rows wordRows) spellAll() []string {
	return slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(rows.spellEntities()))...)))
}

// checkDriftReport requires drift to list each entity that a hand has changed or removed since the sides were in step.
func (h *syncHistory) checkDriftReport() {
	report, err := h.target.Drift(h.t.Context(), nil)
	kit.Check(h.t, err)
	kit.Lacks(h.t, h.json(report), wordSecret)
	listed := map[string]bool{}
	for _, e := range report.Entities {
		listed[e.Table+" "+e.Key.String()] = true
	}
	was, is := h.agreedHere.spellEntities(), h.here.spellEntities()
	for name := range was {
		hasName := func(r *wordRow) bool { return r.table.name+" "+h.agreedHere.name(r) == name }
		root := h.agreedHere.roots().first(hasName)
		now := h.here.identified(root, h.agreedHere.siteOf(root))
		switch {
		case is[name] != nil:
			kit.Equal(h.t, "drift lists "+name, listed[name], !slices.Equal(was[name], is[name]))
			h.seen["drift listed"]++
		case now == nil:
			kit.Equal(h.t, "drift lists the removed "+name, listed[name], true)
			h.seen["removal listed as drift"]++
		}
	}
}

func (h *syncHistory) merge(d wordDice) {
	if h.agreedHere == nil || h.there.roots() == nil {
		return
	}
	r := h.newRun(d, plan.Merge)
	h.checkDriftReport()
	// Taking one side can bring up another conflict.
	for isOpen := true; isOpen; {
		r.plan, isOpen = h.send(r, false), false
		for _, e := range r.plan.Entities {
			isOpen = h.takeSides(r, e, d) || isOpen
		}
	}
	if !h.carryOut(r) {
		return
	}
	newMergeOracle(h, r).check()
	if h.movedBetweenEntities(r) {
		return
	}
	for _, e := range h.send(r, false).Entities {
		// Nothing tells which of two equal rows of a list a hand has moved, so their secrets may change places.
		onlySecrets := e.Action == plan.Update && !slices.ContainsFunc(e.Changes, changesMoreThanSecrets)
		// A key that was kept here may be the bundle's for another entity, whose base then has its place.
		if e.Action == plan.Blocked && e.Merge == nil && e.Drift != nil && !e.Drift.CanMerge {
			h.seen["base lost to another entity"]++
			return
		}
		if e.Action != plan.Unchanged && e.Action != plan.Skipped && !onlySecrets {
			h.t.Fatalf("a second merge would not leave an entity alone: %s", h.json(e))
		}
	}
	h.checkKeptChangesAreDrift(r)
	if d.chance(50) && h.undoAndRedo(r) {
		h.seen["merge undone"]++
		h.checkKeptChangesAreDrift(r)
	}
}

// movedBetweenEntities reports whether a hand had moved a row with an identity to another entity. A merge sees one
// entity at a time, so the side that is taken in one may leave the other's references to be changed next time.
func (h *syncHistory) movedBetweenEntities(r *wordRun) bool {
	return slices.ContainsFunc(h.agreedHere, func(was *wordRow) bool {
		now := r.before.stamped(was.stamp())
		return now != nil && was.identity() != "" && r.before.root(now).stamp() != h.agreedHere.root(was).stamp()
	})
}

// takeSides takes one in each open conflict of an entity, and reports whether there was any.
func (h *syncHistory) takeSides(r *wordRun, e api.Entity, d wordDice) (tookAny bool) {
	if e.Merge == nil {
		return false
	}
	choice := plan.EntityChoice{Table: e.Table, Key: e.Key}
	if at := slices.IndexFunc(r.choices.Entities, choice.IsAbout); at >= 0 {
		choice = r.choices.Entities[at]
	}
	for _, c := range e.Merge.Conflicts {
		if c.Side == "" {
			side := oneOf(d, plan.Here, plan.Bundle)
			choice = choice.Taking(plan.Take{Table: c.Table, Key: c.Key, Column: c.Column, Side: side})
			r.choices.Decide(choice)
			h.seen["side taken"]++
			h.seen["conflict "+string(c.Kind)]++
			tookAny = true
		}
	}
	return tookAny
}

// checkKeptChangesAreDrift requires that the same bundle, imported without a merge, asks before it overwrites what
// a merge has kept.
func (h *syncHistory) checkKeptChangesAreDrift(merged *wordRun) {
	plain := *merged
	plain.choices.OnDrift, plain.choices.Entities = "", nil
	p := h.send(&plain, false)
	// Overwriting a list that is asked about moves the references to its rows too.
	isUnseen := func(change api.RowChange) bool {
		isValue := func(c api.Column) bool { return c.After.Kind != api.KeyCell }
		onlyReferences := change.Action == plan.Update && !slices.ContainsFunc(change.Columns, isValue)
		return changesMoreThanSecrets(change) && (!onlyReferences || p.Summary.Blocked == 0)
	}
	for _, e := range p.Entities {
		wasMerged := slices.ContainsFunc(merged.plan.Entities, func(earlier api.Entity) bool {
			return earlier.Merge != nil && earlier.Table == e.Table && earlier.Key.Equal(e.Key)
		})
		if wasMerged && e.Action == plan.Update && slices.ContainsFunc(e.Changes, isUnseen) {
			h.t.Fatalf("what a merge kept would be overwritten unseen: %s", h.json(e))
		}
	}
}

func changesMoreThanSecrets(change api.RowChange) bool {
	isShown := func(c api.Column) bool { return c.Before.Kind != api.SecretCell && c.After.Kind != api.SecretCell }
	return change.Action != plan.Update || slices.ContainsFunc(change.Columns, isShown)
}
