// Package unlock guards the server against guessing: a lockout for each bundle,
// and a throttle for each client. Both count in the database, so that they hold
// across nodes and restarts.
package unlock

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"sync/atomic"
	"time"

	"transport/internal/fault"
	"transport/internal/metrics"
)

// Unattributed is the one bucket of all clients that have no usable address.
const Unattributed = "<unattributed>"

// Bucket returns what a client is counted as. An IPv6 host can pick any address of its /64.
func Bucket(address netip.Addr) string {
	switch address = address.Unmap().WithZone(""); {
	case !address.IsValid():
		return Unattributed
	case address.Is6():
		return netip.PrefixFrom(address, 64).Masked().String()
	default:
		return address.String()
	}
}

// Env is what a guard needs of its surroundings.
type Env struct {
	Now     func() time.Time
	Log     *slog.Logger
	Metrics *metrics.Metrics
}

// failOpen returns nil for an error of the store, so that the attempt goes on.
// Cancellation and a busy database are no such errors.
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

// Window stores when clients made attempts.
type Window interface {
	// Since returns a client's attempts after a time, oldest first.
	Since(ctx context.Context, client string, after time.Time) ([]time.Time, error)
	Record(ctx context.Context, client string, at time.Time) error
	// Forget removes a client's attempt.
	Forget(ctx context.Context, client string, at time.Time) error
	// Prune removes at most limit attempts made before a time.
	Prune(ctx context.Context, before time.Time, limit int) error
}

// Throttle allows each client a number of attempts in a sliding period. It counts
// and then records without a lock, so attempts in flight may overshoot.
type Throttle struct {
	Env
	Name   string // in the log and in metrics
	Window Window
	Max    int
	Period time.Duration

	pruned atomic.Int64
}

const (
	pruneEvery = 15 * time.Minute
	pruneRows  = 1000
)

// Wait returns how long a client must wait before it may make an attempt.
func (t *Throttle) Wait(ctx context.Context, client string) (time.Duration, error) {
	now := t.Now()
	attempts, err := t.Window.Since(ctx, client, now.Add(-t.Period))
	if err != nil || len(attempts) < t.Max {
		return 0, t.failOpen(ctx, err, t.Name, "client", client, "cap", t.Max)
	}
	return attempts[len(attempts)-t.Max].Add(t.Period).Sub(now), nil
}

// Spend records an attempt that was allowed.
func (t *Throttle) Spend(ctx context.Context, client string, at time.Time) error {
	if err := t.Window.Record(ctx, client, at); err != nil {
		return t.failOpen(ctx, err, t.Name, "client", client, "cap", t.Max)
	}
	last := t.pruned.Load()
	if at.Sub(time.UnixMilli(last)) >= pruneEvery && t.pruned.CompareAndSwap(last, at.UnixMilli()) {
		if err := t.Window.Prune(ctx, at.Add(-2*t.Period), pruneRows); err != nil {
			t.Log.WarnContext(ctx, t.Name+" prune failed", "error", err)
		}
	}
	return nil
}

// Clock writes when a wait ends, rounded up to the minute.
func Clock(at time.Time) string {
	return at.Add(time.Minute - 1).UTC().Format("2006-01-02 15:04 UTC")
}
