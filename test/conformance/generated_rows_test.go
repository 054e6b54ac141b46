package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// plainRows are rows by their paths. A path is a key, with a slash between its names.
type plainRows map[string]plainRow

// plainRow has a row's id and its values by column, with kind_id as a path. It leaves out what is NULL.
type plainRow map[string]string

// pathRenames gives the new paths of renamed rows by their old ones.
type pathRenames map[string]string

func sortedKeys[M ~map[string]V, V any](m M) []string { return slices.Sorted(maps.Keys(m)) }

func lastName(path string) string { return path[strings.LastIndex(path, "/")+1:] }

func parentPath(path string) string { return path[:max(strings.LastIndex(path, "/"), 0)] }

func childPath(parent, name string) string { return strings.TrimPrefix(parent+"/"+name, "/") }

func isAtOrBelow(path, ancestor string) bool { return strings.HasPrefix(path+"/", ancestor+"/") }

// follow returns the path that a row has once it and its parents are renamed.
func (r pathRenames) follow(path string) string {
	if path == "" {
		return ""
	}
	return cmp.Or(r[path], childPath(r.follow(parentPath(path)), lastName(path)))
}

func (r plainRow) set(column, value string) {
	r[column] = value
	if value == "" {
		delete(r, column)
	}
}

// renamed returns a copy of the rows, in which keys and references follow some renames.
func (rows plainRows) renamed(renames pathRenames) plainRows {
	moved := plainRows{}
	for _, path := range sortedKeys(rows) {
		row := maps.Clone(rows[path])
		if kind := row["kind_id"]; kind != "" {
			row["kind_id"] = renames.follow(kind)
		}
		// A row that is renamed onto another's path takes its place.
		if to := renames.follow(path); to != path || moved[to] == nil {
			moved[to] = row
		}
	}
	return moved
}

// lines returns the rows in a form that can be compared and shown.
func (rows plainRows) lines() (lines []string) {
	for _, path := range sortedKeys(rows) {
		lines = append(lines, fmt.Sprint(path, " ", map[string]string(rows[path])))
	}
	return lines
}

// entityIn returns the rows of one entity.
func (s *drawnSchema) entityIn(rows plainRows, root string) plainRows {
	own := maps.Clone(rows)
	maps.DeleteFunc(own, func(path string, _ plainRow) bool { return s.entityOf(path) != root })
	return own
}

// differences returns the topics in which two sets of rows differ, of those that a catalog covers.
func (s *drawnSchema) differences(one, other plainRows, catalog drawnCatalog) []string {
	differing := map[string]bool{}
	for _, path := range slices.Concat(sortedKeys(one), sortedKeys(other)) {
		inBoth := one[path] != nil && other[path] != nil
		for _, topic := range s.tableOf(path).topics() {
			_, column, isColumn := strings.Cut(topic, ".")
			differs := !inBoth || isColumn && one[path][column] != other[path][column]
			if differs && catalog.covers(topic) {
				differing[topic] = true
			}
		}
	}
	return sortedKeys(differing)
}
