package plan

import (
	"slices"

	"transport/internal/secret"
)

// Redact hides every secret that the plan knows of in a text that the database wrote.
func (p *Plan) Redact(text string) string {
	return secret.Redact(text, slices.Concat(p.draft.want.Rows, p.draft.have.Rows))
}
