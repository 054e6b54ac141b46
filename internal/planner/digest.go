package planner

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strconv"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/plan"
)

// digest hashes what a plan writes, what that replaces, and what the review showed.
//
// It holds no secret and no id, so it is the same on every node. It leaves out the consent to
// deletes, so that consent can be given to a plan once it has been seen. Pipelines keep digests
// between a preview and an import, so the lines that it hashes are a released format.
func digest(p *plan.Plan, sourceHash string, fingerprints *fingerprints) string {
	d := &digester{sum: sha256.New(), fingerprints: fingerprints}
	d.hasLocalReferences = slices.ContainsFunc(p.Catalog.Tables, hasLocalReference)
	d.line("%s", sourceHash)
	for _, m := range p.Mappings {
		d.line("map %q %q %q %t", m.Table, m.From, m.To, m.Status == plan.Creating)
	}
	for _, e := range p.AllEntities() {
		d.entity(p, e)
	}
	for _, r := range p.Renames {
		d.line("rename %s %s", r.FromID, r.ToID)
	}
	for _, s := range p.Secrets {
		d.line("secret %q %q %q %t", s.Table, s.Key, s.Column, s.Replaced)
	}
	for _, step := range p.AfterApply {
		d.line("after %q %q", step.SQL, step.Tell)
	}
	return hex.EncodeToString(d.sum.Sum(nil)[:16])
}

type digester struct {
	*fingerprints
	sum                hash.Hash
	hasLocalReferences bool
	// These buffers are reused from key to key.
	key, quotedKey []byte
}

func (d *digester) line(format string, args ...any) {
	_, _ = fmt.Fprintf(d.sum, format+"\n", args...) // Writing to a hash cannot fail.
}

// quoted returns what %q makes of a key, until the next call. That verb is slow on the long keys of a deep tree,
// and most have nothing for it to escape but a backslash.
func (d *digester) quoted(key entity.Key) []byte {
	d.key = key.AppendTo(d.key[:0])
	d.quotedKey = append(d.quotedKey[:0], '"')
	for _, char := range d.key {
		switch {
		case char < ' ' || char > '~' || char == '"':
			return strconv.AppendQuote(d.quotedKey[:0], string(d.key))
		case char == '\\':
			d.quotedKey = append(d.quotedKey, char)
		}
		d.quotedKey = append(d.quotedKey, char)
	}
	return append(d.quotedKey, '"')
}

func (d *digester) entity(p *plan.Plan, e *plan.Entity) {
	d.line("%s %q %s", e.Action, e.Table, d.quoted(e.Key))
	if e.IsMerged() {
		d.line("merged %s", d.hasher.Fingerprint(e.Offered()))
	}
	if e.Action == plan.Unchanged || e.Action == plan.Skipped {
		return
	}
	if e.Incoming != nil {
		d.line("writes %s", e.Fingerprint)
	}
	if e.Here != nil {
		d.line("replaces %s %t", d.of(e.Here), e.Drift != nil)
	}
	// Ids settle which rows of a list are made again, and no fingerprint has those.
	if len(p.Predecessors) > 0 {
		for row := range e.Incoming.Tree() {
			if p.Predecessors[row] != nil {
				d.line("again %s", d.hasher.ID(row))
			}
		}
	}
	// A fingerprint leaves out local values, which a new row gets all the same.
	if d.hasLocalReferences {
		d.localReferences(p, e)
	}
	for s := range p.Settings(e) {
		d.line("set %q %q %t %x", s.Key, s.Column, s.Missing, []byte(s.Value))
	}
}

func (d *digester) localReferences(p *plan.Plan, e *plan.Entity) {
	for row := range p.NewRows(e) {
		for edge := range row.Edges() {
			if row.Table.Fields[edge.Field].Local {
				d.line("refer %s %s", d.hasher.ID(row), d.hasher.ID(edge.To))
			}
		}
	}
}

func hasLocalReference(table *catalog.Table) bool {
	return slices.ContainsFunc(table.Fields, func(f entity.Field) bool {
		return f.Local && (f.To != nil || f.Forms != nil)
	})
}
