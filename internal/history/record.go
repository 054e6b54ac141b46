package history

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/klauspost/compress/gzip"

	"transport/internal/bundle"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/plan"
)

// Record is all that is kept of an import. It holds no secret.
type Record struct {
	Import
	Details
	// Before holds the entities that the import overwrote or deleted, with their ids.
	Before *entity.Snapshot
	// After holds the entities that it wrote, which are selected, and the unchanged or skipped
	// ones that got a new fingerprint. The bundle's version of a merged entity follows what was written.
	After *entity.Snapshot
}

// Details is how an import was chosen, and what an undo needs beside its rows.
type Details struct {
	Mappings []Mapping     `json:"mappings"`
	Choices  plan.Choices  `json:"choices"`
	Secrets  []plan.Secret `json:"secrets"`
	Renames  []plan.Rename `json:"renames"`
	// The records of release 1 lack these four.
	Skipped []Skipped         `json:"skipped,omitempty"`
	Notes   []string          `json:"notes,omitempty"`
	Altered []plan.Alteration `json:"altered,omitempty"`
	// Repeats says, of each of the keys above that has any, which parts are repeated ones.
	Repeats map[string][]int `json:"repeats,omitempty"`
	// AfterApply are the catalog's steps that followed the writes.
	AfterApply []plan.AfterApply `json:"after_apply,omitempty"`
	// Drifted has the ids that the entities had whose drift the import overwrote.
	Drifted []plan.Hash `json:"drifted,omitempty"`
	// Replaced holds the fingerprints that were there before, for an undo to put back.
	Replaced []fingerprint `json:"replaced"`
}

// The parts in which a record is stored. Before and after have the encoding of a bundle's content.
const (
	detailsPart = "details"
	beforePart  = "before"
	afterPart   = "after"
	// renamesPart repeats an import's renames, if it has any, so that a plan need not read all its details.
	renamesPart  = "renames"
	outcomesPart = "outcomes"
)

func readPart(ctx context.Context, q database.Querier, id int64, name string) (*bytes.Reader, error) {
	const query = "SELECT data FROM transport_import_part WHERE import_id = ? AND name = ?"
	data, found, err := database.One[[]byte](ctx, q, query, id, name)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, ErrNoImport(id)
	}
	return bytes.NewReader(data), nil
}

func hasPart(ctx context.Context, q database.Querier, id int64, name string) (bool, error) {
	const query = "SELECT import_id FROM transport_import_part WHERE import_id = ? AND name = ?"
	_, found, err := database.One[int64](ctx, q, query, id, name)
	return found, err
}

// GetDetails returns an import's details, which are empty if a trim has deleted them.
func GetDetails(ctx context.Context, q database.Querier, id int64) (Details, error) {
	packed, err := readPart(ctx, q, id, detailsPart)
	if fault.Is(err, fault.NotFound) {
		if past, err := Get(ctx, q, id); err != nil || past.Trimmed {
			return Details{}, err
		}
	}
	if err != nil {
		return Details{}, err
	}
	unpacked, err := gzip.NewReader(packed)
	if err != nil {
		return Details{}, err
	}
	var details Details
	err = json.NewDecoder(unpacked).Decode(&details)
	details.markRepeats()
	return details, err
}

func readSnapshot(ctx context.Context, q database.Querier, id int64, part string) (*entity.Snapshot, error) {
	packed, err := readPart(ctx, q, id, part)
	if err != nil {
		return nil, err
	}
	content, err := bundle.Decode(packed, bundle.NoLimits)
	if err != nil {
		// The error is not wrapped, since its fault would tell the user that their bundle is damaged.
		return nil, fmt.Errorf("the %q part of import %d cannot be read: %s", part, id, err.Error())
	}
	return &content.Snapshot, nil
}

// Load returns the whole record of an import. That of a trimmed one has its heading alone.
func Load(ctx context.Context, q database.Querier, id int64) (r Record, err error) {
	if r.Import, err = Get(ctx, q, id); err != nil {
		return r, err
	}
	if r.Trimmed {
		r.Before, r.After = &entity.Snapshot{}, &entity.Snapshot{}
		r.Choices.Version = plan.ChoicesVersion
		return r, nil
	}
	if r.Details, err = GetDetails(ctx, q, id); err != nil {
		return r, err
	}
	if r.Before, err = readSnapshot(ctx, q, id, beforePart); err != nil {
		return r, err
	}
	r.After, err = readSnapshot(ctx, q, id, afterPart)
	return r, err
}

// Change is one entity that an import created, updated or deleted.
type Change struct {
	Action        plan.Action
	Before, After *entity.Row
}

// Row returns the entity as the import left it, or as it last was.
func (c Change) Row() *entity.Row { return cmp.Or(c.After, c.Before) }

// Changes returns the entities that the import wrote. Those that it deleted come last.
func (r Record) Changes() []Change {
	hasher, asBefore := plan.NewHasher(), plan.NewHasher(r.Renames...)
	unpaired := map[plan.Hash]*entity.Row{}
	for _, e := range r.Before.Entities {
		unpaired[hasher.ID(e.Row)] = e.Row
	}
	var changes []Change
	for _, e := range r.After.Entities {
		if !e.Selected {
			continue
		}
		oldID := asBefore.ID(e.Row)
		change := Change{Action: plan.Create, Before: unpaired[oldID], After: e.Row}
		if change.Before != nil {
			change.Action = plan.Update
		}
		delete(unpaired, oldID)
		changes = append(changes, change)
	}
	for _, e := range r.Before.Entities {
		if unpaired[hasher.ID(e.Row)] != nil {
			changes = append(changes, Change{Action: plan.Delete, Before: e.Row})
		}
	}
	return changes
}
