package browse

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/secret"
)

func hasPrimaryKey(table *catalog.Table) bool { return len(table.Schema.PrimaryKey) > 0 }

// identifyByValues lets all the values that may be shown identify a row that has no primary key.
// Its key alone would make one row of twins.
func identifyByValues(bound *catalog.Catalog) {
	for _, table := range bound.Tables {
		if hasPrimaryKey(table) {
			continue
		}
		table.Identity = nil
		secrets := bound.SecretsIn(table)
		for at, column := range table.Stored {
			// A column that is secret in some rows is left out of all, since an identity has the same columns in each.
			isSecret := slices.Contains(secrets, column) || at < len(table.Fields) && secret.InAnyRow(table.Table, at)
			if !isSecret {
				table.Identity = append(table.Identity, at)
			}
		}
	}
}

// compare orders rows by their keys, and twins by their identities, so that every page has the same order.
func (r *reading) compare(a, b *entity.Row) int {
	if order := entity.Compare(a, b); order != 0 {
		return order
	}
	if a.Table == b.Table {
		for _, at := range r.catalog.Of(a).Identity {
			if order := a.Values.At(at).Compare(b.Values.At(at)); order != 0 {
				return order
			}
		}
	}
	return cmp.Compare(a.N, b.N)
}

// hash stands for a row's identity in few characters. It also covers the columns of the key, so that it
// does not lead to another row that is later given the same id.
func (r *reading) hash(row *entity.Row) string {
	table := r.catalog.Of(row)
	var values entity.Tuple
	for _, at := range slices.Concat(table.Identity, table.KeyColumns) {
		values = values.Append(row.Values.At(at))
	}
	sum := sha256.Sum256(values)
	return hex.EncodeToString(sum[:8])
}
