// Package layout holds the repository to what its manual says of it.
package layout

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"transport/migrations"
	"transport/test/kit"
)

// dependencies lists packages with all that they link, one on a line.
func dependencies(t *testing.T, args ...string) string {
	t.Helper()
	list, err := exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps"}, args...)...).Output()
	kit.Check(t, err)
	return string(list)
}

func TestImportsRunDownTheListInTheArchitecturePage(t *testing.T) {
	page := string(kit.Read(t, kit.Root("docs", "architecture.md")))
	_, section, _ := strings.Cut(page, "\n## Packages\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var order []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(.*?)` \\|").FindAllStringSubmatch(section, -1) {
		order = append(order, strings.Split(row[1], "`, `")...)
	}
	rank := func(path string) int {
		name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(path, "transport/"), "internal/"), "/")
		at := slices.Index(order, name)
		kit.Equal(t, "the page lists "+path, at >= 0, true)
		return at
	}
	isForeign := func(path string) bool { return !strings.HasPrefix(path, "transport/") }
	list := dependencies(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "transport/internal/cli")
	for line := range strings.Lines(list) {
		paths := slices.DeleteFunc(strings.Fields(line), isForeign)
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

func TestThePlannerAndTheCatalogLinkNoDatabaseDriver(t *testing.T) {
	list := dependencies(t, "transport/internal/planner", "transport/internal/undo", "transport/internal/catalog")
	kit.Has(t, list, "transport/internal/plan\n")
	// Every driver registers itself with database/sql.
	kit.Lacks(t, list, "database/sql\n", "transport/internal/database")
}

// The linter holds Go files to the same limit, and reads none of these.
func TestNoLineOfATemplateOrScriptIsTooLong(t *testing.T) {
	const mostColumns = 120
	for _, pattern := range []string{"views/*.templ", "static/*.css", "static/[^h]*.js"} {
		paths, err := filepath.Glob(kit.Root(pattern))
		kit.Check(t, err)
		kit.Equal(t, "there are files like "+pattern, len(paths) > 0, true)
		for _, path := range paths {
			for i, line := range strings.Split(string(kit.Read(t, path)), "\n") {
				if columns := utf8.RuneCountInString(strings.ReplaceAll(line, "\t", "    ")); columns > mostColumns {
					t.Errorf("%s:%d has %d columns", filepath.Base(path), i+1, columns)
				}
			}
		}
	}
}

func TestEveryKindOfBlockerIsDocumented(t *testing.T) {
	code := string(kit.Read(t, kit.Root("internal", "plan", "blocker.go")))
	kinds := regexp.MustCompile(`BlockerKind = "(\w+)"`).FindAllStringSubmatch(code, -1)
	kit.Equal(t, "kinds were found", len(kinds) > 0, true)
	for _, kind := range kinds {
		kit.Has(t, string(kit.Read(t, kit.Root("docs", "importing.md"))), "`"+kind[1]+"`")
		kit.Has(t, string(kit.Read(t, kit.Root("internal", "api", "openapi.yaml"))), kind[1])
	}
}
