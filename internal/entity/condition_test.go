package entity

import "testing"

func TestAConditionMeansTheSameHoweverAValueIsStored(t *testing.T) {
	types := &Table{Name: "type", Key: []int{0, 1}, Fields: []Field{{Name: "app"}, {Name: "model"}}}
	site := Cell{To: &Row{Table: types, Values: TupleOf(Text("dcim"), Text("Site"))}}
	text := func(s string) Cell { return Cell{Value: Text(s), Type: TypeText} }
	for _, c := range []struct {
		cell    Cell
		pattern string
		want    bool
	}{
		{text("Mail_PASSWORD"), "*password*", true},
		{text("pass word"), "*password*", false},
		{text("ÄRGER"), "ärger", true},
		{text("a/b=c"), "a/b=*", true},
		{text(`C:\new`), `C:\n*`, true},
		{text("a*"), `a\*`, true},
		{text("ab"), `a\*`, false},
		{text("{$PW}"), "{$*}", true},
		{text(""), "", true},
		{text(""), "*", true},
		{text("007"), "7", false},
		{text("1"), "true", false},
		{Cell{}, "*", false},
		{Cell{}, "", false},
		{Cell{Value: Int(3), Type: TypeInteger}, "3.0", true},
		{Cell{Value: Int(31), Type: TypeInteger}, "3", false},
		{Cell{Value: Int(1), Type: TypeInteger}, "true", true},
		{Cell{Value: Bool(false), Type: TypeBoolean}, "0", true},
		{Cell{Value: Bool(false), Type: TypeBoolean}, "TRUE", false},
		{Cell{Value: Text("1.50"), Type: TypeDecimal}, "1.5", true},
		{Cell{Value: Text("2025-01-01 00:00:00"), Type: TypeTimestamp}, "2025-01-01", true},
		{site, "DCIM/site", true},
		{site, "dcim/*", true},
		{site, "dcim", false},
	} {
		cellOf := func(string) Cell { return c.cell }
		values := []Part{{Text: "other"}, {Text: c.pattern}}
		is := Condition{{Values: values}}.Judge(cellOf) == Holds
		isNot := Condition{{Values: values, Not: true}}.Judge(cellOf) == Holds
		if is != c.want || isNot == c.want {
			t.Errorf("%q against %q: is %t, is not %t", c.cell.Value, c.pattern, is, isNot)
		}
	}
}

func TestAnAbsentValueLeavesAConditionOpenUnlessAnotherTestFails(t *testing.T) {
	row := &Row{Table: &Table{Fields: []Field{{Name: "a"}, {Name: "b"}}}, Values: TupleOf(Absent(), nil)}
	open, null := Test{Column: "a", Values: []Part{{Text: "x"}}}, Test{Column: "B", Values: []Part{{Null: true}}}
	notNull := null
	notNull.Not = true
	for want, condition := range map[Verdict]Condition{Holds: {null}, Unknown: {open, null}, Fails: {open, notNull}} {
		if got := condition.Of(row); got != want {
			t.Errorf("%s: got %d, want %d", condition, got, want)
		}
	}
}
