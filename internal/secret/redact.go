package secret

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"

	"transport/internal/entity"
)

// shortestPiece is the shortest piece of a longer secret that is still hidden.
const shortestPiece = 5

// shortestWhole is the shortest secret that [Redaction.HideWhole] hides.
const shortestWhole = 4

// Redaction finds secrets in a text that a database wrote, also where it has escaped or encoded them.
type Redaction struct {
	text string
	// bare is the text without quoting, and positions has the place in the text of each of its bytes.
	bare      string
	positions []int
	hidden    []bool
}

// NewRedaction returns one that hides nothing yet.
func NewRedaction(text string) *Redaction {
	bare, positions := withoutQuoting(text)
	return &Redaction{text: text, bare: bare, positions: positions, hidden: make([]bool, len(text))}
}

// HideRows hides the secrets of rows, also where they are cut short.
func (r *Redaction) HideRows(rows []*entity.Row) {
	for _, secret := range textsIn(rows) {
		r.hidePieces(secret, min(len(secret), shortestPiece))
	}
}

// HideWhole hides a secret only where it stands whole and is not very short. It is for the secrets
// of a whole database, whose pieces would leave little of any text.
func (r *Redaction) HideWhole(value entity.Value) {
	for _, secret := range spellingsOf(value) {
		if len(secret) >= shortestWhole {
			r.hidePieces(secret, len(secret))
		}
	}
}

func (r *Redaction) hidePieces(secret string, length int) {
	for start := 0; length > 0 && start+length <= len(r.bare); start++ {
		if !strings.Contains(secret, r.bare[start:start+length]) {
			continue
		}
		for at := r.positions[start]; at <= r.positions[start+length-1]; at++ {
			r.hidden[at] = true
		}
	}
}

// String returns the text with a mark in the place of each run that is hidden.
func (r *Redaction) String() string {
	var redacted strings.Builder
	for at := range len(r.text) {
		switch {
		case !r.hidden[at]:
			redacted.WriteByte(r.text[at])
		case at == 0 || !r.hidden[at-1]:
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

var controlsAsLetters = strings.NewReplacer("\n", "n", "\r", "r", "\t", "t")

// spellingsOf returns how a database may print a value, without quoting.
func spellingsOf(value entity.Value) []string {
	if value.Kind() == entity.KindBytes {
		data := value.Data()
		raw, _ := withoutQuoting(string(data))
		digits := hex.EncodeToString(data)
		return []string{raw, digits, strings.ToUpper(digits), base64.StdEncoding.EncodeToString(data)}
	}
	// Once its backslashes are dropped, a text that JSON has escaped has these letters for its controls.
	bare, _ := withoutQuoting(value.String())
	return []string{bare, controlsAsLetters.Replace(bare)}
}

// textsIn returns each secret of rows once, without quoting.
func textsIn(rows []*entity.Row) []string {
	var secrets []string
	for _, row := range rows {
		for field := range row.Table.Fields {
			if Is(row, field) && !row.Stub {
				secrets = append(secrets, spellingsOf(row.Values.At(field))...)
			}
		}
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}
