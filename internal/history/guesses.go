package history

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/plan"
)

// guessGroups returns the groups of some entities' guesses, each once.
func guessGroups(wanted []plan.BaseWanted) []plan.GuessGroup {
	var groups []plan.GuessGroup
	for _, w := range wanted {
		for _, guess := range w.Guesses {
			if !slices.Contains(groups, guess.Group) {
				groups = append(groups, guess.Group)
			}
		}
	}
	return groups
}

// splitByGroup returns the entities that have a guess in a group, the others, and those guesses' renames.
func splitByGroup(
	wanted []plan.BaseWanted, group plan.GuessGroup,
) (members, others []plan.BaseWanted, renames []plan.Rename) {
	listed := map[plan.Hash]bool{}
	for _, w := range wanted {
		isMember := false
		for _, guess := range w.Guesses {
			if guess.Group != group {
				continue
			}
			isMember = true
			for _, rename := range guess.Renames {
				if !listed[rename.ToID] {
					listed[rename.ToID] = true
					renames = append(renames, rename)
				}
			}
		}
		if isMember {
			members = append(members, w)
		} else {
			others = append(others, w)
		}
	}
	return members, others, renames
}

// guessByIdentity looks in the imports' records for entities that have been renamed both here and in the source.
// It returns those that it finds, with the rename that leads from each one's latest record to its key here.
func (s baseSearch) guessByIdentity(
	ctx context.Context, unknown []plan.BaseWanted,
) (found []plan.BaseWanted, renames []plan.Rename, err error) {
	hasher := plan.NewHasher()
	sought := map[string]plan.BaseWanted{}
	for _, w := range unknown {
		if w.ByIdentity {
			sought[spellIdentity(w.Here, hasher)] = w
		}
	}
	if len(sought) == 0 {
		return nil, nil, nil
	}
	const query = "SELECT DISTINCT import_id FROM " + fingerprintTable + " ORDER BY import_id DESC"
	imports, err := database.All[int64](ctx, s.tx, query)
	for ; err == nil && len(imports) > 0 && len(sought) > 0; imports = imports[1:] {
		var record leftEntities
		record, err = s.entitiesLeftBy(ctx, imports[0])
		for id, root := range record.byID {
			if root.Identity() == nil {
				continue
			}
			identity := spellIdentity(root, hasher)
			if w, isSought := sought[identity]; isSought {
				delete(sought, identity)
				found = append(found, w)
				renames = append(renames, plan.Rename{FromID: id, ToID: hasher.ID(w.Here)})
			}
		}
	}
	return found, renames, err
}

// spellIdentity gives the same text for two versions of a row that have one identity under the same mapped rows.
func spellIdentity(row *entity.Row, hasher *plan.Hasher) string {
	var above []string
	for _, mapped := range row.MappedAbove() {
		above = append(above, hasher.ID(mapped).String())
	}
	slices.Sort(above)
	identity := row.Table.Fields[row.Table.IdentityField()].Type.Canonical(row.Identity())
	return fmt.Sprintf("%q %q %q", strings.ToLower(row.Table.Name), identity.String(), above)
}

// isAnotherRow reports whether its identity shows that a recorded entity is not the one with its key.
func isAnotherRow(recorded, here *entity.Row) bool {
	if recorded == nil || recorded.Identity() == nil || here.Table.IdentityField() < 0 {
		return false
	}
	return !here.Table.Fields[here.Table.IdentityField()].Type.Same(recorded.Identity(), here.Identity())
}
