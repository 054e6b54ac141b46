package browse

import (
	"strings"

	"transport/internal/entity"
)

// MatchesKey reports whether a search for text finds a key, as it reads or as it is typed, in any letter case.
func MatchesKey(key entity.Key, text string) bool {
	text = strings.ToLower(strings.TrimSpace(text))
	holdsText := func(spelling string) bool { return strings.Contains(strings.ToLower(spelling), text) }
	if text == "" || holdsText(key.Readable()) {
		return true
	}
	// Only a search with a backslash looks into escapes. Otherwise "n" would find the \N of every NULL.
	if strings.Contains(text, `\`) {
		return holdsText(key.String()) || holdsText(entity.Visible(key.Readable()))
	}
	parts := make([]string, len(key))
	for i, part := range key {
		parts[i] = part.Text
	}
	return holdsText(strings.Join(parts, "/"))
}

// MatchesSearch is [MatchesKey] for a list that mixes tables. There the text may also begin or end with
// the whole name of the row's table, as in "template pump".
func MatchesSearch(table string, key entity.Key, text string) bool {
	if MatchesKey(key, text) {
		return true
	}
	text = strings.ToLower(strings.TrimSpace(text))
	table = strings.ToLower(table)
	_, withoutSchema, _ := strings.Cut(table, ".")
	for _, name := range []string{table, withoutSchema} {
		// The quotation marks are those of a name that was copied from a message.
		if rest, named := cutTableName(text, name); named && MatchesKey(key, strings.Trim(rest, " “”")) {
			return true
		}
	}
	return false
}

// cutTableName returns text without the name that is its first or its last word, and whether there is one.
// A colon may follow the name, as in a flag.
func cutTableName(text, name string) (rest string, found bool) {
	if name == "" || text == name {
		return "", name != ""
	}
	for _, separator := range []string{" ", ":"} {
		if rest, found := strings.CutPrefix(text, name+separator); found {
			return rest, true
		}
	}
	return strings.CutSuffix(text, " "+name)
}
