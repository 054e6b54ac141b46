package importer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"

	"transport/internal/audit"
	"transport/internal/database"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/internal/target"
)

// UnlockAndPlan is [Importer.Unlock], then [Importer.Plan]. While a large bundle is
// being opened, it reads the tables of which the manifest says that most is needed.
func (im *Importer) UnlockAndPlan(ctx context.Context, c audit.Caller, s *importsession.Session, passphrase string, choices plan.Choices) error {
	if s.File == nil || !slices.ContainsFunc(slices.Collect(maps.Values(s.File.Manifest.Counts)), target.Large) {
		if err := im.Unlock(ctx, c, s, passphrase); err != nil {
			return err
		}
		return im.Plan(ctx, s, choices)
	}
	reading, refused := context.WithCancel(ctx)
	defer refused()
	var unlocking sync.WaitGroup
	var locked error
	unlocking.Go(func() {
		defer func() {
			if cause := recover(); cause != nil {
				locked = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
			if locked != nil {
				refused()
			}
		}()
		locked = im.Unlock(ctx, c, s, passphrase)
	})
	defer unlocking.Wait()
	err := im.DB.Read(reading, func(tx *database.Tx) error {
		return im.keepPlan(reading, tx, s, choices, func(reader *target.Reader) error {
			err := reader.Ahead(reading, s.File.Manifest.Counts)
			unlocking.Wait()
			return cmp.Or(locked, err)
		})
	})
	unlocking.Wait()
	return cmp.Or(locked, err)
}
