package auth

import (
	"context"
	"time"

	"transport/internal/database"
)

// SessionStore keeps scs's browser sessions in the database that all nodes share.
// It keeps tokens as hashes, so that a backup holds no usable cookie.
type SessionStore struct {
	DB *database.DB
}

// Find implements scs.Store.
func (s SessionStore) Find(token string) ([]byte, bool, error) {
	const query = "SELECT data FROM transport_browser_session WHERE token_hash = ? AND expires_at > ?"
	return database.One[[]byte](context.Background(), s.DB, query, digest(token), time.Now().UnixMilli())
}

// Commit implements scs.Store.
func (s SessionStore) Commit(token string, data []byte, expiry time.Time) error {
	ctx := context.Background()
	const update = "UPDATE transport_browser_session SET data = ?, expires_at = ? WHERE token_hash = ?"
	changed, err := s.DB.RunAndCount(ctx, update, data, expiry.UnixMilli(), digest(token))
	if err != nil || changed > 0 {
		return err
	}
	const insert = "INSERT INTO transport_browser_session (token_hash, data, expires_at) VALUES (?, ?, ?)"
	return s.DB.Run(ctx, insert, digest(token), data, expiry.UnixMilli())
}

// Delete implements scs.Store.
func (s SessionStore) Delete(token string) error {
	return s.DB.Run(context.Background(), "DELETE FROM transport_browser_session WHERE token_hash = ?", digest(token))
}
