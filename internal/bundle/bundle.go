// Package bundle is the file format: a ZIP of a manifest in clear and the
// entities, compressed and usually encrypted.
package bundle

import (
	"maps"
	"time"

	"transport/internal/entity"
	"transport/internal/fault"
)

// Format is the version of the format that this release writes.
const Format = 1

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
	Counts      map[string]int `json:"counts"` // rows by table
	ContentHash string         `json:"content_hash,omitempty"`
}

// agrees compares all but the hash, which the content cannot hold of itself.
func (m Manifest) agrees(other Manifest) bool {
	return m.Format == other.Format && m.Catalog == other.Catalog && m.Environment == other.Environment &&
		m.Author == other.Author && m.Created.Equal(other.Created) && m.Secrets == other.Secrets && maps.Equal(m.Counts, other.Counts)
}

// Content is what a bundle holds once it is unlocked.
type Content struct {
	Manifest Manifest
	entity.Snapshot
}

// Size measures a bundle, or limits one.
type Size struct {
	Bundle  int64 // bytes of the file
	Content int64 // bytes of the content once unpacked
	Line    int64 // bytes of one entity
	Rows    int64
	Nesting int64 // levels of ownership, or of references within one key
}

// DefaultLimits are above what a large plant needs.
var DefaultLimits = Size{Bundle: 100 << 20, Content: 512 << 20, Line: 64 << 20, Rows: 2_000_000, Nesting: 4000}

// Within returns a fault that names the first limit that s passes, or nil.
func (s Size) Within(limits Size) error {
	passed := func(what string, limit int64, unit, flag string) error {
		return fault.New(fault.TooLarge, "%s is over the limit of %s %s. Export less at a time, or raise --%s where it is imported.", what, entity.Number(int(limit)), unit, flag)
	}
	switch {
	case s.Bundle > limits.Bundle:
		return passed("The bundle", limits.Bundle>>20, "MiB", "max-bundle-mib")
	case s.Content > limits.Content:
		return passed("The bundle's unpacked content", limits.Content>>20, "MiB", "max-content-mib")
	case s.Line > limits.Line:
		return passed("One entity of the bundle", limits.Line>>20, "MiB", "max-entity-mib")
	case s.Rows > limits.Rows:
		return passed("The bundle", limits.Rows, "rows", "max-rows")
	case s.Nesting > limits.Nesting:
		return passed("A tree in the bundle", limits.Nesting, "levels", "max-nesting")
	}
	return nil
}

func damaged(why string) *fault.Error {
	return fault.New(fault.BadBundle, "The bundle is damaged: %s. Copy it again from its source, or export a new one.", why)
}
