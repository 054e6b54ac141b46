package auth

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"transport/internal/audit"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/fault"
)

// Token describes an API token. The token itself is kept only as a hash.
type Token struct {
	ID, Account, Label string
	Created            time.Time
	Expires            time.Time // zero for never
}

// CreateToken returns a new token of a local account, this once. A lifetime of
// zero is for ever.
func (a Accounts) CreateToken(ctx context.Context, by audit.Caller, account, label string, lifetime time.Duration) (string, error) {
	if label != "" && !validName(label) || lifetime < 0 {
		return "", fault.New(fault.Usage, "A token's label has at most 100 printable characters, and its lifetime is not negative. Correct it.")
	}
	id, expires := strings.ToLower(rand.Text()[:8]), int64(0)
	token := "transport_" + id + "_" + rand.Text()
	if lifetime > 0 {
		expires = a.Now().Add(lifetime).UnixMilli()
	}
	err := a.change(ctx, by, account, "created token "+id+" for", func(tx *database.Tx, owner accountRow) error {
		return tx.Run(ctx, "INSERT INTO transport_token (id, token_hash, account, label, created_at, expires_at) VALUES (?, ?, ?, ?, ?, ?)",
			id, digest(token), owner.Name, label, a.Now().UnixMilli(), expires)
	})
	if err != nil {
		return "", err
	}
	return token, nil
}

// Tokens returns the tokens by account.
func (a Accounts) Tokens(ctx context.Context) ([]Token, error) {
	rows, err := database.All[struct {
		ID, Account, Label string
		Created            int64 `db:"created_at"`
		Expires            int64 `db:"expires_at"`
	}](ctx, a.DB, "SELECT id, account, label, created_at, expires_at FROM transport_token ORDER BY account, created_at")
	tokens := make([]Token, len(rows))
	for i, r := range rows {
		if tokens[i] = (Token{ID: r.ID, Account: r.Account, Label: r.Label, Created: time.UnixMilli(r.Created).UTC()}); r.Expires > 0 {
			tokens[i].Expires = time.UnixMilli(r.Expires).UTC()
		}
	}
	return tokens, err
}

// RevokeToken ends a token at once.
func (a Accounts) RevokeToken(ctx context.Context, by audit.Caller, id string) error {
	account, found, err := database.One[string](ctx, a.DB, "SELECT account FROM transport_token WHERE id = ?", entity.Visible(id))
	if err != nil {
		return err
	}
	if !found {
		return fault.New(fault.NotFound, "There is no such token. Take its id from the list of tokens.")
	}
	return a.change(ctx, by, account, "revoked token "+id+" of", func(tx *database.Tx, _ accountRow) error {
		return tx.Run(ctx, "DELETE FROM transport_token WHERE id = ?", id)
	})
}

// ByToken returns a token's account with the role that it has now.
func (a Accounts) ByToken(ctx context.Context, token string) (User, error) {
	user, found, err := database.One[User](ctx, a.DB, `SELECT a.name, a.role FROM transport_token t JOIN transport_account a ON a.name = t.account
		WHERE t.token_hash = ? AND (t.expires_at = 0 OR t.expires_at > ?)`, digest(token), a.Now().UnixMilli())
	if err == nil && !found {
		err = fault.New(fault.Unauthenticated, "The API token is missing, unknown, expired or revoked. Have an administrator create one, and send it as a bearer token.")
	}
	return user, err
}
