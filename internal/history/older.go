package history

import (
	"context"
	"strings"
	"time"

	"transport/internal/bundle"
	"transport/internal/entity"
)

// NewerImport returns the import that brought the newest bundle from a bundle's source, if that is
// newer than this one and the import has not been undone. Otherwise it returns nil.
func (l *Ledger) NewerImport(ctx context.Context, content *bundle.Content) (*Import, error) {
	// A folder has no time, and neither has the bundle that is packed from it.
	if l.empty || content.ExportTime().IsZero() {
		return nil, nil
	}
	source := entity.Visible(content.Manifest.Environment)
	imports, err := readImports(ctx, l.tx, selectImports+"i.undoes = 0 AND i.source = ? ORDER BY i.id", source)
	if err != nil {
		return nil, err
	}
	var newest *Import
	latest := content.ExportTime()
	for i, past := range imports {
		// The database may hold names equal that differ in their letter case.
		sameOrigin := past.Source == source && strings.EqualFold(past.Catalog, content.Manifest.Catalog)
		if sameOrigin && past.UndoneBy == 0 && isCertainlyLater(past.Exported, latest) {
			newest, latest = &imports[i], past.Exported
		}
	}
	return newest, nil
}

// isCertainlyLater allows for the bundles of release 1, whose time has no fraction of a second.
func isCertainlyLater(one, other time.Time) bool {
	if other.Nanosecond() == 0 {
		one = one.Truncate(time.Second)
	}
	return one.After(other)
}
