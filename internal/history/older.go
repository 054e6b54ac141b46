package history

import (
	"context"
	"strings"

	"transport/internal/bundle"
	"transport/internal/entity"
)

// NewerImport returns the import that brought the newest bundle from a manifest's source, if that
// bundle is newer than the manifest's and the import has not been undone. Otherwise it returns nil.
func (l *Ledger) NewerImport(ctx context.Context, manifest bundle.Manifest) (*Import, error) {
	if l.empty {
		return nil, nil
	}
	source := entity.Visible(manifest.Environment)
	imports, err := readImports(ctx, l.tx, selectImports+"i.undoes = 0 AND i.source = ? ORDER BY i.id", source)
	if err != nil {
		return nil, err
	}
	// An export's time counts whole seconds. Within one, the bundle that was imported first is taken to be older.
	firstImported := map[string]int64{}
	var newest *Import
	for i, past := range imports {
		if past.Source != source || !strings.EqualFold(past.Catalog, manifest.Catalog) {
			continue
		}
		if firstImported[past.ContentHash] == 0 {
			firstImported[past.ContentHash] = past.ID
		}
		ours := firstImported[manifest.ContentHash]
		cameLater := ours != 0 && firstImported[past.ContentHash] > ours
		newer := past.Exported.After(manifest.Created) || past.Exported.Equal(manifest.Created) && cameLater
		if newer && past.UndoneBy == 0 && (newest == nil || past.Exported.After(newest.Exported)) {
			newest = &imports[i]
		}
	}
	return newest, nil
}
