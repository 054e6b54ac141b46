package views

import (
	"transport/internal/api"
	"transport/internal/bundle"
)

// Report is a whole plan, for a change ticket.
type Report struct {
	Plan       *api.Plan
	Manifest   bundle.Manifest
	PreparedBy string
	PreparedAt string
	// Warnings are the review's, with what a rehearsal has found.
	Warnings []string
	// Blockers leave out the consent to deletes, which the review asks for with Apply.
	Blockers []string
	Items    []Item
	// FullURL is set if this report only counts the rows of new entities. It leads to one that lists them.
	FullURL string
}
