package cli

import (
	"context"
	"sync"
	"time"

	"transport/internal/api"
	"transport/internal/entity"
)

// findingsPatience is how long after its start a command may still wait for the catalog's findings.
const findingsPatience = time.Second

// lookForFindings checks a database's catalog beside the command's own work, if someone is there to read of it.
// The function that it returns ends the look, and mentions what was found. It does so once.
func (a *app) lookForFindings(ctx context.Context, target api.Target) (mention func()) {
	local, isLocal := target.(api.Local)
	if !isLocal || !isTerminal(a.stderr) {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	deadline := time.After(findingsPatience)
	counted := make(chan int, 1)
	go func() {
		// The findings are an aside, so a look that fails has none.
		findings, _ := api.CatalogFindings(ctx, local.Exporter.DB, local.Exporter.Catalog)
		counted <- len(findings)
	}()
	return sync.OnceFunc(func() {
		defer cancel()
		var count int
		select {
		case count = <-counted:
		case <-deadline:
			// The look must have left the database before an import writes to it.
			cancel()
			count = <-counted
		}
		if count > 0 {
			a.note("The catalog may have missed something: `transport catalog check` has %s.",
				entity.Count(count, "finding", "findings"))
		}
	})
}
