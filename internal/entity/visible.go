package entity

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Visible returns text with everything that would act on a terminal, reorder a
// line or hide in one written as an escape, such as \x1b, \r or \u202e.
func Visible(text string) string {
	if isPrintableASCII(text) || utf8.ValidString(text) && !strings.ContainsFunc(text, needsEscape) {
		return text
	}
	var visible strings.Builder
	for len(text) > 0 {
		char, size := utf8.DecodeRuneInString(text)
		invalidByte := char == utf8.RuneError && size == 1
		if invalidByte || needsEscape(char) {
			quoted := strconv.QuoteToASCII(text[:size])
			visible.WriteString(quoted[1 : len(quoted)-1])
		} else {
			visible.WriteString(text[:size])
		}
		text = text[size:]
	}
	return visible.String()
}

func isPrintableASCII(text string) bool {
	for _, char := range []byte(text) {
		if char < ' ' || char > '~' {
			return false
		}
	}
	return true
}

// These two characters do not print, but emoji and several scripts need them.
const (
	zeroWidthNonJoiner = '\u200c'
	zeroWidthJoiner    = '\u200d'
)

func needsEscape(char rune) bool {
	return !unicode.IsPrint(char) && char != zeroWidthNonJoiner && char != zeroWidthJoiner
}
