package views

import "transport/internal/entity"

// Tone is how a message looks. Its value is a class of the style sheet.
type Tone string

// The tones.
const (
	Notice  Tone = "notice"
	Success Tone = "success"
	Warning Tone = "warning"
	Failure Tone = "error"
)

// Message is something that the user should read first. One without text is not shown.
type Message struct {
	Tone Tone
	Text string
}

// Pager places a page in a list.
type Pager struct {
	// From and To are the first and the last item of the page, counted from 1.
	From, To int
	// Total is 0 where it is not known.
	Total int
	// Previous and Next are URLs. Each is empty where there is no such page.
	Previous, Next string
}

func (p Pager) hasOtherPages() bool { return p.Previous != "" || p.Next != "" }

func (p Pager) position() string {
	text := entity.Number(p.From) + "–" + entity.Number(p.To)
	if p.Total > 0 {
		text += " of " + entity.Number(p.Total)
	}
	return text
}

// Option is one choice of a list.
type Option struct{ Value, Label string }
