// Package history keeps what imports did: their records, the state in which each
// left its entities, and the mappings that they used.
package history

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"time"

	"github.com/klauspost/compress/gzip"

	"transport/internal/bundle"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/plan"
)

// Import is the record of one import or undo.
type Import struct {
	ID          int64        `json:"id"`
	Time        time.Time    `json:"time"`
	Actor       string       `json:"actor"`
	Address     string       `json:"address"`
	Catalog     string       `json:"catalog"`
	Source      string       `json:"source"`
	ContentHash string       `json:"content_hash"`
	Digest      string       `json:"digest"`
	Undoes      int64        `json:"undoes,omitempty"`
	UndoneBy    int64        `json:"undone_by,omitempty"`
	Summary     plan.Summary `json:"summary"`
	// Run is the apply that made it.
	Run string `json:"-"`
}

// Details is the rest of a record, but for its rows.
type Details struct {
	Mappings []Mapping       `json:"mappings"`
	Choices  json.RawMessage `json:"choices"`
	Secrets  []plan.Secret   `json:"secrets"`
	Renames  []plan.Rename   `json:"renames"`
	// Replaced holds the fingerprints that were there before, for an undo to put back.
	Replaced []fingerprint `json:"replaced"`
}

// Mapping is how one mapped row was resolved.
type Mapping struct {
	Table  string             `json:"table"`
	From   entity.Key         `json:"from"`
	To     entity.Key         `json:"to,omitempty"`
	Status plan.MappingStatus `json:"status"`
}

// The parts of a record. Before and after are a bundle's content, without secrets.
const (
	detailsPart = "details"
	beforePart  = "before"
	afterPart   = "after"
)

const selectImports = `SELECT i.id, i.applied_at, i.actor, i.address, i.catalog_name, i.source, i.content_hash, i.digest, i.undoes, i.summary,
	COALESCE((SELECT MAX(u.id) FROM transport_import u WHERE u.undoes = i.id), 0) AS undone_by FROM transport_import i WHERE `

func imports(ctx context.Context, q database.Querier, query string, args ...any) ([]Import, error) {
	rows, err := database.All[struct {
		ID, Undoes                              int64
		Actor, Address, Source, Digest, Summary string
		At                                      int64  `db:"applied_at"`
		UndoneBy                                int64  `db:"undone_by"`
		Catalog                                 string `db:"catalog_name"`
		Hash                                    string `db:"content_hash"`
	}](ctx, q, query, args...)
	all := make([]Import, len(rows))
	for i, r := range rows {
		all[i] = Import{
			ID: r.ID, Time: time.UnixMilli(r.At).UTC(), Actor: r.Actor, Address: r.Address, Catalog: r.Catalog, Source: r.Source,
			ContentHash: r.Hash, Digest: r.Digest, Undoes: r.Undoes, UndoneBy: r.UndoneBy,
		}
		if err := json.Unmarshal([]byte(r.Summary), &all[i].Summary); err != nil {
			return nil, fmt.Errorf("import %d: %w", r.ID, err)
		}
	}
	return all, err
}

// List returns a page of imports.
func List(ctx context.Context, db *database.DB, f database.Search) ([]Import, error) {
	where, args := f.Condition("i.actor", "i.address", "i.source")
	return imports(ctx, db, db.Page(selectImports+where+" ORDER BY i.id DESC", f.Skip, f.Most), args...)
}

// ErrNoImport is the fault of an id that history does not have.
func ErrNoImport(id int64) error {
	return fault.New(fault.NotFound, "There is no import %d in this environment's history. Take the number from the list of imports.", id)
}

// Get returns one import.
func Get(ctx context.Context, q database.Querier, id int64) (Import, error) {
	found, err := imports(ctx, q, selectImports+"i.id = ?", id)
	if err != nil {
		return Import{}, err
	}
	if len(found) == 0 {
		return Import{}, ErrNoImport(id)
	}
	return found[0], nil
}

// OfRun returns the import that an apply committed, or 0.
func OfRun(ctx context.Context, q database.Querier, run string) (int64, error) {
	id, _, err := database.One[int64](ctx, q, "SELECT id FROM transport_import WHERE run = ?", run)
	return id, err
}

func part(ctx context.Context, q database.Querier, id int64, name string) (*bytes.Reader, error) {
	data, found, err := database.One[[]byte](ctx, q, "SELECT data FROM transport_import_part WHERE import_id = ? AND name = ?", id, name)
	if err == nil && !found {
		err = ErrNoImport(id)
	}
	return bytes.NewReader(data), err
}

// GetDetails returns an import's mappings and choices.
func GetDetails(ctx context.Context, q database.Querier, id int64) (d Details, err error) {
	data, err := part(ctx, q, id, detailsPart)
	if err != nil {
		return d, err
	}
	unpacked, err := gzip.NewReader(data)
	if err == nil {
		err = json.NewDecoder(unpacked).Decode(&d)
	}
	return d, err
}

func snapshot(ctx context.Context, q database.Querier, id int64, name string) (*bundle.Content, error) {
	data, err := part(ctx, q, id, name)
	if err != nil {
		return nil, err
	}
	const none = math.MaxInt64
	content, err := bundle.Decode(data, bundle.Size{Bundle: none, Content: none, Line: none, Rows: none, Nesting: none})
	if err != nil {
		return nil, fmt.Errorf("the %q part of import %d cannot be read: %s", name, id, err.Error()) // no fault of a bundle
	}
	return content, nil
}

// Record is all that is kept of an import.
type Record struct {
	Import
	Details
	// Before holds the entities that it overwrote or deleted, with their ids.
	// In After, those that it wrote are selected.
	Before, After *bundle.Content
}

// Load returns the whole record of an import.
func Load(ctx context.Context, q database.Querier, id int64) (r Record, err error) {
	if r.Import, err = Get(ctx, q, id); err != nil {
		return r, err
	}
	if r.Details, err = GetDetails(ctx, q, id); err != nil {
		return r, err
	}
	if r.Before, err = snapshot(ctx, q, id, beforePart); err != nil {
		return r, err
	}
	r.After, err = snapshot(ctx, q, id, afterPart)
	return r, err
}

// Change is one entity that an import created, updated or deleted.
type Change struct {
	Action        plan.Action
	Before, After *entity.Row
}

// Row returns the entity as the import left it, or as it last was.
func (c Change) Row() *entity.Row { return cmp.Or(c.After, c.Before) }

// Changes returns the entities that the import wrote.
func (r Record) Changes() []Change {
	old, now := plan.NewHasher(), plan.NewHasher(r.Renames...)
	before := map[plan.Hash]*entity.Row{}
	for _, e := range r.Before.Entities {
		before[old.ID(e.Row)] = e.Row
	}
	var changes []Change
	for _, e := range r.After.Entities {
		if !e.Selected {
			continue
		}
		c := Change{plan.Create, before[now.ID(e.Row)], e.Row}
		if c.Before != nil {
			c.Action = plan.Update
		}
		delete(before, now.ID(e.Row))
		changes = append(changes, c)
	}
	for _, e := range r.Before.Entities {
		if before[old.ID(e.Row)] != nil {
			changes = append(changes, Change{plan.Delete, e.Row, nil})
		}
	}
	return changes
}
