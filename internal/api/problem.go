package api

import (
	"context"
	"math"
	"net/http"
	"time"

	"transport/internal/fault"
)

// Problem is a fault as application/problem+json.
type Problem struct {
	Title         string     `json:"title"`
	Status        int        `json:"status"`
	Code          fault.Code `json:"code"`
	Detail        string     `json:"detail"`
	CorrelationID string     `json:"correlation_id,omitempty"`
	// RetryAfter is in seconds.
	RetryAfter int   `json:"retry_after,omitempty"`
	Plan       *Plan `json:"plan,omitempty"`
}

// ProblemOf returns a fault as it is sent.
func ProblemOf(ctx context.Context, f *fault.Error) Problem {
	return Problem{
		Title:         http.StatusText(f.Code.Status()),
		Status:        f.Code.Status(),
		Code:          f.Code,
		Detail:        f.Message,
		CorrelationID: fault.CorrelationID(ctx),
		RetryAfter:    int(math.Ceil(f.RetryAfter.Seconds())),
	}
}

// Fault reverses [ProblemOf].
func (p Problem) Fault() *fault.Error {
	return fault.New(p.Code, "%s", p.Detail).Retry(time.Duration(p.RetryAfter) * time.Second)
}
