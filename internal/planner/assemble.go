package planner

import (
	"cmp"
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/decide"
)

// assemble fills a plan in from what the stages gave. No stage reads the rows and the entities
// any more, so it finishes them in place. Their references must point at the target by now.
func assemble(
	p *plan.Plan, decisions *decide.Result, secrets map[*entity.Row][]plan.Secret, found plan.Findings,
	fingerprints *fingerprints,
) {
	// Secrets and renames are listed before any entity is marked as blocked, so that the review
	// shows what the import would do once its blockers are cleared.
	var comparer plan.Comparer
	for _, e := range decisions.Entities {
		if e.Drift != nil {
			e.Drift.Both = !e.Base.Covers(e.Offered()) || len(e.Base.ChangesTo(e.Offered(), p.Catalog, &comparer)) > 0
		}
		if e.Taken() {
			p.Secrets = append(p.Secrets, secrets[e.Incoming]...)
		}
		if e.Written() && p.MayChangeKeys() {
			p.Renames = append(p.Renames, renamesIn(e, &p.Pairing, fingerprints.hasher)...)
		}
	}
	for _, e := range found.Blocked {
		e.Action = plan.Blocked
	}

	fingerprints.prepare(versionsToHash(decisions))
	for _, e := range decisions.Entities {
		if e.Action != plan.Unchanged && e.Action != plan.Skipped {
			e.Fingerprint = fingerprints.of(e.Incoming)
		}
		if e.Action == plan.Create && e.Drift != nil && e.Merged == nil {
			p.Notes = append(p.Notes, plan.CreatedAgain(e.Incoming, e.Drift.Import))
		}
		switch {
		case e.Mapping == nil:
			p.Entities = append(p.Entities, e)
		case !e.Selected || !e.Unneeded:
		case e.Drift != nil:
			p.Notes = append(p.Notes, plan.StaysAway(e.Name(), e.Drift.Import))
		default:
			p.Notes = append(p.Notes, plan.StaysAwayWithParent(e.Name()))
		}
	}
	for _, e := range decisions.Mapped {
		p.Mappings = append(p.Mappings, e.Mapping)
		if e.Mapping.Status == plan.Creating {
			p.Created = append(p.Created, e)
		}
	}
	p.NamedParents = decisions.NamedParents
	p.Moved = decisions.Moved
	p.Summary = summarize(p)
	p.Blockers = slices.Concat(found.Blockers, decisions.ConsentOwed)
	p.Applicable = len(p.Blockers) == 0 && len(found.Blocked) == 0
}

// versionsToHash returns both sides of each entity that the digest covers.
func versionsToHash(decisions *decide.Result) (roots []*entity.Row) {
	for _, e := range decisions.Entities {
		if e.Action != plan.Unchanged && e.Action != plan.Skipped {
			roots = append(roots, e.Incoming, e.Here)
		}
	}
	return slices.DeleteFunc(roots, func(root *entity.Row) bool { return root == nil })
}

// renamesIn returns the rows of an entity that get another key.
func renamesIn(e *plan.Entity, pairing *plan.Pairing, hasher *plan.Hasher) []plan.Rename {
	var renames []plan.Rename
	for row := range e.Incoming.Tree() {
		here := pairing.Counterpart(row)
		if here == nil || !changesKey(pairing, row, here) {
			continue
		}
		renames = append(renames, plan.Rename{
			Table:  row.Table.Name,
			From:   here.Key(),
			To:     row.Key(),
			FromID: hasher.ID(here),
			ToID:   hasher.ID(row),
		})
	}
	return renames
}

// changesKey reports whether a row gets another place, other parents or other values in its key.
// A parent that is made again is the same parent.
func changesKey(pairing *plan.Pairing, row, here *entity.Row) bool {
	if row.Place != here.Place {
		return true
	}
	if pairing.Match(row) != nil && !slices.ContainsFunc(pairing.ChangedFields(row), row.Table.InKey) {
		return false
	}
	return slices.ContainsFunc(row.Table.Key, func(field int) bool {
		edge, isReference := row.Edge(field)
		edgeHere, wasReference := here.Edge(field)
		if isReference && wasReference {
			return cmp.Or(pairing.Predecessors[edge.To], pairing.Stored(edge.To)) != edgeHere.To
		}
		return !row.Values.At(field).IsAbsent() && !pairing.SameValue(row, here, field)
	})
}

func summarize(p *plan.Plan) plan.Summary {
	byAction := map[plan.Action]int{}
	rowsDeleted := 0
	for _, e := range p.Entities {
		byAction[e.Action]++
		rowsDeleted += len(e.Deleted)
	}
	return plan.Summary{
		Create:        byAction[plan.Create],
		Update:        byAction[plan.Update],
		Delete:        byAction[plan.Delete],
		Unchanged:     byAction[plan.Unchanged],
		Skip:          byAction[plan.Skipped],
		Blocked:       byAction[plan.Blocked],
		RowsDeleted:   rowsDeleted,
		MappedCreated: len(p.Created),
	}
}
