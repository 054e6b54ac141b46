// Package static holds what browsers load besides pages.
package static

import (
	"crypto/sha256"
	"embed"
	"fmt"
)

// Files has htmx 2.0.11 with its licence, the stylesheet, the scripts and the icon.
//
//go:embed *.js *.css *.svg *.txt
var Files embed.FS

// URL returns the address of one of Files, which changes whenever the file does.
func URL(name string) string {
	content, _ := Files.ReadFile(name) // The address of a file that is not there leads to no file either.
	return fmt.Sprintf("/static/%s?v=%.6x", name, sha256.Sum256(content))
}
