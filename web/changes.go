package web

import (
	"math"
	"strings"

	"transport/internal/api"
	"transport/internal/plan"
	"transport/views"
)

// budget is how many bytes of rows a page may still take. Text counts as it is
// once escaped, and each piece with its markup.
type budget int

const (
	pageBudget  budget = 70_000
	wholeBudget budget = math.MaxInt
)

func cut(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:max(most, 0)], "")
}

func weight(text string) int {
	n := len(text)
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || strings.IndexByte(`<>&"'`, c) >= 0 {
			n += 4
		}
	}
	return n
}

// take spends the budget on text, and returns as much of it as was paid for. Even
// an empty budget allows a short value.
func (b *budget) take(text string, markup int) (kept string, whole bool) {
	most := max(int(*b), 400)
	if kept = text; weight(text) > most {
		kept = cut(text, most/5)
	}
	*b -= budget(weight(kept) + markup)
	return kept, len(kept) == len(text)
}

func (b *budget) column(c api.Column) views.Column {
	v := views.Column{Column: c}
	if !c.Multiline() {
		var before, after bool
		v.Before.Text, before = b.take(c.Before.Text, 150)
		v.After.Text, after = b.take(c.After.Text, 150+weight(c.Before.Key.String()+c.After.Key.String()))
		v.Truncated = !before || !after
		return v
	}
	for _, line := range c.Lines() {
		var whole bool
		line.Text, whole = b.take(line.Text, 32)
		v.Lines, v.Truncated = append(v.Lines, line), v.Truncated || !whole
		if *b < 0 {
			v.Truncated = true
			break
		}
	}
	return v
}

func (b *budget) row(change api.RowChange) views.Row {
	v := views.Row{Action: change.Action, Table: change.Table}
	v.Key, _ = b.take(change.Key.String(), 200)
	for _, c := range change.Columns {
		v.Columns = append(v.Columns, b.column(c))
	}
	return v
}

// rowsPerPage is the most rows of one entity that are shown at a time.
const rowsPerPage = 50

// rowsFrom returns as many of changes as make a page. A row that does not fit
// starts the next page, and is cut short only if it alone is too large.
func rowsFrom(changes []plan.RowChange, extra func(plan.RowChange, *views.Row) int) (rows []views.Row) {
	left := pageBudget
	for _, c := range changes[:min(len(changes), rowsPerPage)] {
		row := left.row(api.Row(c))
		if extra != nil {
			left -= budget(extra(c, &row))
		}
		if len(rows) > 0 && (left < 0 || row.IsTruncated()) {
			break
		}
		rows = append(rows, row)
	}
	return rows
}
