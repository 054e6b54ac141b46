package database

import "strings"

// Search picks a page of the rows of one of Transport's own tables.
type Search struct {
	// Text is what a row must hold. Empty text finds every row.
	Text string
	// Skip is how many rows come before the page, and Limit how many it may have.
	Skip, Limit int
}

// likeEscaper makes LIKE's wildcards ordinary characters. It drops NUL, which PostgreSQL refuses.
var likeEscaper = strings.NewReplacer("!", "!!", "%", "!%", "_", "!_", "[", "![", "\x00", "")

// Condition returns SQL that finds the text in any of the columns, in any letter case.
func (s Search) Condition(columns ...string) (sql string, args []any) {
	pattern := "%" + likeEscaper.Replace(strings.ToValidUTF8(s.Text, "")) + "%"
	var tests []string
	for _, column := range columns {
		tests = append(tests, "LOWER("+column+") LIKE LOWER(?) ESCAPE '!'")
		args = append(args, pattern)
	}
	return "(" + strings.Join(tests, " OR ") + ")", args
}
