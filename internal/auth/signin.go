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
	rechecks     *rechecks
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
	g := &Gate{
		Accounts:     Accounts{DB: db, Now: env.Now, Trail: audit.Trail{DB: db, Log: env.Log}},
		Directory:    directory,
		env:          env,
		byClient:     throttle(limits.PerClient),
		byAccount:    throttle(limits.PerAccount),
		hashingSlots: make(chan struct{}, 4),
	}
	g.rechecks = &rechecks{gate: g, bySignIn: map[string]*recheck{}}
	return g
}

// Attempt is one try at signing in.
type Attempt struct {
	Name, Password string
	Address        string
}

// SignIn checks a password and returns the id of a new sign-in. Only a wrong name or password,
// or a user without a role, counts as a failure.
func (g *Gate) SignIn(ctx context.Context, attempt Attempt) (string, error) {
	attempt.Name = NormalizeName(attempt.Name)
	now := g.Now()
	result, err := g.authenticate(ctx, attempt, now)
	caller := audit.Caller{Actor: result.Account, Address: attempt.Address}
	if isFailure(err) {
		g.auditFailure(ctx, caller, result.spent, now)
	}
	if err != nil {
		return "", err
	}
	g.refund(ctx, result.spent, now)
	return g.storeSignIn(ctx, caller, result, now)
}

func isFailure(err error) bool {
	return fault.Is(err, fault.Unauthenticated) || fault.Is(err, fault.Forbidden)
}

// signInRow is a row of transport_sign_in. It has either a DirectoryRole or a PasswordMark.
type signInRow struct {
	Account       string
	DirectoryRole Role `db:"directory_role"`
	// PasswordMark is a digest of a local account's password hash, so that the
	// sign-in ends when the password changes.
	PasswordMark string `db:"password_mark"`
}

func (row signInRow) directoryUser() User {
	return User{Name: row.Account, Role: row.DirectoryRole, FromDirectory: true}
}

// authentication is what came of an attempt. If the account exists, it is named even when the
// sign-in is refused.
type authentication struct {
	signInRow
	// spent has the budgets that the attempt drew on. Only a success or a failure has any.
	spent []budget
	// entry leads back to a directory user.
	entry entryKey
}

// authenticate tries the local accounts, and then the directory. The attempt's name is normalised.
func (g *Gate) authenticate(ctx context.Context, attempt Attempt, now time.Time) (authentication, error) {
	account, isLocal, err := findAccount(ctx, g.DB, attempt.Name)
	if err != nil {
		return authentication{}, err
	}
	if !isLocal && g.Directory != nil && validSpelling(attempt.Name) {
		result, err := g.askDirectory(ctx, attempt, now)
		if outageOf(err) != "" {
			g.env.Log.WarnContext(ctx, "the directory failed", "error", causeOf(err))
		}
		return result, err
	}
	budgets := g.budgetsOf(attempt.Address, attempt.Name)
	if err := g.spend(ctx, budgets, now); err != nil {
		return authentication{}, err
	}
	result := authentication{signInRow: signInRow{Account: account.Name}, spent: budgets}
	if !g.matches(account.Hash, attempt.Password) {
		return result, errWrongNameOrPassword
	}
	result.PasswordMark = digest(account.Hash)
	return result, nil
}

func (g *Gate) matches(hash, password string) bool {
	g.hashingSlots <- struct{}{}
	defer func() { <-g.hashingSlots }()
	return passwordMatches(hash, password)
}

// storeSignIn audits and stores a new sign-in, and returns its id.
func (g *Gate) storeSignIn(
	ctx context.Context, caller audit.Caller, signIn authentication, now time.Time,
) (string, error) {
	if err := g.pruneExpired(ctx, now); err != nil {
		return "", err
	}
	id := rand.Text()
	detail := "local account"
	if signIn.DirectoryRole != "" {
		detail = "directory account, as " + string(signIn.DirectoryRole)
		if err := g.storeEntryKey(ctx, id, signIn.entry, now); err != nil {
			return "", err
		}
		g.rechecks.confirm(id, signIn.directoryUser(), now)
	}
	if err := g.Trail.Record(ctx, caller.Event(now, audit.SignedIn, detail)); err != nil {
		return "", err
	}
	expires := now.Add(SignInLifetime).UnixMilli()
	const insert = "INSERT INTO transport_sign_in (id, account, directory_role, password_mark, expires_at)" +
		" VALUES (?, ?, ?, ?, ?)"
	err := g.DB.Run(ctx, insert, id, signIn.Account, string(signIn.DirectoryRole), signIn.PasswordMark, expires)
	return id, err
}

// pruneExpired deletes some of the sign-ins, browser sessions and memos that have expired.
func (g *Gate) pruneExpired(ctx context.Context, now time.Time) error {
	for _, table := range []string{"transport_sign_in", "transport_browser_session"} {
		if err := g.DB.DeleteSome(ctx, table, "expires_at < ?", 100, now.UnixMilli()); err != nil {
			return err
		}
	}
	return nil
}

// BySignIn returns who is signed in, with the role that they have now. It never waits for a writer.
func (g *Gate) BySignIn(ctx context.Context, id string) (user User, ok bool, err error) {
	const query = "SELECT account, directory_role, password_mark FROM transport_sign_in WHERE id = ? AND expires_at > ?"
	signIn, found, err := database.One[signInRow](ctx, g.DB, query, id, g.Now().UnixMilli())
	if err != nil || !found {
		return User{}, false, err
	}
	if signIn.DirectoryRole != "" {
		// A sign-in through the directory holds only while the server has a directory.
		if g.Directory == nil {
			return User{}, false, nil
		}
		return g.rechecks.current(ctx, id, signIn.directoryUser())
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
	return g.Trail.Record(ctx, by.Event(g.Now(), audit.SignedOut, ""))
}
