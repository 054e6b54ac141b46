package api

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
)

// Differences is how the plan that has made a request void differs from the one that was asked for.
type Differences struct {
	// Entities are the first of EntityCount.
	Entities    []Difference `json:"entities"`
	EntityCount int          `json:"entity_count"`
	// Notes say what differs beside the entities, such as a mapping.
	Notes []string `json:"notes"`
	// Blockers are those of the new plan.
	Blockers []Blocker `json:"blockers"`
}

// NothingShownDiffers stands in for differences that have neither entities nor notes.
const NothingShownDiffers = "Both plans show the same changes. What has moved is a row or a value that neither " +
	"changes, in an entity that they write."

// mostDifferences bounds the entities whose rows are held at once.
const mostDifferences = 50

// Difference is one entity with which the two plans do not do the same.
type Difference struct {
	Table string     `json:"table"`
	Key   entity.Key `json:"key"`
	// Was and Now are its actions. Each is empty where its plan lacks the entity.
	Was plan.Action `json:"was,omitempty"`
	Now plan.Action `json:"now,omitempty"`
	// RowsBefore are the changes that only the request has, and RowsNow those that only the new plan has.
	RowsBefore []RowChange `json:"changes_before,omitempty"`
	RowsNow    []RowChange `json:"changes_now,omitempty"`
	// Drift is the new plan's.
	Drift *Drift `json:"drift,omitempty"`
}

// Words says how the action differs.
func (d Difference) Words() string {
	switch {
	case d.Was == "":
		return fmt.Sprintf("not in the request, now “%s”", d.Now)
	case d.Now == "":
		return fmt.Sprintf("was “%s”, now not in the plan", d.Was)
	case d.Was == d.Now:
		return fmt.Sprintf("still “%s”, with other changes", d.Now)
	}
	return fmt.Sprintf("was “%s”, now “%s”", d.Was, d.Now)
}

// sum stands for all that a message says.
type sum [sha256.Size]byte

func sumOf(message any) sum {
	text, _ := json.Marshal(message) // The messages all marshal.
	return sha256.Sum256(text)
}

// entityName tells an entity from the others of its plan. A removal may have the key of one in the bundle.
type entityName struct {
	table, key string
	isRemoval  bool
}

func nameOf(e Entity) entityName {
	return entityName{table: e.Table, key: e.Key.String(), isRemoval: e.Removal != nil}
}

// sumsOf returns what a plan does to each of its entities. Of one that it leaves alone, only the action counts.
func sumsOf(review *Review) (map[entityName]sum, error) {
	sums := map[entityName]sum{}
	for e, err := range review.AllEntities() {
		if err != nil {
			return nil, err
		}
		if e.Action == plan.Skipped || e.Action == plan.Unchanged && e.Merge == nil {
			sums[nameOf(e.Entity)] = sumOf(e.Action)
			continue
		}
		e.UsedBy = 0
		sums[nameOf(e.Entity)] = sumOf(e.Entity)
	}
	return sums, nil
}

func differencesBetween(before, now *Review) (*Differences, error) {
	sumsBefore, err := sumsOf(before)
	if err != nil {
		return nil, err
	}
	sumsNow, err := sumsOf(now)
	if err != nil {
		return nil, err
	}
	var names []entityName
	isListed := map[entityName]bool{}
	for _, e := range slices.Concat(now.Entities, before.Entities) {
		if name := nameOf(e.Entity); sumsBefore[name] != sumsNow[name] && !isListed[name] {
			isListed[name] = true
			names = append(names, name)
		}
	}
	found := &Differences{
		Entities:    []Difference{},
		EntityCount: len(names),
		Notes:       otherDifferences(&before.Plan, &now.Plan),
		Blockers:    neverNil(now.Plan.Blockers),
	}
	names = names[:min(len(names), mostDifferences)]
	entitiesBefore, err := entitiesNamed(before, names)
	if err != nil {
		return nil, err
	}
	entitiesNow, err := entitiesNamed(now, names)
	for _, name := range names {
		found.Entities = append(found.Entities, differenceOf(entitiesBefore[name], entitiesNow[name]))
	}
	return found, err
}

func entitiesNamed(review *Review, names []entityName) (map[entityName]Entity, error) {
	isWanted := func(position int) bool { return slices.Contains(names, nameOf(review.Entities[position].Entity)) }
	named := map[entityName]Entity{}
	for e, err := range review.EntitiesAt(isWanted) {
		if err != nil {
			return nil, err
		}
		named[nameOf(e.Entity)] = e.Entity
	}
	return named, nil
}

// differenceOf takes the zero entity for a plan that lacks it.
func differenceOf(before, now Entity) Difference {
	named := now
	if now.Action == "" {
		named = before
	}
	return Difference{
		Table:      named.Table,
		Key:        named.KeyHere(),
		Was:        before.Action,
		Now:        now.Action,
		RowsBefore: onlyIn(before.Changes, now.Changes),
		RowsNow:    onlyIn(now.Changes, before.Changes),
		Drift:      now.Drift,
	}
}

// onlyIn returns the messages of one list that another lacks.
func onlyIn[T any](these, others []T) []T {
	inOthers := map[sum]bool{}
	for _, other := range others {
		inOthers[sumOf(other)] = true
	}
	return slices.DeleteFunc(slices.Clone(these), func(this T) bool { return inOthers[sumOf(this)] })
}

func otherDifferences(before, now *Plan) []string {
	notes := []string{}
	for _, m := range onlyIn(now.Mappings, before.Mappings) {
		name := entity.Name(m.Table, m.From)
		switch {
		case m.Status == plan.Creating:
			notes = append(notes, name+" would now be created.")
		case m.To != nil:
			notes = append(notes, name+" now stands for “"+m.To.Readable()+"”.")
		default:
			notes = append(notes, name+" now has no match.")
		}
	}
	for _, m := range before.Mappings {
		isIt := func(other Mapping) bool { return plan.SameRow(m.Table, m.From, other.Table, other.From) }
		if !slices.ContainsFunc(now.Mappings, isIt) {
			notes = append(notes, entity.Name(m.Table, m.From)+" is no longer needed.")
		}
	}
	theSecret := func(s plan.Secret) string { return "The secret " + s.Column + " of " + entity.Name(s.Table, s.Key) }
	for _, s := range onlyIn(now.Secrets, before.Secrets) {
		notes = append(notes, theSecret(s)+" now differs from the bundle's.")
	}
	for _, s := range onlyIn(before.Secrets, now.Secrets) {
		notes = append(notes, theSecret(s)+" is no longer listed.")
	}
	if sumOf(before.AfterApply) != sumOf(now.AfterApply) {
		notes = append(notes, "Other steps of the catalog now follow the writes.")
	}
	return notes
}
