package cli

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
)

// tuneCollectorForOnePlan sets the garbage collector up for a command that builds one large plan
// and ends. Nearly all that it allocates at first stays in use, so collecting that
// frees nothing; later on, the default would double the peak for little gain.
func tuneCollectorForOnePlan() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	// Nothing is collected until the memory in use reaches this limit.
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(250 << 20)
	afterFirstCollection := func(struct{}) {
		debug.SetGCPercent(50)
		debug.SetMemoryLimit(math.MaxInt64)
	}
	// Nothing refers to this object, so the first collection frees it and runs its cleanup.
	runtime.AddCleanup(new([32]byte), afterFirstCollection, struct{}{})
}
