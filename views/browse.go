package views

import "net/url"

// Keys is a page of one table's rows.
type Keys struct {
	Table  string
	Search string
	Rows   []Link
	Pager  Pager
}

// Entity is one entity of this environment.
type Entity struct {
	Link
	// Warning describes the rows that share its key, if several do.
	Warning      string
	Rows         []Row
	Pager        Pager
	Uses, UsedBy Neighbours
}

// Neighbours are the first entities that use another or are used by it.
type Neighbours struct {
	Links []Link
	// Others counts, in words, those that are not listed.
	Others []string
}

// Link leads to an entity's page.
type Link struct{ Table, Key string }

func (l Link) url() string {
	return "/browse/entity?" + url.Values{"table": {l.Table}, "key": {l.Key}}.Encode()
}

func tableURL(name string) string { return "/browse/table?table=" + url.QueryEscape(name) }
