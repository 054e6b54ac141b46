package server

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"transport/test/kit"
)

// The database does not know these references, so it lets them break.
const (
	browsedCatalog = `
name: test
tables:
  kind:   {key: [name], secret: [password]}
  zone:   {key: [parent_id, name], references: {parent_id: zone.id}}
  device: {key: [zone_id, name], references: {zone_id: zone.id, kind_id: kind.id}, ignore: [old_kind_id]}
  point:  {key: [device_id, name], owner: device_id, references: {device_id: device.id, kind_id: kind.id}}
  step:   {key: [name], owner: parent_id, references: {parent_id: step.id}}
  label:  {key: [device_id, name], owner: device_id, references: {device_id: device.id}}
`
	browsedTables = `
		CREATE TABLE kind (id int PRIMARY KEY, name $LONG, password $LONG, note $LONG);
		CREATE TABLE zone (id int PRIMARY KEY, parent_id int, name $TEXT, note $TEXT);
		CREATE TABLE device (
			id int PRIMARY KEY, zone_id int, name $TEXT, kind_id int, old_kind_id int REFERENCES kind (id), note $TEXT);
		CREATE TABLE point (id int PRIMARY KEY, device_id int, name $TEXT, kind_id int, note $LONG);
		CREATE TABLE step (id int PRIMARY KEY, parent_id int, name $TEXT, note $TEXT);
		CREATE TABLE label (device_id int, name $TEXT, note $TEXT);
		CREATE TABLE sample (kind_id int REFERENCES kind (id))`
)

// browsing returns a viewer of the tables above, once some scripts have filled them.
func browsing(t *testing.T, dialect string, scripts ...string) *kit.Client {
	t.Helper()
	e := kit.New(t, dialect, browsedCatalog, browsedTables)
	e.Exec(scripts...)
	return e.Serve(kit.Options{}).SignIn("viewer")
}

// insertRows returns statements that add rows numbered from 1. In values, %[1]d stands for the number.
func insertRows(into string, count int, values string) string {
	var script strings.Builder
	for n := 1; n <= count; n++ {
		// SQL Server takes at most 1000 rows in a statement.
		if n%500 == 1 {
			script.WriteString(";INSERT INTO " + into + " VALUES ")
		} else {
			script.WriteString(",")
		}
		fmt.Fprintf(&script, "("+values+")", n)
	}
	return script.String()[1:]
}

