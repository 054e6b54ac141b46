package plan

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"transport/internal/entity"
)

// Hash stands for a key or for an entity's content.
type Hash [16]byte

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// MarshalText writes hexadecimal digits.
func (h Hash) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (h *Hash) UnmarshalText(text []byte) error {
	if len(text) != 2*len(h) {
		return errors.New("a hash has 32 digits")
	}
	_, err := hex.Decode(h[:], text)
	return err
}

// Hasher hashes rows alike, whichever bundle or database they were read from.
// History stores its hashes, so how they are made is a released format.
type Hasher struct {
	ids   map[*entity.Row]Hash
	names map[*entity.Table]entity.Value
	stack entity.Tuple
	// was gives a renamed row the id that it had before.
	was   map[Hash]Hash
	plain *Hasher
}

// NewHasher returns a Hasher that sees through renames: a row has the id of its old key.
func NewHasher(renames ...Rename) *Hasher {
	h := &Hasher{ids: map[*entity.Row]Hash{}, names: map[*entity.Table]entity.Value{}}
	if len(renames) > 0 {
		h.was, h.plain = map[Hash]Hash{}, NewHasher()
		for _, r := range renames {
			h.was[r.FromID] = other(r.FromID) // a row that has taken the old key is another
		}
		for _, r := range renames {
			h.was[r.ToID] = r.FromID
		}
	}
	return h
}

func other(id Hash) Hash {
	id[0] ^= 1
	return id
}

// ID hashes a row's table and key. That of nil is zero.
func (h *Hasher) ID(row *entity.Row) Hash {
	id, known := h.ids[row]
	if known || row == nil {
		return id
	}
	if h.plain != nil {
		id, known = h.was[h.plain.ID(row)]
	}
	if !known {
		start := h.begin(row.Table)
		for _, field := range row.Table.Key {
			h.add(row, field, row.Values.At(field))
		}
		id = h.end(start)
	}
	h.ids[row] = id
	return id
}

// Fingerprint hashes what an import compares of an entity: neither local nor
// secret values. It adds up the rows' hashes, so their order does not count.
func (h *Hasher) Fingerprint(root *entity.Row) Hash {
	var low, high uint64
	for row := range root.Tree() {
		start, rest := h.begin(row.Table), row.Values
		for field := range row.Table.Fields {
			var v entity.Value
			if v, rest = rest.Cut(); !row.Table.Fields[field].Local && !row.Table.Fields[field].Secret {
				h.add(row, field, v)
			}
		}
		sum := h.end(start)
		low, high = low+binary.LittleEndian.Uint64(sum[:]), high+binary.LittleEndian.Uint64(sum[8:])
	}
	return Hash(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, low), high))
}

func (h *Hasher) begin(t *entity.Table) int {
	name := h.names[t]
	if name == nil {
		name = entity.Text(strings.ToLower(t.Name))
		h.names[t] = name
	}
	start := len(h.stack)
	h.stack = h.stack.Append(name)
	return start
}

func (h *Hasher) add(row *entity.Row, field int, v entity.Value) {
	if f := &row.Table.Fields[field]; f.To == nil {
		h.stack = h.stack.Append(f.Type.Canonical(v))
	} else {
		id := h.ID(row.Refs[f.Ref])
		h.stack = append(h.stack, id[:]...)
	}
}

func (h *Hasher) end(start int) Hash {
	sum := sha256.Sum256(h.stack[start:])
	h.stack = h.stack[:start]
	return Hash(sum[:len(Hash{})])
}

// Fingerprint returns that of the bundle's version of an entity.
func (p *Plan) Fingerprint(e *Entity) Hash {
	if e.sum == (Hash{}) {
		e.sum = p.draft.hasher.Fingerprint(e.After)
	}
	return e.sum
}

// digest covers what is written, what it replaces and what the review showed.
// It holds no secret and no id, so it is the same on every node.
func (d *Draft) digest() string {
	sum := sha256.New()
	say := func(format string, args ...any) { _, _ = fmt.Fprintf(sum, format+"\n", args...) } // a hash takes every write
	say("%s", d.source.Manifest.ContentHash)
	for _, m := range d.plan.Mappings {
		say("map %q %q %q %t", m.Table, m.From, m.To, m.Status == Creating)
	}
	for _, e := range append(d.plan.Created(), d.plan.Entities...) {
		if say("%s %q %q", e.Action, e.Table, e.Key); e.Action == Unchanged || e.Action == Skipped {
			continue
		}
		if e.After != nil {
			say("writes %s", d.plan.Fingerprint(e))
		}
		if e.Before != nil {
			say("replaces %s %t", d.hasher.Fingerprint(e.Before), e.Drift != nil)
		}
		for row := range d.newRows(e) {
			for i, field := range row.Table.Refs {
				if row.Table.Fields[field].Local {
					say("refer %s %s", d.hasher.ID(row), d.hasher.ID(row.Refs[i]))
				}
			}
		}
		for s := range d.plan.Settings(e) {
			say("set %q %q %t %x", s.Key, s.Column, s.Missing, []byte(s.Value))
		}
	}
	for _, r := range d.plan.Renames {
		say("rename %s %s", r.FromID, r.ToID)
	}
	for _, s := range d.plan.Secrets {
		say("secret %q %q %q %t", s.Table, s.Key, s.Column, s.Replaced)
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}
