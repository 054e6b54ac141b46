package bench

import (
	"fmt"
	"net/http"
	"testing"

	"transport/internal/api"
	"transport/internal/auth"
	"transport/internal/control"
	"transport/test/kit"
)

// BenchmarkApproval takes a plant whose points are all new from the request to the check of the trail.
func BenchmarkApproval(b *testing.B) {
	each(b, func(b *testing.B, dialect string, _ *kit.Env, data []byte) {
		steps := stopwatch{}
		for b.Loop() {
			target := kit.New(b, dialect, catalog, empty)
			viewer := target.Serve(kit.Options{}).SignIn("viewer")
			target.Require(control.Policy{Approvals: 1})
			operator := target.As("operator", auth.Operator)
			run := func(job api.Job) {
				// The answer has the detail that it has in BenchmarkImport, so that the two compare.
				job.Detail = "changed"
				_, err := operator.Run(b.Context(), job)
				kit.Check(b, err)
			}
			steps.time("ask", func() { run(operator.AskingJob(data, "")) })
			steps.time("page", func() { viewer.Get("/requests/1").Want(http.StatusOK) })
			lastEntity := fmt.Sprint("/requests/1/entity?n=", *points/25-1)
			steps.time("unfold", func() { viewer.Get(lastEntity).Want(http.StatusOK) })
			target.As("approver", auth.Approver).Approve(1)
			steps.time("apply", func() { run(operator.RequestJob(1, "")) })
			steps.time("verify", target.WantIntact)
		}
		steps.report(b)
	})
}