func matches(page kit.Answer, pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(page.Body, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

func entityLinks(page kit.Answer) []string { return matches(page, `href="(/browse/entity[^"]*)"`) }

func linkWith(page kit.Answer, text string) string {
	return page.Find(`href="([^"]*)"[^>]*>` + text)
}

// turn follows the links of a pager, which are "next" or "prev", and returns every page from this one on.
func turn(c *kit.Client, page kit.Answer, rel string) []kit.Answer {
	links := matches(page, `href="([^"]*)" rel="`+rel+`"`)
	if len(links) == 0 {
		return []kit.Answer{page}
	}
	return append([]kit.Answer{page}, turn(c, c.Get(links[0]).Want(http.StatusOK), rel)...)
}

// openedNotes opens each row in a table's list, and returns the note of the row that each link leads to.
func openedNotes(c *kit.Client, table string) (notes []string) {
	c.T.Helper()
	for _, link := range entityLinks(c.Get("/browse/table?table=" + table).Want(http.StatusOK)) {
		page := c.Get(link).Want(http.StatusOK)
		start := `id="rows"`
		if strings.HasSuffix(link, "#opened") {
			start = `id="opened"`
		}
		notes = append(notes, page.Find(`(?s)`+start+`.*?<dt>note</dt><dd><bdi class="value">(.*?)<`))
	}
	slices.Sort(notes)
	return notes
}

func TestEveryListedRowOpensItself(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		c := browsing(t, d, `
			INSERT INTO kind VALUES (1, 'Pump', NULL, 'a'), (2, 'Pump', NULL, 'b'), (3, NULL, NULL, 'c'),
				(4, '', NULL, 'd'), (5, ' a/b\N=*&#%+?<é ', NULL, 'e'), (6, 'NULL', NULL, 'f'),
				(7, '`+strings.Repeat("long ", 3000)+`', NULL, 'g'), (8, 'two`+"\r\n"+`lines', NULL, 'h');
			INSERT INTO zone VALUES (1, NULL, 'Top', 'a'), (2, NULL, 'Top', 'b'), (3, 1, 'In', 'c'), (4, 2, 'In', 'd'),
				(5, 99, 'Lost', 'e'), (6, 5, 'Below', 'f'), (7, 8, 'Hen', 'g'), (8, 7, 'Egg', 'h'), (9, 9, 'Own', 'i');
			INSERT INTO device VALUES (1, 1, 'P1', 1, NULL, 'a'), (2, 98, 'P1', 1, NULL, 'b'),
				(3, 98, 'P1', 2, NULL, 'c'), (4, 3, 'P2', 97, NULL, 'd'), (5, 7, 'P3', NULL, NULL, 'e');
			INSERT INTO point VALUES (1, 1, 'flow', NULL, 'a'), (2, 1, 'flow', NULL, 'b'), (3, 96, 'flow', 1, 'c'),
				(4, NULL, 'flow', NULL, 'd'), (5, 2, 'flow', NULL, 'e'), (6, 3, 'flow', 95, 'f');
			INSERT INTO step VALUES (1, 2, 'One', 'a'), (2, 1, 'Two', 'b'), (3, 1, 'Three', 'c'), (4, 94, 'Four', 'd'),
				(5, 4, 'Five', 'e'), (6, 6, 'Six', 'f');
			INSERT INTO label VALUES (1, 'x', 'a'), (1, 'x', 'b'), (1, 'y', 'c'), (1, 'y', 'c'), (93, 'z', 'd')`)
		for table, notes := range map[string]string{
			"kind": "abcdefgh", "zone": "abcdefghi", "device": "abcde", "point": "abcdef", "step": "abcdef",
			"label": "abccd",
		} {
			kit.Equal(t, "the rows that open of "+table, strings.Join(openedNotes(c, table), ""), notes)
		}

		kinds := c.Get("/browse/table?table=kind")
		kinds.Want(http.StatusOK, "1 of 2 with this key", "id 1", "2 of 2 with this key", "id 2", `typed \N`)
		for _, link := range entityLinks(kinds) {
			kit.Equal(t, "a link fits a proxy's buffer", len(link) < 2000, true)
		}
		labels := c.Get("/browse/table?table=label").Want(http.StatusOK, "note a", "note b", "Broken reference")
		// The label that has lost its device comes first.
		for i, twin := range []string{"1 of 2", "2 of 2", "1 of 2", "2 of 2"} {
			page := c.Get(entityLinks(labels)[i+1]).Want(http.StatusOK, "7 rows")
			kit.Equal(t, "the twin that is marked", page.Find(`(?s)id="opened".*?(\d of 2)`), twin)
		}

		open := func(table, key string) kit.Answer {
			return c.Get("/browse/entity?" + url.Values{"table": {table}, "key": {key}}.Encode())
		}
		open("kind", "Pump").Want(http.StatusOK, "This key occurs 2 times", "id 2", "(no row with id 96)/flow")
		open("device", `\N/Top/In/P2`).Want(http.StatusOK, "<title>Top/In/P2 ·", `>\N/Top/In/P2</code>`,
			"1 row has a broken reference", "It refers to table kind, and finds no row with id 97.")
		open("step", "Five").Want(http.StatusOK, "<title>Four ·", "finds no row with id 94")
		open("step", "Six").Want(http.StatusOK, "finds a loop back to id 6")
		open("kind", "Valve").Want(http.StatusNotFound, "has no kind “Valve”")
		c.Get("/browse/entity?table=kind&row=0").Want(http.StatusNotFound, "has no such row in kind")
	})
}

