package cli

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
)

// suitMemoryToOneJob tunes the collector for a command that builds one large plan
// and ends. Nearly all that it allocates at first stays in use, so collecting that
// frees nothing; later on, the default would double the peak for little gain.
func suitMemoryToOneJob() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(250 << 20)
	runtime.AddCleanup(new([32]byte), func(struct{}) { // after the first collection
		debug.SetGCPercent(50)
		debug.SetMemoryLimit(math.MaxInt64)
	}, struct{}{})
}
