package audit

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"transport/internal/database"
)

// The records of imports are history's. Here they are only rows and bytes, of which a seal holds the hashes.

// Covers is what an event's seal says of the records of imports. As JSON it is a released format.
type Covers struct {
	Records []RecordHashes `json:"records,omitempty"`
	// Trimmed has, under the name of each kind of part, the imports that a trim has taken it from.
	Trimmed map[string][]int64 `json:"trimmed,omitempty"`
}

// RecordHashes stands for the record of one import.
type RecordHashes struct {
	Import int64 `json:"import"`
	// Heading is the hash of its row in transport_import.
	Heading string            `json:"heading"`
	Parts   map[string]string `json:"parts"`
}

func (c Covers) hasImport(id int64) bool {
	return slices.ContainsFunc(c.Records, func(r RecordHashes) bool { return r.Import == id })
}

func (c Covers) encode() (string, error) {
	if len(c.Records)+len(c.Trimmed) == 0 {
		return "", nil
	}
	text, err := json.Marshal(c)
	return string(text), err
}

// HashRecord returns the hashes of an import whose heading is stored. It is given the parts, which may be large.
func HashRecord(ctx context.Context, tx *database.Tx, id int64, parts map[string][]byte) (RecordHashes, error) {
	heading, err := readHeadingHash(ctx, tx, id)
	record := RecordHashes{Import: id, Heading: heading, Parts: map[string]string{}}
	for name, data := range parts {
		record.Parts[name] = hashOfPart(data)
	}
	return record, err
}

func hashOfPart(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// readRecordHashes is [HashRecord] for the parts that are stored. It holds one at a time.
func readRecordHashes(ctx context.Context, tx *database.Tx, id int64) (RecordHashes, error) {
	record, err := HashRecord(ctx, tx, id, nil)
	if err != nil {
		return record, err
	}
	names, err := database.All[string](ctx, tx, "SELECT name FROM transport_import_part WHERE import_id = ?", id)
	for _, name := range names {
		const query = "SELECT data FROM transport_import_part WHERE import_id = ? AND name = ?"
		data, _, err := database.One[[]byte](ctx, tx, query, id, name)
		if err != nil {
			return record, err
		}
		record.Parts[name] = hashOfPart(data)
	}
	return record, err
}

// headingRow is a row of transport_import as it is hashed.
type headingRow struct {
	ID          string
	AppliedAt   string `db:"applied_at"`
	Actor       string
	Address     string
	Catalog     string `db:"catalog_name"`
	Source      string
	ContentHash string `db:"content_hash"`
	Digest      string
	Run         string
	Undoes      string
	Summary     string
}

// readHeadingHash returns "" for an import that has no row.
func readHeadingHash(ctx context.Context, tx *database.Tx, id int64) (string, error) {
	const query = "SELECT id, applied_at, actor, address, catalog_name, source, content_hash, digest, run, undoes," +
		" summary FROM transport_import WHERE id = ?"
	h, found, err := database.One[headingRow](ctx, tx, query, id)
	if !found {
		return "", err
	}
	return hashOf(h.ID, h.AppliedAt, h.Actor, h.Address, h.Catalog, h.Source, h.ContentHash, h.Digest, h.Run,
		h.Undoes, h.Summary), err
}

// importIDs returns the number of each import that has a heading or a part.
func importIDs(ctx context.Context, tx *database.Tx) ([]int64, error) {
	const query = "SELECT id FROM transport_import UNION SELECT import_id FROM transport_import_part ORDER BY 1"
	return database.All[int64](ctx, tx, query)
}
