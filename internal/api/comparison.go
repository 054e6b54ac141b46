package api

import (
	"cmp"
	"fmt"

	"transport/internal/compare"
	"transport/internal/entity"
)

// Comparison is how two sides differ.
type Comparison struct {
	A        string            `json:"a"`
	B        string            `json:"b"`
	Summary  ComparisonSummary `json:"summary"`
	Entities []ComparedEntity  `json:"entities"`
	// Mapped are the rows of mapped tables that differ. They belong to their environments, and are not counted.
	Mapped []ComparedEntity `json:"mapped"`
	Notes  []string         `json:"notes"`
}

// ComparisonSummary counts entities by their status.
type ComparisonSummary struct {
	OnlyInA   int `json:"only_in_a"`
	OnlyInB   int `json:"only_in_b"`
	Different int `json:"different"`
	Same      int `json:"same"`
}

func (s ComparisonSummary) String() string {
	return fmt.Sprintf("%s only in A, %s only in B, %s different, %s the same",
		entity.Number(s.OnlyInA), entity.Number(s.OnlyInB), entity.Number(s.Different), entity.Number(s.Same))
}

// ComparedStatus says how two sides differ in an entity.
type ComparedStatus string

// The statuses.
const (
	OnlyInA   ComparedStatus = "only_in_a"
	OnlyInB   ComparedStatus = "only_in_b"
	Different ComparedStatus = "different"
)

// ComparedEntity is one entity in which two sides differ.
type ComparedEntity struct {
	Table string `json:"table"`
	// Key is A's, unless only B has the entity. KeyInB is set where that has another.
	Key    entity.Key     `json:"key"`
	KeyInB entity.Key     `json:"key_in_b,omitempty"`
	Label  string         `json:"label,omitempty"`
	Status ComparedStatus `json:"status"`
	// Problem says why the two versions cannot be compared, if they cannot.
	Problem string    `json:"problem,omitempty"`
	Rows    RowCounts `json:"rows"`
	// Changes lead from A's version to B's.
	Changes []RowChange `json:"changes,omitempty"`
}

// DescribeDiff turns a diff into a message, which shares no row with it.
func DescribeDiff(diff *compare.Diff, a, b string, detail Detail) *Comparison {
	described := &Comparison{
		A:        a,
		B:        b,
		Entities: describeDifferences(diff.Entities, detail),
		Mapped:   describeDifferences(diff.Mapped, detail),
		Notes:    neverNil(diff.Notes),
	}
	counts := map[ComparedStatus]int{}
	for _, e := range described.Entities {
		counts[e.Status]++
	}
	described.Summary = ComparisonSummary{
		OnlyInA:   counts[OnlyInA],
		OnlyInB:   counts[OnlyInB],
		Different: counts[Different],
		Same:      diff.Same,
	}
	return described
}

func describeDifferences(differences []compare.Difference, detail Detail) []ComparedEntity {
	described := make([]ComparedEntity, len(differences))
	for i, d := range differences {
		root := cmp.Or(d.A, d.B)
		e := ComparedEntity{Table: root.Table.Name, Key: root.Key(), Status: Different, Problem: d.Problem}
		e.Label, e.Rows = e.Key.Label(), Count(d.Changes)
		switch {
		case d.Problem != "":
		case d.B == nil:
			e.Status = OnlyInA
		case d.A == nil:
			e.Status = OnlyInB
		case !d.B.Key().Equal(e.Key):
			e.KeyInB = d.B.Key()
		}
		if e.Status == Different || detail == AllRows {
			e.Changes = Rows(d.Changes)
		}
		described[i] = e
	}
	return described
}
