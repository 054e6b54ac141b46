package bundle

import (
	"crypto/rand"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// MinPassphrase is the fewest characters that export accepts.
const MinPassphrase = 12

// NewPassphrase returns 120 random bits in a form that can be read aloud.
func NewPassphrase() string {
	text := strings.ToLower(rand.Text())
	return strings.Join([]string{text[:4], text[4:8], text[8:12], text[12:16], text[16:20], text[20:24]}, "-")
}

// CheckPassphrase refuses a passphrase too short to slow an offline guesser.
func CheckPassphrase(passphrase string) error {
	if utf8.RuneCountInString(norm.NFC.String(passphrase)) < MinPassphrase {
		return shortPassphrase()
	}
	return nil
}
