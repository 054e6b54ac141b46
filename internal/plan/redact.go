package plan

import (
	"slices"
	"strings"

	"transport/internal/entity"
)

// secretRun is the shortest piece of a longer secret that is hidden.
const secretRun = 5

func isQuoting(c byte) bool { return c == '\\' || c == '"' || c == '\'' }

// unquoted returns text without what databases add or double when they quote a
// value, and where each byte of that stood.
func unquoted(text string) (bare string, at []int) {
	var b strings.Builder
	for i := range len(text) {
		if !isQuoting(text[i]) {
			b.WriteByte(text[i])
			at = append(at, i)
		}
	}
	return b.String(), at
}

// Redact hides every secret that the plan knows of in a text that the database
// wrote, also where it is escaped or cut short.
func (p *Plan) Redact(text string) string {
	bare, at := unquoted(text)
	hidden := make([]bool, len(text))
	for _, secret := range p.secretTexts() {
		n := min(len(secret), secretRun)
		for i := 0; n > 0 && i+n <= len(bare); i++ {
			if strings.Contains(secret, bare[i:i+n]) {
				for j := at[i]; j <= at[i+n-1]; j++ {
					hidden[j] = true
				}
			}
		}
	}
	var b strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			b.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			b.WriteString("[secret]")
		}
	}
	return b.String()
}

func (p *Plan) secretTexts() (secrets []string) {
	for _, rows := range [][]*entity.Row{p.draft.want.Rows, p.draft.have.Rows} {
		for _, row := range rows {
			for field, f := range row.Table.Fields {
				if f.Secret && !row.Stub {
					bare, _ := unquoted(row.Values.At(field).String())
					secrets = append(secrets, bare)
				}
			}
		}
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}
