package history

import (
	"slices"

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
