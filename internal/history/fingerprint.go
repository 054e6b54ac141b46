package history

import (
	"bytes"
	"context"
	"slices"

	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/schema"
)

// fingerprint is the hash of an entity as an import left it. That import's record has the rows.
type fingerprint struct {
	Entity      plan.Hash `json:"entity"`
	Fingerprint plan.Hash `json:"fingerprint"`
	Import      int64     `json:"import"`
}

func (f fingerprint) exists() bool { return f.Import != 0 }

// fingerprintTable begins with a column for each field of a fingerprint, in the same order.
const (
	fingerprintTable   = "transport_fingerprint"
	fingerprintColumns = 3
)

func describeFingerprintTable(ctx context.Context, tx *database.Tx) (*schema.Table, error) {
	tables, err := tx.Inspect(ctx)
	if err != nil {
		return nil, err
	}
	return tables.Table(fingerprintTable), nil
}

func hashValue(h plan.Hash) entity.Value { return entity.Text(h.String()) }

// lookUp reads the fingerprints of those entities that have not been looked up before.
func (l *Ledger) lookUp(ctx context.Context, ids []plan.Hash) error {
	if l.empty || l.hasAllFingerprints {
		return nil
	}
	table, err := describeFingerprintTable(ctx, l.tx)
	if err != nil {
		return err
	}
	unread := dialect.Filter{Column: table.Columns[0]}
	for _, id := range ids {
		if _, lookedUp := l.fingerprints[id]; !lookedUp {
			l.fingerprints[id] = fingerprint{}
			unread.Values = append(unread.Values, hashValue(id))
		}
	}
	return l.readFingerprints(ctx, table, unread)
}

func (l *Ledger) lookUpAll(ctx context.Context) error {
	table, err := describeFingerprintTable(ctx, l.tx)
	if err != nil {
		return err
	}
	l.hasAllFingerprints = true
	return l.readFingerprints(ctx, table)
}

func (l *Ledger) readFingerprints(ctx context.Context, table *schema.Table, filters ...dialect.Filter) error {
	query := dialect.Query{Table: table, Columns: table.Columns[:fingerprintColumns], Filters: filters}
	return l.tx.Select(ctx, query, func(row entity.Tuple) error {
		f := fingerprint{Import: row.At(2).Int()}
		if err := f.Entity.UnmarshalText(row.At(0).Data()); err != nil {
			return err
		}
		if err := f.Fingerprint.UnmarshalText(row.At(1).Data()); err != nil {
			return err
		}
		l.fingerprints[f.Entity] = f
		return nil
	})
}

// existing returns the fingerprints that exist among some that were looked up, each once.
func (l *Ledger) existing(ids []plan.Hash) []fingerprint {
	var found []fingerprint
	for _, id := range ids {
		if f := l.fingerprints[id]; f.exists() {
			found = append(found, f)
		}
	}
	slices.SortFunc(found, byEntity)
	return slices.Compact(found)
}

func byID(fingerprints []fingerprint) map[plan.Hash]fingerprint {
	indexed := make(map[plan.Hash]fingerprint, len(fingerprints))
	for _, f := range fingerprints {
		indexed[f.Entity] = f
	}
	return indexed
}

func byEntity(a, b fingerprint) int { return bytes.Compare(a.Entity[:], b.Entity[:]) }

func (c fingerprintChange) save(ctx context.Context, tx *database.Tx) error {
	table, err := describeFingerprintTable(ctx, tx)
	if err != nil {
		return err
	}
	remove := dialect.Batch{Table: table, Where: table.Columns[:1]}
	for _, f := range c.replaced {
		remove.Rows = append(remove.Rows, entity.TupleOf(hashValue(f.Entity)))
	}
	if err := tx.Write(ctx, remove); err != nil {
		return err
	}
	add := dialect.Batch{Table: table, Set: table.Columns[:fingerprintColumns]}
	// The table's index takes rows fastest in its own order.
	for _, f := range slices.SortedFunc(slices.Values(c.added), byEntity) {
		add.Rows = append(add.Rows, entity.TupleOf(hashValue(f.Entity), hashValue(f.Fingerprint), entity.Int(f.Import)))
	}
	return tx.Write(ctx, add)
}
