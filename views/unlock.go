package views

import (
	"maps"
	"slices"

	"transport/internal/bundle"
	"transport/internal/signature"
)

// Unlock is the second step.
type Unlock struct {
	Wizard
	Manifest  bundle.Manifest
	Encrypted bool
	// Signer is nil if nobody signed.
	Signer *signature.Signer
}

// maxTablesListed keeps the page small, however many tables a manifest names.
const maxTablesListed = 200

func (u Unlock) listedTables() []string {
	tables := slices.Sorted(maps.Keys(u.Manifest.Counts))
	return tables[:min(len(tables), maxTablesListed)]
}
