package bundle

import "math"

const mebibyte = 1 << 20

func inMiB(bytes int64) int64 { return bytes >> 20 }

// Size measures a bundle, or limits one.
type Size struct {
	// Bundle counts the bytes of the file.
	Bundle int64
	// Content counts the bytes of the content once it is unpacked.
	Content int64
	// Line counts the bytes of one entity.
	Line int64
	Rows int64
	// Nesting counts the levels of ownership, or of references within one key.
	Nesting int64
}

// DefaultLimits are above what a large plant needs.
var DefaultLimits = Size{
	Bundle:  100 * mebibyte,
	Content: 512 * mebibyte,
	Line:    64 * mebibyte,
	Rows:    2_000_000,
	Nesting: 4000,
}

// NoLimits is for what Transport has made itself, which must open whatever its size.
var NoLimits = Size{
	Bundle:  math.MaxInt64 - 1,
	Content: math.MaxInt64,
	Line:    math.MaxInt64,
	Rows:    math.MaxInt64,
	Nesting: math.MaxInt64,
}

// CheckLimits returns a fault that names the first limit that s exceeds, or nil.
func (s Size) CheckLimits(limits Size) error {
	switch {
	case s.Bundle > limits.Bundle:
		return overLimit("The bundle", inMiB(limits.Bundle), "MiB", "max-bundle-mib")
	case s.Content > limits.Content:
		return overLimit("The bundle's unpacked content", inMiB(limits.Content), "MiB", "max-content-mib")
	case s.Line > limits.Line:
		return overLimit("One entity of the bundle", inMiB(limits.Line), "MiB", "max-entity-mib")
	case s.Rows > limits.Rows:
		return overLimit("The bundle", limits.Rows, "rows", "max-rows")
	case s.Nesting > limits.Nesting:
		return overLimit("A tree in the bundle", limits.Nesting, "levels", "max-nesting")
	}
	return nil
}
