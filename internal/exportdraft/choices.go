package exportdraft

import (
	"maps"
	"slices"

	"transport/internal/exporter"
)

// Choices say what a bundle is to hold.
type Choices struct {
	NoDependencies bool
	Secrets        bool

	// ticked and unticked have picks by their pattern, and none is in both. An unticked entity is an
	// exception to a whole table. A ticked one outlasts a tick of its table, and counts again without it.
	ticked, unticked map[string]Pick
	// with has the tables whose entities are selected if they refer to the selection. Those too can be unticked.
	with map[string]bool
}

func newChoices() Choices {
	return Choices{ticked: map[string]Pick{}, unticked: map[string]Pick{}, with: map[string]bool{}}
}

func (c Choices) clone() Choices {
	c.ticked, c.unticked, c.with = maps.Clone(c.ticked), maps.Clone(c.unticked), maps.Clone(c.with)
	return c
}

// IsEmpty reports whether nothing is ticked.
func (c Choices) IsEmpty() bool { return len(c.ticked) == 0 }

func (c Choices) hasWhole(table string) bool {
	_, isTicked := c.ticked[WholeTable(table).pattern()]
	return isTicked
}

// Has reports whether a pick's box is ticked.
func (c Choices) Has(pick Pick) bool {
	_, isTicked := c.ticked[pick.pattern()]
	_, isUnticked := c.unticked[pick.pattern()]
	return isTicked || c.hasWhole(pick.Table) && !isUnticked
}

// Unticked returns the exceptions, in order.
func (c Choices) Unticked() []Pick {
	var picks []Pick
	for _, pattern := range slices.Sorted(maps.Keys(c.unticked)) {
		picks = append(picks, c.unticked[pattern])
	}
	return picks
}

// With returns, in order, the tables whose entities are selected if they refer to the selection.
func (c Choices) With() []string { return slices.Sorted(maps.Keys(c.with)) }

// Selection returns the choices as the exporter takes them.
func (c Choices) Selection() exporter.Selection {
	selection := exporter.Selection{
		Exclude:        slices.Sorted(maps.Keys(c.unticked)),
		With:           c.With(),
		NoDependencies: c.NoDependencies,
	}
	for pattern, pick := range c.ticked {
		if pick.IsWholeTable() || !c.hasWhole(pick.Table) {
			selection.Patterns = append(selection.Patterns, pattern)
		}
	}
	slices.Sort(selection.Patterns)
	return selection
}

// PickOf returns the pick whose pattern fits nothing.
func (c Choices) PickOf(unmatched exporter.Unmatched) Pick {
	if unmatched.Excludes {
		return c.unticked[unmatched.Pattern]
	}
	return c.ticked[unmatched.Pattern]
}

func (c *Choices) tick(pick Pick) {
	c.Drop(pick)
	if !c.hasWhole(pick.Table) {
		c.ticked[pick.pattern()] = pick
	}
}

// setWith ticks or unticks a table's box among those for what refers to the selection.
func (c *Choices) setWith(table string, isTicked bool) {
	if isTicked {
		c.with[table] = true
		return
	}
	delete(c.with, table)
	if !c.hasWhole(table) {
		c.dropExceptions(table)
	}
}

// Indirect says what selects an entity, other than its own box and its table's.
type Indirect struct {
	// ByParts are the patterns that select it through its parts.
	ByParts []string
	// Refers is set if it is selected because it refers to the selection.
	Refers bool
}

// Untick takes a pick out of the selection.
func (c *Choices) Untick(pick Pick, indirect Indirect) {
	c.Drop(pick)
	needsException := c.hasWhole(pick.Table) || indirect.Refers
	for _, pattern := range indirect.ByParts {
		if c.ticked[pattern].IsWholeTable() {
			needsException = true
		} else {
			delete(c.ticked, pattern)
		}
	}
	if needsException {
		c.unticked[pick.pattern()] = pick
	}
}

// PutAllBack forgets every exception.
func (c *Choices) PutAllBack() { clear(c.unticked) }

// Drop forgets that a pick was ticked or unticked. A table's exceptions go with it.
func (c *Choices) Drop(pick Pick) {
	delete(c.ticked, pick.pattern())
	delete(c.unticked, pick.pattern())
	if pick.IsWholeTable() {
		c.dropExceptions(pick.Table)
	}
}

func (c *Choices) dropExceptions(table string) {
	maps.DeleteFunc(c.unticked, func(_ string, exception Pick) bool { return exception.Table == table })
}
