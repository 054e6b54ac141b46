// Package static holds what browsers load besides pages.
package static

import "embed"

// Files has htmx 2.0.11 with its licence, the stylesheet, the scripts and the icon.
//
//go:embed *.js *.css *.svg *.txt
var Files embed.FS
