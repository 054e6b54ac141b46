package conformance

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"transport/internal/api"
	"transport/internal/fault"
	"transport/internal/importer"
	"transport/internal/plan"
	"transport/test/kit"
)

// drawnRun is one import or undo.
type drawnRun struct {
	what string
	// bundle is set for an import, and undone for an undo.
	bundle *drawnBundle
	undone *drawnRun
	// catalog is what the two sides say together.
	catalog drawnCatalog
	choices plan.Choices
	plan    *api.Plan
	// before and after are the target's rows.
	before, after plainRows
	ledgerBefore  driftLedger
}

// runOutcome is the answer to a preview, a rehearsal or an apply.
type runOutcome struct {
	plan *api.Plan
	err  error
}

func (o runOutcome) code() fault.Code {
	if o.err == nil {
		return ""
	}
	if f := fault.As(o.err); f != nil {
		return f.Code
	}
	return fault.Internal
}

func (o runOutcome) digest() string {
	if o.plan == nil {
		return ""
	}
	return o.plan.Digest
}

// carryOut previews, rehearses and applies a run, and holds the outcome to every promise.
func (h *drawnHistory) carryOut(r *drawnRun) {
	r.before = h.target.read()
	r.ledgerBefore = h.ledger
	dump := h.dump()
	preview := h.choose(r)
	h.dice.Logf("%s with %s\ninto\n%s", r.what, h.json(r.choices), strings.Join(r.before.lines(), "\n"))

	if preview != nil {
		h.target.SameAfterOtherDecisions(h.jobOf(r), preview)
	}
	rehearsed := h.send(r, func(job *api.Job) { job.Rehearse = true })
	kit.Same(h.t, "the database after a rehearsal", h.dump(), dump)
	applied := h.send(r, func(job *api.Job) { job.Apply = true })
	h.logOutcome(applied)
	kit.Equal(h.t, "the rehearsal's fault", rehearsed.code(), applied.code())
	kit.Equal(h.t, "the rehearsal's digest", rehearsed.digest(), applied.digest())
	h.checkVerdict(r, preview, applied)
	h.seen[strings.Fields(r.what)[0]+" "+string(cmp.Or(applied.code(), "applied"))]++

	r.plan = cmp.Or(applied.plan, preview)
	if r.plan != nil {
		h.checkDrift(r)
		h.checkUndoable(r)
	}
	if applied.err != nil {
		kit.Same(h.t, "the database after a refusal", h.dump(), dump)
		return
	}
	r.after = h.target.read()
	h.checkWrites(r)
	h.checkDecisions(r)
	h.checkUndone(r)
	h.noteRun(r)
	h.imports = append(h.imports, r)
	h.checkRecords(r)
}

// dump returns every row of the target, Transport's own too.
func (h *drawnHistory) dump() []string {
	return slices.Concat(h.target.read().lines(), h.target.DumpOwn())
}

func (h *drawnHistory) json(v any) string {
	text, err := json.Marshal(v)
	kit.Check(h.t, err)
	return string(text)
}

// jobOf returns a job that previews a run.
func (h *drawnHistory) jobOf(r *drawnRun) api.Job {
	// A job zeroes the secrets of its choices, so each needs a copy.
	choices, err := plan.ParseChoices("choices", []byte(h.json(r.choices)))
	kit.Check(h.t, err)
	request := importer.Request{Choices: choices, Consent: importer.Consent{Confirmed: true}}
	job := api.Job{Request: request, Detail: api.AllRows}
	job.Passphrase = kit.Passphrase
	if r.bundle != nil {
		job.Bundle = bytes.NewReader(r.bundle.data)
	} else {
		job.Undo = r.undone.plan.ImportID
	}
	return job
}

// send runs a job with a run's choices, and requires that nothing which comes of it shows a secret.
func (h *drawnHistory) send(r *drawnRun, change func(*api.Job)) runOutcome {
	job := h.jobOf(r)
	// An undo has no bundle, so only the target's catalog says what it must hide.
	marks := h.target.catalog
	if r.bundle != nil {
		marks = r.catalog
	}
	change(&job)
	h.target.Log.Reset()
	var o runOutcome
	o.plan, o.err = h.target.Run(h.t.Context(), job)
	h.checkHidden("the plan to "+r.what, h.json(o.plan), marks)
	h.checkHidden("the error of "+r.what, fmt.Sprint(o.err), marks)
	h.checkHidden("the log of "+r.what, h.target.Log.String(), marks)
	return o
}

