package compare

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/metrics"
)

// Watch keeps the gauge of drifted entities up to date.
type Watch struct {
	DB      *database.DB
	Catalog *catalog.File
	Metrics *metrics.Metrics
	Now     func() time.Time
	Log     *slog.Logger
}

// Run looks at once and then at each tick, until ctx ends. After a look that fails, the gauge keeps its value.
func (w Watch) Run(ctx context.Context, ticks <-chan time.Time) {
	for {
		if err := w.look(ctx); err != nil && ctx.Err() == nil {
			w.Log.WarnContext(ctx, "the look for drift failed", "error", err)
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

func (w Watch) look(ctx context.Context) (err error) {
	// It runs in a goroutine of its own, where a panic would end the whole server.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	drift, err := FindDrift(ctx, w.DB, w.Catalog, nil)
	if err != nil {
		return err
	}
	defer drift.Zero()
	w.Metrics.SetDrift(len(drift.Entities), w.Now())
	return nil
}
