package survey

import (
	"slices"
	"strings"

	"transport/internal/schema"
)

// tableNames finds the tables that a word may stand for. Its maps are keyed by names without separators.
type tableNames struct {
	// whole has each table under its own name, and under that of its id: site_id gives site.
	whole map[string][]*schema.Table
	// short has a table under its name without a prefix that many share: shop_order gives order.
	short map[string][]*schema.Table
}

func indexTableNames(tables []*schema.Table) tableNames {
	const fewestWithPrefix = 3
	withPrefix := map[string]int{}
	for _, table := range tables {
		withPrefix[prefixOf(table)]++
	}
	names := tableNames{whole: map[string][]*schema.Table{}, short: map[string][]*schema.Table{}}
	for _, table := range tables {
		for _, name := range singulars(joined(table.Name)) {
			names.whole[name] = append(names.whole[name], table)
		}
	}
	for _, table := range tables {
		if id := ownID(table); id != nil {
			if stem, _ := idStem(id.Name); stem != "" {
				names.whole[joined(stem)] = append(names.whole[joined(stem)], table)
			}
		}
		prefix, rest, _ := strings.Cut(snakeCase(table.Name), "_")
		// A prefix that is a table itself marks that table's parts, as order does in order_line.
		isShared := withPrefix[prefix] >= fewestWithPrefix || prefix == "tbl"
		if rest != "" && isShared && names.whole[prefix] == nil {
			for _, name := range singulars(joined(rest)) {
				names.short[name] = append(names.short[name], table)
			}
		}
	}
	return names
}

// namedTable is a table that a word may stand for.
type namedTable struct {
	*schema.Table
	// plainly is set where the name leaves little doubt, even without rows to test it on.
	plainly bool
}

// exactly returns the tables that a whole word names, the likeliest first. near is where the word was found.
func (n tableNames) exactly(word string, near *schema.Table) []namedTable {
	var found []namedTable
	add := func(table *schema.Table, plainly bool) {
		if !slices.ContainsFunc(found, func(other namedTable) bool { return other.Table == table }) {
			found = append(found, namedTable{Table: table, plainly: plainly})
		}
	}
	for _, name := range singulars(joined(word)) {
		for _, table := range n.whole[name] {
			if table.Schema == near.Schema {
				add(table, true)
			}
		}
		for _, table := range n.short[name] {
			if prefixOf(table) == prefixOf(near) {
				add(table, true)
			}
		}
		for _, table := range slices.Concat(n.whole[name], n.short[name]) {
			add(table, len(n.whole[name])+len(n.short[name]) == 1)
		}
	}
	return found
}

// endingOf returns the tables that a name or its last words name, as backup_site does site.
func (n tableNames) endingOf(name string, near *schema.Table) []namedTable {
	var found []namedTable
	for rest := snakeCase(name); rest != ""; _, rest, _ = strings.Cut(rest, "_") {
		found = append(found, n.exactly(rest, near)...)
	}
	return found
}

func prefixOf(table *schema.Table) string {
	prefix, _, _ := strings.Cut(snakeCase(table.Name), "_")
	return prefix
}

// joined spells PointTag and point_tag alike, as pointtag.
func joined(name string) string { return strings.ReplaceAll(snakeCase(name), "_", "") }

// singulars returns a word, and each word whose plural it may be.
func singulars(word string) []string {
	words := []string{word}
	for _, ending := range [][2]string{{"s", ""}, {"ses", "s"}, {"xes", "x"}, {"hes", "h"}, {"ies", "y"}} {
		if stem, ok := strings.CutSuffix(word, ending[0]); ok && stem != "" {
			words = append(words, stem+ending[1])
		}
	}
	return words
}
