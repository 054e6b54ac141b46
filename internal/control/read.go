package control

import (
	"context"
	"slices"

	"transport/internal/database"
	"transport/internal/plan"
)

// Get returns one request.
func (s *Service) Get(ctx context.Context, id int64) (r Request, err error) {
	err = s.DB.Read(ctx, func(tx *database.Tx) (err error) {
		r, err = s.readRequest(ctx, tx, id)
		return err
	})
	return r, err
}

// Part returns one part of a request.
func (s *Service) Part(ctx context.Context, id int64, name Part) ([]byte, error) {
	return readPart(ctx, s.DB, id, name)
}

// Choices returns a request's choices and consent. Each typed secret is to be asked for.
func (s *Service) Choices(ctx context.Context, id int64) (plan.Choices, error) {
	data, err := s.Part(ctx, id, choicesPart)
	if err != nil {
		return plan.Choices{}, err
	}
	return decodeChoices(data)
}

// List returns a page of the requests whose line has the search's text, newest first.
func (s *Service) List(ctx context.Context, search database.Search) ([]Request, error) {
	var reader *requestReader
	err := s.read(ctx, func(tx *database.Tx) (err error) {
		reader, err = s.newRequestReader(ctx, tx, "id > 0")
		return err
	})
	if err != nil || reader == nil {
		return []Request{}, err
	}
	const query = selectRequests + "id < ? ORDER BY id DESC"
	matches := database.Matcher[Request](search.Text)
	return database.PageOf(search, func(yield func(Request, error) bool) {
		for row, err := range database.NewestFirst(ctx, s.DB, query, func(row requestRow) int64 { return row.ID }) {
			var r Request
			if err == nil {
				r, err = reader.request(row)
			}
			if (err != nil || matches(r)) && !yield(r, err) {
				return
			}
		}
	})
}

// Inbox is what requests mean to one actor.
type Inbox struct {
	// InUse is set if the policy needs approvals, or any was ever asked for.
	InUse bool
	// Waiting are the requests whose next step is the actor's, oldest first.
	Waiting []Request
}

// InboxOf returns an actor's inbox.
func (s *Service) InboxOf(ctx context.Context, actor Actor) (inbox Inbox, err error) {
	err = s.read(ctx, func(tx *database.Tx) error {
		const anyUse = "SELECT COUNT(*) FROM transport_request WHERE id = 1" +
			" UNION ALL SELECT COUNT(*) FROM transport_policy WHERE approvals > 0"
		counts, err := database.All[int](ctx, tx, anyUse)
		if inbox.InUse = slices.Contains(counts, 1); err != nil || !inbox.InUse {
			return err
		}
		requests, err := s.readRequests(ctx, tx, notEnded)
		inbox.Waiting = slices.DeleteFunc(requests, func(r Request) bool { return !r.WaitsFor(actor) })
		return err
	})
	return inbox, err
}
