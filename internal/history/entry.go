package history

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"

	"transport/internal/audit"
	"transport/internal/bundle"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/schema"
)

// Entry is the record of an import that is being applied.
type Entry struct {
	tx           *database.Tx
	plan         *plan.Plan
	heading      Import
	details      Details
	fingerprints fingerprintChange
	outcomes     outcomes

	packing       sync.WaitGroup
	before, after packedSnapshot
}

type packedSnapshot struct {
	data bytes.Buffer
	err  error
}

func (p *packedSnapshot) pack(snapshot entity.Snapshot) {
	content := bundle.Content{Snapshot: snapshot}
	_, p.err = content.Encode(&p.data)
}

// Begin starts the record of a plan, in the transaction that applies it. It fills in the heading's
// number and all that the plan says. The plan's rows are packed in the background while they are
// written, so the caller must call [Entry.Wait] before it zeroes the plan.
func (l *Ledger) Begin(ctx context.Context, p *plan.Plan, heading Import, choices plan.Choices) (*Entry, error) {
	last, err := Latest(ctx, l.tx)
	if err != nil {
		return nil, err
	}
	heading.ID = last + 1
	heading.Catalog = p.Catalog.Name
	heading.Digest = p.Digest
	heading.Summary = p.Summary
	heading.Partial = heading.Undoes != 0 && (p.RestoresLess || slices.ContainsFunc(p.Entities, isSkippedChange))

	e := &Entry{tx: l.tx, plan: p, heading: heading}
	if heading.Undoes == 0 {
		e.fingerprints, err = l.changeByImport(ctx, p, heading.ID)
	} else {
		e.fingerprints, err = l.changeByUndo(ctx, p, heading.ID, heading.Undoes)
	}
	if err != nil {
		return nil, err
	}
	e.details = Details{
		Mappings:   Mappings(p),
		Choices:    choices.WithoutSecrets(),
		Secrets:    p.Secrets,
		Skipped:    skippedBy(p),
		Renames:    p.Renames,
		AfterApply: p.AfterApply,
		Drifted:    overwrittenDrift(p),
		Replaced:   e.fingerprints.replaced,
	}
	e.outcomes = outcomesOf(p, e.fingerprints)
	before, after := snapshotsOf(p, e.fingerprints.unwritten)
	e.packing.Go(func() { e.before.pack(before) })
	e.packing.Go(func() { e.after.pack(after) })
	return e, nil
}

// snapshotsOf returns what a [Record] keeps of a plan's entities.
func snapshotsOf(p *plan.Plan, unwritten []*entity.Row) (before, after entity.Snapshot) {
	before = entity.Snapshot{Tables: p.Catalog.Shapes(), HomeColumns: map[*entity.Table][]string{}}
	after = entity.Snapshot{Tables: p.Catalog.Shapes()}
	for _, table := range p.Catalog.Tables {
		before.HomeColumns[table.Table] = schema.Names(table.Stored[len(table.Fields):])
	}
	for _, e := range p.AllEntities() {
		if e.Here != nil && e.Written() {
			before.Entities = append(before.Entities, entity.Entity{Row: e.Here, Selected: true})
		}
		if e.Incoming != nil && e.Written() {
			after.Entities = append(after.Entities, entity.Entity{Row: e.Incoming, Selected: true})
		}
	}
	for _, root := range unwritten {
		after.Entities = append(after.Entities, entity.Entity{Row: root})
	}
	return before, after
}

// ID returns the number that the import gets.
func (e *Entry) ID() int64 { return e.heading.ID }

// Wait returns once nothing reads the plan's rows any more.
func (e *Entry) Wait() { e.packing.Wait() }

// Save writes the record, the fingerprints, the remembered mappings and the audit event.
// It comes after the plan's writes, which may add to the plan's notes. It returns the import's number.
func (e *Entry) Save(ctx context.Context, trail audit.Trail) (int64, error) {
	e.details.Notes = e.plan.AllNotes()
	e.details.Altered = e.plan.Altered
	e.details.noteRepeats()
	parts, err := e.parts()
	if err != nil {
		return 0, err
	}
	if err := e.saveHeading(ctx); err != nil {
		return 0, err
	}
	for name, data := range parts {
		const insert = "INSERT INTO transport_import_part (import_id, name, data) VALUES (?, ?, ?)"
		if err := e.tx.Run(ctx, insert, e.heading.ID, name, data); err != nil {
			return 0, err
		}
	}
	if err := e.fingerprints.save(ctx, e.tx); err != nil {
		return 0, err
	}
	if e.heading.Undoes == 0 {
		if err := remember(ctx, e.tx, e.plan, e.heading.Source); err != nil {
			return 0, err
		}
	}
	hashes, err := audit.HashRecord(ctx, e.tx, e.heading.ID, parts)
	if err != nil {
		return 0, err
	}
	event := eventOf(e.heading)
	event.Detail += e.heading.AuditSuffix()
	event.Covers.Records = []audit.RecordHashes{hashes}
	return e.heading.ID, trail.RecordIn(ctx, e.tx, event)
}

// parts waits for the packing, and returns the stored form of each part.
func (e *Entry) parts() (map[string][]byte, error) {
	e.Wait()
	if err := errors.Join(e.before.err, e.after.err); err != nil {
		return nil, err
	}
	var details bytes.Buffer
	packed := gzip.NewWriter(&details)
	if err := errors.Join(json.NewEncoder(packed).Encode(e.details), packed.Close()); err != nil {
		return nil, err
	}
	outcomes, err := e.outcomes.packed()
	if err != nil {
		return nil, err
	}
	parts := map[string][]byte{
		detailsPart:  details.Bytes(),
		beforePart:   e.before.data.Bytes(),
		afterPart:    e.after.data.Bytes(),
		outcomesPart: outcomes,
	}
	if len(e.details.Renames) > 0 {
		var renames bytes.Buffer
		if err := json.NewEncoder(&renames).Encode(e.details.Renames); err != nil {
			return nil, err
		}
		parts[renamesPart] = renames.Bytes()
	}
	return parts, nil
}

func (e *Entry) saveHeading(ctx context.Context) error {
	h := e.heading
	stored := storedSummary{Summary: h.Summary, Exported: h.Exported, Control: h.Control}
	if h.Undoes != 0 {
		stored.Partial = &h.Partial
	}
	summary, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	// Control characters are stored as escapes, because some databases refuse them.
	return e.tx.Run(ctx, `
		INSERT INTO transport_import
			(id, applied_at, actor, address, catalog_name, source, content_hash, digest, run, undoes, summary)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		h.ID, h.Time.UnixMilli(), entity.Visible(h.Actor), h.Address, h.Catalog, entity.Visible(h.Source),
		h.ContentHash, h.Digest, h.Run, h.Undoes, string(summary))
}

func eventOf(h Import) audit.Event {
	caller := audit.Caller{Actor: h.Actor, Address: h.Address}
	if h.Undoes != 0 {
		detail := fmt.Sprintf("import %d undoes import %d", h.ID, h.Undoes)
		switch {
		case h.Summary.Changes() == 0:
			detail += ", and changes nothing"
		case h.Partial:
			detail += " in part"
		}
		return caller.Event(h.Time, audit.Undone, detail)
	}
	detail := fmt.Sprintf("import %d from %s, bundle %s", h.ID, h.Source, h.ContentHash)
	return caller.Event(h.Time, audit.Imported, detail)
}
