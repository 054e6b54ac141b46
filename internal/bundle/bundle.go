// Package bundle is the file format: a ZIP of a manifest in clear and the
// entities, compressed and usually encrypted.
package bundle

import (
	"maps"
	"time"

	"transport/internal/entity"
)

// Format is the newest version of the format. A bundle has the oldest that can say all it needs to.
const Format = 2

// The names of the entries in the ZIP archive.
const (
	manifestEntry  = "manifest.json"
	plainEntry     = "content.jsonl.gz"
	encryptedEntry = plainEntry + ".age"
)

// Manifest is what a bundle tells before it is unlocked. It names no entity.
type Manifest struct {
	Format      int            `json:"format"`
	Catalog     string         `json:"catalog"`
	Environment string         `json:"environment"`
	Author      string         `json:"author"`
	Created     time.Time      `json:"created"`
	Secrets     bool           `json:"secrets"`
	Counts      map[string]int `json:"counts"` // It counts the rows of each table.
	ContentHash string         `json:"content_hash,omitempty"`
}

// agrees compares two manifests but for the hash. The content repeats the manifest, and cannot
// hold a hash of itself.
func (m Manifest) agrees(other Manifest) bool {
	return m.Format == other.Format &&
		m.Catalog == other.Catalog &&
		m.Environment == other.Environment &&
		m.Author == other.Author &&
		m.Created.Equal(other.Created) &&
		m.Secrets == other.Secrets &&
		maps.Equal(m.Counts, other.Counts)
}

// IsOfFolder reports whether the bundle was packed from a folder.
func (m Manifest) IsOfFolder() bool { return m.Created.IsZero() }

// Made says when and by whom the bundle was exported, with its time as spell writes it.
func (m Manifest) Made(spell func(time.Time) string) string {
	if m.IsOfFolder() {
		return "As a folder, which records no time or author"
	}
	return spell(m.Created) + " by " + m.Author
}

// Content is what a bundle holds once it is unlocked.
type Content struct {
	Manifest Manifest
	// Exported is the manifest's time with its fraction of a second. The bundles of release 1 lack it.
	Exported time.Time
	entity.Snapshot
}

// ExportTime returns when the bundle was made, as exactly as it says.
func (c *Content) ExportTime() time.Time {
	if c.Exported.IsZero() {
		return c.Manifest.Created
	}
	return c.Exported
}
