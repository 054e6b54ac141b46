package kit

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"transport/internal/api"
	"transport/internal/importer"
	"transport/internal/importsession"
	"transport/internal/plan"
)

// SameAfterOtherDecisions requires that a review which has tried other decisions first ends with a job's own plan.
func (e *Env) SameAfterOtherDecisions(job api.Job, want *api.Plan) {
	e.T.Helper()
	ctx, final := context.Background(), job.Choices
	copies := slices.DeleteFunc(slices.Clone(final.Entities), func(c plan.EntityChoice) bool {
		return c.Action != plan.Copy
	})
	Check(e.T, e.Importer.WithSession(ctx, func(s *importsession.Session) error {
		request := e.OfCaller(job.Request)
		request.Choices = final.WithDecisionsOf(plan.Choices{OnConflict: plan.Overwrite, Entities: copies})
		if _, err := e.Importer.Do(ctx, s, request); err != nil {
			return err
		}
		basis := s.Basis
		everyOther := final.WithDecisionsOf(plan.Choices{Entities: copies})
		for i, planned := range s.Plan.Entities {
			if i%2 == 0 && planned.Choice == "" {
				skip := plan.EntityChoice{Table: planned.Table, Key: planned.Key, Action: plan.Skip}
				skip.Removal = planned.Removal != nil
				everyOther.Decide(skip)
			}
		}
		for _, choices := range []plan.Choices{everyOther, final} {
			if err := e.Importer.Plan(ctx, s, choices); err != nil {
				return err
			}
		}
		Equal(e.T, "the basis was kept", s.Basis == basis, !final.MayMerge())
		got := api.Describe(importer.OutcomeOf(s), e.Exporter.Environment, job.Detail)
		Same(e.T, "the plan after other decisions", e.jsonLines(got), e.jsonLines(want))
		return nil
	}))
}

func (e *Env) jsonLines(p *api.Plan) []string {
	e.T.Helper()
	text, err := json.MarshalIndent(p, "", " ")
	Check(e.T, err)
	return strings.Split(string(text), "\n")
}
