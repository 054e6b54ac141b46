package history

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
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

// rememberedMapping is the row that the user last named for a source's row.
type rememberedMapping struct {
	plan.MappingChoice
	// Formerly has the keys that they named before, newest first.
	Formerly []entity.Key `json:"formerly,omitempty"`
}

// mostFormerKeys bounds Formerly, for a row that is mapped to another in each import.
const mostFormerKeys = 8

// RememberedMappings are those of the bundles from one source environment.
type RememberedMappings []rememberedMapping

// Latest returns the mappings that were chosen last.
func (all RememberedMappings) Latest() []plan.MappingChoice {
	var latest []plan.MappingChoice
	for _, m := range all {
		latest = append(latest, plan.MappingChoice{Table: m.Table, From: m.From, To: m.To, Remembered: true})
	}
	return latest
}

// All returns the latest mappings, and those that they replaced.
func (all RememberedMappings) All() []plan.MappingChoice {
	mappings := all.Latest()
	for _, m := range all {
		for _, former := range m.Formerly {
			mappings = append(mappings, plan.MappingChoice{Table: m.Table, From: m.From, To: former})
		}
	}
	return mappings
}

// Remembered returns the mappings chosen for bundles from a source environment.
func Remembered(ctx context.Context, tx *database.Tx, catalog, environment string) (RememberedMappings, error) {
	if exists, err := tx.HasTable(ctx, "transport_mapping"); err != nil || !exists {
		return nil, err
	}
	const query = "SELECT mappings FROM transport_mapping WHERE source = ?"
	text, found, err := database.One[string](ctx, tx, query, sourceID(catalog, environment))
	if err != nil || !found {
		return nil, err
	}
	var mappings RememberedMappings
	err = json.Unmarshal([]byte(text), &mappings)
	return mappings, err
}

// with keeps a mapping that the user named, and forgets that of a row which was matched by key or created.
func (all RememberedMappings) with(m Mapping) RememberedMappings {
	var formerly []entity.Key
	isSameRow := func(old rememberedMapping) bool { return plan.SameRow(m.Table, m.From, old.Table, old.From) }
	if at := slices.IndexFunc(all, isSameRow); at >= 0 {
		formerly = slices.DeleteFunc(slices.Insert(all[at].Formerly, 0, all[at].To), m.To.Equal)
		all = slices.Delete(all, at, at+1)
	}
	if !m.Status.NamedByUser() {
		return all
	}
	return append(all, rememberedMapping{
		MappingChoice: plan.MappingChoice{Table: m.Table, From: m.From, To: m.To},
		Formerly:      formerly[:min(len(formerly), mostFormerKeys)],
	})
}

func remember(ctx context.Context, tx *database.Tx, catalog, environment string, used []Mapping) error {
	known, err := Remembered(ctx, tx, catalog, environment)
	if err != nil {
		return err
	}
	for _, m := range used {
		known = known.with(m)
	}
	text, err := json.Marshal(known)
	if err != nil {
		return err
	}
	source := sourceID(catalog, environment)
	if err := tx.Run(ctx, "DELETE FROM transport_mapping WHERE source = ?", source); err != nil {
		return err
	}
	return tx.Run(ctx, "INSERT INTO transport_mapping (source, mappings) VALUES (?, ?)", source, string(text))
}
