package prune

import (
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/plan"
)

// BasesWanted asks how imports left the entities, each of which stands in for its own incoming version.
func (r *Result) BasesWanted() []plan.BaseWanted {
	wanted := make([]plan.BaseWanted, len(r.Roots))
	for i, root := range r.Roots {
		wanted[i] = plan.BaseWanted{Incoming: root, Here: root}
	}
	return wanted
}

// Past is what history says of the entities that a bundle lacks.
type Past struct {
	// Source is the environment that the bundle comes from.
	Source    string
	Origins   map[*entity.Row]plan.Origin
	Baselines plan.Baselines
}

// Removals returns a difference for each entity.
func (r *Result) Removals(c *catalog.Catalog, past Past) []*plan.Difference {
	hasher := plan.NewHasher()
	namesakes := map[plan.Hash]int{}
	for _, root := range r.Roots {
		namesakes[hasher.ID(root)]++
	}
	var comparer plan.Comparer
	var keys entity.KeyCache
	removals := make([]*plan.Difference, len(r.Roots))
	for i, root := range r.Roots {
		d := &plan.Difference{
			Table:    root.Table.Name,
			Key:      keys.Of(root),
			Selected: true,
			Source:   root,
			Here:     root,
			Base:     past.Baselines[root],
			Intent:   plan.Delete,
			Dropped:  slices.Collect(root.Tree()),
			Removal:  &plan.Removal{ID: hasher.ID(root), Origin: past.Origins[root]},
		}
		// History keeps a source's name as it may be shown.
		facts := plan.RemovalFacts{Origin: d.Removal.Origin, Source: entity.Visible(past.Source)}
		facts.HasTwin = namesakes[d.Removal.ID] > 1
		if former, wasRenamed := r.underOtherKeys[root]; wasRenamed {
			d.Base, d.Removal.FormerID, facts.FormerImport = former.Baseline, former.Stored, former.Import
		}
		if d.Base != nil {
			facts.HasUnseenRows = !d.Base.KnowsTablesOf(root)
			if changes := d.Base.ChangesTo(root, c, &comparer); len(changes) > 0 {
				d.Drift = &plan.Drift{Import: d.Base.Import, Changes: changes}
				facts.ChangedSince = d.Base.Import
			}
		}
		facts.Unmapped, facts.CreatedFor = r.firstUnmapped(root, facts.Origin)
		d.Removal.ByDefault, d.Removal.Reason = facts.Verdict()
		removals[i] = d
	}
	return removals
}

// firstUnmapped returns a mapped row in an entity's key that nothing in the bundle is mapped to. Failing that, it
// returns one to which the entity came from another row of the source, with that row's key.
func (r *Result) firstUnmapped(root *entity.Row, origin plan.Origin) (here *entity.Row, createdFor entity.Key) {
	mapped := mappedInKey(root)
	if at := slices.IndexFunc(mapped, func(row *entity.Row) bool { return !r.speller.IsMatched(row) }); at >= 0 {
		return mapped[at], nil
	}
	for _, row := range mapped {
		for _, from := range origin.Mappings.Sources(row) {
			if !r.speller.IsMatchOf(row, from) {
				return row, from
			}
		}
	}
	return nil, nil
}

// BindChoices files the choices that name removals under those. Any other that would protect an entity is refused
// unless it says that it is about a removal, since a mistyped key would let that entity go or be overwritten.
func (r *Result) BindChoices(
	c *catalog.Catalog, choices []plan.EntityChoice,
) (decisions map[*entity.Row]plan.EntityChoice, notes []string, err error) {
	if len(choices) == 0 {
		return nil, nil, nil
	}
	byName := map[string][]*entity.Row{}
	for _, root := range slices.Concat(r.Roots, r.withheld) {
		name := entity.TypedName(root.Table.Name, root.Key())
		byName[name] = append(byName[name], root)
	}
	decisions = map[*entity.Row]plan.EntityChoice{}
	for _, choice := range choices {
		name := plan.Name{Table: c.Table(choice.Table).Name, Key: choice.Key}
		roots := byName[entity.TypedName(name.Table, name.Key)]
		switch {
		case len(roots) > 0:
		case choice.Removal:
			notes = append(notes, plan.IsNoRemoval(name))
		case choice.Action == plan.Overwrite:
			notes = append(notes, plan.ChoiceNamesNothing(name))
		default:
			return nil, nil, errNoSuchRemoval(name)
		}
		for _, root := range roots {
			if earlier := decisions[root]; earlier.Action != "" && earlier.Action != choice.Action {
				return nil, nil, fault.New(fault.Usage, "%s has two different choices. Keep one of the two.", name)
			}
			choice.Take = slices.Concat(decisions[root].Take, choice.Take)
			decisions[root] = choice
		}
	}
	return decisions, notes, nil
}

func errNoSuchRemoval(name plan.Name) error {
	return fault.New(fault.Usage, "A choice names %s, which the bundle does not have and this import would not "+
		"remove. Give the whole key as a preview shows it: the bundle's for what it has, and the one here "+
		"for a removal.", name)
}
