package entity

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// Part is one part of a key, as people write it.
type Part struct {
	Text string
	Null bool
}

// PartOf returns v as a key part.
func PartOf(v Value) Part { return Part{Text: v.String(), Null: v.IsNull()} }

// MarshalJSON writes a string, or null.
func (p Part) MarshalJSON() ([]byte, error) {
	if p.Null {
		return []byte("null"), nil
	}
	return json.Marshal(p.Text)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (p *Part) UnmarshalJSON(data []byte) error {
	*p = Part{Null: string(data) == "null"}
	return json.Unmarshal(data, &p.Text)
}

// Key is a natural key with its references flattened depth first.
type Key []Part

// KeyOf returns a key of text parts.
func KeyOf(parts ...string) Key {
	key := make(Key, len(parts))
	for i, text := range parts {
		key[i].Text = text
	}
	return key
}

// Equal reports whether two keys have the same parts.
func (k Key) Equal(other Key) bool { return slices.Equal(k, other) }

var escaper = strings.NewReplacer(`\`, `\\`, `/`, `\/`, `=`, `\=`, `*`, `\*`)

// String returns k as a flag takes it. [ParseKey] reverses it.
func (k Key) String() string { return k.join(escaper.Replace) }

func (k Key) join(escape func(string) string) string {
	var b strings.Builder
	for i, part := range k {
		if i > 0 {
			b.WriteByte('/')
		}
		if part.Null {
			b.WriteString(`\N`)
		} else {
			b.WriteString(escape(part.Text))
		}
	}
	return b.String()
}

// Name names a row in a message.
func Name(table string, key Key) string { return table + " “" + key.String() + "”" }

// scan splits text into key parts. It passes each unescaped "*" to star.
func scan(text string, star func(part *strings.Builder)) (Key, error) {
	var key Key
	var part strings.Builder
	null := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '/':
			key = append(key, Part{Text: part.String(), Null: null})
			part.Reset()
			null = false
		case c == '*':
			star(&part)
		case c != '\\':
			part.WriteByte(c)
		case i+1 < len(text) && strings.IndexByte(`\/=*`, text[i+1]) >= 0:
			i++
			part.WriteByte(text[i])
		case part.Len() == 0 && (text[i:] == `\N` || strings.HasPrefix(text[i:], `\N/`)):
			i++
			null = true
		default:
			return nil, errors.New(`a backslash must come before /, =, * or \, or stand as the whole part \N; write \\ for a backslash`)
		}
	}
	return append(key, Part{Text: part.String(), Null: null}), nil
}

// ParseKey reads a key as a flag gives it: parts joined by "/".
func ParseKey(text string) (Key, error) {
	return scan(text, func(part *strings.Builder) { part.WriteByte('*') })
}

// CutPair splits FROM=TO at its one unescaped "=".
func CutPair(text string) (from, to string, ok bool) {
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == '=' && ok:
			return "", "", false
		case text[i] == '=':
			from, to, ok = text[:i], text[i+1:], true
		}
	}
	return from, to, ok
}

// Glob matches keys. In its pattern "*" stands for any text, across parts too.
type Glob struct {
	pattern *regexp.Regexp
	exact   *string // the one key that it matches, if it has no star
}

// ParseGlob reads a key pattern.
func ParseGlob(text string) (Glob, error) {
	// No argument or form can hold a NUL, so it is free to mark the stars.
	key, err := scan(text, func(part *strings.Builder) { part.WriteByte(0) })
	if err != nil {
		return Glob{}, err
	}
	if text = key.String(); !strings.Contains(text, "\x00") {
		return Glob{exact: &text}, nil
	}
	// A star takes whole escapes, so that `a*/b` never ends inside `\/`.
	expr := strings.ReplaceAll(regexp.QuoteMeta(text), "\x00", `(?:[^\\]|\\.)*`)
	pattern, err := regexp.Compile(`(?s)^` + expr + `$`)
	return Glob{pattern: pattern}, err
}

// Matching returns, in no order, the values whose key fits g. The map's keys are
// written as by [Key.String].
func Matching[T any](g Glob, byKey map[string]T) []T {
	var matches []T
	if g.exact != nil {
		if value, ok := byKey[*g.exact]; ok {
			matches = append(matches, value)
		}
		return matches
	}
	for key, value := range byKey {
		if g.pattern.MatchString(key) {
			matches = append(matches, value)
		}
	}
	return matches
}
