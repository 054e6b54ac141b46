package conformance

import (
	"bytes"
	"testing"

	"transport/internal/auth"
	"transport/internal/fault"
	"transport/internal/importer"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/test/kit"
)

// submit reviews a bundle as the wizard does, and submits a request with every consent, as change leaves it.
func submit(t *testing.T, target *kit.Env, data []byte, change func(*importer.Request)) error {
	t.Helper()
	im := target.Importer
	return im.WithSession(t.Context(), func(s *importsession.Session) error {
		kit.Check(t, im.Load(t.Context(), s, bytes.NewReader(data)))
		kit.Check(t, im.Unlock(t.Context(), target.Caller, s, ""))
		kit.Check(t, im.Plan(t.Context(), s, plan.Choices{}))
		request := importer.Request{
			Role:    auth.Admin,
			Apply:   true,
			Consent: importer.Consent{Confirmed: true, Deletes: true},
			Expect:  s.Plan.Digest,
		}
		change(&request)
		run, err := im.Submit(t.Context(), s, request)
		if run != nil {
			_, err = run.Outcome()
		}
		return err
	})
}

func TestAReviewedPlanIsAppliedOnlyWithEveryConsent(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.SQLite, pump, twoPoint)
	data, before := source.Bundle(), target.Dump()
	for _, c := range []struct {
		change func(*importer.Request)
		code   fault.Code
		words  string
	}{
		{func(r *importer.Request) { r.Expect = "" }, fault.PlanStale, "nothing was applied yet"},
		{func(r *importer.Request) { r.Expect = "older" }, fault.PlanStale, "nothing was applied yet"},
		{func(r *importer.Request) { r.Consent.Deletes = false }, fault.PlanBlocked, "the plan deletes 2 rows"},
		{func(r *importer.Request) { r.Consent.Confirmed = false }, fault.PlanBlocked, "apply this plan to test"},
		{func(r *importer.Request) { r.Apply = false }, fault.PlanBlocked, "Nothing was changed"},
		{func(r *importer.Request) { r.Choices.OnConflict = plan.Skip }, fault.PlanStale, "the plan is stale"},
	} {
		kit.Fault(t, submit(t, target, data, c.change), c.code, c.words)
	}
	kit.Same(t, "the target", target.Dump(), before)

	kit.Check(t, submit(t, target, data, func(*importer.Request) {}))
	target.Want(`SELECT COUNT(*) FROM point`, "0")
}

func TestARequestThatIsNeitherConfirmedNorAskedIsNotApplied(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.SQLite, pump, north)
	job := target.Job(source.Bundle(), "", true)
	job.Consent = importer.Consent{}
	_, err := target.Run(t.Context(), job)
	kit.Fault(t, err, fault.PlanBlocked, "Nothing was changed")
	target.Want(`SELECT COUNT(*) FROM device`, "0")
}
