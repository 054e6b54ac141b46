package auth

import (
	"context"
	"time"
)

// askDirectory spends nothing until the directory has answered a search. Attempts that wait for one which
// hangs would otherwise use the budgets up between them, and only the answer tells whose budget it is.
func (g *Gate) askDirectory(ctx context.Context, attempt Attempt, now time.Time) (authentication, error) {
	if err := g.checkBudgets(ctx, g.budgetsOf(attempt.Address, attempt.Name)); err != nil {
		return authentication{}, err
	}
	directory, err := g.Directory.open(ctx)
	if err != nil {
		return authentication{}, err
	}
	defer directory.conn.Close()
	user, name, err := directory.identify(attempt.Name)
	if err != nil {
		return authentication{}, err
	}
	// The groups are read before the bind, since the user may have no right to read them.
	found, err := g.standingOf(ctx, directory, user)
	if err != nil {
		return authentication{}, err
	}
	result := authentication{spent: g.budgetsOf(attempt.Address, name)}
	if err := g.spend(ctx, result.spent, now); err != nil {
		return authentication{}, err
	}
	// This takes the time that a local account would, which hides what kind of name it is.
	g.matches("", attempt.Password)
	if user == nil {
		return result, errWrongNameOrPassword
	}
	result.Account = name
	// Only someone who knows the password learns that it was their groups that kept them out.
	if found.denial != "" && found.denial != inNoGroup {
		return result, errWrongNameOrPassword
	}
	accepted, err := directory.conn.accepts(user.DN, attempt.Password)
	switch {
	case err != nil:
		g.refund(ctx, result.spent, now)
		return authentication{}, err
	case !accepted:
		return result, errWrongNameOrPassword
	case found.denial == inNoGroup:
		return result, errNotInAnyGroup()
	}
	result.DirectoryRole = found.Role
	result.entry = entryKey{FoundAs: user.foundAs, ID: user.id()}
	return result, nil
}

// denial says why a directory user may not use Transport. It follows "the directory account".
type denial string

const (
	notFound  denial = "was deleted or renamed, or the user filter no longer finds it"
	disabled  denial = "is disabled"
	expired   denial = "has expired"
	inNoGroup denial = "is in no group that may use Transport"
	nameTaken denial = "has the name of a local account"
)

// standing is what a directory user may do. It has either a role or a denial.
type standing struct {
	User
	denial denial
}

// standingOf judges a user, who may be nil, by the same rules at their sign-in and at each later check.
func (g *Gate) standingOf(ctx context.Context, directory *lookup, user *directoryUser) (standing, error) {
	if user == nil {
		return standing{denial: notFound}, nil
	}
	_, isLocal, err := findAccount(ctx, g.DB, user.name())
	switch {
	case err != nil:
		return standing{}, err
	case isLocal:
		return standing{denial: nameTaken}, nil
	case user.isDisabled():
		return standing{denial: disabled}, nil
	case user.isExpired(g.Now()):
		return standing{denial: expired}, nil
	}
	role, skipped, err := directory.roleOf(user)
	for _, group := range skipped {
		g.env.Log.WarnContext(ctx, "a group was not found in the directory, and gives nobody a role",
			"flag", group.flag(), "dn", group.dn)
	}
	if role == "" {
		return standing{denial: inNoGroup}, err
	}
	return standing{User: User{Name: user.name(), Role: role, FromDirectory: true}}, nil
}

// askAgain returns the standing of the user of a stored sign-in.
func (g *Gate) askAgain(ctx context.Context, signInID, account string) (standing, error) {
	key, err := g.readEntryKey(ctx, signInID, account)
	if err != nil {
		return standing{}, err
	}
	directory, err := g.Directory.open(ctx)
	if err != nil {
		return standing{}, err
	}
	defer directory.conn.Close()
	user, err := directory.find(key.FoundAs)
	if err != nil {
		return standing{}, err
	}
	if user != nil && key.ID != "" && user.id() != key.ID {
		// The name has gone to somebody else.
		user = nil
	}
	return g.standingOf(ctx, directory, user)
}
