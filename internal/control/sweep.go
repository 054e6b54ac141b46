package control

import (
	"context"
	"time"

	"transport/internal/audit"
	"transport/internal/database"
)

// KeepSweeping sweeps at once and at each tick, until ctx ends.
func (s *Service) KeepSweeping(ctx context.Context, ticks <-chan time.Time) {
	for {
		if err := s.Sweep(ctx); err != nil && ctx.Err() == nil {
			s.Trail.Log.WarnContext(ctx, "the requests that have lapsed could not be swept", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

// Sweep deletes the bundles of the requests that have lapsed, and audits their end. A request is refused
// from the moment that it lapses, swept or not.
func (s *Service) Sweep(ctx context.Context) error {
	const isOverdue = notEnded + " AND lapses_at <= ?"
	var overdue []Request
	find := func(tx *database.Tx) (err error) {
		overdue, err = s.readRequests(ctx, tx, isOverdue, s.Now().UnixMilli())
		return err
	}
	// Looking first spares most sweeps the import lock.
	if err := s.read(ctx, find); err != nil || len(overdue) == 0 {
		return err
	}
	return s.write(ctx, func(tx *database.Tx) error {
		if err := find(tx); err != nil {
			return err
		}
		for _, r := range overdue {
			if err := storeEnding(ctx, tx, r); err != nil {
				return err
			}
			if err := s.record(ctx, tx, audit.Automatic, audit.Lapsed, r.answerDetail("")); err != nil {
				return err
			}
		}
		return nil
	})
}
