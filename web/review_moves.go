package web

import (
	"net/url"
	"strconv"

	"transport/internal/entity"
	"transport/internal/importsession"
	"transport/internal/review"
	"transport/views"
)

// movesView says what has changed in the target during the review.
func movesView(session *importsession.Session, query url.Values) views.Moves {
	round := session.Review.Round()
	if round == 0 {
		return views.Moves{}
	}
	all := movedRows(session, query)
	return views.Moves{
		Round:    round,
		Rows:     cloneFirst(all, maxListed),
		Count:    len(all),
		ListURL:  tabURL(query, movedTab),
		IsUnseen: session.Review.WritesUnseen(session.Plan),
		SeenURL:  buildURL("/import/seen", query, "round", strconv.Itoa(round)),
	}
}

// movedRows names the mapped rows and the entities that have changed in the target during the review.
func movedRows(session *importsession.Session, query url.Values) []views.Mention {
	p := session.Plan
	var rows []views.Mention
	for _, mapping := range p.Mappings {
		if session.Review.HasMoved(review.OfMapping(p, mapping)) {
			rows = append(rows, views.Mention{Text: mappingNow(mapping)})
		}
	}
	for position, planned := range p.Entities {
		if session.Review.HasMoved(review.Of(planned)) {
			name := entity.Name(planned.Table, plannedItem(session, planned, nil).KeyHere())
			rows = append(rows, views.Mention{Text: name, URL: mentionURL(query, position)})
		}
	}
	return rows
}
