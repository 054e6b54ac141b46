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
	// hashingSlots bounds how many passwords are hashed at once, and so the memory that they take.
	hashingSlots chan struct{}
}

// NewGate returns a gate whose throttles count in db.
func NewGate(db *database.DB, directory *Directory, limits SignInLimits, env unlock.Env) *Gate {
	const name = "sign_in_throttle"
	metrics.InitLabels(env.Metrics.FailOpens, name)
	throttle := func(most int) *unlock.Throttle {
		return &unlock.Throttle{
			Env:    env,
			Name:   name,
			Window: unlock.Table{DB: db, Name: unlock.SignInAttempts},
			Max:    most,
			Period: 15 * time.Minute,
		}
	}
	return &Gate{
		Accounts:     Accounts{DB: db, Now: env.Now},
		Directory:    directory,
		env:          env,
		byClient:     throttle(limits.PerClient),
		byAccount:    throttle(limits.PerAccount),
		hashingSlots: make(chan struct{}, 4),
	}
}

// Attempt is one try at signing in.
type Attempt struct {
	Name, Password string
	Address        string
}

// SignIn checks a password and returns the id of a new sign-in.
func (g *Gate) SignIn(ctx context.Context, attempt Attempt) (string, error) {
	name := NormalizeName(attempt.Name)
	now := g.Now()
	caller := audit.Caller{Address: attempt.Address}
	buckets := throttleBuckets{
		g.byClient: unlock.Bucket(caller.IP()),
		// The name is hashed, since people mistype their password into it.
		g.byAccount: "account " + digest(name)[:32],
	}
	if err := countAttempt(ctx, buckets, now); err != nil {
		return "", err
	}
	signIn, err := g.authenticate(ctx, name, attempt.Password)
	caller.Actor = signIn.Account
	if fault.Is(err, fault.Unauthenticated) || fault.Is(err, fault.Forbidden) {
		g.auditFailure(ctx, caller, now)
	}
	if err != nil {
		return "", err
	}
	g.takeBackAttempt(ctx, buckets, now)
	return g.storeSignIn(ctx, caller, signIn, now)
}

// throttleBuckets says what each throttle counts an attempt as.
type throttleBuckets map[*unlock.Throttle]string

// countAttempt records an attempt with every throttle, unless one of them refuses it.
func countAttempt(ctx context.Context, buckets throttleBuckets, now time.Time) error {
	for throttle, bucket := range buckets {
		wait, err := throttle.TimeToWait(ctx, bucket)
		if err != nil {
			return err
		}
		if wait > 0 {
			return errSignInThrottled(now, wait)
		}
	}
	for throttle, bucket := range buckets {
		if err := throttle.Spend(ctx, bucket, now); err != nil {
			return err
		}
	}
	return nil
}

// takeBackAttempt forgets an attempt that succeeded, because only failures count.
func (g *Gate) takeBackAttempt(ctx context.Context, buckets throttleBuckets, at time.Time) {
	for throttle, bucket := range buckets {
		if err := throttle.Window.Forget(ctx, bucket, at); err != nil {
			g.env.Log.WarnContext(ctx, "a sign-in attempt could not be taken back", "error", err)
		}
	}
}

// auditFailure records a failed sign-in, even if its client has left.
func (g *Gate) auditFailure(ctx context.Context, caller audit.Caller, now time.Time) {
	if caller.Actor == "" {
		caller.Actor = "(unknown)"
	}
	event := caller.Event(now, audit.SignInFailed, "")
	if err := audit.Record(context.WithoutCancel(ctx), g.DB, event); err != nil {
		g.env.Log.WarnContext(ctx, "an audit event was not stored", "event", audit.SignInFailed, "error", err)
	}
}

// signInRow is a row of transport_sign_in. It has either a DirectoryRole or a PasswordMark.
type signInRow struct {
	Account       string
	DirectoryRole Role `db:"directory_role"`
	// PasswordMark is a digest of a local account's password hash, so that the
	// sign-in ends when the password changes.
	PasswordMark string `db:"password_mark"`
}

// authenticate tries the local accounts, and then the directory. If the account
// exists, the result names it even when the sign-in is refused.
func (g *Gate) authenticate(ctx context.Context, name, password string) (signInRow, error) {
	account, isLocal, err := findAccount(ctx, g.DB, name)
	if err != nil {
		return signInRow{}, err
	}
	g.hashingSlots <- struct{}{}
	matches := passwordMatches(account.Hash, password)
	<-g.hashingSlots
	if matches {
		return signInRow{Account: account.Name, PasswordMark: digest(account.Hash)}, nil
	}
	mayBeInDirectory := !isLocal && g.Directory != nil && validName(name)
	if !mayBeInDirectory {
		return signInRow{Account: account.Name}, errWrongNameOrPassword
	}
	user, err := g.Directory.Authenticate(name, password)
	if f := fault.As(err); f != nil && f.Cause != nil {
		g.env.Log.WarnContext(ctx, "the directory failed", "error", f.Cause)
	}
	return signInRow{Account: user.Name, DirectoryRole: user.Role}, err
}

// storeSignIn audits and stores a new sign-in, and returns its id.
func (g *Gate) storeSignIn(ctx context.Context, caller audit.Caller, signIn signInRow, now time.Time) (string, error) {
	if err := g.pruneExpired(ctx, now); err != nil {
		return "", err
	}
	detail := "local account"
	if signIn.DirectoryRole != "" {
		detail = "directory account, as " + string(signIn.DirectoryRole)
	}
	if err := audit.Record(ctx, g.DB, caller.Event(now, audit.SignedIn, detail)); err != nil {
		return "", err
	}
	id := rand.Text()
	expires := now.Add(SignInLifetime).UnixMilli()
	const insert = "INSERT INTO transport_sign_in (id, account, directory_role, password_mark, expires_at)" +
		" VALUES (?, ?, ?, ?, ?)"
	err := g.DB.Run(ctx, insert, id, signIn.Account, string(signIn.DirectoryRole), signIn.PasswordMark, expires)
	return id, err
}

// pruneExpired deletes some of the sign-ins and browser sessions that have expired.
func (g *Gate) pruneExpired(ctx context.Context, now time.Time) error {
	for _, table := range []string{"transport_sign_in", "transport_browser_session"} {
		if err := g.DB.DeleteSome(ctx, table, "expires_at < ?", 100, now.UnixMilli()); err != nil {
			return err
		}
	}
	return nil
}

// BySignIn returns who is signed in, with the role that they have now.
func (g *Gate) BySignIn(ctx context.Context, id string) (user User, ok bool, err error) {
	const query = "SELECT account, directory_role, password_mark FROM transport_sign_in WHERE id = ? AND expires_at > ?"
	signIn, found, err := database.One[signInRow](ctx, g.DB, query, id, g.Now().UnixMilli())
	if err != nil || !found {
		return User{}, false, err
	}
	if signIn.DirectoryRole != "" {
		// A sign-in through the directory holds only while the server has a directory.
		return User{Name: signIn.Account, Role: signIn.DirectoryRole}, g.Directory != nil, nil
	}
	account, found, err := findAccount(ctx, g.DB, signIn.Account)
	samePassword := found && digest(account.Hash) == signIn.PasswordMark
	return account.User, samePassword, err
}

// SignOut revokes a sign-in on every node.
func (g *Gate) SignOut(ctx context.Context, by audit.Caller, id string) error {
	if err := g.DB.Run(ctx, "DELETE FROM transport_sign_in WHERE id = ?", id); err != nil {
		return err
	}
	return audit.Record(ctx, g.DB, by.Event(g.Now(), audit.SignedOut, ""))
}
