package kit

import (
	"context"
	"flag"
	"os"
	"runtime"
	"strconv"
	"sync"
	"testing"
)

// mostTestsAtOnce keeps a large machine from running out of PostgreSQL's connections, or of memory for browsers.
const mostTestsAtOnce = 4

// shared holds what the tests of one package start once and use together.
var shared struct {
	sync.Mutex
	cluster *Cluster
	// browsers has the browser of each running test that has opened a tab.
	browsers     map[testing.TB]context.Context
	idleBrowsers []context.Context
	cleanup      []func()
}

// Main runs a package's tests, then stops what they shared.
func Main(m *testing.M) {
	atOnce := min(runtime.GOMAXPROCS(0), mostTestsAtOnce)
	if os.Getenv(sqlServerVariable) != "" {
		// SQL Server may refuse to make two databases at once, and it is not the tests' own to load.
		atOnce = 1
	}
	SetDefault("test.parallel", strconv.Itoa(atOnce))
	code := m.Run()
	for _, clean := range shared.cleanup {
		clean()
	}
	os.Exit(code)
}

// SetDefault sets a flag for a TestMain. The command line is read later, so it still has the last word.
func SetDefault(name, value string) {
	if err := flag.Set(name, value); err != nil {
		panic(err)
	}
}

// SharedDir returns a temporary folder that lasts until the package's tests have ended.
func SharedDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "transport-shared-")
	Check(t, err)
	shared.Lock()
	defer shared.Unlock()
	shared.cleanup = append(shared.cleanup, func() { _ = os.RemoveAll(dir) })
	return dir
}
