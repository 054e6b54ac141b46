package unlock

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"transport/internal/fault"
	"transport/internal/metrics"
)

// Env is what a guard needs of its surroundings.
type Env struct {
	Now     func() time.Time
	Log     *slog.Logger
	Metrics *metrics.Metrics
}

// failOpen logs and counts a failure of a guard's store, and returns nil so that the attempt
// goes on. Cancellation and a busy database are returned instead, and so stop the attempt.
func (e Env) failOpen(ctx context.Context, err error, guard string, attrs ...any) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, context.Canceled) || fault.Is(err, fault.Busy):
		return err
	}
	e.Metrics.FailOpens.WithLabelValues(guard).Inc()
	e.Log.WarnContext(ctx, guard+" store failed: permitting the attempt", append(attrs, "error", err)...)
	return nil
}
