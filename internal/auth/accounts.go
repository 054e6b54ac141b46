// Package auth says who a user is and what they may do: local accounts, a
// directory, sign-ins, API tokens and the store of browser sessions.
package auth

import (
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"transport/internal/audit"
	"transport/internal/database"
	"transport/internal/entity"
)

// User is whoever makes a request.
type User struct {
	Name string
	Role Role
	// FromDirectory is set if the directory vouched for the user.
	FromDirectory bool
}

// Owns reports whether a local account is the user's. A directory user has none, whatever their name.
func (u User) Owns(account string) bool { return !u.FromDirectory && u.Name == NormalizeName(account) }

// Account is a local account.
type Account struct {
	User
	Created time.Time
}

// Accounts manages the local accounts and their tokens.
type Accounts struct {
	DB    *database.DB
	Now   func() time.Time
	Trail audit.Trail

	// form is the one that asks for a change, if a page does.
	form *Form
}

// NormalizeName returns a name as it is stored, so that its letter case never counts.
func NormalizeName(name string) string {
	return strings.ToLower(norm.NFC.String(strings.TrimSpace(name)))
}

func validName(name string) bool {
	return name != "" && utf8.RuneCountInString(name) <= 100 && entity.Visible(name) == name
}

// accountRow is a row of transport_account.
type accountRow struct {
	User
	Hash    string `db:"password_hash"`
	Created int64  `db:"created_at"`
}

const selectAccounts = "SELECT name, role, password_hash, created_at FROM transport_account"

// findAccount takes a name that has been through [NormalizeName].
func findAccount(ctx context.Context, q database.Querier, name string) (row accountRow, found bool, err error) {
	if !validName(name) {
		return accountRow{}, false, nil
	}
	return database.One[accountRow](ctx, q, selectAccounts+" WHERE name = ?", name)
}

// List returns the accounts by name.
func (a Accounts) List(ctx context.Context) ([]Account, error) {
	rows, err := database.All[accountRow](ctx, a.DB, selectAccounts+" ORDER BY name")
	accounts := make([]Account, len(rows))
	for i, row := range rows {
		accounts[i] = Account{User: row.User, Created: time.UnixMilli(row.Created).UTC()}
	}
	return accounts, err
}

// Add makes an account.
func (a Accounts) Add(ctx context.Context, by audit.Caller, name string, role Role, password string) error {
	name = NormalizeName(name)
	if !validName(name) {
		return errInvalidName()
	}
	if err := role.check(); err != nil {
		return err
	}
	hash, err := newHash(password)
	if err != nil {
		return err
	}
	return a.write(ctx, by, func(tx *database.Tx) (Change, error) {
		added := Change{Action: Added, Account: name, Role: role}
		_, exists, err := findAccount(ctx, tx, name)
		if err != nil {
			return added, err
		}
		if exists {
			return added, errAccountExists(name)
		}
		const insert = "INSERT INTO transport_account (name, role, password_hash, created_at) VALUES (?, ?, ?, ?)"
		return added, tx.Run(ctx, insert, name, string(role), hash, a.Now().UnixMilli())
	})
}

// SetPassword changes a password, and signs the account out everywhere.
func (a Accounts) SetPassword(ctx context.Context, by audit.Caller, name, password string) error {
	hash, err := newHash(password)
	if err != nil {
		return err
	}
	return a.change(ctx, by, Change{Action: PasswordSet, Account: name}, func(tx *database.Tx, name string) error {
		return tx.Run(ctx, "UPDATE transport_account SET password_hash = ? WHERE name = ?", hash, name)
	})
}

// SetRole changes a role. Sign-ins and tokens have it from their next request.
func (a Accounts) SetRole(ctx context.Context, by audit.Caller, name string, role Role) error {
	if err := role.check(); err != nil {
		return err
	}
	change := Change{Action: RoleSet, Account: name, Role: role}
	return a.change(ctx, by, change, func(tx *database.Tx, name string) error {
		return tx.Run(ctx, "UPDATE transport_account SET role = ? WHERE name = ?", string(role), name)
	})
}

// Remove deletes an account with its tokens, and signs it out everywhere.
func (a Accounts) Remove(ctx context.Context, by audit.Caller, name string) error {
	return a.change(ctx, by, Change{Action: Removed, Account: name}, func(tx *database.Tx, name string) error {
		if err := tx.Run(ctx, "DELETE FROM transport_token WHERE account = ?", name); err != nil {
			return err
		}
		return tx.Run(ctx, "DELETE FROM transport_account WHERE name = ?", name)
	})
}
