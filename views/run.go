package views

import (
	"transport/internal/api"
	"transport/internal/history"
)

// Progress is an apply or a rehearsal that is running.
type Progress struct {
	Wizard
	// URL is asked again and again for the next state.
	URL       string
	Rehearsal bool
	// Done and Total count rows. Total is 0 until the writing begins.
	Done, Total int
}

func (p Progress) title() string {
	if p.Rehearsal {
		return "Rehearsing in " + visible(p.Environment)
	}
	return "Applying to " + visible(p.Environment)
}

// originPhrase says where an import came from, or what it undid.
func originPhrase(applied history.Import) string {
	origin := visible(api.Origin(applied))
	if applied.Undoes != 0 {
		return origin
	}
	return "from " + origin
}