func TestARowOpensWhateverTheTypeOfItsKey(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		binary := map[string]string{kit.SQLite: "x'00ff2f'", kit.Postgres: `'\x00ff2f'`, kit.SQLServer: "0x00ff2f"}[d]
		c := kit.New(t, d, `{name: test, tables: {odd: {key: [data, ratio, moment, amount, flag]}}}`, `
			CREATE TABLE odd (
				id int PRIMARY KEY, data $BYTES, ratio float, moment $INSTANT, amount decimal(9, 2),
				flag $BOOL, note $TEXT);
			INSERT INTO odd VALUES
				(1, `+binary+`, 0.1, '2024-02-29 23:59:58.123456+02:00', 1.50, $TRUE, 'a'),
				(2, `+binary+`, 1e300, NULL, -2, $FALSE, 'b'),
				(3, NULL, NULL, NULL, NULL, NULL, 'c')`).Serve(kit.Options{}).SignIn("viewer")
		kit.Same(t, "the rows that open", openedNotes(c, "odd"), []string{"a", "b", "c"})
	})
}

func TestALinkOutlivesAnEditButNeverOpensAnotherRow(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, browsedCatalog, browsedTables, `INSERT INTO kind VALUES (1, 'Pump', NULL, 'old')`)
	c := e.Serve(kit.Options{}).SignIn("viewer")
	link := entityLinks(c.Get("/browse/table?table=kind"))[0]
	e.Exec(`UPDATE kind SET id = 2, note = 'made anew'`)
	c.Get(link).Want(http.StatusOK, "made anew")
	e.Exec(`UPDATE kind SET id = 1, name = 'Valve'`)
	c.Get(link).Want(http.StatusNotFound, "has no kind “Pump”")
}

func TestAllTheNeighboursOfAnEntityCanBeReached(t *testing.T) {
	t.Parallel()
	const users = 2030
	kit.Each(t, func(t *testing.T, d string) {
		c := browsing(t, d,
			insertRows("kind", 60, "%[1]d, 'K%02[1]d', NULL, NULL"),
			insertRows("device", users, "%[1]d, NULL, 'D%04[1]d', 1, NULL, NULL"),
			insertRows("point", 60, "%[1]d, 1, 'p%[1]d', %[1]d, NULL"),
			`UPDATE device SET old_kind_id = 1 WHERE id < 4; INSERT INTO sample VALUES (1), (1)`)
		counted := []string{
			"2 rows in sample, which is outside the catalog",
			"3 rows in device, by old_kind_id, which the catalog ignores",
		}
		// listed returns the keys on all the pages of a list, without that of the entity above each page.
		listed := func(first kit.Answer) (keys []string) {
			for _, page := range turn(c, first, "next") {
				keys = append(keys, matches(page, `<bdi class="key">(.*?)<`)[1:]...)
			}
			return keys
		}
		numbered := func(format string, count int) (keys []string) {
			for n := range count {
				keys = append(keys, fmt.Sprintf(format, n+1))
			}
			return keys
		}

		kind := c.Get("/browse/entity?table=kind&key=K01").Want(http.StatusOK, counted...)
		kind.Want(http.StatusOK, "2,030 rows in device")
		all := linkWith(kind, "Show all")
		kit.Same(t, "its users", listed(c.Get(all).Want(http.StatusOK, counted...)), numbered("D%04d", users))
		kit.Same(t, "a search of them", listed(c.Get(all+"&q=d203")), []string{"D2030"})
		c.Get(all+"&page=99").Want(http.StatusOK, "2,001–2,030 of 2,030", "D2030")

		device := c.Get(`/browse/entity?table=device&key=%5CN/D0001`).Want(http.StatusOK, "45 more")
		kit.Same(t, "what a device uses", listed(c.Get(linkWith(device, "Show all 60"))), numbered("K%02d", 60))
	})
}

