package diff

import (
	"transport/internal/plan"
	"transport/internal/planner/match"
)

// BasesWanted returns the entities that the import would overwrite or create. It adds those that may
// stay although they differ, since history must not take a change made by hand for their base.
func BasesWanted(
	differences []*plan.Difference, matches *match.Result, earlier []plan.EarlierMatch,
) []plan.BaseWanted {
	guesser := newRenameGuesser(matches, earlier)
	keyInTarget := matches.KeysInTarget()
	var wanted []plan.BaseWanted
	for _, d := range differences {
		isNew := d.Intent == plan.Create && !d.Waiting && !guesser.reusesKey(d.Incoming)
		mayDiffer := d.Waiting && d.Here != nil
		if !isNew && !d.Conflicts() && !mayDiffer {
			continue
		}
		w := plan.BaseWanted{Incoming: d.Incoming, Here: d.Here, Guesses: guesser.guessesFor(d.Incoming)}
		w.ByIdentity = matches.Identified[d.Here] && matches.Renamed[d.Here]
		if isNew {
			w.Here = keyInTarget(d.Incoming)
		}
		wanted = append(wanted, w)
	}
	for _, c := range matches.Copies {
		guesses := guesser.guessesFor(c.Incoming)
		wanted = append(wanted, plan.BaseWanted{Incoming: c.Original, Here: c.Original, Guesses: guesses})
	}
	return wanted
}
