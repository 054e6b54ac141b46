// Package auth says who a user is and what they may do: local accounts, a
// directory, sign-ins, API tokens and the store of browser sessions.
package auth

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"transport/internal/audit"
	"transport/internal/database"
	"transport/internal/entity"
)

// Role is what an account may do.
type Role string

// The roles. A viewer reads history and configuration.
const (
	Admin  Role = "admin"
	Viewer Role = "viewer"
)

// User is whoever makes a request.
type User struct {
	Name string
	Role Role
}

// Account is a local account.
type Account struct {
	User
	Created time.Time
}

// Accounts manages the local accounts and their tokens.
type Accounts struct {
	DB  *database.DB
	Now func() time.Time
}

// NormalizeName returns a name as it is stored, so that its letter case never counts.
func NormalizeName(name string) string {
	return strings.ToLower(norm.NFC.String(strings.TrimSpace(name)))
}

func validName(name string) bool {
	return name != "" && utf8.RuneCountInString(name) <= 100 && entity.Visible(name) == name
}

func (r Role) check() error {
	if r != Admin && r != Viewer {
		return errUnknownRole(r)
	}
	return nil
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
	return a.DB.Write(ctx, func(tx *database.Tx) error {
		_, exists, err := findAccount(ctx, tx, name)
		if err != nil {
			return err
		}
		if exists {
			return errAccountExists(name)
		}
		const insert = "INSERT INTO transport_account (name, role, password_hash, created_at) VALUES (?, ?, ?, ?)"
		if err := tx.Run(ctx, insert, name, string(role), hash, a.Now().UnixMilli()); err != nil {
			return err
		}
		detail := fmt.Sprintf("added %s as %s", name, role)
		return audit.Record(ctx, tx, by.Event(a.Now(), audit.AccountChanged, detail))
	})
}

// accountChange runs statements about one account, given its row from before the change.
type accountChange func(tx *database.Tx, was accountRow) error

// change runs work under the lock that all nodes share, so that two changes cannot each
// remove the other administrator. The audit trail gets action, followed by the account's name.
func (a Accounts) change(ctx context.Context, by audit.Caller, name, action string, work accountChange) error {
	return a.DB.Write(ctx, func(tx *database.Tx) error {
		was, exists, err := findAccount(ctx, tx, NormalizeName(name))
		if err != nil {
			return err
		}
		if !exists {
			return errUnknownAccount(name)
		}
		if err := work(tx, was); err != nil {
			return err
		}
		const countByRole = "SELECT COUNT(*) FROM transport_account WHERE role = ?"
		admins, _, err := database.One[int](ctx, tx, countByRole, string(Admin))
		if err != nil {
			return err
		}
		if admins == 0 && was.Role == Admin {
			return errLastAdmin(was.Name)
		}
		return audit.Record(ctx, tx, by.Event(a.Now(), audit.AccountChanged, action+" "+was.Name))
	})
}

// SetPassword changes a password, and signs the account out everywhere.
func (a Accounts) SetPassword(ctx context.Context, by audit.Caller, name, password string) error {
	hash, err := newHash(password)
	if err != nil {
		return err
	}
	return a.change(ctx, by, name, "changed the password of", func(tx *database.Tx, was accountRow) error {
		return tx.Run(ctx, "UPDATE transport_account SET password_hash = ? WHERE name = ?", hash, was.Name)
	})
}

// SetRole changes a role. Sign-ins and tokens have it from their next request.
func (a Accounts) SetRole(ctx context.Context, by audit.Caller, name string, role Role) error {
	if err := role.check(); err != nil {
		return err
	}
	return a.change(ctx, by, name, "gave the role "+string(role)+" to", func(tx *database.Tx, was accountRow) error {
		return tx.Run(ctx, "UPDATE transport_account SET role = ? WHERE name = ?", string(role), was.Name)
	})
}

// Remove deletes an account with its tokens, and signs it out everywhere.
func (a Accounts) Remove(ctx context.Context, by audit.Caller, name string) error {
	return a.change(ctx, by, name, "removed", func(tx *database.Tx, was accountRow) error {
		if err := tx.Run(ctx, "DELETE FROM transport_token WHERE account = ?", was.Name); err != nil {
			return err
		}
		return tx.Run(ctx, "DELETE FROM transport_account WHERE name = ?", was.Name)
	})
}
