package catalog

import (
	"strings"

	"transport/internal/entity"
	"transport/internal/fault"
)

// Pattern is a TABLE:GLOB.
type Pattern struct {
	Text  string
	Table *Table
	Glob  entity.Glob
}

// ParsePattern reads a TABLE:GLOB.
func (c *Catalog) ParsePattern(text string) (Pattern, error) {
	table, rest, err := c.CutTable(text)
	if err != nil {
		return Pattern{}, err
	}
	glob, err := entity.ParseGlob(rest)
	if err != nil {
		return Pattern{}, fault.New(fault.Usage, "The pattern “%s” cannot be read: %v.", text, err)
	}
	return Pattern{Text: text, Table: table, Glob: glob}, nil
}

// ParsePatterns reads each of some patterns.
func (c *Catalog) ParsePatterns(texts []string) ([]Pattern, error) {
	patterns := make([]Pattern, len(texts))
	for i, text := range texts {
		var err error
		if patterns[i], err = c.ParsePattern(text); err != nil {
			return nil, err
		}
	}
	return patterns, nil
}

// Selects reports whether the pattern fits a row of an entity, under the key that keyOf gives it.
// The entity may have been read under another description of the catalog's tables.
func (p Pattern) Selects(root *entity.Row, keyOf func(*entity.Row) entity.Key) bool {
	for row := range root.Tree() {
		if strings.EqualFold(row.Table.Name, p.Table.Name) && p.Glob.Matches(keyOf(row)) {
			return true
		}
		if !p.Table.IsOwned() {
			break
		}
	}
	return false
}
