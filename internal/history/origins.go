package history

import (
	"context"
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
)

// originSearch is how far the search for one entity's origin has come.
type originSearch struct {
	root *entity.Row
	// before is set by an undo of the entity. It is then as it was before that import, whatever the later ones did.
	before int64
	// updates are those since it was created, newest first.
	updates []plan.PastImport
}

// Origins says how each of the target's entities came here. It goes back through the imports until one has
// created or deleted the entity.
func (l *Ledger) Origins(ctx context.Context, roots []*entity.Row) (map[*entity.Row]plan.Origin, error) {
	origins := map[*entity.Row]plan.Origin{}
	if l.empty || len(roots) == 0 {
		return origins, nil
	}
	imports, err := readHeadings(ctx, l.tx, selectImports+"i.id > 0 ORDER BY i.id DESC")
	// A server or a policy makes history's tables before any import does.
	if err != nil || len(imports) == 0 {
		return origins, err
	}
	open := make([]*originSearch, len(roots))
	for i, root := range roots {
		open[i] = &originSearch{root: root, before: imports[0].ID + 1}
	}
	for _, past := range imports {
		if len(open) == 0 || past.Summary.Changes() == 0 {
			continue
		}
		written, known, err := l.writtenBy(ctx, past)
		if err != nil {
			return nil, err
		}
		asThen := l.hasherOfPeriod(past.ID)
		open = slices.DeleteFunc(open, func(s *originSearch) (isOver bool) {
			switch {
			case past.ID >= s.before:
			case !known:
				origins[s.root], isOver = plan.Origin{Trimmed: true}, true
			default:
				origins[s.root], isOver = s.meet(past, written[asThen.ID(s.root)])
			}
			return isOver
		})
	}
	return origins, l.completeOrigins(ctx, roots, origins)
}

// completeOrigins adds the mappings under which each entity was created. It also adds an import from another source
// that has found the entity changed and equal to its own, after which its fingerprint shows no change.
func (l *Ledger) completeOrigins(ctx context.Context, roots []*entity.Row, origins map[*entity.Row]plan.Origin) error {
	fingerprints, err := l.latestOf(ctx, roots)
	if err != nil {
		return err
	}
	for root, origin := range origins {
		if origin.Created.ID == 0 {
			continue
		}
		creation, err := l.replacedByImport(ctx, origin.Created.ID)
		if err != nil {
			return err
		}
		origin.Mappings = creation.mappings
		if id := fingerprints[root].Import; id > origin.Created.ID {
			latest, err := l.Heading(ctx, id)
			if err != nil {
				return err
			}
			if latest.Undoes == 0 && latest.Source != origin.Created.Source {
				origin.Relisted = plan.PastImport{ID: id, Source: latest.Source}
			}
		}
		origins[root] = origin
	}
	return nil
}

// hasherOfPeriod is [Ledger.asAfter] with one hasher for all the imports between two that renamed rows.
func (l *Ledger) hasherOfPeriod(id int64) *plan.Hasher {
	var first int64
	for _, made := range l.Renames {
		if made.id <= id {
			first = made.id
		}
	}
	return l.asAfter(first)
}

// meet takes in what an import did to the entity, and reports whether that settles its origin.
func (s *originSearch) meet(past Import, what outcome) (_ plan.Origin, isOver bool) {
	this := plan.PastImport{ID: past.ID, Source: past.Source}
	switch {
	case what == deleted:
		// It is here all the same, so somebody has made it again.
		return plan.Origin{}, true
	case what == 0:
	case past.Undoes != 0:
		s.before = past.Undoes
	case what == updated:
		s.updates = append(s.updates, this)
	default:
		origin := plan.Origin{Created: this, AsCopy: what == copied}
		isForeign := func(update plan.PastImport) bool { return update.Source != this.Source }
		if at := slices.IndexFunc(s.updates, isForeign); at >= 0 {
			origin.Foreign = s.updates[at]
		}
		return origin, true
	}
	return plan.Origin{}, false
}
