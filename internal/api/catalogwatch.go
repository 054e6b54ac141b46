package api

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/survey"
	"transport/internal/target"
)

const (
	// FindingsLifetime is how long a look at the data stands for it.
	FindingsLifetime = 15 * time.Minute
	// lookTimeout ends a look that the database keeps waiting.
	lookTimeout = time.Minute
)

// CatalogWatch keeps what `catalog check` finds, for those who only mention it. It looks in the background
// and in a transaction of its own, so that neither a slow look nor a failed one stops anything else.
type CatalogWatch struct {
	DB      *database.DB
	Catalog *catalog.File
	Now     func() time.Time
	Log     *slog.Logger

	mu       sync.Mutex
	findings []survey.Finding
	// begun is when the last look began.
	begun time.Time
	// firstLook is closed once that has ended. It is nil until it begins.
	firstLook chan struct{}
}

// Refresh begins a look, unless one has begun within [FindingsLifetime]. It outlives ctx.
func (w *CatalogWatch) Refresh(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.firstLook != nil && w.Now().Sub(w.begun) < FindingsLifetime {
		return
	}
	w.begun = w.Now()
	ended := make(chan struct{})
	if w.firstLook == nil {
		w.firstLook = ended
	}
	go func() {
		defer close(ended)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookTimeout)
		defer cancel()
		findings, err := CatalogFindings(ctx, w.DB, w.Catalog)
		if err != nil {
			w.Log.WarnContext(ctx, "the catalog could not be checked against the data", "error", err)
			return
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		w.findings = findings
	}()
}

// Findings returns those of the last look that succeeded. It waits for the first look until that is
// as old as patience, so that a slow one does not hold up every caller.
func (w *CatalogWatch) Findings(ctx context.Context, patience time.Duration) []survey.Finding {
	w.Refresh(ctx)
	w.mu.Lock()
	firstLook, left := w.firstLook, patience-w.Now().Sub(w.begun)
	w.mu.Unlock()
	select {
	case <-firstLook:
	case <-time.After(left):
	case <-ctx.Done():
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.findings
}

// CatalogFindings looks once for what `catalog check` finds, in a transaction that only reads.
func CatalogFindings(ctx context.Context, db *database.DB, file *catalog.File) (findings []survey.Finding, err error) {
	// It is called in goroutines of its own, where a panic would end the whole program.
	defer func() {
		if cause := recover(); cause != nil {
			findings, err = nil, fmt.Errorf("panic: %v", cause)
		}
	}()
	err = db.Read(ctx, func(tx *database.Tx) error {
		bound, err := target.Bind(ctx, tx, file)
		if err == nil {
			findings, err = survey.Findings(ctx, tx, bound)
		}
		return err
	})
	return findings, err
}
