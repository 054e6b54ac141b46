package unlock

import (
	"context"
	"errors"
	"sync"
	"time"

	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/metrics"
)

// Limits are the settings of the guards.
type Limits struct {
	Strikes   int // wrong passphrases that lock a bundle
	Lockout   time.Duration
	PerClient int // attempts in an hour
}

// DefaultLimits are the guards' defaults.
var DefaultLimits = Limits{Strikes: 3, Lockout: time.Hour, PerClient: 10}

// Guards stand before every decryption on a server.
type Guards struct {
	Env
	Throttle *Throttle
	db       *database.DB
	limits   Limits

	mu    sync.Mutex
	turns map[string]chan struct{} // by bundle: closed when the attempt in progress ends
}

const lockoutGuard = "bundle_lockout"

// NewGuards returns guards that count in db.
func NewGuards(db *database.DB, limits Limits, env Env) *Guards {
	throttle := &Throttle{Env: env, Name: "unlock_throttle", Window: Table{db, UnlockAttempts}, Max: limits.PerClient, Period: time.Hour}
	metrics.Expect(env.Metrics.FailOpens, lockoutGuard, throttle.Name)
	return &Guards{Env: env, Throttle: throttle, db: db, limits: limits, turns: map[string]chan struct{}{}}
}

// Attempt runs decrypt unless the bundle is locked or the client is throttled, in
// that order. decrypt tells a wrong passphrase by its fault.
func (g *Guards) Attempt(ctx context.Context, contentHash, client string, decrypt func() error) error {
	done, err := g.takeTurn(ctx, contentHash)
	if err != nil {
		return err
	}
	defer done()
	strikes, err := g.strikes(ctx, contentHash)
	if err != nil {
		return err
	}
	now := g.Now()
	if wait, err := g.Throttle.Wait(ctx, client); err != nil {
		return err
	} else if wait > 0 {
		return fault.New(fault.UnlockThrottled, "Too many unlock attempts from your address: the limit is %d an hour. Try again after %s.", g.limits.PerClient, Clock(now.Add(wait))).Retry(wait)
	}
	if err := g.Throttle.Spend(ctx, client, now); err != nil {
		return err
	}
	// The strike comes first and is taken back, so that no guess goes uncounted
	// because its caller left or the database became busy.
	failed := g.strike(ctx, contentHash, now)
	if err := g.failOpen(ctx, failed, lockoutGuard, "bundle", contentHash, "cap", g.limits.Strikes); err != nil {
		return err
	}
	err = decrypt()
	switch left := g.limits.Strikes - strikes - 1; {
	case !fault.Is(err, fault.WrongPassphrase):
		g.takeBack(context.WithoutCancel(ctx), contentHash, err == nil)
		return err
	case failed != nil:
		return err
	case left > 0:
		return fault.New(fault.WrongPassphrase, "Wrong passphrase. %s left before this bundle is locked.", entity.Count(left, "try is", "tries are"))
	default:
		return g.locked("Wrong passphrase. ", now).Because(err)
	}
}

// JustLocked reports whether err is the wrong passphrase that locked a bundle.
func JustLocked(err error) bool {
	return fault.Is(err, fault.BundleLocked) && fault.Is(errors.Unwrap(err), fault.WrongPassphrase)
}

// takeTurn has the guesses at one bundle wait for each other on this node.
func (g *Guards) takeTurn(ctx context.Context, hash string) (done func(), err error) {
	for {
		g.mu.Lock()
		turn, taken := g.turns[hash]
		if !taken {
			turn = make(chan struct{})
			g.turns[hash] = turn
		}
		g.mu.Unlock()
		if !taken {
			return func() {
				g.mu.Lock()
				defer g.mu.Unlock()
				delete(g.turns, hash)
				close(turn)
			}, nil
		}
		select {
		case <-turn:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (g *Guards) locked(prefix string, at time.Time) *fault.Error {
	until := at.Add(g.limits.Lockout)
	return fault.New(fault.BundleLocked, "%sThis bundle is locked after %s. Further attempts will be refused until %s, even with the right passphrase. Wait until then, or export a new bundle.",
		prefix, entity.Count(g.limits.Strikes, "wrong passphrase", "wrong passphrases"), Clock(until)).Retry(until.Sub(g.Now()))
}

// strikes returns a bundle's count, or the fault of its being locked.
func (g *Guards) strikes(ctx context.Context, hash string) (int, error) {
	row, _, err := database.One[struct {
		Strikes int
		At      int64 `db:"struck_at"`
	}](ctx, g.db, "SELECT strikes, struck_at FROM transport_bundle_lockout WHERE content_hash = ?", hash)
	switch at := time.UnixMilli(row.At); {
	case err != nil || row.Strikes < g.limits.Strikes:
		return row.Strikes, g.failOpen(ctx, err, lockoutGuard, "bundle", hash, "cap", g.limits.Strikes)
	case g.Now().Before(at.Add(g.limits.Lockout)):
		return 0, g.locked("", at)
	}
	return 0, nil
}

func (g *Guards) strike(ctx context.Context, hash string, now time.Time) error {
	add := func() (int64, error) { // a lock that has run out starts again at one
		return g.db.Changed(ctx, `UPDATE transport_bundle_lockout SET strikes = CASE WHEN strikes >= ? AND struck_at <= ? THEN 1 ELSE strikes + 1 END, struck_at = ?
			WHERE content_hash = ?`, g.limits.Strikes, now.Add(-g.limits.Lockout).UnixMilli(), now.UnixMilli(), hash)
	}
	if n, err := add(); err != nil || n > 0 {
		return err
	}
	err := g.db.Run(ctx, "INSERT INTO transport_bundle_lockout (content_hash, strikes, struck_at) VALUES (?, 1, ?)", hash, now.UnixMilli())
	if _, refused := g.db.Refusal(err); refused { // another node got there first
		_, err = add()
	}
	return err
}

// takeBack clears the count after a success, or else the one strike of an attempt
// that was no wrong guess.
func (g *Guards) takeBack(ctx context.Context, hash string, succeeded bool) {
	query := "UPDATE transport_bundle_lockout SET strikes = strikes - 1 WHERE content_hash = ? AND strikes > 0"
	if succeeded {
		query = "DELETE FROM transport_bundle_lockout WHERE content_hash = ?"
	}
	if err := g.db.Run(ctx, query, hash); err != nil {
		g.Log.WarnContext(ctx, "a strike could not be taken back", "bundle", hash, "error", err)
	}
}