func TestPagesOfUnequalSizeAreTheSameBothWays(t *testing.T) {
	t.Parallel()
	c := browsing(t, kit.SQLite,
		`INSERT INTO device VALUES (1, NULL, 'D', NULL, NULL, NULL)`,
		insertRows("point", 170, "%[1]d, 1, 'p%03[1]d', NULL, 'short'"),
		`UPDATE point SET note = '`+strings.Repeat("x", 15_000)+`' WHERE id BETWEEN 60 AND 75`)
	const entityPage = `/browse/entity?table=device&key=%5CN/D`
	pointsOf := func(pages []kit.Answer) (points []string) {
		for _, page := range pages {
			points = append(points, strings.Join(matches(page, `>D/(p\d+)<`), " "))
		}
		return points
	}
	forwards := turn(c, c.Get(entityPage), "next")
	backwards := turn(c, c.Get(entityPage+"&from=99999999999999999999"), "prev")
	slices.Reverse(backwards)
	kit.Equal(t, "large rows make more pages", len(forwards) > 4, true)
	kit.Same(t, "the pages", pointsOf(backwards), pointsOf(forwards))
	all := strings.Fields(strings.Join(pointsOf(forwards), " "))
	kit.Equal(t, "rows shown", len(all), 170)
	kit.Equal(t, "different rows shown", len(slices.Compact(all)), 170)

	for _, name := range []string{"p001", "p066", "p170"} {
		page := c.Get(`/browse/entity?table=point&key=%5CN/D/` + name)
		kit.Equal(t, "the row that is marked", page.Find(`(?s)id="opened".*?>D/(p\d+)<`), name)
		points := pointsOf([]kit.Answer{page})[0]
		kit.Equal(t, "its page is one of those", slices.Contains(pointsOf(forwards), points), true)
	}
}

func TestALongValueIsReadWholeUnlessItIsSecret(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		script := "first <line>\n" + strings.Repeat("pump.start()\n", 20_000) + "last line"
		oneLine := strings.Repeat("é", 50_000) + "its end"
		c := browsing(t, d, `INSERT INTO kind VALUES
			(1, 'Twin', '`+strings.Repeat(secret, 5000)+`', '`+script+`'), (2, 'Twin', NULL, '`+oneLine+`')`)
		for i, link := range entityLinks(c.Get("/browse/table?table=kind")) {
			page := c.Get(link).Want(http.StatusOK, "This is only its start")
			kit.Equal(t, "the entity's page is small", len(page.Body) < 10_000, true)
			whole := linkWith(page, "Read the whole value")
			kit.Equal(t, "the value is whole", strings.Contains(
				html.UnescapeString(c.Get(whole).Body), []string{script, oneLine}[i]), true)
			kit.Lacks(t, page.Body+c.Get(strings.Replace(whole, "column=note", "column=password", 1)).Body, secret)
		}
		c.Get("/browse/value?table=kind&key=Twin&column=password").Want(http.StatusForbidden, "is a secret")
		c.Get("/browse/value?table=kind&key=Twin&column=nothing").Want(http.StatusNotFound, `no value named "nothing"`)
	})
}

func TestASearchOfATableIgnoresItsName(t *testing.T) {
	t.Parallel()
	c := browsing(t, kit.SQLite, `INSERT INTO kind (id, name) VALUES (1, 'Pump'), (2, 'Mankind')`)
	for _, text := range []string{"kin", "kind"} {
		c.Get("/browse/table?table=kind&q="+text).Want(http.StatusOK, "1 row found", "Mankind")
	}
	c.Get("/browse/table?table=kind&q=valve&page=3").Want(http.StatusOK, "0 rows found", "No key holds that text")
}

func TestAPagePastTheEndShowsTheLastOne(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		e := kit.New(t, d, browsedCatalog, browsedTables, insertRows("kind", 100, "%[1]d, 'K%03[1]d', NULL, NULL"))
		s := e.Serve(kit.Options{})
		for range 60 {
			s.Token("viewer")
		}
		c := s.SignIn("admin")
		auditPages := turn(c, c.Get("/audit"), "next")
		kit.Equal(t, "pages of events", len(auditPages), 2)
		lastEvents := auditPages[1].Find(`>(51–\d+)`)
		for _, page := range []string{"3", "99", "99999999999999999999"} {
			keys := c.Get("/browse/table?table=kind&page="+page).Want(http.StatusOK, "51–100 of 100", "K100")
			kit.Has(t, linkWith(keys, "Previous"), "page=1")
			events := c.Get("/audit?page="+page).Want(http.StatusOK, lastEvents)
			kit.Has(t, linkWith(events, "Previous"), "page=1")
			kit.Lacks(t, c.Get("/history?page="+page).Want(http.StatusOK).Body, "Previous")
		}
	})
}
