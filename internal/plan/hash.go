package plan

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"iter"
	"maps"
	"strings"

	"transport/internal/entity"
	"transport/internal/secret"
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

// Hasher hashes rows alike, whichever bundle or database they were read from. History stores its
// hashes, so the bytes that it hashes are a released format.
//
// It remembers the id of each row, so the rows must not change while it is in use.
type Hasher struct {
	ids        map[*entity.Row]Hash
	tableNames map[*entity.Table]entity.Value
	// stack holds the bytes of the rows being hashed. A row's references are hashed on top of it.
	stack entity.Tuple

	// oldIDs maps the id that a renamed row has now, which current works out, to the one that it had.
	oldIDs  map[Hash]Hash
	current *Hasher
	// givenUp has the ids that renamed rows had.
	givenUp map[Hash]bool
}

// NewHasher returns a Hasher that sees through renames: a renamed row has the id of its old key.
func NewHasher(renames ...Rename) *Hasher {
	h := &Hasher{ids: map[*entity.Row]Hash{}, tableNames: map[*entity.Table]entity.Value{}}
	if len(renames) == 0 {
		return h
	}
	h.oldIDs = map[Hash]Hash{}
	h.givenUp = map[Hash]bool{}
	h.current = NewHasher()
	for _, r := range renames {
		h.givenUp[r.FromID] = true
		h.oldIDs[r.ToID] = r.FromID
	}
	return h
}

// NewForwardHasher is the reverse of [NewHasher]: it gives a row from before some renames the id of its new key.
func NewForwardHasher(renames ...Rename) *Hasher {
	h := NewHasher()
	h.oldIDs, h.current = map[Hash]Hash{}, NewHasher()
	for _, r := range renames {
		h.oldIDs[r.FromID] = r.ToID
	}
	return h
}

// anotherID is for a row that has taken a renamed row's old key, and must not pass for that one.
// Any other id will do, and flipping one bit gives one.
func anotherID(id Hash) Hash {
	id[0] ^= 1
	return id
}

// ID hashes a row's table and key. That of nil is zero.
func (h *Hasher) ID(row *entity.Row) Hash {
	id, known := h.ids[row]
	if known || row == nil {
		return id
	}
	id = h.idOnce(row)
	h.ids[row] = id
	return id
}

// idOnce is [Hasher.ID] for a row that is not worth remembering.
func (h *Hasher) idOnce(row *entity.Row) Hash {
	if h.current != nil {
		if id, wasRenamed := h.oldIDs[h.current.idOnce(row)]; wasRenamed {
			return id
		}
	}
	start := h.begin(row.Table)
	for _, field := range row.Table.Key {
		h.add(row, field, row.Values.At(field))
	}
	h.addPlace(row)
	id := h.end(start)
	if h.givenUp[id] {
		// Under its parents' old keys it has one that a renamed row gave up.
		return anotherID(id)
	}
	return id
}

// Known yields each row that has been hashed, with the id that it had then.
func (h *Hasher) Known() iter.Seq2[*entity.Row, Hash] { return maps.All(h.ids) }

// IDBeforeForms returns the id that a stored row had while the columns with forms in its key were plain values.
func (h *Hasher) IDBeforeForms(row *entity.Row) Hash {
	start := h.begin(row.Table)
	for _, field := range row.Table.Key {
		if f := &row.Table.Fields[field]; f.Forms != nil {
			h.stack = h.stack.Append(f.Type.Canonical(row.Values.At(field)))
		} else {
			h.add(row, field, row.Values.At(field))
		}
	}
	return h.end(start)
}

// Fingerprint hashes what an import compares of an entity, which is neither local nor secret
// values. It adds up the rows' hashes, so their order does not count.
func (h *Hasher) Fingerprint(root *entity.Row) Hash {
	var low, high uint64
	for row := range root.Tree() {
		start := h.begin(row.Table)
		for field, value := range row.FieldValues() {
			if secret.ComparedIn(row, field) {
				h.add(row, field, value)
			}
		}
		h.addPlace(row)
		sum := h.end(start)
		low += binary.LittleEndian.Uint64(sum[:8])
		high += binary.LittleEndian.Uint64(sum[8:])
	}
	var total Hash
	binary.LittleEndian.PutUint64(total[:8], low)
	binary.LittleEndian.PutUint64(total[8:], high)
	return total
}

// begin starts a row's bytes on the stack, and returns where they start.
func (h *Hasher) begin(table *entity.Table) int {
	name := h.tableNames[table]
	if name == nil {
		name = entity.Text(strings.ToLower(table.Name))
		h.tableNames[table] = name
	}
	start := len(h.stack)
	h.stack = h.stack.Append(name)
	return start
}

func (h *Hasher) add(row *entity.Row, field int, value entity.Value) {
	if edge, isReference := row.Edge(field); isReference {
		id := h.ID(edge.To)
		h.stack = append(h.stack, id[:]...)
		return
	}
	if embedding := row.Embedding(field); embedding != nil {
		value = embedding.Comparable(h.identify)
	}
	h.stack = h.stack.Append(row.Table.Fields[field].Type.Canonical(value))
}

func (h *Hasher) identify(row *entity.Row) []byte {
	id := h.ID(row)
	return id[:]
}

func (h *Hasher) addPlace(row *entity.Row) {
	if row.Table.IsList() {
		h.stack = h.stack.AppendInt(int64(row.Place))
	}
}

// end hashes a row's bytes, and takes them off the stack.
func (h *Hasher) end(start int) Hash {
	sum := sha256.Sum256(h.stack[start:])
	h.stack = h.stack[:start]
	return Hash(sum[:len(Hash{})])
}
