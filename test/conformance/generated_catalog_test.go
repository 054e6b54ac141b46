package conformance

import (
	"fmt"
	"maps"
	"strings"
)

// drawnCatalog is what one side says of its tables and columns. Each mark makes an import more
// careful, so two sides together say what either does. A catalog is never changed in place.
type drawnCatalog map[catalogMark]bool

// catalogMark is a word about a table, or about a column as table.column.
// The words are absent, mapped, local and secret.
type catalogMark struct{ word, subject string }

func (c drawnCatalog) says(word, subject string) bool { return c[catalogMark{word, subject}] }

func (c drawnCatalog) with(word, subject string, holds bool) drawnCatalog {
	changed := maps.Clone(c)
	changed[catalogMark{word, subject}] = holds
	return changed
}

func (c drawnCatalog) joined(other drawnCatalog) drawnCatalog {
	both := maps.Clone(c)
	for mark, holds := range other {
		both[mark] = both[mark] || holds
	}
	return both
}

// covers reports whether an import compares a topic. A topic is a column, as table.column, or a
// table, which stands for the question of which rows it has.
func (c drawnCatalog) covers(topic string) bool {
	table, _, _ := strings.Cut(topic, ".")
	return !c.says("absent", table) && !c.says("local", topic) && !c.says("secret", topic)
}

// topics returns the table's own topic, and those of its columns.
func (t *drawnTable) topics() []string {
	topics := []string{t.name}
	if t.refersToKind {
		topics = append(topics, t.name+".kind_id")
	}
	for _, c := range t.columns {
		topics = append(topics, c.String())
	}
	return topics
}

// drawCatalogs draws the catalogs that the two sides start with.
func drawCatalogs(d dice, s *drawnSchema) (source, target drawnCatalog) {
	both := drawnCatalog{}.with("absent", "tag", d.chance(75))
	for _, c := range s.columnsIn(both) {
		both = both.with("local", c.String(), d.chance(15))
		both = both.with("secret", c.String(), d.chance(15) && !c.number)
	}
	mapper := drawOne(d, "both", "both", "source", "target")
	return both.with("mapped", "site", mapper != "target"), both.with("mapped", "site", mapper != "source")
}

// columnsIn returns the columns of the tables that a catalog has.
func (s *drawnSchema) columnsIn(catalog drawnCatalog) (columns []drawnColumn) {
	for _, table := range s.tables {
		if catalog.covers(table.name) {
			columns = append(columns, table.columns...)
		}
	}
	return columns
}

func (c drawnCatalog) yaml(s *drawnSchema) string {
	lines := []string{"name: test", "tables:"}
	for _, table := range s.tables {
		if c.covers(table.name) {
			lines = append(lines, fmt.Sprintf("  %s: {%s}", table.name, strings.Join(c.wordsOf(table), ", ")))
		}
	}
	return strings.Join(lines, "\n")
}

func (c drawnCatalog) wordsOf(table *drawnTable) []string {
	words := []string{"key: [" + table.key() + "]"}
	if table.owned {
		words = append(words, "owner: "+table.parentColumn())
	}
	if c.says("mapped", table.name) {
		words = append(words, "mapped: true")
	}
	for _, word := range []string{"local", "secret"} {
		var columns []string
		for _, column := range table.columns {
			if c.says(word, column.String()) {
				columns = append(columns, column.name)
			}
		}
		if len(columns) > 0 {
			words = append(words, word+": ["+strings.Join(columns, ", ")+"]")
		}
	}
	return words
}
