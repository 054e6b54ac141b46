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
	return database.One[[]byte](context.Background(), s.DB, "SELECT data FROM transport_browser_session WHERE token_hash = ? AND expires_at > ?", digest(token), time.Now().UnixMilli())
}

// Commit implements scs.Store.
func (s SessionStore) Commit(token string, data []byte, expiry time.Time) error {
	ctx := context.Background()
	n, err := s.DB.Changed(ctx, "UPDATE transport_browser_session SET data = ?, expires_at = ? WHERE token_hash = ?", data, expiry.UnixMilli(), digest(token))
	if err != nil || n > 0 {
		return err
	}
	return s.DB.Run(ctx, "INSERT INTO transport_browser_session (token_hash, data, expires_at) VALUES (?, ?, ?)", digest(token), data, expiry.UnixMilli())
}

// Delete implements scs.Store.
func (s SessionStore) Delete(token string) error {
	return s.DB.Run(context.Background(), "DELETE FROM transport_browser_session WHERE token_hash = ?", digest(token))
}
