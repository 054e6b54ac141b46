package web

import (
	"net/url"
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/views"
)

// maxBlockerBytes is how much of a blocker's message is shown.
const maxBlockerBytes = 2000

func blockerViews(p *plan.Plan, query url.Values) []views.Mention {
	var blockers []views.Mention
	wording := newBlockerWording(p)
	for _, blocker := range cloneFirst(p.Obstacles(), maxListed) {
		view := views.Mention{Text: truncate(wording.of(blocker), maxBlockerBytes)}
		isItsEntity := func(planned *plan.Entity) bool { return isAbout(blocker, planned) }
		if position := slices.IndexFunc(p.Entities, isItsEntity); position >= 0 {
			view.URL = mentionURL(query, position)
		}
		blockers = append(blockers, view)
	}
	return blockers
}

func isAbout(blocker plan.Blocker, planned *plan.Entity) bool {
	return blocker.Table == planned.Table && blocker.Key.Equal(planned.Key)
}

var remediesWithButtons = []plan.RemedyKind{plan.DecideConflict, plan.DecideDrift, plan.DecideRemoval, plan.TakeSide}

// blockerMessages returns the blockers of one entity, but for those that its buttons answer.
func blockerMessages(p *plan.Plan, planned *plan.Entity) []string {
	var messages []string
	wording := newBlockerWording(p)
	for _, blocker := range p.Blockers {
		if len(messages) == maxListed {
			break
		}
		answeredByButtons := slices.ContainsFunc(remediesWithButtons, blocker.Offers)
		if isAbout(blocker, planned) && !answeredByButtons {
			messages = append(messages, truncate(wording.of(blocker), maxBlockerBytes))
		}
	}
	return messages
}

// blockerWording words blockers so that they name each row as the list of entities does.
type blockerWording struct {
	plan *plan.Plan
	// listedAsHere has, by its row in the source, each entity that the list names by its key in the target.
	listedAsHere map[*entity.Row]bool
}

func newBlockerWording(p *plan.Plan) blockerWording {
	wording := blockerWording{plan: p, listedAsHere: map[*entity.Row]bool{}}
	if len(p.Obstacles()) == 0 {
		return wording
	}
	for _, planned := range p.Entities {
		// A copy's blockers give its new name themselves.
		wording.listedAsHere[planned.Source] = !planned.Waiting && planned.Choice != plan.Copy
	}
	return wording
}

func (w blockerWording) of(blocker plan.Blocker) string { return blocker.MessageCalling(w.call) }

func (w blockerWording) call(name plan.Name) string {
	asNamed := "“" + name.Key.Readable() + "”"
	if !w.plan.IsIncoming(name.Incoming) || !w.listedAsHere[w.plan.Source[name.Incoming.N].Root()] {
		return asNamed
	}
	if here := name.Incoming.Key(); !here.Equal(name.Key) {
		return "“" + here.Readable() + "” (" + asNamed + " in the bundle)"
	}
	return asNamed
}
