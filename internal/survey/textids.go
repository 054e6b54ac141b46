package survey

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/schema"
)

var (
	// formulaName matches the columns whose numbers in braces are likelier to be ids than anything else.
	formulaName = regexp.MustCompile(`(^|_)(expression|expr|formula|equation|condition|calculation)$`)
	// idList matches a value such as 3,14,15.
	idList = regexp.MustCompile(`^[\d,;| ]+$`)
)

// marker is what stands around a number in a text, as the braces do in {12} and the word in chart:12.
type marker struct{ word, before, after string }

func (m marker) pattern() string {
	pattern := regexp.QuoteMeta(m.word+m.before) + `(\d+)` + regexp.QuoteMeta(m.after)
	if m.word != "" {
		pattern = `\b` + pattern
	}
	if m.after == "" {
		pattern += `\b`
	}
	return pattern
}

// marked is the numbers that stand in one marker in a column.
type marked struct {
	numbers distinct
	// places has the first of them, each with its row.
	places []place
	// repeats is set if one of them counts repetitions in a regular expression, as in \d{3}.
	repeats bool
}

type place struct {
	row    int
	number string
}

// idsInText sees ids that stand inside a text.
func (o *observer) idsInText(table *schema.Table, rows *sample, column *schema.Column) *hiddenIDs {
	if !holdsText(column) || isArray(column) || nameRank(column) >= 0 {
		return nil
	}
	if namesManyIDs(column.Name) {
		return o.idsInList(table, rows, column)
	}
	byMarker := markedNumbers(rows.values[column])
	markers := slices.SortedFunc(maps.Keys(byMarker), func(a, b marker) int {
		return strings.Compare(a.pattern(), b.pattern())
	})
	found := &hiddenIDs{kind: IDInText, column: column, evidence: "the numbers in it are ids of that table"}
	for _, mark := range markers {
		if next, isID := o.formOfMarker(table, rows, column, mark, byMarker[mark]); isID {
			next.pattern = mark.pattern()
			found.forms = append(found.forms, next)
		}
	}
	if found.forms == nil {
		return nil
	}
	return found
}

// idsInList sees a column such as site_ids, which holds nothing but numbers and separators.
func (o *observer) idsInList(table *schema.Table, rows *sample, column *schema.Column) *hiddenIDs {
	texts := rows.texts(column)
	if len(texts) == 0 || !every(texts, idList.MatchString) {
		return nil
	}
	ids := idsOfLists(texts)
	stem, _ := idStem(column.Name)
	found := form{to: o.likeliest(o.names.endingOf(stem, table), ids)}
	if found.to == nil {
		if addressName.MatchString(stem) {
			return nil
		}
		found = o.byValues(ids)
	}
	found.pattern = listedID
	return &hiddenIDs{kind: IDInText, column: column, forms: []form{found}, evidence: "by its name and values"}
}

// listedID is the pattern that finds each id of such a list.
const listedID = `(\d+)`

func idsOfLists(lists []string) []string {
	var ids distinct
	for _, text := range lists {
		for _, id := range separator.Split(text, -1) {
			ids.add(id)
		}
	}
	return ids.list
}

// formOfMarker reports whether the numbers in one marker seem to be ids, and of which table.
func (o *observer) formOfMarker(
	table *schema.Table, rows *sample, column *schema.Column, mark marker, seen *marked,
) (found form, isID bool) {
	numbers := seen.numbers.list
	if mark.word != "" {
		stem, hasID := idStem(mark.word)
		if !hasID {
			stem = mark.word
		}
		// One “port:1” is no pattern, and prose speaks of things that are not rows.
		if !hasID && mark.after == "" && (len(numbers) < 2 || nameIs(column, proseName)) {
			return form{}, false
		}
		found.to = o.borneOut(o.names.endingOf(stem, table), numbers)
		// A setting or a sentence looks the same, as “level: 2” does.
		found.isDoubtful = !hasID && len(mark.before) > 1
		return found, found.to != nil
	}
	isBraced := mark.before == "{"
	if seen.repeats || seen.numbers.has["0"] || (!isBraced && (len(numbers) < 2 || nameIs(column, proseName))) {
		return form{}, false
	}
	if found.to = o.partsNamedBy(table, rows, seen); found.to != nil {
		return found, true
	}
	found = o.byValues(numbers)
	if found.to != nil || !isBraced || !nameIs(column, formulaName) {
		return found, found.to != nil
	}
	if others := slices.DeleteFunc(slices.Clone(found.perhaps), func(to *schema.Table) bool {
		return to == table
	}); len(others) == 1 {
		return form{to: others[0]}, true
	}
	return found, len(found.perhaps) > 0
}

