package auth

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"transport/internal/audit"
	"transport/internal/database"
	"transport/internal/entity"
)

// Token describes an API token. The token itself is kept only as a hash.
type Token struct {
	ID, Account, Label string
	Created            time.Time
	// Expires is zero for a token that never does.
	Expires time.Time
}

// CreateToken returns a new token of a local account, which cannot be read again later.
// A token with a lifetime of zero never expires.
func (a Accounts) CreateToken(
	ctx context.Context, by audit.Caller, account, label string, lifetime time.Duration,
) (string, error) {
	validLabel := label == "" || validName(label)
	if !validLabel || lifetime < 0 {
		return "", errInvalidTokenSettings()
	}
	id := strings.ToLower(rand.Text()[:8])
	token := "transport_" + id + "_" + rand.Text()
	var expires int64
	if lifetime > 0 {
		expires = a.Now().Add(lifetime).UnixMilli()
	}
	err := a.change(ctx, by, account, "created token "+id+" for", func(tx *database.Tx, owner accountRow) error {
		const insert = "INSERT INTO transport_token (id, token_hash, account, label, created_at, expires_at)" +
			" VALUES (?, ?, ?, ?, ?, ?)"
		return tx.Run(ctx, insert, id, digest(token), owner.Name, label, a.Now().UnixMilli(), expires)
	})
	if err != nil {
		return "", err
	}
	return token, nil
}

// tokenRow is a row of transport_token, without the hash.
type tokenRow struct {
	ID      string
	Account string
	Label   string
	Created int64 `db:"created_at"`
	Expires int64 `db:"expires_at"`
}

// Tokens returns the tokens by account.
func (a Accounts) Tokens(ctx context.Context) ([]Token, error) {
	const query = "SELECT id, account, label, created_at, expires_at FROM transport_token ORDER BY account, created_at"
	rows, err := database.All[tokenRow](ctx, a.DB, query)
	tokens := make([]Token, len(rows))
	for i, row := range rows {
		tokens[i] = Token{
			ID:      row.ID,
			Account: row.Account,
			Label:   row.Label,
			Created: time.UnixMilli(row.Created).UTC(),
		}
		if row.Expires > 0 {
			tokens[i].Expires = time.UnixMilli(row.Expires).UTC()
		}
	}
	return tokens, err
}

// RevokeToken ends a token at once.
func (a Accounts) RevokeToken(ctx context.Context, by audit.Caller, id string) error {
	const query = "SELECT account FROM transport_token WHERE id = ?"
	account, found, err := database.One[string](ctx, a.DB, query, entity.Visible(id))
	if err != nil {
		return err
	}
	if !found {
		return errUnknownTokenID()
	}
	return a.change(ctx, by, account, "revoked token "+id+" of", func(tx *database.Tx, _ accountRow) error {
		return tx.Run(ctx, "DELETE FROM transport_token WHERE id = ?", id)
	})
}

// ByToken returns a token's account with the role that it has now.
func (a Accounts) ByToken(ctx context.Context, token string) (User, error) {
	const query = `SELECT a.name, a.role FROM transport_token t JOIN transport_account a ON a.name = t.account
		WHERE t.token_hash = ? AND (t.expires_at = 0 OR t.expires_at > ?)`
	user, found, err := database.One[User](ctx, a.DB, query, digest(token), a.Now().UnixMilli())
	if err == nil && !found {
		return User{}, errTokenRefused()
	}
	return user, err
}
