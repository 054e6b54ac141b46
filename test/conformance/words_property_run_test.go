package conformance

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"transport/internal/api"
	"transport/internal/fault"
	"transport/internal/plan"
	"transport/test/kit"
)

// wordRun is one import or undo.
type wordRun struct {
	// bundle is set for an import, with the export that made it and the rows that the source had.
	bundle []byte
	export api.Export
	there  wordRows
	// exported are the first rows of the entities that the bundle must have.
	exported wordRows
	// copied is the source's row that is imported as a copy, and mappedFrom the one that is mapped to mappedTo.
	copied, mappedFrom, mappedTo *wordRow
	// south is the site here to which the source's South is mapped.
	south string
	// undone is set for an undo.
	undone *wordRun

	choices plan.Choices
	plan    *api.Plan
	// before and after are the target's rows.
	before, after wordRows
	ledgerBefore  wordLedger
}

func (r *wordRun) what() string {
	if r.undone != nil {
		return "undo"
	}
	return "import"
}

// store gives the target's database the changes that were made by hand.
func (h *wordHistory) store() {
	h.open()
	if !slices.Equal(h.here.lines(), h.stored.lines()) {
		h.schema.write(h.target, h.here)
		h.stored = h.here
	}
}

func (h *wordHistory) json(v any) string {
	text, err := json.Marshal(v)
	kit.Check(h.t, err)
	return string(text)
}

// send requires that a job is done or blocked, and that nothing which comes of it shows a secret.
func (h *wordHistory) send(r *wordRun, apply bool) *api.Plan {
	job := h.target.Job(r.bundle, "", apply)
	job.Choices = r.choices.WithOwnValues()
	job.Detail = api.AllRows
	if r.undone != nil {
		job.Undo = r.undone.plan.ImportID
	}
	if apply {
		job.Expect = r.plan.Digest
	}
	p, err := h.target.Run(h.t.Context(), job)
	if err != nil && (!apply || !fault.Is(err, fault.PlanBlocked)) {
		h.t.Fatalf("the %s failed: %v\n%s", r.what(), err, h.target.Log)
	}
	kit.Lacks(h.t, fmt.Sprint(h.json(p), err, h.target.Log), wordSecret)
	if apply {
		kit.Equal(h.t, "the apply is blocked as its preview was", err != nil, len(r.plan.Blockers) > 0)
	}
	return p
}

// carryOut previews and applies a run, and reports whether it was applied. It checks all that holds for
// imports and undos alike.
func (h *wordHistory) carryOut(r *wordRun) bool {
	r.before, r.ledgerBefore = h.here, maps.Clone(h.ledger)
	h.logf("%s with %s into\n%s", r.what(), h.json(r.choices), r.before)
	r.plan = h.send(r, false)
	for _, e := range r.plan.Entities {
		h.logf("%s %s %s %s drift %s", e.Action, e.Table, e.Key, h.json(e.Changes), h.json(e.Drift))
	}
	if len(r.plan.Blockers) > 0 {
		h.logf("%s", kit.Blockers(r.plan))
		dump := h.dump()
		h.send(r, true)
		kit.Same(h.t, "the database after a refusal", h.dump(), dump)
		h.seen[r.what()+" blocked"]++
		return false
	}
	counters := h.counters()
	r.plan = h.send(r, true)
	r.after = readWordRows(h.target)
	h.stored = r.after.clone()
	h.logf("as %d, which left\n%s", r.plan.ImportID, r.after)
	h.seen[r.what()+" applied"]++
	h.stampNewRows(r)
	h.here = r.after
	h.checkSound(r)
	h.checkHiddenRows(r)
	h.checkRowsStayThemselves(r)
	h.checkCounters(r, counters)
	return true
}

// dump returns every row of the target, Transport's own too.
func (h *wordHistory) dump() []string {
	return slices.Concat(readWordRows(h.target).lines(), h.target.Rows("SELECT * FROM ids"), h.target.DumpOwn())
}

// stampNewRows does what an application does with an ignored column.
func (h *wordHistory) stampNewRows(r *wordRun) {
	stamps := map[string]bool{}
	for _, row := range r.after {
		if was := r.before.stamped(row.stamp()); was == nil {
			want := wordNull
			if row.table.startsStamped {
				want = "created"
			}
			// An undo may give a row that comes back the column's default.
			if r.undone == nil || row.stamp() != wordNull {
				kit.Equal(h.t, "the ignored column of the new "+row.String(), row.stamp(), want)
			}
			row.cells["stamp"] = fmt.Sprint(row.table.name, r.after.name(row), "@", r.plan.ImportID)
		}
		kit.Equal(h.t, "another row has the ignored value of "+row.String(), stamps[row.stamp()], false)
		stamps[row.stamp()] = true
	}
}

func (h *wordHistory) counters() map[string]int {
	counters := map[string]int{}
	for _, line := range h.target.Rows("SELECT name, last_id FROM ids") {
		name, last, _ := strings.Cut(line, "|")
		n, err := strconv.Atoi(last)
		kit.Check(h.t, err)
		counters[name] = n
	}
	return counters
}

func (h *wordHistory) checkCounters(r *wordRun, before map[string]int) {
	after := h.counters()
	kit.Equal(h.t, "the counter of another table", after["other"], before["other"])
	for _, t := range wordTables {
		if !h.schema.hasCounter(t) {
			continue
		}
		kit.Equal(h.t, "the counter of "+t.name+" fell", after[t.name] < before[t.name], false)
		floor := max(before[t.name], r.before.highestID(t.name))
		for _, row := range r.after.in(t.name) {
			if was := r.before.stamped(row.stamp()); was != nil && was.id() == row.id() {
				continue
			}
			// An undo gives out no ids, but it must not bring one back that the application will give out.
			least := row.number("id")
			if r.undone == nil {
				kit.Equal(h.t, fmt.Sprint("the id is above ", floor, " in ", row), row.number("id") > floor, true)
				least = r.after.highestID(t.name)
				h.seen["id from a counter"]++
			}
			if r.before.find(t.name, row.id()) == nil && after[t.name] < least {
				h.t.Fatalf("the counter of %s is %d, below the id %d", t.name, after[t.name], least)
			}
		}
	}
}

func (h *wordHistory) unzip(packed io.Reader) string {
	unpacked, err := gzip.NewReader(packed)
	kit.Check(h.t, err)
	text, err := io.ReadAll(unpacked)
	kit.Check(h.t, err)
	return string(text)
}

func (h *wordHistory) checkBundleHasNoSecret(bundle []byte) {
	archive, err := zip.NewReader(bytes.NewReader(bundle), int64(len(bundle)))
	kit.Check(h.t, err)
	content, err := archive.Open("content.jsonl.gz")
	kit.Check(h.t, err)
	kit.Lacks(h.t, h.unzip(content), wordSecret)
}

func (h *wordHistory) checkOwnTablesHaveNoSecret() {
	own := strings.Join(h.target.DumpOwn(), "\n")
	kit.Lacks(h.t, own, wordSecret)
	if strings.Contains(own, "transport_import_part: ") {
		// The renames are the one part that is not packed.
		for _, part := range h.target.Rows("SELECT data FROM transport_import_part WHERE name <> 'renames'") {
			kit.Lacks(h.t, h.unzip(strings.NewReader(part)), wordSecret)
			h.seen["record searched for secrets"]++
		}
	}
}
