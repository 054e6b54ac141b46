package diff

import (
	"cmp"
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/match"
	"transport/internal/secret"
)

// BothWays compares each of a source's entities with the target's, and adds those that only the target has.
// Unlike [Entities] it passes over secrets, and looks into mapped entities too.
func BothWays(incoming, here []entity.Entity, matches *match.Result) []plan.Compared {
	c := twoWays{comparer: comparer{Result: matches}, collisions: map[*entity.Row]*entity.Row{}}
	for _, collision := range matches.Collisions {
		c.collisions[collision.Second] = collision.First
	}
	unpaired := map[*entity.Row]bool{}
	for _, e := range here {
		unpaired[e.Row] = !e.Table.LeftAlone
	}
	all := make([]plan.Compared, 0, len(incoming))
	for _, e := range incoming {
		compared := plan.Compared{Source: e.Row, Problem: c.problemOf(e.Row)}
		// A match that is no entity there is a row which the target only refers to, or a part of another.
		if _, isEntity := unpaired[matches.Match(e.Row)]; isEntity {
			compared.Target = matches.Match(e.Row)
			unpaired[compared.Target] = false
		}
		if compared.Problem == "" {
			compared.Changes = c.changes(e.Row, compared.Target)
		}
		all = append(all, compared)
	}
	for _, e := range here {
		if unpaired[e.Row] {
			all = append(all, plan.Compared{Target: e.Row, Changes: c.changes(nil, e.Row)})
		}
	}
	return all
}

// twoWays is the state of one call of [BothWays].
type twoWays struct {
	comparer
	// collisions gives, for an incoming row, an earlier one with the same key in the target.
	collisions map[*entity.Row]*entity.Row
}

// problemOf says why it is not known what an entity is in the target, or returns nothing.
func (c *twoWays) problemOf(root *entity.Row) string {
	for row := range root.Tree() {
		if first := c.collisions[row]; first != nil && !row.Table.Mapped {
			return plan.RowsLandOnOneKey(c.SourceName(first), c.SourceName(row)).Cause
		}
		if c.waits(row) {
			return cmp.Or(c.whyWaiting(row, map[*entity.Row]bool{}), "A row that it needs has no one match.")
		}
	}
	return ""
}

func (c *twoWays) whyWaiting(row *entity.Row, seen map[*entity.Row]bool) string {
	seen[row] = true
	for _, problem := range slices.Backward(c.Problems.Of(row)) {
		if problem.Field == plan.WholeRow && c.Waiting(row) {
			return problem.Cause
		}
	}
	for edge := range row.Edges() {
		if edge.To != nil && !seen[edge.To] && c.Waiting(edge.To) {
			return c.whyWaiting(edge.To, seen)
		}
	}
	return ""
}

// changes leads from the target's version of an entity to the source's. Either may be nil.
func (c *twoWays) changes(root, rootHere *entity.Row) (changes []plan.RowChange) {
	// The marks only need to tell this entity from the others.
	mark := &plan.Difference{}
	outOfOrder := map[*entity.Row]bool{}
	for row := range root.Tree() {
		c.findOutOfOrder(row, outOfOrder)
		here := c.Match(row)
		if here == nil || here.Root() != rootHere || outOfOrder[row] {
			changes = append(changes, plan.RowChange{Action: plan.Create, After: row})
			continue
		}
		c.markMatched(here, mark)
		if fields := c.differingFields(row, here); len(fields) > 0 {
			changes = append(changes, plan.RowChange{Action: plan.Update, Before: here, After: row, Fields: fields})
		}
	}
	for here := range rootHere.Tree() {
		isMatched := int(here.N) < len(c.matchedBy) && c.matchedBy[here.N] == mark
		if !isMatched && !here.Table.LeftAlone {
			changes = append(changes, plan.RowChange{Action: plan.Delete, Before: here})
		}
	}
	return changes
}

// findOutOfOrder notes the rows of an owner's lists that come too early in the target, where no number shows that.
func (c *twoWays) findOutOfOrder(owner *entity.Row, outOfOrder map[*entity.Row]bool) {
	// latest has, for each list, the row so far whose match stands last.
	var latest map[*entity.Table]*entity.Row
	for _, row := range owner.Owned {
		here := c.Match(row)
		if !row.Table.IsList() || here == nil {
			continue
		}
		if latest == nil {
			latest = map[*entity.Table]*entity.Row{}
		}
		earlier, table := latest[row.Table], c.Catalog.Of(row)
		if earlier == nil || c.Match(earlier).Place < here.Place {
			latest[row.Table] = row
			continue
		}
		outOfOrder[row] = table.Tie(earlier, row) && table.Tie(c.Match(earlier), here)
	}
}

// differingFields leaves out the secrets, a mapped row's key, and the references that are broken alike on both sides.
func (c *twoWays) differingFields(row, here *entity.Row) []int {
	return slices.DeleteFunc(slices.Clone(c.ChangedFields(row)), func(field int) bool {
		isSecret := secret.Is(row, field) || secret.Is(here, field)
		return isSecret || row.Table.Mapped && row.Table.InKey(field) || isBrokenAlike(row, here, field)
	})
}

func isBrokenAlike(row, here *entity.Row, field int) bool {
	isBroken := false
	for edge := range here.Edges() {
		isBroken = isBroken || edge.Field == field && edge.To != nil && (edge.To.Stub || edge.To.Hidden())
	}
	if !isBroken {
		return false
	}
	if one, other := row.Embedding(field), here.Embedding(field); one != nil && other != nil {
		return one.Named(row) == other.Named(here)
	}
	edge, _ := row.Edge(field)
	edgeHere, _ := here.Edge(field)
	return edge.To != nil && edgeHere.To != nil && edge.To.Key().Equal(edgeHere.To.Key())
}
