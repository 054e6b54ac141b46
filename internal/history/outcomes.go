package history

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/plan"
)

// An import's outcomes say in a few bytes what it did to each entity. No trim deletes them, so history can still
// tell who created an entity, and which of its fingerprints are only sightings, once the rows are gone.

// outcome is what an import did to one entity. Its values are stored, so none changes.
type outcome byte

const (
	created outcome = 'c'
	copied  outcome = 'y'
	updated outcome = 'u'
	deleted outcome = 'd'
	// sighted is said of an entity that got a fingerprint of how it was found, which its source may never have had.
	sighted outcome = 's'
	// rebased is said of a fingerprint that was replaced or dropped with no entity written under its id. An undo has
	// no entity to go by, and puts it back for this mark.
	rebased outcome = 'r'
	// basedOn gives the id of the next base of the entity before it, where a merge has kept another key.
	basedOn outcome = 'b'
)

// outcomes is the stored form: each outcome is followed by the id that its entity had after the import.
type outcomes []byte

const outcomeSize = 1 + len(plan.Hash{})

func (o outcomes) with(what outcome, id plan.Hash) outcomes {
	return append(append(o, byte(what)), id[:]...)
}

// outcomeIndex finds the outcomes of one import.
type outcomeIndex struct {
	// written has those of the entities that it wrote.
	written map[plan.Hash]outcome
	sighted map[plan.Hash]bool
	bases   map[plan.Hash]plan.Hash
	rebased []plan.Hash
}

func (o outcomes) index() *outcomeIndex {
	index := &outcomeIndex{
		written: map[plan.Hash]outcome{},
		sighted: map[plan.Hash]bool{},
		bases:   map[plan.Hash]plan.Hash{},
	}
	var previous plan.Hash
	for entry := range slices.Chunk(o, outcomeSize) {
		what, id := outcome(entry[0]), plan.Hash(entry[1:])
		switch {
		case what == sighted:
			index.sighted[id] = true
		case what == rebased:
			index.rebased = append(index.rebased, id)
		case what == basedOn:
			index.bases[previous] = id
		case what != deleted || index.written[id] == 0:
			// Another entity may have taken the key of one that was deleted.
			index.written[id] = what
		}
		previous = id
	}
	return index
}

func outcomesOf(p *plan.Plan, change fingerprintChange) outcomes {
	all := outcomes{}
	hasher, afterwards := plan.NewHasher(), p.KeysAfterwards()
	for _, e := range p.Entities {
		switch {
		case e.Action == plan.Delete:
			all = all.with(deleted, hasher.ID(afterwards.Row(e.Here)))
		case e.Action == plan.Create && e.Choice == plan.Copy:
			all = all.with(copied, hasher.ID(e.Incoming))
		case e.Action == plan.Create:
			all = all.with(created, hasher.ID(e.Incoming))
		case e.Action == plan.Update:
			all = all.with(updated, hasher.ID(e.Incoming))
			if base, isOther := change.bases[hasher.ID(e.Incoming)]; isOther {
				all = all.with(basedOn, base)
			}
		}
	}
	for _, id := range change.sightings {
		all = all.with(sighted, id)
	}
	for _, id := range change.rebased {
		all = all.with(rebased, id)
	}
	return all
}

// storedOutcomes returns nil for an import of an earlier release, which stored none.
func (l *Ledger) storedOutcomes(ctx context.Context, id int64) (*outcomeIndex, error) {
	if index, read := l.outcomes[id]; read {
		return index, nil
	}
	part, err := readPart(ctx, l.tx, id, outcomesPart)
	if fault.Is(err, fault.NotFound) {
		l.outcomes[id] = nil
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	unpacked, err := gzip.NewReader(part)
	if err != nil {
		return nil, err
	}
	stored, err := io.ReadAll(unpacked)
	if err != nil || len(stored)%outcomeSize != 0 {
		return nil, fmt.Errorf("the %q part of import %d cannot be read", outcomesPart, id)
	}
	l.outcomes[id] = outcomes(stored).index()
	return l.outcomes[id], nil
}

// packed wraps the outcomes as the other parts are, for the checksum. Hashes do not compress.
func (o outcomes) packed() ([]byte, error) {
	var data bytes.Buffer
	packer, err := gzip.NewWriterLevel(&data, gzip.NoCompression)
	if err != nil {
		return nil, err
	}
	_, err = packer.Write(o)
	err = errors.Join(err, packer.Close())
	return data.Bytes(), err
}

// writtenBy returns what an import did to the entities that it wrote. Known is clear if that was an import
// of an earlier release, whose record has been trimmed.
func (l *Ledger) writtenBy(ctx context.Context, past Import) (written map[plan.Hash]outcome, known bool, err error) {
	index, err := l.storedOutcomes(ctx, past.ID)
	switch {
	case err != nil:
		return nil, false, err
	case index != nil:
		return index.written, true, nil
	case past.Trimmed:
		return nil, false, nil
	}
	record, err := Load(ctx, l.tx, past.ID)
	if err != nil {
		return nil, false, err
	}
	var all outcomes
	hasher := plan.NewHasher()
	for _, change := range record.Changes() {
		what := map[plan.Action]outcome{plan.Create: created, plan.Update: updated, plan.Delete: deleted}[change.Action]
		if what == created && mayBeCopy(change.After, record.Choices) {
			what = copied
		}
		all = all.with(what, hasher.ID(change.Row()))
	}
	return all.index().written, true, nil
}

func mayBeCopy(root *entity.Row, choices plan.Choices) bool {
	field := plan.CopyField(root.Table)
	return field >= 0 && slices.ContainsFunc(choices.Entities, func(e plan.EntityChoice) bool {
		return e.Action == plan.Copy && e.As == root.Values.At(field).String()
	})
}

// standingOf says whether a source ever had the version that a fingerprint stands for. The root is any version of its
// entity, and wasWritten is set if the import is known to have written that.
func (l *Ledger) standingOf(
	ctx context.Context, f fingerprint, root *entity.Row, wasWritten bool,
) (plan.Standing, error) {
	past, err := l.Heading(ctx, f.Import)
	if err != nil || past.Undoes != 0 {
		return plan.Restored, err
	}
	index, err := l.storedOutcomes(ctx, f.Import)
	if err != nil || wasWritten {
		return plan.Agreed, err
	}
	isSighting := index != nil && index.sighted[f.Entity]
	if index == nil {
		replaced, err := l.replacedByImport(ctx, f.Import)
		if err != nil {
			return plan.Sighted, err
		}
		isSighting = past.Trimmed || replaced.mayHaveSighted(root)
	}
	if isSighting {
		return plan.Sighted, nil
	}
	return plan.Agreed, nil
}

// mayHaveSighted goes by the details of an import that stored no outcomes.
func (r replacement) mayHaveSighted(root *entity.Row) bool {
	if root == nil {
		return true
	}
	name := plan.FoldedName(root.Table.Name, root.Key())
	return r.skipped[name] || r.copiedFrom[strings.ToLower(root.Table.Name)]
}
