package entity

import "strings"

// Glob matches keys. In its pattern "*" stands for any text, across parts too.
type Glob struct {
	pieces []string // between the stars, as [Key.String] writes them
}

// ParseGlob reads a key pattern.
func ParseGlob(text string) (Glob, error) {
	_, err := ParseKey(text)
	var g Glob
	var piece strings.Builder
	for text != "" {
		var char string
		switch char, text = cutChar(text); char {
		case "*":
			g.pieces = append(g.pieces, piece.String())
			piece.Reset()
		case "=":
			piece.WriteString(`\=`)
		default:
			piece.WriteString(char)
		}
	}
	g.pieces = append(g.pieces, piece.String())
	return g, err
}

// cutChar takes an escape whole, so that `a*/b` never matches inside `\/`.
func cutChar(text string) (char, rest string) {
	if text[0] == '\\' && len(text) > 1 {
		return text[:2], text[2:]
	}
	return text[:1], text[1:]
}

func (g Glob) matches(key string) bool {
	key, ok := strings.CutPrefix(key, g.pieces[0])
	if !ok {
		return false
	}
	for i, piece := range g.pieces[1:] {
		last := i == len(g.pieces)-2
		for !strings.HasPrefix(key, piece) || last && key != piece {
			if key == "" {
				return false
			}
			_, key = cutChar(key)
		}
		key = key[len(piece):]
	}
	return true
}

// Matching returns, in no order, the values whose key fits g. The map's keys are
// written as by [Key.String].
func Matching[T any](g Glob, byKey map[string]T) []T {
	var matches []T
	if len(g.pieces) == 1 {
		if value, ok := byKey[g.pieces[0]]; ok {
			matches = append(matches, value)
		}
		return matches
	}
	for key, value := range byKey {
		if g.matches(key) {
			matches = append(matches, value)
		}
	}
	return matches
}
