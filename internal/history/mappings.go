package history

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"transport/internal/database"
	"transport/internal/plan"
)

// sourceID stands for a source environment, whose name may be of any length.
func sourceID(catalog, environment string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.ToLower(catalog)+"\x00"+environment)))
}

// Remembered returns the mappings last chosen for bundles from a source environment.
func Remembered(ctx context.Context, tx *database.Tx, catalog, environment string) ([]plan.MappingChoice, error) {
	if exists, err := tx.Has(ctx, "transport_mapping"); err != nil || !exists {
		return nil, err
	}
	text, found, err := database.One[string](ctx, tx, "SELECT mappings FROM transport_mapping WHERE source = ?", sourceID(catalog, environment))
	if err != nil || !found {
		return nil, err
	}
	var mappings []plan.MappingChoice
	err = json.Unmarshal([]byte(text), &mappings)
	for i := range mappings {
		mappings[i].Remembered = true
	}
	return mappings, err
}

// remember keeps the mappings that were chosen, and forgets those that were not.
func remember(ctx context.Context, tx *database.Tx, catalog, environment string, used []Mapping) error {
	known, err := Remembered(ctx, tx, catalog, environment)
	if err != nil {
		return err
	}
	choices := plan.Choices{Mappings: known}
	for _, m := range used {
		choice := plan.MappingChoice{Table: m.Table, From: m.From}
		if m.Status == plan.Chosen || m.Status == plan.Remembered {
			choice.To = m.To
		}
		choices.Map(choice)
	}
	text, err := json.Marshal(choices.Mappings)
	if err != nil {
		return err
	}
	if err := tx.Run(ctx, "DELETE FROM transport_mapping WHERE source = ?", sourceID(catalog, environment)); err != nil {
		return err
	}
	return tx.Run(ctx, "INSERT INTO transport_mapping (source, mappings) VALUES (?, ?)", sourceID(catalog, environment), string(text))
}
