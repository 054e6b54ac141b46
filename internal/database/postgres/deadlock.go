package postgres

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
)

// A write can wait for what no plan knows of: a row that a trigger changes, or a unique value that is
// being inserted. So a second connection looks for a deadlock well before the server would, and cancels
// the write. A short lock_timeout would not do, since a trigger's WHEN OTHERS swallows that error.

var _ dialect.DeadlockWatcher = Dialect{}

const (
	watchInterval = 100 * time.Millisecond
	// watchTimeout bounds one look, for which a pooler may have no connection free.
	watchTimeout = time.Second
)

// cancelDeadlockedSQL cancels the statement of a session that waits, by way of others, for itself.
const cancelDeadlockedSQL = `
WITH RECURSIVE blocker (pid) AS (
	SELECT unnest(pg_blocking_pids(%d))
	UNION SELECT unnest(pg_blocking_pids(pid)) FROM blocker
)
SELECT pg_cancel_backend(pid) FROM blocker WHERE pid = %[1]d`

// GiveWay implements dialect.DeadlockWatcher.
func (Dialect) GiveWay(ctx context.Context, db *sqlx.DB, session int, writes func() error) error {
	gaveWay := false
	done := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		for !gaveWay {
			select {
			case <-done:
				return
			case <-time.After(watchInterval):
				gaveWay = cancelIfDeadlocked(ctx, db, session)
			}
		}
	})
	err := func() error {
		defer watching.Wait()
		defer close(done)
		return writes()
	}()
	if gaveWay {
		return dialect.ErrRowsInUse
	}
	return err
}

// Session implements dialect.DeadlockWatcher.
func (Dialect) Session(ctx context.Context, tx *sqlx.Tx) (pid int, err error) {
	err = tx.GetContext(ctx, &pid, "SELECT pg_backend_pid()")
	return pid, err
}

// cancelIfDeadlocked reports whether it has cancelled. If it cannot look, the server's own check remains.
func cancelIfDeadlocked(ctx context.Context, db *sqlx.DB, pid int) bool {
	ctx, cancel := context.WithTimeout(ctx, watchTimeout)
	defer cancel()
	// Without arguments this is one message, so a pooler needs no transaction around it.
	result, err := db.ExecContext(ctx, fmt.Sprintf(cancelDeadlockedSQL, pid))
	if err != nil {
		return false
	}
	cancelled, err := result.RowsAffected()
	return err == nil && cancelled > 0
}
