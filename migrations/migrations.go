// Package migrations holds the SQL that makes Transport's tables, in a folder for
// each dialect. A released file is never edited.
//
// Each file is one block of statements, so that it can be wrapped whole into a
// script. SQLite cannot skip a block, so its statements must be safe to repeat.
package migrations

import "embed"

// Files has DIALECT/*.sql for Transport's own tables, and DIALECT/plant/*.sql for
// those of the built-in catalog.
//
//go:embed sqlite postgres sqlserver
var Files embed.FS
