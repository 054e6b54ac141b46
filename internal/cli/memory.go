package cli

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
)

// collecting says when the garbage collector first runs, and by what percentage memory may grow between later runs.
type collecting struct {
	firstAt int64
	percent int
}

// A command that writes leaves more garbage, and has a core to spare for collecting it.
var (
	whileReading = collecting{firstAt: 250 << 20, percent: 50}
	whileWriting = collecting{firstAt: 200 << 20, percent: 30}
)

// tuneCollectorForOnePlan sets the garbage collector up for a command that builds one large plan
// and ends. Nearly all that it allocates at first stays in use, so collecting that
// frees nothing; later on, the default would double the peak for little gain.
func tuneCollectorForOnePlan(c collecting) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(c.firstAt)
	afterFirstCollection := func(struct{}) {
		debug.SetGCPercent(c.percent)
		debug.SetMemoryLimit(math.MaxInt64)
	}
	// Nothing refers to this object, so the first collection frees it and runs its cleanup.
	runtime.AddCleanup(new([32]byte), afterFirstCollection, struct{}{})
}
