package entity

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Condition is what the words where and when ask of a row. All of its tests must hold, so an empty one
// always does. It is data and never SQL, so that it means the same in every database and in a bundle.
type Condition []Test

// Test asks whether one column has any of some values, or with Not that it has none of them.
type Test struct {
	Column string `json:"column"`
	Not    bool   `json:"not,omitempty"`
	// Values are globs, in any letter case, or NULL.
	Values []Part `json:"values"`
}

// Verdict is whether a row meets a condition.
type Verdict int

// The verdicts. It is Unknown where the answer depends on a value that is absent.
const (
	Fails Verdict = iota
	Holds
	Unknown
)

// Cell is what a test sees in one column: the row that a reference leads to, or else a value.
type Cell struct {
	Value Value
	Type  Type
	To    *Row
}

// Cell returns a column by its name. Its value is absent if the row lacks the column, or if that is a
// reference which has not been linked.
func (r *Row) Cell(column string) Cell {
	field := r.Table.Field(column)
	if field < 0 {
		return Cell{Value: Absent()}
	}
	value := r.Values.At(field)
	edge, isReference := r.Edge(field)
	switch {
	case !isReference:
		return Cell{Value: value, Type: r.Table.Fields[field].Type}
	case edge.To != nil || value.IsNull() || r.Table.Fields[field].Forms.IsEmpty(value):
		return Cell{To: edge.To}
	default:
		return Cell{Value: Absent()}
	}
}

// Of judges a row by its own fields.
func (c Condition) Of(row *Row) Verdict { return c.Judge(row.Cell) }

// Judge judges the row whose columns cellOf gives.
func (c Condition) Judge(cellOf func(column string) Cell) Verdict {
	verdict := Holds
	for _, test := range c {
		cell := cellOf(test.Column)
		if cell.Value.IsAbsent() {
			verdict = Unknown
		} else if slices.ContainsFunc(test.Values, cell.is) == test.Not {
			return Fails
		}
	}
	return verdict
}

func (c Cell) is(wanted Part) bool {
	isNull := c.To == nil && c.Value.IsNull()
	switch {
	case wanted.Null || isNull:
		return wanted.Null && isNull
	case c.To != nil:
		glob, err := ParseGlob(wanted.Text)
		return err == nil && glob.matchesInAnyCase(c.To.Key().String())
	default:
		return textGlob(wanted.Text).matchesInAnyCase(escape(c.Value.String())) || c.means(wanted.Text)
	}
}

// means reports whether a text is another spelling of the cell's value, as 1 is of true, or 1.50 of 1.5.
func (c Cell) means(text string) bool {
	if c.Value.Kind() == KindText && c.Type != TypeDecimal {
		return c.Type.Same(c.Value, Text(text))
	}
	// Most conditions ask for a whole number, and are judged for every row.
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil && c.Value.Kind() == KindInt {
		return c.Value.Int() == whole
	}
	number, isNumber := asNumber(c.Value.String())
	other, isOtherNumber := asNumber(text)
	return isNumber && isOtherNumber && number == other
}

func asNumber(text string) (Decimal, bool) {
	switch strings.ToLower(text) {
	case "true":
		return ParseDecimal("1")
	case "false":
		return ParseDecimal("0")
	default:
		return ParseDecimal(text)
	}
}

// String spells the condition as a catalog could, and alike for any order of its tests and values.
func (c Condition) String() string {
	tests := make([]string, len(c))
	for i, test := range c {
		tests[i] = test.String()
	}
	slices.Sort(tests)
	return "{" + strings.Join(tests, ", ") + "}"
}

// plainWord matches what YAML reads as it stands.
var plainWord = regexp.MustCompile(`^[\w][\w./-]*$`)

func (t Test) String() string {
	values := make([]string, len(t.Values))
	for i, value := range t.Values {
		switch text := strings.ToLower(value.Text); {
		case value.Null:
			values[i] = "null"
		case plainWord.MatchString(text) && text != "null":
			values[i] = text
		default:
			values[i] = strconv.Quote(text)
		}
	}
	slices.Sort(values)
	spelt := strings.Join(values, ", ")
	if len(values) != 1 {
		spelt = "[" + spelt + "]"
	}
	if t.Not {
		spelt = "{not: " + spelt + "}"
	}
	return strings.ToLower(t.Column) + ": " + spelt
}
