package bench

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"transport/internal/api"
	"transport/internal/auth"
	"transport/internal/control"
	"transport/test/kit"
)

// BenchmarkApproval takes a plant whose points are all new from the request to the check of the trail.
func BenchmarkApproval(b *testing.B) {
	each(b, func(b *testing.B, dialect string, _ *kit.Env, data []byte) {
		spent := map[string]time.Duration{}
		timed := func(step string, work func()) {
			start := time.Now()
			work()
			spent[step] += time.Since(start)
		}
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
			timed("ask", func() { run(operator.AskingJob(data, "")) })
			timed("page", func() { viewer.Get("/requests/1").Want(http.StatusOK) })
			lastEntity := fmt.Sprint("/requests/1/entity?n=", *points/25-1)
			timed("unfold", func() { viewer.Get(lastEntity).Want(http.StatusOK) })
			target.As("approver", auth.Approver).Approve(1)
			timed("apply", func() { run(operator.RequestJob(1, "")) })
			timed("verify", target.WantIntact)
		}
		for step, total := range spent {
			b.ReportMetric(total.Seconds()/float64(b.N), step+"-s")
		}
	})
}
