// Package folder keeps a bundle's content as YAML files that people review and edit: transport.yaml, and one
// file for each entity. It holds no secret, no time and no author.
package folder

import "os"

// Format is the newest version of the folder's form. It is counted apart from a bundle's, which depends on
// the rows that there are.
const Format = 1

const (
	outlineFile = "transport.yaml"
	// stagingFolder holds an export's files until all of them are written. While it exists, the others may be
	// a mixture of two exports.
	stagingFolder = ".transport-export"
)

// Is reports whether a path names a folder, and so no bundle file.
func Is(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// release closes a folder's handle, through which nothing is left to write.
func release(root *os.Root) { _ = root.Close() }
