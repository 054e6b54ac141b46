package survey

import (
	"context"

	"transport/internal/catalog"
	"transport/internal/database"
)

// Finding is something in the tables or their data about which the catalog seems to be silent.
type Finding struct {
	Kind, Table, Column string
	// Line is where the catalog file lists the table.
	Line int
	// Message says what was seen and what to write. It holds no value that may be secret.
	Message string
}

// Findings returns what a catalog seems to have missed, in the order of its lines.
func Findings(_ context.Context, _ *database.Tx, bound *catalog.Catalog) ([]Finding, error) {
	var findings []Finding
	for _, table := range bound.Tables {
		for _, column := range table.Columns(table.KeyColumns) {
			if column.Identity {
				findings = append(findings, Finding{
					Kind: "surrogate_key", Table: table.Name, Column: column.Name, Line: table.Line,
					Message: table.Name + "." + column.Name + " is in the key, but each database numbers its own " +
						"rows. Put a name in its place.",
				})
			}
		}
	}
	return findings, nil
}
