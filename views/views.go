// Package views renders pages from plain data. No view holds a row, so none can
// outlive the zeroing of one.
//
// The components of a part of the site are in a .templ file, and the data that
// they are given is in the .go file of the same name.
package views

import (
	"maps"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"transport/internal/entity"
)

// visible returns a name in a form that can neither hide nor reorder the text around it.
func visible(text string) string {
	if text == "" {
		return "(empty)"
	}
	return entity.Visible(text)
}

// visibleLines makes text of several lines safe in the same way, and keeps its line breaks.
func visibleLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = entity.Visible(line)
	}
	return strings.Join(lines, "\n")
}

// digits writes a number without the separators that [entity.Number] adds.
func digits(n int64) string { return strconv.FormatInt(n, 10) }

// ifElse chooses a text where a template's own if would not fit, such as in a sentence.
func ifElse(condition bool, ifTrue, ifFalse string) string {
	if condition {
		return ifTrue
	}
	return ifFalse
}

// ariaCurrent marks the current one of several links or steps.
func ariaCurrent(isCurrent bool, kind string) templ.Attributes {
	if !isCurrent {
		return nil
	}
	return templ.Attributes{"aria-current": kind}
}

// withID returns attributes with an id, unless they have one of their own.
func withID(attributes templ.Attributes, id string) templ.Attributes {
	all := templ.Attributes{"id": id}
	maps.Copy(all, attributes)
	return all
}
