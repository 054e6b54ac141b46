package unlock

import (
	"context"
	"time"

	"transport/internal/database"
)

// Window stores when clients made attempts.
type Window interface {
	// Since returns a client's attempts after a time, oldest first.
	Since(ctx context.Context, client string, after time.Time) ([]time.Time, error)
	// Record adds a client's attempt.
	Record(ctx context.Context, client string, at time.Time) error
	// Forget removes a client's attempt.
	Forget(ctx context.Context, client string, at time.Time) error
	// Prune removes at most limit attempts made before a time.
	Prune(ctx context.Context, before time.Time, limit int) error
}

// The tables of attempts.
const (
	UnlockAttempts = "transport_bundle_unlock_attempt"
	SignInAttempts = "transport_sign_in_attempt"
)

// Table is a Window in the database that all nodes share.
type Table struct {
	DB   *database.DB
	Name string
}

// Since implements Window.
func (t Table) Since(ctx context.Context, client string, after time.Time) ([]time.Time, error) {
	query := "SELECT attempted_at FROM " + t.Name + " WHERE client = ? AND attempted_at > ? ORDER BY attempted_at"
	millis, err := database.All[int64](ctx, t.DB, query, client, after.UnixMilli())
	times := make([]time.Time, len(millis))
	for i, at := range millis {
		times[i] = time.UnixMilli(at)
	}
	return times, err
}

// Record implements Window.
func (t Table) Record(ctx context.Context, client string, at time.Time) error {
	return t.DB.Run(ctx, "INSERT INTO "+t.Name+" (client, attempted_at) VALUES (?, ?)", client, at.UnixMilli())
}

// Forget implements Window.
func (t Table) Forget(ctx context.Context, client string, at time.Time) error {
	return t.DB.DeleteSome(ctx, t.Name, "client = ? AND attempted_at = ?", 1, client, at.UnixMilli())
}

// Prune implements Window.
func (t Table) Prune(ctx context.Context, before time.Time, limit int) error {
	return t.DB.DeleteSome(ctx, t.Name, "attempted_at < ?", limit, before.UnixMilli())
}
