package kit

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"
)

const dataVariable = "TRANSPORT_TEST_DATA"

// DataFolder returns the folder that has "grid" and "real", which hold other projects' data.
// A relative path starts at the repository, since each package's tests run in a folder of their own.
func DataFolder() string {
	folder := cmp.Or(os.Getenv(dataVariable), filepath.Join("..", "shared"))
	if filepath.IsAbs(folder) {
		return folder
	}
	return Root(folder)
}

// Data returns a path within [DataFolder]. A test that lacks it is skipped, or fails in CI.
func Data(t testing.TB, path ...string) string {
	t.Helper()
	whole := filepath.Join(DataFolder(), filepath.Join(path...))
	if _, err := os.Stat(whole); err != nil {
		Missing(t, whole+"; set "+dataVariable+" to the folder that has grid and real, as docs/testing.md describes")
	}
	return whole
}
