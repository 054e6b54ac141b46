package entity

import "strings"

// Glob matches keys. In its pattern "*" stands for any text, across parts too.
type Glob struct {
	// pieces are the texts around the stars, spelled as [Key.String] writes them.
	pieces []string
}

// ParseGlob reads a key pattern. It has the same escapes as a key.
func ParseGlob(text string) (Glob, error) {
	if _, err := ParseKey(text); err != nil {
		return Glob{}, err
	}
	var glob Glob
	var piece strings.Builder
	for text != "" {
		var char string
		char, text = cutChar(text)
		switch char {
		case "*":
			glob.pieces = append(glob.pieces, piece.String())
			piece.Reset()
		case "=":
			// A pattern may leave "=" bare, but a written key always escapes it.
			piece.WriteString(`\=`)
		default:
			piece.WriteString(char)
		}
	}
	glob.pieces = append(glob.pieces, piece.String())
	return glob, nil
}

// cutChar returns the first byte of text, and the rest. It takes an escape whole, so that
// `a*/b` never matches inside `\/`.
func cutChar(text string) (char, rest string) {
	if text[0] == '\\' && len(text) > 1 {
		return text[:2], text[2:]
	}
	return text[:1], text[1:]
}

// matches reports whether a written key fits g, which must have a star.
func (g Glob) matches(key string) bool {
	rest, ok := strings.CutPrefix(key, g.pieces[0])
	if !ok {
		return false
	}
	afterStars := g.pieces[1:]
	for i, piece := range afterStars {
		mustEndKey := i == len(afterStars)-1
		// The star takes one character after another until the piece fits.
		for !strings.HasPrefix(rest, piece) || (mustEndKey && rest != piece) {
			if rest == "" {
				return false
			}
			_, rest = cutChar(rest)
		}
		rest = rest[len(piece):]
	}
	return true
}

// Matching returns, in no order, the values whose key fits glob. The map's keys are
// written as by [Key.String].
func Matching[T any](glob Glob, byKey map[string]T) []T {
	var matches []T
	if len(glob.pieces) == 1 {
		// A pattern without a star names one key.
		if value, ok := byKey[glob.pieces[0]]; ok {
			matches = append(matches, value)
		}
		return matches
	}
	for key, value := range byKey {
		if glob.matches(key) {
			matches = append(matches, value)
		}
	}
	return matches
}

// textGlob reads a pattern for a plain text, in which a backslash is special only before a star or another.
func textGlob(pattern string) Glob {
	var glob Glob
	var piece strings.Builder
	for pattern != "" {
		var char string
		char, pattern = cutChar(pattern)
		switch char {
		case "*":
			glob.pieces = append(glob.pieces, escape(piece.String()))
			piece.Reset()
		case `\*`, `\\`:
			piece.WriteString(char[1:])
		default:
			piece.WriteString(char)
		}
	}
	glob.pieces = append(glob.pieces, escape(piece.String()))
	return glob
}

// Matches reports whether a key fits g.
func (g Glob) Matches(key Key) bool {
	if len(g.pieces) == 1 {
		return g.pieces[0] == key.String()
	}
	return g.matches(key.String())
}

// MatchesInAnyCase is [Glob.Matches] in any letter case.
func (g Glob) MatchesInAnyCase(key Key) bool { return g.matchesInAnyCase(key.String()) }

func (g Glob) matchesInAnyCase(key string) bool {
	if len(g.pieces) == 1 {
		return strings.EqualFold(g.pieces[0], key)
	}
	var lower Glob
	for _, piece := range g.pieces {
		lower.pieces = append(lower.pieces, strings.ToLower(piece))
	}
	return lower.matches(strings.ToLower(key))
}
