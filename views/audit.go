package views

import (
	"time"

	"transport/internal/audit"
)

// Audit is a page of the audit trail.
type Audit struct {
	Search string
	Events []audit.Event
	Pager  Pager
}

// Verdict is a check of the trail.
type Verdict struct {
	Message Message
	// Head is the hash that was looked for, if any.
	Head    string
	Checked time.Time
	// Found is nil if the check could not be made.
	Found *audit.Verdict
}

func (v Verdict) tone() Tone {
	switch {
	case !v.Found.Intact:
		return Failure
	case v.Found.Unsealed:
		return Warning
	}
	return Success
}
