package survey

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"unicode/utf8"

	"transport/internal/entity"
	"transport/internal/schema"
)

// mostMembers bounds the paths that are noted in one column, whose documents may use data as names.
const mostMembers = 2000

// longestSpacedName is not in the pattern of such names, where it would take milliseconds to compile at every start.
const longestSpacedName = 61

var (
	// memberName matches a name that is part of a document's shape. Any other may be data, even a secret,
	// so a path has a star in its place.
	memberName = regexp.MustCompile(`^[A-Za-z_]([A-Za-z_-]{0,40}\d{0,2}){1,2}$`)
	// spacedName matches a name that is part of the shape only if it is an id's or a secret's.
	spacedName = regexp.MustCompile(`^\pL[\pL_. -]*$`)
	plainName  = regexp.MustCompile(`^\w+$`)
)

// member is what the documents of a column hold at one path.
type member struct {
	// name is the last name in the path, and parent the one before it. The first is the column's.
	name, parent string
	inArray      bool
	// container is the path of the object or array that has the node among its values.
	container string
	// anyType is set where the path picks the ids of one type. It is the path of them all.
	anyType string
	// typeName is set where the whole document is such an object. It names the member that has the type.
	typeName string
	// ids has the values that are whole numbers or UUIDs, and others counts the rest, apart from null and empty.
	ids    distinct
	others int
	// empty is what seems to stand for no id, as YAML.
	empty string
	// hasText is set if one of the others is a string that is no placeholder for a value kept elsewhere.
	hasText bool
}

// members has the values of a column's documents by their path.
type members map[string]*member

// membersOf passes over the values that are no JSON documents or arrays.
func membersOf(rows *sample, column *schema.Column) members {
	if column.Type != entity.TypeJSON && !holdsText(column) {
		return nil
	}
	found := members{}
	seen := map[string]bool{}
	for _, value := range rows.values[column] {
		if value.Kind() != entity.KindText {
			continue
		}
		text := bytes.TrimSpace(value.Data())
		isDocument := len(text) > 0 && (text[0] == '{' || text[0] == '[' || column.Type == entity.TypeJSON)
		if !isDocument || seen[string(text)] {
			continue
		}
		seen[string(text)] = true
		if isArray(column) {
			text = []byte(strings.NewReplacer("{", "[", "}", "]", "NULL", "null").Replace(string(text)))
		}
		if !json.Valid(text) {
			continue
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

func isPartOfShape(name string) bool {
	if memberName.MatchString(name) {
		return true
	}
	if utf8.RuneCountInString(name) > longestSpacedName || !spacedName.MatchString(name) {
		return false
	}
	stem, _ := idStem(name)
	return stem != "" || isSecretName(name)
}

// walk notes each value under a node. at has the names under which the node stands.
func (m members) walk(node any, path string, at member) {
	switch node := node.(type) {
	case map[string]any:
		for name, child := range node {
			switch {
			case !isPartOfShape(name):
				m.walk(child, path+".*", member{name: at.name, parent: at.parent, inArray: true, container: path})
			case !plainName.MatchString(name):
				m.walk(child, path+`["`+name+`"]`, member{name: name, parent: at.name, container: path})
			default:
				m.walk(child, path+"."+name, member{name: name, parent: at.name, container: path})
			}
		}
		m.noteTypedID(node, path, at.container)
	case []any:
		at.inArray, at.container = true, path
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

// noteTypedID notes the id of an object such as {"type": "site", "id": 7} under a path that tests its type.
func (m members) noteTypedID(object map[string]any, path, container string) {
	_, isNumber := object["id"].(json.Number)
	_, isText := object["id"].(string)
	if !isNumber && !isText {
		return
	}
	for _, name := range []string{"type", "kind", "table", "model", "entity"} {
		kind, _ := object[name].(string)
		if !memberName.MatchString(kind) {
			continue
		}
		typed := member{name: "id", parent: kind, anyType: path + ".id"}
		if container == "" {
			typed.typeName = name
		}
		m.walk(object["id"], container+`[?@.`+name+`=="`+kind+`"].id`, typed)
	}
}

func (m *member) add(value any) {
	text, isString := value.(string)
	if number, isNumber := value.(json.Number); isNumber {
		text = number.String()
	}
	switch {
	case text == "0" || text == "-1" || (isString && text == ""):
		m.empty = cmp.Or(text, `""`)
	case isDigits(text) || isUUID(text):
		m.ids.add(text)
	default:
		m.others++
	}
	m.hasText = m.hasText || (isString && text != "" && !isPlaceholder(text))
}
