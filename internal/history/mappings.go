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

// rememberedRow is what imports have made of one mapped row of a source.
type rememberedRow struct {
	Table string     `json:"table"`
	From  entity.Key `json:"from"`
	// To is the row that the user named last. It is empty if the row was then matched by key or created.
	To entity.Key `json:"to,omitempty"`
	// Matches are the target's rows that it stood for, newest first. Release 1 did not keep them.
	Matches []rememberedMatch `json:"matches,omitempty"`
}

type rememberedMatch struct {
	Key   entity.Key `json:"key"`
	Place string     `json:"place,omitempty"`
	ID    plan.Hash  `json:"id,omitzero"`
}

// mostMatches bounds a row's matches, for one that is mapped to another row in each import.
const mostMatches = 8

// RememberedMappings are those of the bundles from one source environment.
type RememberedMappings []rememberedRow

// Chosen returns the mappings that the user chose last.
func (all RememberedMappings) Chosen() []plan.MappingChoice {
	var chosen []plan.MappingChoice
	for _, row := range all {
		if row.To != nil {
			chosen = append(chosen, plan.MappingChoice{Table: row.Table, From: row.From, To: row.To, Remembered: true})
		}
	}
	return chosen
}

// Matches returns each row of the target that a source's row has stood for.
func (all RememberedMappings) Matches() []plan.EarlierMatch {
	var matches []plan.EarlierMatch
	for _, row := range all {
		for _, m := range row.matches() {
			earlier := plan.EarlierMatch{Table: row.Table, From: row.From, To: m.Key, Place: m.Place, ID: m.ID}
			matches = append(matches, earlier)
		}
	}
	return matches
}

func (r rememberedRow) matches() []rememberedMatch {
	if r.Matches == nil && r.To != nil {
		return []rememberedMatch{{Key: r.To}}
	}
	return r.Matches
}

// Remembered returns the mappings of earlier bundles from a source environment.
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

// allRemembered returns the mappings of every source.
func allRemembered(ctx context.Context, tx *database.Tx) (all RememberedMappings, err error) {
	texts, err := database.All[string](ctx, tx, "SELECT mappings FROM transport_mapping ORDER BY source")
	for _, text := range texts {
		var mappings RememberedMappings
		if err := json.Unmarshal([]byte(text), &mappings); err != nil {
			return nil, err
		}
		all = append(all, mappings...)
	}
	return all, err
}

// successorOf returns the id of the row that a source's row stood for last, if it stood for a recorded one before
// or was created as that. Otherwise the id is zero.
func (all RememberedMappings) successorOf(recorded *entity.Row) plan.Hash {
	key := recorded.Key()
	for _, row := range all {
		isIt := func(m rememberedMatch) bool { return m.Key.Equal(key) }
		if len(row.Matches) == 0 || !strings.EqualFold(row.Table, recorded.Table.Name) || isIt(row.Matches[0]) {
			continue
		}
		if row.From.Equal(key) || slices.ContainsFunc(row.Matches, isIt) {
			return row.Matches[0].ID
		}
	}
	return plan.Hash{}
}

// with returns the mappings with those of a plan in the places of the earlier ones.
func (all RememberedMappings) with(p *plan.Plan) RememberedMappings {
	positions := map[string]int{}
	for at, row := range all {
		positions[plan.FoldedName(row.Table, row.From)] = at
	}
	hasher := plan.NewHasher()
	for _, m := range slices.Concat(p.Mappings, p.NamedParents) {
		at, known := positions[plan.FoldedName(m.Table, m.From)]
		if !known {
			at = len(all)
			all = append(all, rememberedRow{Table: m.Table, From: m.From})
		}
		row := &all[at]
		row.Matches = row.matches()
		row.To = nil
		if m.Status.NamedByUser() {
			row.To = m.To
		}
		if here := p.Match(m.Row); here != nil {
			place := p.Catalog.Of(here).LastingPlace(here)
			row.addMatch(rememberedMatch{Key: m.To, Place: place, ID: hasher.ID(here)})
		}
	}
	return all
}

func (r *rememberedRow) addMatch(latest rememberedMatch) {
	earlier := slices.DeleteFunc(r.Matches, func(m rememberedMatch) bool { return m.Key.Equal(latest.Key) })
	r.Matches = slices.Insert(earlier[:min(len(earlier), mostMatches-1)], 0, latest)
}

func remember(ctx context.Context, tx *database.Tx, p *plan.Plan, environment string) error {
	known, err := Remembered(ctx, tx, p.Catalog.Name, environment)
	if err != nil {
		return err
	}
	text, err := json.Marshal(known.with(p))
	if err != nil {
		return err
	}
	source := sourceID(p.Catalog.Name, environment)
	if err := tx.Run(ctx, "DELETE FROM transport_mapping WHERE source = ?", source); err != nil {
		return err
	}
	return tx.Run(ctx, "INSERT INTO transport_mapping (source, mappings) VALUES (?, ?)", source, string(text))
}
