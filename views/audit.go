package views

import "transport/internal/audit"

// Audit is a page of the audit trail.
type Audit struct {
	Search string
	Events []audit.Event
	Pager  Pager
}
