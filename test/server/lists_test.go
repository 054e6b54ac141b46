package server

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"transport/internal/audit"
	"transport/internal/database"
	"transport/test/kit"
)

var (
	tableRow = regexp.MustCompile(`(?s)<tr><td.*?</tr>`)
	tag      = regexp.MustCompile(`<[^>]*>`)
)

// cellsOf returns the text of each cell of each row that a list shows.
func cellsOf(page kit.Answer) (rows [][]string) {
	for _, row := range tableRow.FindAllString(page.Want(http.StatusOK).Body, -1) {
		var cells []string
		for cell := range strings.SplitSeq(strings.TrimSuffix(row, "</td></tr>"), "</td>") {
			cells = append(cells, strings.TrimSpace(html.UnescapeString(tag.ReplaceAllString(cell, ""))))
		}
		rows = append(rows, cells)
	}
	return rows
}

func TestASearchFindsWhateverItsListShows(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		staging, e := source(t), kit.Plant(t, d)
		staging.Exporter.Environment = "Überlandwerk_Straße 100%"
		e.Caller.Actor = "Ærøskøbing Οδός"
		staging.Exec(`INSERT INTO external_system (name, url, timeout_seconds, api_key) VALUES ('Lab', 'x', 5, 'k')`)
		e.Import(staging.Locked(), "")
		_, err := e.TryUndo(1, "entities: [{table: external_system, key: [Lab], action: skip}]")
		kit.Check(t, err)
		e.Import(staging.Locked(), "")
		e.Undo(3)
		admin := e.Serve(kit.Options{}).SignIn("admin")
		search := func(path, text string) kit.Answer { return admin.Get(path + "?q=" + url.QueryEscape(text)) }

		for _, path := range []string{"/history", "/audit"} {
			rows := cellsOf(admin.Get(path))
			kit.Equal(t, "there are rows in "+path, len(rows) >= 4, true)
			for _, row := range rows {
				for _, text := range append(slices.Clone(row), strings.Join(row, "\t")) {
					found := cellsOf(search(path, " "+strings.ToUpper(text)+" "))
					isRow := func(other []string) bool { return slices.Equal(other, row) }
					kit.Equal(t, path+" finds "+text, slices.ContainsFunc(found, isRow), true)
					if path == "/audit" {
						lines := strings.Count(search("/audit.csv", strings.ToUpper(text)).Body, "\n")
						kit.Equal(t, "events in the file for "+text, lines-1, len(found))
					}
				}
			}
		}
		for text, want := range map[string]string{
			"undo of import 1": "2",
			"undone":           "3 1",
			"Partly Undone":    "1",
			"1 created":        "3",
			"STRASSE 100%":     "4 3 2 1",
			"1_created":        "",
			"\x00\xffskipped":  "2",
		} {
			var ids []string
			for _, row := range cellsOf(search("/history", text)) {
				ids = append(ids, strings.TrimPrefix(row[0], "Import "))
			}
			kit.Equal(t, "the imports for "+text, strings.Join(ids, " "), want)
		}
	})
}

func TestASearchReachesEveryPageAndAPagePastTheEndGivesTheLast(t *testing.T) {
	t.Parallel()
	s := serve(t)
	kit.Check(t, s.DB.Write(t.Context(), func(tx *database.Tx) error {
		for i := range 2200 {
			event := s.Caller.Event(s.Clock.Now(), audit.Exported, map[bool]string{true: "rare"}[i%20 == 0])
			kit.Check(t, s.Importer.Trail.RecordIn(t.Context(), tx, event))
		}
		return nil
	}))
	s.Import(source(t).Locked(), "")
	admin := s.SignIn("admin")
	for query, want := range map[string]int{
		"/audit?q=rare":         50,
		"/audit?q=rare&page=2":  50,
		"/audit?q=rare&page=3":  10,
		"/audit?q=rare&page=99": 10,
		"/audit?q=none&page=99": 0,
		"/history?page=2":       1,
	} {
		kit.Equal(t, "rows of "+query, len(cellsOf(admin.Get(query))), want)
	}
	kit.Equal(t, "lines of the file", strings.Count(admin.Get("/audit.csv?q=RARE").Body, "\n"), 111)
}
