package web

import (
	"math"
	"strings"

	"transport/internal/api"
	"transport/internal/plan"
	"transport/views"
)

// rowsPerPage is the most rows of one entity that are shown at a time.
const rowsPerPage = 50

// byteBudget is how many bytes of rows a page may still take. Text counts as it is
// once escaped, and each piece with its markup.
type byteBudget int

const (
	pageBudget      byteBudget = 70_000
	unlimitedBudget byteBudget = math.MaxInt
)

// These estimate the bytes of HTML around each piece of a row.
const (
	rowMarkupBytes   = 200
	valueMarkupBytes = 150
	lineMarkupBytes  = 32
)

const (
	// escapedByteSize is what one byte is taken to need once it is escaped, as in "&amp;".
	escapedByteSize = 5
	// shortValueBytes is what a value may take even when the budget is spent.
	shortValueBytes = 400
)

// rowAdjuster completes the row that shows the i-th change, before the row is known to fit its page.
type rowAdjuster func(i int, row *views.Row)

// pageOfRows returns as many of changes as make a page. A row that does not fit starts
// the next page, and is cut short only if it alone is too large. adjust may be nil.
func pageOfRows(changes []plan.RowChange, adjust rowAdjuster) []views.Row {
	return pageOfDescribedRows(api.Rows(changes[:min(len(changes), rowsPerPage)]), adjust)
}

// pageOfDescribedRows is [pageOfRows] for changes that have been described.
func pageOfDescribedRows(changes []api.RowChange, adjust rowAdjuster) []views.Row {
	var rows []views.Row
	budget := pageBudget
	for i, change := range changes[:min(len(changes), rowsPerPage)] {
		row := budget.fitRow(change)
		if adjust != nil {
			adjust(i, &row)
		}
		budget -= byteBudget(row.Rename.PageBytes())
		fits := budget >= 0 && !row.IsTruncated()
		if !fits && len(rows) > 0 {
			break
		}
		rows = append(rows, row)
	}
	return rows
}

// fitRow spends the budget on a row, and cuts short the values that it cannot pay for.
func (b *byteBudget) fitRow(change api.RowChange) views.Row {
	row := views.Row{Action: change.Action, Table: change.Table}
	row.Key, _ = b.fitText(change.Key.Readable(), rowMarkupBytes)
	if change.RenamedFrom != nil {
		row.Remark, _ = b.fitText("renamed from "+change.RenamedFrom.Readable(), valueMarkupBytes)
	}
	for _, column := range change.Columns {
		row.Columns = append(row.Columns, b.fitColumn(column))
	}
	return row
}

func (b *byteBudget) fitColumn(column api.Column) views.Column {
	if column.Multiline() {
		return b.fitLines(column)
	}
	return b.fitValues(column)
}

func (b *byteBudget) fitValues(column api.Column) views.Column {
	// The keys that a reference shows are paid for, but never cut short.
	keyBytes := escapedSize(column.Before.Key.Readable() + column.After.Key.Readable())
	before, beforeTruncated := b.fitText(column.Before.Text, valueMarkupBytes)
	after, afterTruncated := b.fitText(column.After.Text, valueMarkupBytes+keyBytes)
	view := views.Column{Column: column, Truncated: beforeTruncated || afterTruncated}
	view.Before.Text = before
	view.After.Text = after
	// Two keys that read alike would hide the change, so they are shown as they are typed.
	if column.Before.Kind == api.KeyCell && !column.OnlyIDs && column.Before.Readable() == column.After.Readable() {
		view.Before = api.Cell{Kind: api.TextCell, Text: column.Before.String()}
		view.After = api.Cell{Kind: api.TextCell, Text: column.After.String()}
	}
	return view
}

func (b *byteBudget) fitLines(column api.Column) views.Column {
	view := views.Column{Column: column}
	for _, line := range column.Lines() {
		var truncated bool
		line.Text, truncated = b.fitText(line.Text, lineMarkupBytes)
		view.Lines = append(view.Lines, line)
		if truncated {
			view.Truncated = true
		}
		if *b < 0 {
			view.Truncated = true
			break
		}
	}
	return view
}

// fitText spends the budget on text and its markup, and returns as much of the text as was paid for.
func (b *byteBudget) fitText(text string, markupBytes int) (kept string, truncated bool) {
	available := max(int(*b), shortValueBytes)
	kept = text
	if escapedSize(text) > available {
		kept = truncate(text, available/escapedByteSize)
	}
	*b -= byteBudget(escapedSize(kept) + markupBytes)
	return kept, len(kept) != len(text)
}

// escapedSize estimates how many bytes text takes in a page. All but plain ASCII is taken to be escaped.
func escapedSize(text string) int {
	size := 0
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || strings.IndexByte(`<>&"'`, c) >= 0 {
			size += escapedByteSize
		} else {
			size++
		}
	}
	return size
}

// truncate cuts text to at most maxBytes, and leaves no part of a character behind.
func truncate(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:max(maxBytes, 0)], "")
}
