package auth

import (
	"context"
	"crypto/rand"
	"time"

	"transport/internal/audit"
	"transport/internal/database"
	"transport/internal/fault"
	"transport/internal/metrics"
	"transport/internal/unlock"
)

// SignInLifetime is how long a sign-in lasts.
const SignInLifetime = 12 * time.Hour

// SignInLimits are how many sign-ins may fail in a quarter of an hour.
type SignInLimits struct{ PerClient, PerAccount int }

// DefaultSignInLimits are the defaults.
var DefaultSignInLimits = SignInLimits{PerClient: 30, PerAccount: 10}

// Gate signs browsers in and out. A sign-in is a row of its own, so that no save
// of a browser session can bring back one that was revoked.
type Gate struct {
	Accounts
	// Directory is asked about names that are no local account. It may be nil.
	Directory *Directory

	env                 unlock.Env
	byClient, byAccount *unlock.Throttle
	hashing             chan struct{} // bounds the memory that passwords take
}

// NewGate returns a gate whose throttles count in db.
func NewGate(db *database.DB, directory *Directory, limits SignInLimits, env unlock.Env) *Gate {
	const name = "sign_in_throttle"
	metrics.Expect(env.Metrics.FailOpens, name)
	throttle := func(most int) *unlock.Throttle {
		return &unlock.Throttle{Env: env, Name: name, Window: unlock.Table{DB: db, Name: unlock.SignInAttempts}, Max: most, Period: 15 * time.Minute}
	}
	return &Gate{
		Accounts: Accounts{DB: db, Now: env.Now}, Directory: directory, env: env,
		byClient: throttle(limits.PerClient), byAccount: throttle(limits.PerAccount), hashing: make(chan struct{}, 4),
	}
}

// Attempt is one try at signing in.
type Attempt struct {
	Name, Password string
	Address        string
}

var errWrong = fault.New(fault.Unauthenticated, "Wrong name or password. Check both, and try again.")

// SignIn checks a password and returns the id of a new sign-in.
func (g *Gate) SignIn(ctx context.Context, a Attempt) (string, error) {
	name, now := Fold(a.Name), g.Now()
	caller := audit.Caller{Address: a.Address}
	// The name is hashed, since people mistype their password into it.
	buckets := map[*unlock.Throttle]string{g.byClient: unlock.Bucket(caller.IP()), g.byAccount: "account " + digest(name)[:32]}
	if err := spend(ctx, buckets, now); err != nil {
		return "", err
	}
	found, err := g.check(ctx, name, a.Password)
	caller.Actor = found.Account
	if fault.Is(err, fault.Unauthenticated) || fault.Is(err, fault.Forbidden) {
		if caller.Actor == "" {
			caller.Actor = "(unknown)"
		}
		if failed := audit.Record(context.WithoutCancel(ctx), g.DB, caller.Event(now, audit.SignInFailed, "")); failed != nil {
			g.env.Log.WarnContext(ctx, "an audit event was not stored", "event", audit.SignInFailed, "error", failed)
		}
	}
	if err != nil {
		return "", err
	}
	for throttle, bucket := range buckets { // only failures count
		if err := throttle.Window.Forget(ctx, bucket, now); err != nil {
			g.env.Log.WarnContext(ctx, "a sign-in attempt could not be taken back", "error", err)
		}
	}
	return g.admit(ctx, caller, found, now)
}

func spend(ctx context.Context, buckets map[*unlock.Throttle]string, now time.Time) error {
	for throttle, bucket := range buckets {
		if wait, err := throttle.Wait(ctx, bucket); err != nil {
			return err
		} else if wait > 0 {
			return fault.New(fault.SignInThrottled, "Too many failed sign-ins from your address or for this account. Try again after %s.", unlock.Clock(now.Add(wait))).Retry(wait)
		}
	}
	for throttle, bucket := range buckets {
		if err := throttle.Spend(ctx, bucket, now); err != nil {
			return err
		}
	}
	return nil
}

// signIn is a row of transport_sign_in. It has either a role from the directory,
// or a mark of the local password that was given, with whose change it ends.
type signIn struct {
	Account string
	Role    Role   `db:"directory_role"`
	Mark    string `db:"password_mark"`
}

// check names the account even on failure, if there is one.
func (g *Gate) check(ctx context.Context, name, password string) (signIn, error) {
	account, local, err := find(ctx, g.DB, name)
	if err != nil {
		return signIn{}, err
	}
	g.hashing <- struct{}{}
	right := matches(account.Hash, password)
	<-g.hashing
	switch {
	case right:
		return signIn{Account: account.Name, Mark: digest(account.Hash)}, nil
	case local || g.Directory == nil || !validName(name):
		return signIn{Account: account.Name}, errWrong
	}
	user, err := g.Directory.Authenticate(name, password)
	if f := fault.As(err); f != nil && f.Cause != nil {
		g.env.Log.WarnContext(ctx, "the directory failed", "error", f.Cause)
	}
	return signIn{Account: user.Name, Role: user.Role}, err
}

func (g *Gate) admit(ctx context.Context, caller audit.Caller, s signIn, now time.Time) (string, error) {
	for _, table := range []string{"transport_sign_in", "transport_browser_session"} {
		if err := g.DB.DeleteSome(ctx, table, "expires_at < ?", 100, now.UnixMilli()); err != nil {
			return "", err
		}
	}
	id, how := rand.Text(), "local account"
	if s.Role != "" {
		how = "directory account, as " + string(s.Role)
	}
	if err := audit.Record(ctx, g.DB, caller.Event(now, audit.SignedIn, how)); err != nil {
		return "", err
	}
	return id, g.DB.Run(ctx, "INSERT INTO transport_sign_in (id, account, directory_role, password_mark, expires_at) VALUES (?, ?, ?, ?, ?)",
		id, s.Account, string(s.Role), s.Mark, now.Add(SignInLifetime).UnixMilli())
}

// BySignIn returns who is signed in, with the role that they have now.
func (g *Gate) BySignIn(ctx context.Context, id string) (user User, ok bool, err error) {
	s, found, err := database.One[signIn](ctx, g.DB, "SELECT account, directory_role, password_mark FROM transport_sign_in WHERE id = ? AND expires_at > ?", id, g.Now().UnixMilli())
	if err != nil || !found {
		return User{}, false, err
	}
	if s.Role != "" {
		return User{s.Account, s.Role}, g.Directory != nil, nil
	}
	account, found, err := find(ctx, g.DB, s.Account)
	return account.User, found && digest(account.Hash) == s.Mark, err
}

// SignOut revokes a sign-in on every node.
func (g *Gate) SignOut(ctx context.Context, by audit.Caller, id string) error {
	if err := g.DB.Run(ctx, "DELETE FROM transport_sign_in WHERE id = ?", id); err != nil {
		return err
	}
	return audit.Record(ctx, g.DB, by.Event(g.Now(), audit.SignedOut, ""))
}
