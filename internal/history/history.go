// Package history keeps what imports did: their records, the state in which each left its
// entities, and the mappings that they used.
package history

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"transport/internal/database"
	"transport/internal/fault"
	"transport/internal/plan"
)

// Import is the heading of the record of one import or undo.
type Import struct {
	ID          int64     `json:"id"`
	Time        time.Time `json:"time"`
	Actor       string    `json:"actor"`
	Address     string    `json:"address"`
	Catalog     string    `json:"catalog"`
	Source      string    `json:"source"`
	ContentHash string    `json:"content_hash"`
	Digest      string    `json:"digest"`
	// Exported is when the bundle was made. It is zero for an undo, and in the records of release 1.
	Exported time.Time `json:"exported,omitzero"`
	Undoes   int64     `json:"undoes,omitempty"`
	// Partial is set on an undo that skipped something which it could have taken back.
	Partial bool `json:"partial,omitempty"`
	// UndoneBy is set while all of the import is taken back, and PartlyUndoneBy while only some is.
	UndoneBy       int64        `json:"undone_by,omitempty"`
	PartlyUndoneBy int64        `json:"partly_undone_by,omitempty"`
	Summary        plan.Summary `json:"summary"`
	// Trimmed is set once the rows that it overwrote are deleted, and with them its undo and its changes.
	Trimmed bool `json:"trimmed,omitempty"`
	Control
	// leftNoFingerprints is set on an undo of release 1, which only put earlier ones back.
	leftNoFingerprints bool
	// Run is the id of the apply that made it.
	Run string `json:"-"`
}

// Exists reports whether a database has history's tables, which its first import makes.
func Exists(ctx context.Context, tx *database.Tx) (bool, error) {
	return tx.HasTable(ctx, "transport_import")
}

// importRow is a row of selectImports.
type importRow struct {
	ID          int64
	AppliedAt   int64 `db:"applied_at"`
	Actor       string
	Address     string
	Catalog     string `db:"catalog_name"`
	Source      string
	ContentHash string `db:"content_hash"`
	Digest      string
	Undoes      int64
	Summary     string
	Trimmed     int
}

// storedSummary is the JSON in a row's summary. It also has the parts of the heading that have no column.
type storedSummary struct {
	plan.Summary
	Exported time.Time `json:"exported,omitzero"`
	// Partial is nil in the records of release 1.
	Partial *bool `json:"partial,omitempty"`
	Control
}

const selectImports = `
	SELECT i.id, i.applied_at, i.actor, i.address, i.catalog_name, i.source, i.content_hash, i.digest, i.undoes,
		i.summary, CASE WHEN EXISTS (
			SELECT 1 FROM transport_import_part p WHERE p.import_id = i.id AND p.name = '` + beforePart + `'
		) THEN 0 ELSE 1 END AS trimmed
	FROM transport_import i WHERE `

// readImports returns headings, each of which says how far its import is undone.
func readImports(ctx context.Context, q database.Querier, query string, args ...any) ([]Import, error) {
	imports, err := readHeadings(ctx, q, query, args...)
	if err != nil || len(imports) == 0 {
		return imports, err
	}
	undos, err := readUndos(ctx, q)
	for i := range imports {
		undos.label(&imports[i])
	}
	return imports, err
}

func readHeadings(ctx context.Context, q database.Querier, query string, args ...any) ([]Import, error) {
	rows, err := database.All[importRow](ctx, q, query, args...)
	if err != nil {
		return nil, err
	}
	imports := make([]Import, len(rows))
	for i, row := range rows {
		if imports[i], err = row.heading(); err != nil {
			return nil, err
		}
	}
	return imports, nil
}

func (row importRow) heading() (Import, error) {
	var stored storedSummary
	if err := json.Unmarshal([]byte(row.Summary), &stored); err != nil {
		return Import{}, fmt.Errorf("import %d: %w", row.ID, err)
	}
	partial := row.Undoes != 0 && stored.Skip > 0
	if stored.Partial != nil {
		partial = *stored.Partial
	}
	return Import{
		ID:                 row.ID,
		Time:               time.UnixMilli(row.AppliedAt).UTC(),
		Actor:              row.Actor,
		Address:            row.Address,
		Catalog:            row.Catalog,
		Source:             row.Source,
		ContentHash:        row.ContentHash,
		Digest:             row.Digest,
		Undoes:             row.Undoes,
		Exported:           stored.Exported,
		leftNoFingerprints: row.Undoes != 0 && stored.Partial == nil,
		Partial:            partial,
		Trimmed:            row.Trimmed != 0,
		Summary:            stored.Summary,
		Control:            stored.Control,
	}, nil
}

// ErrNoImport is the fault of an id that history does not have.
func ErrNoImport(id int64) error {
	return fault.New(fault.NotFound,
		"There is no import %d in this environment's history. Take the number from the list of imports.", id)
}

// ErrTrimmed is the fault of asking for what a trim has deleted.
func ErrTrimmed(id int64) error {
	return fault.New(fault.NotFound, "The record of import %d has been trimmed, so it can no longer be undone, "+
		"and its choices are gone. To go back, import a bundle that has the earlier configuration.", id)
}

// Get returns one import.
func Get(ctx context.Context, q database.Querier, id int64) (Import, error) {
	found, err := readImports(ctx, q, selectImports+"i.id = ?", id)
	if err != nil {
		return Import{}, err
	}
	if len(found) == 0 {
		return Import{}, ErrNoImport(id)
	}
	return found[0], nil
}

// Latest returns the number of the newest import, or 0.
func Latest(ctx context.Context, q database.Querier) (int64, error) {
	id, _, err := database.One[int64](ctx, q, "SELECT COALESCE(MAX(id), 0) FROM transport_import")
	return id, err
}

// OfRun returns the number of the import that an apply committed, or 0.
func OfRun(ctx context.Context, q database.Querier, run string) (int64, error) {
	id, _, err := database.One[int64](ctx, q, "SELECT id FROM transport_import WHERE run = ?", run)
	return id, err
}
