package target

import (
	"context"
	"regexp"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
)

// The application may read a text that its forms cannot. So each row whose id stands anywhere in such a text
// counts as referred to.

// possibleIDs match a number, a UUID, a word, and all that stands between JSON's punctuation and quotes.
var possibleIDs = []*regexp.Regexp{
	regexp.MustCompile(`\d+`),
	regexp.MustCompile(`[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`),
	regexp.MustCompile(`[\pL\pN_-]+`),
	regexp.MustCompile(`[^\s"'{}\[\],:]([^"'{}\[\],:]*[^\s"'{}\[\],:])?`),
}

func isUnreadable(ids []foundID) bool { return len(ids) == 1 && ids[0].whyUnreadable != "" }

// eachPossibleID passes to visit all that could be an id in a row's text, under each form that applies.
func eachPossibleID(table *catalog.Table, field int, row *entity.Row, visit func(*catalog.Link, entity.Value)) {
	text := textOf(row.Values.At(field))
	var words [][]byte
	for _, pattern := range possibleIDs {
		words = append(words, pattern.FindAll(text, -1)...)
	}
	for at, form := range table.Fields[field].Forms.Embedded {
		if form.When.Of(row) != entity.Holds {
			continue
		}
		link, _ := table.EmbeddedForm(field, at)
		for _, word := range words {
			visit(link, asIDOf(link, string(word)))
		}
	}
}

// PossiblyReferredTo returns the rows that a text may refer to if its forms cannot read it, with their keys linked.
func (r *Reader) PossiblyReferredTo(ctx context.Context, row *entity.Row, field int) ([]*entity.Row, error) {
	table := r.catalog.Of(row)
	if !isUnreadable(idsWithin(table, field, row.Values.At(field), row.Cell)) {
		return nil, nil
	}
	var wanted lookUps
	eachPossibleID(table, field, row, func(link *catalog.Link, id entity.Value) {
		wanted.add(link, id, new(*entity.Row))
	})
	found, err := r.lookUp(ctx, wanted)
	if err != nil {
		return nil, err
	}
	found = slices.DeleteFunc(found, func(to *entity.Row) bool { return to == nil || to.Stub })
	return found, r.linkKeys(ctx, found)
}
