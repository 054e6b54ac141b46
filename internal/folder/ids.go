package folder

import (
	"slices"
	"strings"

	"transport/internal/entity"
)

// Within a text that can have ids, <<TABLE: KEY>> stands for an id, and <<"TEXT">> for that very text.
const (
	idOpen  = "<<"
	idClose = ">>"
	// blankID is what a row's own value has in the place of each id.
	blankID = "0"
)

// span is a part of a text.
type span struct{ start, end int }

// bareIDs returns what a row's forms take for ids in a text, apart from what touches the spans that are
// accounted for. Both lists are in the order of the text, and free of overlaps.
func bareIDs(row *entity.Row, forms []idForm, text []byte, accountedFor []span) ([]span, error) {
	var bare []span
	for _, form := range forms {
		if form.When.Of(row) != entity.Holds {
			continue
		}
		found, err := form.finder.Find(text)
		if err != nil {
			return nil, err
		}
		for _, id := range found {
			at := span{start: id.Start, end: id.End}
			if id.End > id.Start && !form.IsEmpty(entity.Text(id.ID)) && !at.touches(accountedFor) {
				bare = append(bare, at)
			}
		}
	}
	return joined(bare), nil
}

func (s span) touches(sorted []span) bool {
	next, _ := slices.BinarySearchFunc(sorted, s.start+1, func(other span, at int) int { return other.end - at })
	return next < len(sorted) && sorted[next].start < s.end
}

func joined(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var all []span
	for _, s := range spans {
		if last := len(all) - 1; last >= 0 && s.start < all[last].end {
			all[last].end = max(all[last].end, s.end)
		} else {
			all = append(all, s)
		}
	}
	return all
}

// idSpans returns where the ids stand in [entity.Embedding.Blank].
func idSpans(embedding *entity.Embedding) []span {
	if embedding == nil {
		return nil
	}
	var spans []span
	end := 0
	for _, piece := range embedding.Around.Split(nil)[:len(embedding.IDs)] {
		start := end + len(piece.Data())
		end = start + len(blankID)
		spans = append(spans, span{start: start, end: end})
	}
	return spans
}

// textWithKeys returns the text of a field that can have ids, with a key for each.
func textWithKeys(row *entity.Row, field int, forms []idForm) string {
	text := row.Values.At(field).Data()
	embedding := row.Embedding(field)
	ids := idSpans(embedding)
	// What still looks like an id is one that the catalog calls an ordinary value. A bundle has no such forms,
	// so it is marked here, and the reader refuses any that is not.
	ordinary, _ := bareIDs(row, forms, text, ids) // An export has refused each text that cannot be read.

	var spelt strings.Builder
	end, nextID := 0, 0
	for _, at := range joined(slices.Concat(ids, ordinary)) {
		spelt.WriteString(withoutIDOpen(text[end:at.start]) + idOpen)
		if nextID < len(ids) && ids[nextID] == at {
			id := embedding.IDs[nextID]
			spelt.WriteString(quoteIfNeeded(forms[id.Form].name, inText) + ": " + spellKey(id.To, inText))
			nextID++
		} else {
			spelt.WriteString(spellLiteral(string(text[at.start:at.end])))
		}
		spelt.WriteString(idClose)
		end = at.end
	}
	return spelt.String() + withoutIDOpen(text[end:])
}

func withoutIDOpen(text []byte) string {
	return strings.ReplaceAll(string(text), idOpen, idOpen+spellLiteral(idOpen)+idClose)
}

func spellLiteral(text string) string {
	s := textScalar(text, inText)
	s.text, s.bare = doubleQuoted(s.text, inText), true
	return s.inline(inText)
}

// cutAtID returns the text before the first brackets, what stands within them, and the text after them.
func cutAtID(text string) (before, within, after string, err error) {
	start := strings.Index(text, idOpen)
	if start < 0 {
		return text, "", "", nil
	}
	// The text before the brackets may itself end in one.
	for strings.HasPrefix(text[start+1:], idOpen) {
		start++
	}
	within, after, isClosed := strings.Cut(text[start+len(idOpen):], idClose)
	if !isClosed || within == "" {
		return "", "", "", errBadID
	}
	return text[:start], within, after, nil
}