// partsNamedBy returns the table whose rows have these ids and refer back to the row that names them, or nil.
func (o *observer) partsNamedBy(table *schema.Table, rows *sample, seen *marked) *schema.Table {
	for _, fk := range o.referencesTo(table) {
		if fk.From == table || !isNumbered(fk.From) || !o.lookUp(fk.From, seen.numbers.list).nearlyAll() {
			continue
		}
		var ids []string
		for _, at := range seen.places {
			ids = append(ids, at.number)
		}
		parents := o.valuesByID(fk.From, fk.Columns[0], ids)
		agreeing := overlap{tested: len(seen.places)}
		for _, at := range seen.places {
			if parent, ok := parents[at.number]; ok && parent == rows.at(fk.ToColumns[0], at.row).String() {
				agreeing.found++
			}
		}
		if agreeing.nearlyAll() {
			return fk.From
		}
	}
	return nil
}

// markedNumbers finds the numbers in texts that have a marker.
func markedNumbers(values []entity.Value) map[marker]*marked {
	const longestID = 18
	found := map[marker]*marked{}
	for row, value := range values {
		if value.Kind() != entity.KindText {
			continue
		}
		text := value.Data()
		for start := 1; start < len(text); start++ {
			if !isDigit(text[start]) || strings.IndexByte(`{[#@:=/ "'`, text[start-1]) < 0 {
				continue
			}
			end := start
			for end < len(text) && isDigit(text[end]) {
				end++
			}
			mark, ok := markerAround(text, start, end)
			if !ok || end-start > longestID || (found[mark] == nil && len(found) >= mostMembers) {
				continue
			}
			if found[mark] == nil {
				found[mark] = &marked{}
			}
			found[mark].add(place{row: row, number: string(text[start:end])}, text[:start-1])
		}
	}
	return found
}

// add notes a number, given the text before its marker.
func (m *marked) add(at place, before []byte) {
	m.numbers.add(at.number)
	if len(m.places) < mostTested {
		m.places = append(m.places, at)
	}
	if n := len(before); n > 0 {
		m.repeats = m.repeats || before[n-1] == ']' || (n > 1 && before[n-2] == '\\' && isLetter(before[n-1]))
	}
}

// markerAround returns the marker of the number text[start:end], and whether it has one.
func markerAround(text []byte, start, end int) (marker, bool) {
	var next byte
	if end < len(text) {
		next = text[end]
	}
	before := text[start-1]
	switch {
	case before == '{':
		return marker{before: "{", after: "}"}, next == '}'
	case before == '[':
		return marker{before: "[", after: "]"}, next == ']'
	case isLetter(next):
		return marker{}, false
	}
	sign := start - 1
	if before == ' ' || before == '"' || before == '\'' {
		// YAML and XML have one more character before the number, as in site_id: 7 and siteId="7".
		if sign--; sign < 0 || (text[sign] != ':' && text[sign] != '=') {
			return marker{}, false
		}
	}
	from := sign
	for from > 0 && isLetter(text[from-1]) {
		from--
	}
	mark := marker{word: string(text[from:sign]), before: string(text[sign:start])}
	if mark.word == "" {
		return mark, before == '#' || before == '@'
	}
	if from > 0 && ((text[from-1] == '{' && next == '}') || (text[from-1] == '[' && next == ']')) {
		mark.after = string(next)
	}
	return mark, from == 0 || !isDigit(text[from-1])
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isLetter(c byte) bool { return c == '_' || (c|0x20 >= 'a' && c|0x20 <= 'z') }
