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
	// Strikes is how many wrong passphrases lock a bundle.
	Strikes int
	// Lockout is how long the bundle then stays locked.
	Lockout time.Duration
	// PerClient is how many attempts one client may make in an hour.
	PerClient int
}

// DefaultLimits are the guards' defaults.
var DefaultLimits = Limits{Strikes: 3, Lockout: time.Hour, PerClient: 10}

// Guards are the lockout and the throttle, which every decryption on a server must pass.
type Guards struct {
	Env
	Throttle *Throttle
	db       *database.DB
	limits   Limits

	mu sync.Mutex
	// turns has a channel for each bundle with an attempt in progress, which is closed when that ends.
	turns map[string]chan struct{}
}

// NewGuards returns guards that count in db.
func NewGuards(db *database.DB, limits Limits, env Env) *Guards {
	throttle := &Throttle{
		Env:    env,
		Name:   "unlock_throttle",
		Window: Table{DB: db, Name: UnlockAttempts},
		Max:    limits.PerClient,
		Period: time.Hour,
	}
	metrics.InitLabels(env.Metrics.FailOpens, lockoutGuard, throttle.Name)
	return &Guards{
		Env:      env,
		Throttle: throttle,
		db:       db,
		limits:   limits,
		turns:    map[string]chan struct{}{},
	}
}

// Attempt runs decrypt unless the bundle is locked or the client is throttled, in
// that order. For a wrong passphrase, decrypt must return a WrongPassphrase fault.
func (g *Guards) Attempt(ctx context.Context, contentHash, client string, decrypt func() error) error {
	done, err := g.takeTurn(ctx, contentHash)
	if err != nil {
		return err
	}
	defer done()
	earlierStrikes, err := g.checkLockout(ctx, contentHash)
	if err != nil {
		return err
	}
	now := g.Now()
	if err := g.passThrottle(ctx, client, now); err != nil {
		return err
	}
	// The strike comes first and is taken back, so that no guess goes uncounted
	// because its caller left or the database became busy.
	strikeErr := g.addStrike(ctx, contentHash, now)
	if err := g.lockoutFailOpen(ctx, strikeErr, contentHash); err != nil {
		return err
	}
	err = decrypt()
	if !fault.Is(err, fault.WrongPassphrase) {
		succeeded := err == nil
		g.takeBackStrikes(context.WithoutCancel(ctx), contentHash, succeeded)
		return err
	}
	if strikeErr != nil {
		// The guess was not counted, so nothing can be said about the tries that are left.
		return err
	}
	triesLeft := g.limits.Strikes - earlierStrikes - 1
	if triesLeft > 0 {
		return errWrongPassphrase(triesLeft)
	}
	return g.errLocked("Wrong passphrase. ", now).Because(err)
}

// CheckUnlocked refuses a bundle that is locked, as an attempt would.
func (g *Guards) CheckUnlocked(ctx context.Context, contentHash string) error {
	// An attempt in progress has its strike counted in advance, which is no lock yet.
	done, err := g.takeTurn(ctx, contentHash)
	if err != nil {
		return err
	}
	defer done()
	_, err = g.checkLockout(ctx, contentHash)
	return err
}

// passThrottle records a client's attempt, or refuses it if the client has made too many.
func (g *Guards) passThrottle(ctx context.Context, client string, now time.Time) error {
	wait, err := g.Throttle.TimeToWait(ctx, client)
	if err != nil {
		return err
	}
	if wait > 0 {
		return g.errThrottled(now, wait)
	}
	return g.Throttle.Spend(ctx, client, now)
}

// JustLocked reports whether err is the wrong passphrase that locked a bundle.
func JustLocked(err error) bool {
	return fault.Is(err, fault.BundleLocked) && fault.Is(errors.Unwrap(err), fault.WrongPassphrase)
}

// takeTurn waits until no other attempt at the bundle is in progress on this node.
// The caller must call done when its own attempt ends.
func (g *Guards) takeTurn(ctx context.Context, contentHash string) (done func(), err error) {
	for {
		g.mu.Lock()
		turn, taken := g.turns[contentHash]
		if !taken {
			turn = make(chan struct{})
			g.turns[contentHash] = turn
		}
		g.mu.Unlock()
		if !taken {
			return func() { g.endTurn(contentHash, turn) }, nil
		}
		select {
		case <-turn:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (g *Guards) endTurn(contentHash string, turn chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.turns, contentHash)
	close(turn)
}

func errWrongPassphrase(triesLeft int) error {
	const message = "Wrong passphrase. %s left before this bundle is locked."
	return fault.New(fault.WrongPassphrase, message, entity.Count(triesLeft, "try is", "tries are"))
}

func (g *Guards) errThrottled(now time.Time, wait time.Duration) error {
	const message = "Too many unlock attempts from your address: the limit is %d an hour. Try again after %s."
	return fault.New(fault.UnlockThrottled, message, g.limits.PerClient, FormatDeadline(now.Add(wait))).Retry(wait)
}

func (g *Guards) errLocked(prefix string, lockedAt time.Time) *fault.Error {
	const message = "%sThis bundle is locked after %s. " +
		"Further attempts will be refused until %s, even with the right passphrase. " +
		"Wait until then, or export a new bundle."
	strikes := entity.Count(g.limits.Strikes, "wrong passphrase", "wrong passphrases")
	until := lockedAt.Add(g.limits.Lockout)
	return fault.New(fault.BundleLocked, message, prefix, strikes, FormatDeadline(until)).Retry(until.Sub(g.Now()))
}
