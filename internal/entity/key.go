package entity

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// Part is one part of a key, as people write it.
type Part struct {
	Text string
	Null bool
	// Repeated is set on a part of a row that its key has named before, as an area's key names
	// its site again within that of its parent. It is set on an identity beside a name too.
	// It counts for [Key.Readable] alone.
	Repeated bool
	// Label is that of the row whose key ends with this part. It too counts for [Key.Readable] alone.
	Label string
}

// PartOf returns v as a key part.
func PartOf(v Value) Part { return Part{Text: v.String(), Null: v.IsNull()} }

// Value returns the part as text, or NULL.
func (p Part) Value() Value {
	if p.Null {
		return nil
	}
	return Text(p.Text)
}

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
func (k Key) Equal(other Key) bool {
	return slices.EqualFunc(k, other, func(a, b Part) bool { return a.Text == b.Text && a.Null == b.Null })
}

func isEscapable(char byte) bool { return char == '\\' || char == '/' || char == '=' || char == '*' }

// escape returns a text as a part of a key has it.
func escape(text string) string { return Key{{Text: text}}.String() }

// String returns k as a flag takes it. [ParseKey] reverses it.
func (k Key) String() string { return string(k.AppendTo(make([]byte, 0, 64))) }

// AppendTo appends what [Key.String] returns.
func (k Key) AppendTo(text []byte) []byte {
	for i := range k {
		if i > 0 {
			text = append(text, '/')
		}
		if k[i].Null {
			text = append(text, `\N`...)
			continue
		}
		for _, char := range []byte(k[i].Text) {
			if isEscapable(char) {
				text = append(text, '\\')
			}
			text = append(text, char)
		}
	}
	return text
}

// Readable returns k as people read it: without escapes, NULLs or repeated parts. Two keys may
// read alike, so it is for showing only. Where a part has a slash, spaces set off those between the parts.
func (k Key) Readable() string {
	var texts []string
	separator := "/"
	for _, part := range k {
		if part.Null || part.Repeated {
			continue
		}
		texts = append(texts, part.Text+inBrackets(part.Label))
		if strings.Contains(part.Text, "/") {
			separator = " / "
		}
	}
	if texts == nil && len(k) > 0 {
		return "NULL"
	}
	return strings.Join(texts, separator)
}

func inBrackets(label string) string {
	if label == "" {
		return ""
	}
	return " (" + label + ")"
}

// Label returns the last label in the key, which is that of its row or else of the nearest row above that.
func (k Key) Label() string {
	for _, part := range slices.Backward(k) {
		if part.Label != "" {
			return part.Label
		}
	}
	return ""
}

// Name names a row in a message.
func Name(table string, key Key) string { return table + " “" + key.Readable() + "”" }

// TypedName is [Name] with the key as it is typed, which no other key shares.
func TypedName(table string, key Key) string { return table + " “" + key.String() + "”" }

var errBackslash = errors.New(`a backslash must come before /, =, * or \, or stand as the whole part \N; ` +
	`write \\ for a backslash`)

// ParseKey reads a key as a flag gives it: parts joined by "/".
func ParseKey(text string) (Key, error) {
	var key Key
	var part strings.Builder
	null := false
	for i := 0; i < len(text); i++ {
		switch char := text[i]; {
		case char == '/':
			key = append(key, Part{Text: part.String(), Null: null})
			part.Reset()
			null = false
		case char != '\\':
			part.WriteByte(char)
		case startsWithEscapable(text[i+1:]):
			i++
			part.WriteByte(text[i])
		case part.Len() == 0 && startsWithNullPart(text[i:]):
			i++
			null = true
		default:
			return nil, errBackslash
		}
	}
	return append(key, Part{Text: part.String(), Null: null}), nil
}

func startsWithEscapable(text string) bool {
	return text != "" && isEscapable(text[0])
}

func startsWithNullPart(text string) bool {
	return text == `\N` || strings.HasPrefix(text, `\N/`)
}

// CutPair splits FROM=TO at its unescaped "=". It fails unless there is exactly one.
func CutPair(text string) (from, to string, ok bool) {
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == '=' && ok:
			return "", "", false
		case text[i] == '=':
			from, to = text[:i], text[i+1:]
			ok = true
		}
	}
	return from, to, ok
}
