package history

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/plan"
)

// Mapping is how one mapped row was resolved.
type Mapping struct {
	Table  string             `json:"table"`
	From   entity.Key         `json:"from"`
	To     entity.Key         `json:"to,omitempty"`
	Status plan.MappingStatus `json:"status"`
}

// Mappings returns a plan's mappings as they are recorded and shown.
func Mappings(p *plan.Plan) []Mapping {
	mappings := make([]Mapping, len(p.Mappings))
	for i, m := range p.Mappings {
		mappings[i] = Mapping{Table: m.Table, From: m.From, To: m.To, Status: m.Status}
	}
	return mappings
}

// sourceID stands for a source environment, whose name may be of any length.
func sourceID(catalog, environment string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.ToLower(catalog)+"\x00"+environment)))
}

// Remembered returns the mappings last chosen for bundles from a source environment.
func Remembered(ctx context.Context, tx *database.Tx, catalog, environment string) ([]plan.MappingChoice, error) {
	if exists, err := tx.HasTable(ctx, "transport_mapping"); err != nil || !exists {
		return nil, err
	}
	const query = "SELECT mappings FROM transport_mapping WHERE source = ?"
	text, found, err := database.One[string](ctx, tx, query, sourceID(catalog, environment))
	if err != nil || !found {
		return nil, err
	}
	var mappings []plan.MappingChoice
	if err := json.Unmarshal([]byte(text), &mappings); err != nil {
		return nil, err
	}
	for i := range mappings {
		mappings[i].Remembered = true
	}
	return mappings, nil
}

// remember keeps each mapping that the user named, and forgets that of a row which an import
// matched by key or created.
func remember(ctx context.Context, tx *database.Tx, catalog, environment string, used []Mapping) error {
	known, err := Remembered(ctx, tx, catalog, environment)
	if err != nil {
		return err
	}
	choices := plan.Choices{Mappings: known}
	for _, m := range used {
		choice := plan.MappingChoice{Table: m.Table, From: m.From}
		if m.Status.NamedByUser() {
			choice.To = m.To
		}
		choices.Map(choice)
	}
	text, err := json.Marshal(choices.Mappings)
	if err != nil {
		return err
	}
	source := sourceID(catalog, environment)
	if err := tx.Run(ctx, "DELETE FROM transport_mapping WHERE source = ?", source); err != nil {
		return err
	}
	return tx.Run(ctx, "INSERT INTO transport_mapping (source, mappings) VALUES (?, ?)", source, string(text))
}
