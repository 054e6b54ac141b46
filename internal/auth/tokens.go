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
	created := Change{Action: TokenCreated, Account: account, TokenID: newTokenID(), Label: label}
	token := spellToken(created.TokenID, rand.Text())
	if err := a.storeToken(ctx, by, created, token, lifetime); err != nil {
		return "", err
	}
	return token, nil
}

// CreateOwnToken creates a token for a form's sender, and refuses a form that names any other account.
// [Accounts.TokenOf] gives the token for the form's receipt.
func (a Accounts) CreateOwnToken(
	ctx context.Context, by audit.Caller, form Form, account, label string, lifetime time.Duration,
) error {
	if form.Sender.FromDirectory {
		return errDirectoryUserHasNoTokens()
	}
	if !form.Sender.Owns(account) {
		return errTokenOfAnother(form.Sender.Name, account)
	}
	created := Change{Action: TokenCreated, Account: account, TokenID: newTokenID(), Label: label, Seed: rand.Text()}
	return a.For(form).storeToken(ctx, by, created, form.Browser.token(created), lifetime)
}

// TokenShownFor is how long a browser can see a token that it created. The server cannot tell which of
// its answers a browser has shown, so each one must have the token for a while.
const TokenShownFor = 2 * time.Minute

// TokenOf returns the token that a browser has just created. It is empty once that was too long
// ago, or the token no longer works.
func (a Accounts) TokenOf(ctx context.Context, browser Browser, created Change) (string, error) {
	if created.Action != TokenCreated || a.Now().Sub(created.Time) > TokenShownFor {
		return "", nil
	}
	token := browser.token(created)
	const query = "SELECT id FROM transport_token WHERE token_hash = ?"
	if _, works, err := database.One[string](ctx, a.DB, query, digest(token)); err != nil || !works {
		return "", err
	}
	return token, nil
}

func (b Browser) token(created Change) string {
	return spellToken(created.TokenID, b.derive("token", created.Seed))
}

func newTokenID() string { return strings.ToLower(rand.Text()[:8]) }

func spellToken(id, secret string) string { return "transport_" + id + "_" + secret }

// IDOfToken returns the id by which a token is listed and revoked.
func IDOfToken(token string) string {
	id, _, _ := strings.Cut(strings.TrimPrefix(token, "transport_"), "_")
	return id
}

func (a Accounts) storeToken(
	ctx context.Context, by audit.Caller, created Change, token string, lifetime time.Duration,
) error {
	validLabel := created.Label == "" || validName(created.Label)
	if !validLabel || lifetime < 0 {
		return errInvalidTokenSettings()
	}
	var expires int64
	if lifetime > 0 {
		expires = a.Now().Add(lifetime).UnixMilli()
	}
	return a.change(ctx, by, created, func(tx *database.Tx, owner string) error {
		const insert = "INSERT INTO transport_token (id, token_hash, account, label, created_at, expires_at)" +
			" VALUES (?, ?, ?, ?, ?, ?)"
		return tx.Run(ctx, insert, created.TokenID, digest(token), owner, created.Label, a.Now().UnixMilli(), expires)
	})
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
	return a.write(ctx, by, func(tx *database.Tx) (Change, error) {
		const query = "SELECT id, account, label FROM transport_token WHERE id = ?"
		token, found, err := database.One[tokenRow](ctx, tx, query, entity.Visible(id))
		if err != nil {
			return Change{}, err
		}
		if !found {
			return Change{}, errUnknownTokenID()
		}
		revoked := Change{Action: TokenRevoked, Account: token.Account, TokenID: token.ID, Label: token.Label}
		return revoked, tx.Run(ctx, "DELETE FROM transport_token WHERE id = ?", token.ID)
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
