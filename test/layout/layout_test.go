// Package layout holds the repository to what its manual says of it.
package layout

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"transport/migrations"
	"transport/test/kit"
)

func TestImportsRunDownTheListInTheArchitecturePage(t *testing.T) {
	var order []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(.*?)` \\|").FindAllStringSubmatch(string(kit.Read(t, kit.Root("docs", "architecture.md"))), -1) {
		order = append(order, strings.Split(row[1], "`, `")...)
	}
	rank := func(path string) int {
		name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(path, "transport/"), "internal/"), "/")
		at := slices.Index(order, name)
		kit.Equal(t, "the page lists "+path, at >= 0, true)
		return at
	}
	list, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "transport/internal/cli").Output()
	kit.Check(t, err)
	for line := range strings.Lines(string(list)) {
		paths := slices.DeleteFunc(strings.Fields(line), func(path string) bool { return !strings.HasPrefix(path, "transport/") })
		for _, imported := range paths {
			if rank(imported) < rank(paths[0]) {
				t.Errorf("%s imports %s, which is above it", paths[0], imported)
			}
		}
	}
}

// A new migration adds a line to the file. No line ever changes.
func TestNoMigrationIsEdited(t *testing.T) {
	var sums strings.Builder
	kit.Check(t, fs.WalkDir(migrations.Files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			data, err := migrations.Files.ReadFile(path)
			kit.Check(t, err)
			fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(data), path)
		}
		return err
	}))
	kit.Golden(t, "migrations.sha256", sums.String())
}
