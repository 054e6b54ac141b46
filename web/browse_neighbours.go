package web

import (
	"net/http"

	"transport/internal/browse"
	"transport/views"
)

// neighbourSide is one of the two lists of an entity's neighbours.
type neighbourSide struct {
	side        browse.Side
	title, path string
}

var (
	whatItUses = neighbourSide{side: browse.Uses, title: "What it uses", path: "/browse/uses"}
	whatUsesIt = neighbourSide{side: browse.UsedBy, title: "What uses it", path: "/browse/users"}
)

// card shows the first neighbours of the entity at a place, and leads to the rest.
func (n neighbourSide) card(found browse.Entity, place browse.Place, neighbours browse.Neighbours) views.Neighbours {
	card := views.Neighbours{
		Title:     n.title,
		FirstRows: firstRows(found, neighbours.Entities, neighbours.Entities),
		More:      map[string]int{},
		Counted:   neighbours.Counted,
		AllURL:    buildURL(n.path, placeQuery(place)),
	}
	for _, row := range neighbours.Entities[len(card.Links):] {
		card.More[row.Table.Name]++
	}
	return card
}

func (s *server) neighboursPage(n neighbourSide) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		place, err := requestedPlace(r)
		if err != nil {
			return err
		}
		search := r.Form.Get("q")
		page := requestedPage(r, linesPerPage)
		list, err := s.configuration.Neighbours(r.Context(), place, n.side, browsePage(page, search))
		if err != nil {
			return err
		}
		view := views.NeighbourList{
			Title:   n.title,
			Of:      rowLink(list.Of),
			Path:    n.path,
			Query:   placeQuery(list.Of.Place),
			Search:  search,
			Rows:    rowLinks(list.Rows),
			Pager:   page.pagerOfTotal(len(list.Rows), list.Total),
			Counted: list.Counted,
		}
		return s.sendPage(w, r, http.StatusOK, browseFrame(n.title+" · "+view.Of.Key), views.NeighboursPage(view))
	}
}
