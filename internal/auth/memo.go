package auth

import (
	"context"
	"time"

	"transport/internal/database"
)

// memo names a short-lived record that all nodes share. Memos are rows of the browser sessions' table,
// and are pruned with those. A memo's name has a space, so it is never the hash of a cookie.
type memo string

func memoOf(kind, subject string) memo { return memo(kind + " " + digest(subject)) }

func (m memo) read(ctx context.Context, q database.Querier, now time.Time) (data []byte, found bool, err error) {
	const query = "SELECT data FROM transport_browser_session WHERE token_hash = ? AND expires_at > ?"
	return database.One[[]byte](ctx, q, query, string(m), now.UnixMilli())
}

// write stores a memo. The database refuses it while an earlier one of its name has not expired.
func (m memo) write(ctx context.Context, q database.Querier, data []byte, now, expires time.Time) error {
	const remove = "DELETE FROM transport_browser_session WHERE token_hash = ? AND expires_at <= ?"
	if err := q.Run(ctx, remove, string(m), now.UnixMilli()); err != nil {
		return err
	}
	const insert = "INSERT INTO transport_browser_session (token_hash, data, expires_at) VALUES (?, ?, ?)"
	return q.Run(ctx, insert, string(m), data, expires.UnixMilli())
}
