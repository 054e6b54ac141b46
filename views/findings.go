package views

import "transport/internal/survey"

// Findings is what `catalog check` says of this environment's catalog.
type Findings struct {
	// First are the first of Count.
	First []survey.Finding
	Count int
}
