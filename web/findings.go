package web

import (
	"context"
	"time"

	"transport/views"
)

const (
	// findingsPatience is how long pages wait for the first look at the data. Later pages show what it found.
	findingsPatience = 3 * time.Second
	// maxFindings is how many findings a page lists.
	maxFindings = 20
)

// findingsView says what `catalog check` would find.
func (s *server) findingsView(ctx context.Context) views.Findings {
	findings := s.catalogWatch.Findings(ctx, findingsPatience)
	return views.Findings{First: cloneFirst(findings, maxFindings), Count: len(findings)}
}
