package auth

import (
	"context"
	"time"

	"transport/internal/audit"
	"transport/internal/database"
)

// Action is a kind of change to the accounts.
type Action string

// The actions.
const (
	Added        Action = "added"
	PasswordSet  Action = "password_set"
	RoleSet      Action = "role_set"
	Removed      Action = "removed"
	TokenCreated Action = "token_created"
	TokenRevoked Action = "token_revoked"
)

// Change is what was done to one account.
type Change struct {
	Action  Action    `json:"action"`
	Account string    `json:"account"`
	Time    time.Time `json:"time"`
	// Role is the one that the account was given, if any.
	Role Role `json:"role,omitempty"`
	// TokenID and Label are those of the token that was created or revoked.
	TokenID string `json:"token_id,omitempty"`
	Label   string `json:"label,omitempty"`
	// Seed gives the token that a form created, but only together with its browser's cookie.
	Seed string `json:"seed,omitempty"`
}

// SignsOut reports whether the change ends a user's sign-ins.
func (c Change) SignsOut(user User) bool {
	return user.Owns(c.Account) && (c.Action == PasswordSet || c.Action == Removed)
}

func (c Change) auditDetail() string {
	switch c.Action {
	case Added:
		return "added " + c.Account + " as " + string(c.Role)
	case PasswordSet:
		return "changed the password of " + c.Account
	case RoleSet:
		return "gave the role " + string(c.Role) + " to " + c.Account
	case TokenCreated:
		return "created token " + c.TokenID + " for " + c.Account
	case TokenRevoked:
		return "revoked token " + c.TokenID + " of " + c.Account
	default:
		return "removed " + c.Account
	}
}

// write makes a change and audits it, unless the form that asks for it was carried out before. It holds
// the lock that all nodes share, so that two changes cannot each remove the other administrator.
func (a Accounts) write(ctx context.Context, by audit.Caller, work func(*database.Tx) (Change, error)) error {
	return a.DB.Write(ctx, func(tx *database.Tx) error {
		if a.form != nil {
			if _, done, err := readReceipt(ctx, tx, a.form.Browser, a.form.ID, a.Now()); err != nil || done {
				return err
			}
		}
		change, err := work(tx)
		if err != nil {
			return err
		}
		change.Time = a.Now()
		if a.form != nil {
			if err := a.form.writeReceipt(ctx, tx, change); err != nil {
				return err
			}
		}
		return a.Trail.RecordIn(ctx, tx, by.Event(change.Time, audit.AccountChanged, change.auditDetail()))
	})
}

// change is [Accounts.write] for an account that exists. Work is given the account's stored name.
func (a Accounts) change(
	ctx context.Context, by audit.Caller, change Change, work func(tx *database.Tx, name string) error,
) error {
	return a.write(ctx, by, func(tx *database.Tx) (Change, error) {
		was, exists, err := findAccount(ctx, tx, NormalizeName(change.Account))
		if err != nil {
			return change, err
		}
		if !exists {
			return change, errUnknownAccount(change.Account)
		}
		change.Account = was.Name
		if err := work(tx, was.Name); err != nil {
			return change, err
		}
		const countByRole = "SELECT COUNT(*) FROM transport_account WHERE role = ?"
		admins, _, err := database.One[int](ctx, tx, countByRole, string(Admin))
		if err == nil && admins == 0 && was.Role == Admin {
			err = errLastAdmin(was.Name)
		}
		return change, err
	})
}
