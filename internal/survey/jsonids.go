package survey

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"transport/internal/embedded"
	"transport/internal/entity"
	"transport/internal/schema"
)

// mostMembers bounds the paths that are noted in one column, whose documents may use data as names.
const mostMembers = 2000

var (
	// memberName matches a name that is part of a document's shape. Any other may be data, even a secret,
	// so a path has a star in its place.
	memberName = regexp.MustCompile(`^[A-Za-z_]([A-Za-z_-]{0,40}\d{0,2}){1,2}$`)
	pathFilter = regexp.MustCompile(`\[\s*\?[^\]]*\]`)
	// quantityName matches a member that counts rows and does not refer to one.
	quantityName = regexp.MustCompile(`(^|_)(max|min|num|number|count|total|per|limit)_`)
)

// member is what the documents of a column hold at one path.
type member struct {
	// name is the last name in the path, and parent the one before it. The first is the column's.
	name, parent string
	inArray      bool
	// ids has the values that are whole numbers or UUIDs, and others counts the rest, apart from null.
	ids    distinct
	others int
	// hasText is set if one of the others is a string that is no placeholder for a value kept elsewhere.
	hasText bool
}

// members has the values of a column's documents by their path.
type members map[string]*member

// membersOf returns nil unless all of a column's values are JSON documents or arrays.
func membersOf(rows *sample, column *schema.Column) members {
	if column.Type != entity.TypeJSON && !holdsText(column) {
		return nil
	}
	found := members{}
	seen := map[string]bool{}
	for _, value := range rows.values[column] {
		if isBlank(value) {
			continue
		}
		if value.Kind() != entity.KindText {
			return nil
		}
		text := bytes.TrimSpace(value.Data())
		if seen[string(text)] {
			continue
		}
		seen[string(text)] = true
		if isArray(column) {
			text = []byte(strings.NewReplacer("{", "[", "}", "]", "NULL", "null").Replace(string(text)))
		}
		isDocument := len(text) > 0 && (text[0] == '{' || text[0] == '[' || column.Type == entity.TypeJSON)
		if !isDocument || !json.Valid(text) {
			return nil
		}
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		var document any
		if decoder.Decode(&document) == nil {
			found.walk(document, "$", member{name: column.Name})
		}
	}
	return found
}

// walk notes each value under a node. at has the names under which the node stands.
func (m members) walk(node any, path string, at member) {
	switch node := node.(type) {
	case map[string]any:
		for name, child := range node {
			switch {
			case !memberName.MatchString(name):
				m.walk(child, path+".*", member{name: at.name, parent: at.parent, inArray: true})
			case strings.Contains(name, "-"):
				m.walk(child, path+`["`+name+`"]`, member{name: name, parent: at.name})
			default:
				m.walk(child, path+"."+name, member{name: name, parent: at.name})
			}
		}
	case []any:
		at.inArray = true
		for _, child := range node {
			m.walk(child, path+"[*]", at)
		}
	case nil:
	default:
		if m[path] == nil && len(m) < mostMembers {
			m[path] = &at
		}
		if found := m[path]; found != nil {
			found.add(node)
		}
	}
}

func (m *member) add(value any) {
	text, isString := value.(string)
	if number, isNumber := value.(json.Number); isNumber {
		text = number.String()
	}
	if isDigits(text) || isUUID(text) {
		m.ids.add(text)
	} else {
		m.others++
	}
	m.hasText = m.hasText || (isString && text != "" && !isPlaceholder(text))
}

// idsInJSON sees ids among the members of a column's documents.
func (o *observer) idsInJSON(table *schema.Table, rows *sample, column *schema.Column) *hiddenIDs {
	found := &hiddenIDs{kind: IDInJSON, column: column, evidence: "by the members' names and values"}
	all := membersOf(rows, column)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if next, isID := o.formOfMember(table, all[path]); isID {
			next.path = path
			if all[path].ids.has["0"] {
				next.empty = "0"
			}
			found.forms = append(found.forms, next)
		}
	}
	if found.forms == nil {
		return o.defaultIDs(table, rows, column)
	}
	return found
}

// formOfMember reports whether a member seems to be an id, and of which table.
func (o *observer) formOfMember(table *schema.Table, m *member) (found form, isID bool) {
	ids := slices.DeleteFunc(slices.Clone(m.ids.list), func(id string) bool { return id == "0" })
	if len(ids) == 0 || m.others > 0 {
		return form{}, false
	}
	if to := o.fieldTarget(m.name); to != nil && !o.lookUp(to, ids).contradicts() {
		return form{to: to}, true
	}
	stem, hasID := idStem(m.name)
	switch {
	case !hasID:
		name := snakeCase(m.name)
		if quantityName.MatchString(name) || (!m.inArray && strings.HasSuffix(name, "s")) {
			return form{}, false
		}
		found.to = o.borneOut(o.names.endingOf(name, table), ids)
		return found, found.to != nil
	case stem == "":
		// A bare id is often the document's own, so its parent must name the table.
		found.to = o.borneOut(o.names.endingOf(m.parent, table), ids)
		return found, found.to != nil
	}
	if found.to = o.likeliest(o.names.endingOf(stem, table), ids); found.to != nil {
		return found, true
	}
	found = o.byValues(ids)
	return found, found.to != nil || (every(ids, isDigits) && !addressName.MatchString(stem))
}

// pathsCover reports whether the declared paths find all that another finds in some documents, however
// each is spelled. One that has a filter covers what it could find, since its author has chosen among that.
func pathsCover(declared []string, path string, documents []entity.Value) bool {
	if slices.Contains(declared, path) {
		return true
	}
	wanted, err := embedded.ByPath(path)
	if err != nil {
		return false
	}
	var finders []embedded.Finder
	for _, path := range declared {
		if finder, err := embedded.ByPath(pathFilter.ReplaceAllString(path, "[*]")); err == nil {
			finders = append(finders, finder)
		}
	}
	return every(documents, func(document entity.Value) bool {
		if document.Kind() != entity.KindText {
			return true
		}
		// A path that finds something other than ids stops the export, and so needs no finding.
		ids, _ := wanted.Find(document.Data())
		for _, finder := range finders {
			covered, _ := finder.Find(document.Data())
			ids = slices.DeleteFunc(ids, func(id embedded.Found) bool { return slices.Contains(covered, id) })
		}
		return len(ids) == 0
	})
}
