package exportdraft

import (
	"encoding/base64"
	"strings"

	"transport/internal/entity"
)

// Pick is what one box selects: an entity, or a whole table.
type Pick struct {
	Table string
	// Label is the entity's key as people read it. It is kept for when the entity can no longer be found.
	Label string
	glob  string
}

// WholeTable returns the pick of all that a table has.
func WholeTable(table string) Pick { return Pick{Table: table, glob: "*"} }

// Entity returns the pick of whatever has a key.
func Entity(table string, key entity.Key) Pick {
	return Pick{Table: table, Label: key.Readable(), glob: key.String()}
}

// IsWholeTable tells the two kinds apart. No key is written as a bare star.
func (p Pick) IsWholeTable() bool { return p.glob == "*" }

func (p Pick) pattern() string { return p.Table + ":" + p.glob }

// Name is the name of the pick's box, and stands for the pick in a form. That of a table sorts first,
// so a form that changes a table and its entities at once has them taken in that order.
func (p Pick) Name() string {
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	kind := "one"
	if p.IsWholeTable() {
		kind = "all"
	}
	return strings.Join([]string{kind, encode(p.Table), encode(p.glob), encode(p.Label)}, ".")
}

// ParsePick reverses [Pick.Name].
func ParsePick(name string) (pick Pick, ok bool) {
	parts := strings.Split(name, ".")
	if len(parts) != 4 {
		return Pick{}, false
	}
	decode := func(part string) string {
		text, _ := base64.RawURLEncoding.DecodeString(part) // What is not decoded whole gives another name.
		return string(text)
	}
	pick = Pick{Table: decode(parts[1]), glob: decode(parts[2]), Label: decode(parts[3])}
	return pick, pick.Name() == name
}

const withPrefix = "with."

// WithField names the box that selects those entities of a table that refer to the selection.
func WithField(table string) string {
	return withPrefix + base64.RawURLEncoding.EncodeToString([]byte(table))
}

func parseWithField(name string) (table string, ok bool) {
	encoded, hasPrefix := strings.CutPrefix(name, withPrefix)
	decoded, err := base64.RawURLEncoding.DecodeString(encoded)
	return string(decoded), hasPrefix && err == nil
}