// preview returns nil if the bundle is refused, as it must be where it has rows of a table that the target lacks.
func (h *drawnHistory) preview(r *drawnRun) *api.Plan {
	o := h.send(r, func(*api.Job) {})
	sourceIsAhead := r.bundle != nil && r.bundle.catalog.covers("tag") && !h.target.catalog.covers("tag")
	if o.err != nil && (o.code() != fault.BadBundle || !sourceIsAhead) {
		h.t.Fatalf("the preview to %s with %s failed: %v\n%s", r.what, h.json(r.choices), o.err, h.target.Log)
	}
	return o.plan
}

// checkVerdict requires the apply to end as its preview said, unless the target has a guard.
func (h *drawnHistory) checkVerdict(r *drawnRun, preview *api.Plan, applied runOutcome) {
	var allowed []fault.Code
	switch guard := h.schema.guard; {
	case preview == nil:
		allowed = []fault.Code{fault.BadBundle}
	case len(preview.Blockers) > 0:
		allowed = []fault.Code{fault.PlanBlocked}
	case guard == nil && !h.leavesUniqueToDatabase(r):
		allowed = []fault.Code{""}
	default:
		allowed = []fault.Code{"", fault.ApplyRefused}
	}
	if !slices.Contains(allowed, applied.code()) {
		h.t.Fatalf("%s: got %q (%v), want one of %q\n%s", r.what, applied.code(), applied.err, allowed, h.target.Log)
	}
	if applied.plan != nil {
		kit.Equal(h.t, "the apply's digest", applied.digest(), runOutcome{plan: preview}.digest())
	}
}

// leavesUniqueToDatabase reports whether the table with the default child's trigger has a unique column
// that is local or secret. A trigger may replace such a value, so plans make no claim about it.
func (h *drawnHistory) leavesUniqueToDatabase(r *drawnRun) bool {
	return h.schema.defaultChild && slices.ContainsFunc(h.schema.tableOf("device").columns, func(c drawnColumn) bool {
		return c.unique != "" && !r.catalog.covers(c.String())
	})
}

func (h *drawnHistory) logOutcome(o runOutcome) {
	if o.plan == nil {
		h.dice.Logf("gave %v", o.err)
		return
	}
	var lines []string
	for _, e := range o.plan.Entities {
		lines = append(lines, fmt.Sprint(e.Action, " ", e.Name(), " ", h.json(e.Changes), " drift ", h.json(e.Drift)))
	}
	entities := strings.Join(lines, "\n")
	h.dice.Logf("gave import %d, error %v\n%s%s", o.plan.ImportID, o.err, kit.Blockers(o.plan), entities)
}

// checkRecords requires that history shows nothing which the target's catalog now calls secret.
func (h *drawnHistory) checkRecords(runs ...*drawnRun) {
	for _, r := range runs {
		record, err := h.target.Record(h.t.Context(), r.plan.ImportID, api.AllRows)
		kit.Check(h.t, err)
		h.checkHidden(fmt.Sprint("the record of import ", r.plan.ImportID), h.json(record), h.target.catalog)
	}
}

// checkHidden requires that an output has none of the values that a secret column ever holds.
func (h *drawnHistory) checkHidden(what, output string, marks drawnCatalog) {
	if strings.Contains(output, `{"secret":true}`) {
		h.seen["secret hidden"]++
	}
	if strings.Contains(output, "[secret]") {
		h.seen["secret blanked"]++
	}
	for _, column := range h.schema.columnsIn(drawnCatalog{}) {
		if !marks.says("secret", column.String()) {
			continue
		}
		for n := range valuesPerColumn {
			if at := strings.Index(output, column.value(n)); at >= 0 {
				excerpt := output[max(at-400, 0):]
				h.t.Fatalf("%s shows %s of the secret %s in:\n%.700s", what, column.value(n), column, excerpt)
			}
		}
	}
}
