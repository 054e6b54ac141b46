package history

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	tx      *database.Tx
	plan    *plan.Plan
	record  Import
	details Details
	prints  *fingerprints

	packing sync.WaitGroup
	parts   [2]bytes.Buffer
	errs    [2]error
}

// Begin starts the record of a plan in the transaction that applies it. The rows
// are packed while they are written, so the caller must [Entry.Wait].
func Begin(ctx context.Context, tx *database.Tx, p *plan.Plan, record Import, choices plan.Choices) (*Entry, error) {
	last, _, err := database.One[int64](ctx, tx, "SELECT COALESCE(MAX(id), 0) FROM transport_import")
	if err != nil {
		return nil, err
	}
	record.ID, record.Digest, record.Summary, record.Catalog = last+1, p.Digest, p.Summary, p.Catalog.Name
	e := &Entry{tx: tx, plan: p, record: record, details: Details{Mappings: Mappings(p), Secrets: p.Secrets, Renames: p.Renames}}
	if e.details.Choices, err = json.Marshal(choices.WithoutSecrets()); err != nil {
		return nil, err
	}
	if e.prints, err = newFingerprints(ctx, tx, p, record); err != nil {
		return nil, err
	}
	e.details.Replaced = e.prints.replaced
	for i, content := range e.snapshots() {
		e.packing.Go(func() { _, e.errs[i] = content.Encode(&e.parts[i]) })
	}
	return e, nil
}

// Mappings returns a plan's mappings as they are recorded and shown.
func Mappings(p *plan.Plan) []Mapping {
	mappings := []Mapping{}
	for _, m := range p.Mappings {
		mappings = append(mappings, Mapping{m.Table, m.From, m.To, m.Status})
	}
	return mappings
}

func (e *Entry) snapshots() [2]*bundle.Content {
	before, after := &bundle.Content{}, &bundle.Content{}
	before.HomeColumns = map[*entity.Table][]string{}
	for _, t := range e.plan.Catalog.Tables {
		before.Tables, after.Tables = append(before.Tables, t.Table), append(after.Tables, t.Table)
		before.HomeColumns[t.Table] = schema.Names(t.Stored[len(t.Fields):])
	}
	for _, planned := range append(e.plan.Created(), e.plan.Entities...) {
		if planned.Written() && planned.Before != nil {
			before.Entities = append(before.Entities, entity.Entity{Row: planned.Before, Selected: true})
		}
		if planned.After != nil && (planned.Written() || e.prints.renewed[planned]) {
			after.Entities = append(after.Entities, entity.Entity{Row: planned.After, Selected: planned.Written()})
		}
	}
	return [2]*bundle.Content{before, after}
}

// Wait returns once nothing reads the plan's rows any more.
func (e *Entry) Wait() { e.packing.Wait() }

// Save writes the record, and returns its id.
func (e *Entry) Save(ctx context.Context) (int64, error) {
	e.Wait()
	var details bytes.Buffer
	packed := gzip.NewWriter(&details)
	r := e.record
	summary, err := json.Marshal(r.Summary)
	if err := errors.Join(err, e.errs[0], e.errs[1], json.NewEncoder(packed).Encode(e.details), packed.Close()); err != nil {
		return 0, err
	}
	parts := map[string]*bytes.Buffer{detailsPart: &details, beforePart: &e.parts[0], afterPart: &e.parts[1]}
	if len(e.details.Renames) > 0 {
		parts[renamesPart] = &bytes.Buffer{}
		if err := json.NewEncoder(parts[renamesPart]).Encode(e.details.Renames); err != nil {
			return 0, err
		}
	}
	// A transaction stops at its first error, so only the last needs checking.
	_ = e.tx.Run(ctx, `INSERT INTO transport_import (id, applied_at, actor, address, catalog_name, source, content_hash, digest, run, undoes, summary)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		r.ID, r.Time.UnixMilli(), entity.Visible(r.Actor), r.Address, r.Catalog, entity.Visible(r.Source), r.ContentHash, r.Digest, r.Run, r.Undoes, string(summary))
	for name, data := range parts {
		_ = e.tx.Run(ctx, "INSERT INTO transport_import_part (import_id, name, data) VALUES (?, ?, ?)", r.ID, name, data.Bytes())
	}
	if err := e.prints.save(ctx, e.tx); err != nil {
		return 0, err
	}
	event := audit.Event{Time: r.Time, Kind: audit.Undone, Caller: audit.Caller{Actor: r.Actor, Address: r.Address}, Detail: fmt.Sprintf("import %d undoes import %d", r.ID, r.Undoes)}
	if r.Undoes == 0 {
		event.Kind, event.Detail = audit.Imported, fmt.Sprintf("import %d from %s, bundle %s", r.ID, r.Source, r.ContentHash)
		if err := remember(ctx, e.tx, r.Catalog, r.Source, e.details.Mappings); err != nil {
			return 0, err
		}
	}
	return r.ID, audit.Record(ctx, e.tx, event)
}
