package secret

import (
	"slices"
	"strings"

	"transport/internal/entity"
)

// shortestPiece is the shortest piece of a longer secret that is still hidden.
const shortestPiece = 5

// Redact hides the secrets of rows in a text that a database wrote, also where it has escaped
// them or cut them short.
func Redact(text string, rows []*entity.Row) string {
	bare, positions := withoutQuoting(text)
	hidden := make([]bool, len(text))
	for _, secret := range textsIn(rows) {
		length := min(len(secret), shortestPiece)
		for start := 0; length > 0 && start+length <= len(bare); start++ {
			if !strings.Contains(secret, bare[start:start+length]) {
				continue
			}
			for at := positions[start]; at <= positions[start+length-1]; at++ {
				hidden[at] = true
			}
		}
	}
	var redacted strings.Builder
	for at := range len(text) {
		switch {
		case !hidden[at]:
			redacted.WriteByte(text[at])
		case at == 0 || !hidden[at-1]:
			redacted.WriteString("[secret]")
		}
	}
	return redacted.String()
}

// withoutQuoting drops the characters that databases add or double when they quote a value.
// It also returns the position in text of each byte that is left.
func withoutQuoting(text string) (bare string, positions []int) {
	var kept strings.Builder
	for at := range len(text) {
		if c := text[at]; c != '\\' && c != '"' && c != '\'' {
			kept.WriteByte(c)
			positions = append(positions, at)
		}
	}
	return kept.String(), positions
}

// textsIn returns each secret of rows once, without quoting.
func textsIn(rows []*entity.Row) []string {
	var secrets []string
	for _, row := range rows {
		for field := range row.Table.Fields {
			if Is(row, field) && !row.Stub {
				bare, _ := withoutQuoting(row.Values.At(field).String())
				secrets = append(secrets, bare)
			}
		}
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}
