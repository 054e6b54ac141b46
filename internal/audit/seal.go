package audit

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"

	"transport/internal/database"
)

// hashOf hashes texts, each behind its length in bytes and a colon. What is hashed is a released format.
func hashOf(texts ...string) string {
	sum := sha256.New()
	for _, text := range texts {
		_, _ = fmt.Fprintf(sum, "%d:%s", len(text), text) // Writing to a hash cannot fail.
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// noHash stands before the first seal.
var noHash = strings.Repeat("0", 2*sha256.Size)

// head is a place in the chain of seals. The zero value lies before the first.
type head struct {
	Link int64
	Hash string
}

func (h head) hash() string { return cmp.Or(h.Hash, noHash) }

// seal is a row of transport_audit_seal.
type seal struct {
	head
	AuditID  int64 `db:"audit_id"`
	Covers   string
	Previous string `db:"previous_hash"`
}

// sealedRow is a row of transport_audit as it is hashed. Its time is text, since SQLite lets an editor store any.
type sealedRow struct {
	ID         int64
	HappenedAt string `db:"happened_at"`
	Event      string
	Actor      string
	Address    string
	Detail     string
}

const selectSealedRows = "SELECT id, happened_at, event, actor, address, detail FROM transport_audit"

// seal returns the seal of a row that follows this place.
func (h head) seal(row sealedRow, covers string) seal {
	next := seal{head: head{Link: h.Link + 1}, AuditID: row.ID, Covers: covers, Previous: h.hash()}
	next.Hash = next.hashWith(row)
	return next
}

func (s seal) hashWith(row sealedRow) string {
	link, id := strconv.FormatInt(s.Link, 10), strconv.FormatInt(row.ID, 10)
	return hashOf(s.Previous, link, id, row.HappenedAt, row.Event, row.Actor, row.Address, row.Detail, s.Covers)
}

func readHead(ctx context.Context, q database.Querier) (newest head, found bool, err error) {
	return database.One[head](ctx, q, "SELECT link, hash FROM transport_audit_head WHERE id = 1")
}

func readLastSeal(ctx context.Context, tx *database.Tx) (head, error) {
	const query = "SELECT link, hash FROM transport_audit_seal ORDER BY link DESC"
	last, _, err := database.One[head](ctx, tx, tx.Page(query, 0, 1))
	return last, err
}

// rowsPerBatch keeps an insert of seals under the 2,100 parameters that SQL Server takes.
const rowsPerBatch = 400

// storeSeals stores at most a batch, and makes the last of them the head.
func storeSeals(ctx context.Context, tx *database.Tx, seals []seal) error {
	var args []any
	for _, s := range seals {
		args = append(args, s.Link, s.AuditID, s.Covers, s.Previous, s.Hash)
	}
	insert := "INSERT INTO transport_audit_seal (link, audit_id, covers, previous_hash, hash) VALUES (?, ?, ?, ?, ?)" +
		strings.Repeat(", (?, ?, ?, ?, ?)", len(seals)-1)
	if err := tx.Run(ctx, insert, args...); err != nil {
		return err
	}
	last := seals[len(seals)-1]
	return tx.Run(ctx, "UPDATE transport_audit_head SET link = ?, hash = ? WHERE id = 1", last.Link, last.Hash)
}

// hasEventOfSealingRelease reports whether the trail has a kind of event that no release without seals has written.
func hasEventOfSealingRelease(ctx context.Context, tx *database.Tx) (bool, error) {
	const query = "SELECT COUNT(*) FROM transport_audit WHERE event IN (?, ?, ?, ?, ?, ?)"
	count, _, err := database.One[int](ctx, tx, query, string(EarlierSealed), string(HeadRestored),
		string(PolicyChanged), string(SignerChanged), string(Requested), string(Rehearsed))
	return count > 0, err
}

// sealAsTheyStand works out the seals of a trail that has none, and passes them on in batches.
func sealAsTheyStand(ctx context.Context, tx *database.Tx, take func([]seal) error) (newest head, err error) {
	query := tx.Page(selectSealedRows+" WHERE id > ? ORDER BY id", 0, rowsPerBatch)
	for after := int64(math.MinInt64); ; {
		rows, err := database.All[sealedRow](ctx, tx, query, after)
		if err != nil || len(rows) == 0 {
			return newest, err
		}
		seals := make([]seal, len(rows))
		for i, row := range rows {
			seals[i] = newest.seal(row, "")
			newest, after = seals[i].head, row.ID
		}
		if err := take(seals); err != nil {
			return newest, err
		}
	}
}
