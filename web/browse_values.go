package web

import (
	"cmp"
	"net/http"
	"strings"

	"transport/internal/api"
	"transport/internal/browse"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/views"
)

const (
	// maxInlineBytes is the most that a value may take of its entity's page, once it is escaped.
	maxInlineBytes = 20_000
	// Of a longer value, the page shows no more than these bytes and lines, and links to the rest.
	startBytes = 1000
	startLines = 20
	// referenceBytes estimates what the link of a reference takes.
	referenceBytes = 200
)

// storedRow shows a row's values. It leaves out those that its heading has already.
func storedRow(found browse.Entity, row *entity.Row, listed browse.Listed) views.StoredRow {
	view := views.StoredRow{RowLink: rowLink(listed)}
	keyIsCut := len(listed.Key.Readable()) > maxNameBytes
	for field, f := range row.Table.Fields {
		value := views.StoredValue{Column: f.Name}
		edge, _ := row.Edge(field)
		inHeading := field == row.OwnerField() || row.Table.InKey(field) && !keyIsCut
		switch {
		case browse.IsBroken(edge):
			value.Broken = shortName(found.Why(edge.To))
		case edge.To != nil && field != row.OwnerField():
			// A reference in the key is in the heading too, but not as a link.
			link := rowLink(found.Listed(edge.To))
			value.Reference = &link
			value.NamesTable = f.Forms.AreConditional()
		case inHeading:
			continue
		default:
			var isCut bool
			if value.Cell, isCut = inlineCell(row, field); isCut {
				value.WholeURL = buildURL(wholeValuePath, placeQuery(listed.Place), "column", f.Name)
			}
			if value.Cell.Kind != api.SecretCell {
				value.Within, value.BrokenWithin = rowsWithin(found, row, field)
			}
		}
		view.Values = append(view.Values, value)
	}
	return view
}

// rowsWithin links to the rows whose ids are within a text, each once, and says what is wrong with the first
// id that is broken.
func rowsWithin(found browse.Entity, row *entity.Row, field int) (within views.FirstRows, broken string) {
	var rows []*entity.Row
	for edge := range row.DistinctEdges() {
		switch {
		case !edge.Embedded || edge.Field != field:
		case browse.IsBroken(edge):
			broken = cmp.Or(broken, shortName(found.Why(edge.To)))
		default:
			rows = append(rows, edge.To)
		}
	}
	if len(rows) == 0 {
		return within, broken
	}
	return firstRows(found, rows, rows), broken
}

// storedRowBytes estimates what [storedRow] takes of a page.
func storedRowBytes(row *entity.Row) byteBudget {
	size := rowMarkupBytes
	for field := range row.Table.Fields {
		size += valueMarkupBytes
		if _, isReference := row.Edge(field); isReference {
			size += referenceBytes
		} else {
			cell, _ := inlineCell(row, field)
			size += escapedSize(cell.Text)
		}
		if embedding := row.Embedding(field); embedding != nil {
			size += min(len(embedding.IDs), maxFirstRows) * referenceBytes
		}
	}
	return byteBudget(size)
}

// inlineCell returns a value for its entity's page, and whether that is only its start.
func inlineCell(row *entity.Row, field int) (cell api.Cell, isCut bool) {
	cell = api.CellAt(row, field)
	if len(cell.Text) <= maxInlineBytes && escapedSize(cell.Text) <= maxInlineBytes {
		return cell, false
	}
	lines := strings.Split(truncate(cell.Text, startBytes), "\n")
	cell.Text = strings.Join(lines[:min(len(lines), startLines)], "\n") + "…"
	return cell, true
}

func (s *server) wholeValuePage(w http.ResponseWriter, r *http.Request) error {
	place, err := requestedPlace(r)
	if err != nil {
		return err
	}
	column := r.Form.Get("column")
	var view views.WholeValue
	err = s.configuration.Field(r.Context(), place, column, func(field browse.Field) error {
		cell := api.CellAt(field.Row, field.At)
		if cell.Kind == api.SecretCell {
			return errSecretValue(column)
		}
		view = views.WholeValue{Row: rowLink(field.Listed), Value: views.StoredValue{Column: column, Cell: cell}}
		return nil
	})
	if err != nil {
		return err
	}
	return s.sendPage(w, r, http.StatusOK, browseFrame(column+" · "+view.Row.Key), views.WholeValuePage(view))
}

func errSecretValue(column string) error {
	return fault.New(fault.Forbidden,
		"Column %s is a secret, which Transport never shows. Look it up in the application.", column)
}
