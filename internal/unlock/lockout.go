package unlock

import (
	"context"
	"time"

	"transport/internal/database"
)

// lockoutGuard is what the log and the metrics call the lockout.
const lockoutGuard = "bundle_lockout"

// lockoutRow is a row of transport_bundle_lockout.
type lockoutRow struct {
	Strikes  int
	StruckAt int64 `db:"struck_at"`
}

// checkLockout refuses a bundle that is locked. Otherwise it returns how many strikes
// count against the bundle, which is none once a lock has run out.
func (g *Guards) checkLockout(ctx context.Context, contentHash string) (strikes int, err error) {
	const query = "SELECT strikes, struck_at FROM transport_bundle_lockout WHERE content_hash = ?"
	row, _, err := database.One[lockoutRow](ctx, g.db, query, contentHash)
	if err != nil {
		return row.Strikes, g.lockoutFailOpen(ctx, err, contentHash)
	}
	if row.Strikes < g.limits.Strikes {
		return row.Strikes, nil
	}
	lockedAt := time.UnixMilli(row.StruckAt)
	if g.Now().Before(lockedAt.Add(g.limits.Lockout)) {
		return 0, g.errLocked("", lockedAt)
	}
	return 0, nil
}

func (g *Guards) addStrike(ctx context.Context, contentHash string, now time.Time) error {
	if changed, err := g.raiseStrikes(ctx, contentHash, now); err != nil || changed > 0 {
		return err
	}
	const insert = "INSERT INTO transport_bundle_lockout (content_hash, strikes, struck_at) VALUES (?, 1, ?)"
	err := g.db.Run(ctx, insert, contentHash, now.UnixMilli())
	if _, refused := g.db.Refusal(err); refused {
		// Another node inserted the bundle's row first.
		_, err = g.raiseStrikes(ctx, contentHash, now)
	}
	return err
}

// raiseStrikes adds a strike to the bundle's row, if it has one. After a lock that
// has run out, the count starts again at one.
func (g *Guards) raiseStrikes(ctx context.Context, contentHash string, now time.Time) (changed int64, err error) {
	const update = "UPDATE transport_bundle_lockout" +
		" SET strikes = CASE WHEN strikes >= ? AND struck_at <= ? THEN 1 ELSE strikes + 1 END, struck_at = ?\n" +
		"\t\t\tWHERE content_hash = ?"
	lastExpired := now.Add(-g.limits.Lockout)
	return g.db.RunAndCount(ctx, update, g.limits.Strikes, lastExpired.UnixMilli(), now.UnixMilli(), contentHash)
}

// takeBackStrikes clears the count after a success. After a failure that was not a
// wrong guess, it removes only that attempt's strike.
func (g *Guards) takeBackStrikes(ctx context.Context, contentHash string, succeeded bool) {
	query := "UPDATE transport_bundle_lockout SET strikes = strikes - 1 WHERE content_hash = ? AND strikes > 0"
	if succeeded {
		query = "DELETE FROM transport_bundle_lockout WHERE content_hash = ?"
	}
	if err := g.db.Run(ctx, query, contentHash); err != nil {
		g.Log.WarnContext(ctx, "a strike could not be taken back", "bundle", contentHash, "error", err)
	}
}

func (g *Guards) lockoutFailOpen(ctx context.Context, err error, contentHash string) error {
	return g.failOpen(ctx, err, lockoutGuard, "bundle", contentHash, "cap", g.limits.Strikes)
}
