// Package unlock guards the server against guessing: a lockout for each bundle,
// and a throttle for each client. Both count in the database, so that they hold
// across nodes and restarts.
package unlock

import (
	"context"
	"net/netip"
	"sync/atomic"
	"time"
)

// Unattributed is the one bucket of all clients that have no usable address.
const Unattributed = "<unattributed>"

// Bucket returns what a client is counted as. An IPv6 host can pick any address of its /64.
func Bucket(address netip.Addr) string {
	address = address.Unmap().WithZone("")
	switch {
	case !address.IsValid():
		return Unattributed
	case address.Is6():
		return netip.PrefixFrom(address, 64).Masked().String()
	default:
		return address.String()
	}
}

// Throttle allows each client a number of attempts in a sliding period. It counts
// and then records without a lock, so attempts in flight may overshoot.
type Throttle struct {
	Env
	// Name is what the log and the metrics call the throttle.
	Name   string
	Window Window
	Max    int
	Period time.Duration

	// lastPruned is a time in Unix milliseconds.
	lastPruned atomic.Int64
}

const (
	pruneEvery = 15 * time.Minute
	pruneRows  = 1000
)

// TimeToWait returns how long a client must wait before it may make an attempt.
func (t *Throttle) TimeToWait(ctx context.Context, client string) (time.Duration, error) {
	now := t.Now()
	attempts, err := t.Window.Since(ctx, client, now.Add(-t.Period))
	if err != nil {
		return 0, t.windowFailed(ctx, err, client)
	}
	if len(attempts) < t.Max {
		return 0, nil
	}
	// The client is under the limit again once this attempt has left the period.
	limiting := attempts[len(attempts)-t.Max]
	return limiting.Add(t.Period).Sub(now), nil
}

// Spend records an attempt that was allowed.
func (t *Throttle) Spend(ctx context.Context, client string, at time.Time) error {
	if err := t.Window.Record(ctx, client, at); err != nil {
		return t.windowFailed(ctx, err, client)
	}
	t.pruneIfDue(ctx, at)
	return nil
}

func (t *Throttle) windowFailed(ctx context.Context, err error, client string) error {
	return t.failOpen(ctx, err, t.Name, "client", client, "cap", t.Max)
}

func (t *Throttle) pruneIfDue(ctx context.Context, now time.Time) {
	last := t.lastPruned.Load()
	if now.Sub(time.UnixMilli(last)) < pruneEvery {
		return
	}
	if !t.lastPruned.CompareAndSwap(last, now.UnixMilli()) {
		return // Another request is pruning.
	}
	if err := t.Window.Prune(ctx, now.Add(-2*t.Period), pruneRows); err != nil {
		t.Log.WarnContext(ctx, t.Name+" prune failed", "error", err)
	}
}

// FormatDeadline writes when a wait ends, rounded up to the minute.
func FormatDeadline(at time.Time) string {
	return at.Add(time.Minute - 1).UTC().Format("2006-01-02 15:04 UTC")
}
