package api

import (
	"slices"
	"strings"

	"transport/internal/entity"
)

// UnsetSecret counts the new rows that start without a value in one secret column.
type UnsetSecret struct {
	Table, Column string
	Rows          int
}

// UnsetSecrets has an entry for each column, in the order in which they were met.
type UnsetSecrets []UnsetSecret

// Add counts one more row.
func (u *UnsetSecrets) Add(table, column string) {
	at := slices.IndexFunc(*u, func(s UnsetSecret) bool { return s.Table == table && s.Column == column })
	if at < 0 {
		at = len(*u)
		*u = append(*u, UnsetSecret{Table: table, Column: column})
	}
	(*u)[at].Rows++
}

// Note says it all in one sentence. It is empty if no secret is unset.
func (u UnsetSecrets) Note() string {
	if len(u) == 0 {
		return ""
	}
	columns := make([]string, len(u))
	for i, s := range u {
		columns[i] = s.Table + "." + s.Column + " (" + entity.Count(s.Rows, "row", "rows") + ")"
	}
	return "New rows start without the secrets that the bundle lacks: " + strings.Join(columns, ", ") + "."
}

// IsUnsetSecret reports whether a value is a secret that neither the bundle nor the user has given.
func (v Value) IsUnsetSecret() bool { return v.Secret && v.Value.IsZero() }

// UnsetSecrets counts the secrets that the plan's new rows start without.
func (p *Plan) UnsetSecrets() UnsetSecrets {
	var unset UnsetSecrets
	count := func(values []Value) {
		for _, v := range values {
			if v.IsUnsetSecret() {
				unset.Add(v.Table, v.Column)
			}
		}
	}
	for _, m := range p.Mappings {
		count(m.Values)
	}
	for _, e := range p.Entities {
		count(e.Values)
	}
	return unset
}
