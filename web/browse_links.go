package web

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"transport/internal/browse"
	"transport/internal/entity"
	"transport/views"
)

const (
	entityPath     = "/browse/entity"
	wholeValuePath = "/browse/value"
)

const (
	// maxKeyBytesInURL keeps a URL short enough for any proxy. A row with a longer key is found by its mark.
	maxKeyBytesInURL = 500
	// maxNameBytes is how much of a key, or of what tells twins apart, a title or a list shows.
	maxNameBytes = 300
)

// requestedPlace reads what [placeQuery] writes. A table and a key are enough.
func requestedPlace(r *http.Request) (place browse.Place, err error) {
	place = browse.Place{Table: r.Form.Get("table"), Mark: r.Form.Get("row"), Copy: numberOrZero(r.Form.Get("copy"))}
	if r.Form.Has("key") || place.Mark == "" {
		place.Key, err = parseKey(r.Form.Get("key"))
	}
	return place, err
}

func placeQuery(place browse.Place) url.Values {
	query := url.Values{"table": {place.Table}, "row": {place.Mark}}
	// A key that a search form would alter, as it does line ends, is left out too.
	if key := place.Key.String(); len(key) <= maxKeyBytesInURL && entity.Visible(key) == key {
		query.Set("key", key)
	}
	if place.Copy > 0 {
		query.Set("copy", strconv.Itoa(place.Copy))
	}
	return query
}

func rowLink(row browse.Listed) views.RowLink {
	link := views.RowLink{
		Table:       row.Table,
		Key:         shortName(row.Key.Readable()),
		URL:         buildURL(entityPath, placeQuery(row.Place)),
		Distinction: shortName(row.Distinction),
		Broken:      row.Broken,
	}
	if row.IsPart {
		link.URL += "#" + views.OpenedRowID
	}
	if row.Twins > 0 {
		link.Twin = entity.Number(row.Twin) + " of " + entity.Number(row.Twins) + " with this key"
	}
	// A link of nothing but spaces could not be seen.
	if strings.Trim(link.Key, " ") == "" {
		link.Key = strings.ReplaceAll(link.Key, " ", "·")
	}
	return link
}

func rowLinks(rows []browse.Listed) []views.RowLink {
	links := make([]views.RowLink, len(rows))
	for i, row := range rows {
		links[i] = rowLink(row)
	}
	return links
}

func shortName(name string) string {
	if len(name) <= maxNameBytes {
		return name
	}
	return truncate(name, maxNameBytes) + "…"
}
