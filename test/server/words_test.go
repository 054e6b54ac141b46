package server

import (
	"html"
	"net/http"
	"regexp"
	"testing"

	"transport/internal/api"
	"transport/internal/exportdraft"
	"transport/test/kit"
)

// wordsEnv returns the source or the target of the schema that needs most of the catalog's words.
func wordsEnv(t *testing.T, side string) *kit.Env {
	t.Helper()
	read := func(name string) string {
		return string(kit.Read(t, kit.Root("test", "cli", "testdata", "words", name)))
	}
	return kit.New(t, kit.SQLite, read("catalog.yaml"), read("tables.sql"), read(side+".sql"))
}

var markup = regexp.MustCompile(`(\s*<[^>]*>)+\s*`)

// textOf returns what a reader sees of a page, with one space for any markup.
func textOf(page kit.Answer) string {
	return html.UnescapeString(markup.ReplaceAllString(page.Want(http.StatusOK).Body, " "))
}

// storedIDs matches those of the schema's rows.
var storedIDs = regexp.MustCompile(`\b[79]0\d\d\b`)

func TestBrowseLeavesOutWhatAWhereHides(t *testing.T) {
	t.Parallel()
	s := wordsEnv(t, "source").Serve(kit.Options{})
	c := s.SignIn("admin")
	kit.Has(t, textOf(c.Get("/browse")), "site Entity 2 ", "step Part of job 4")
	for _, path := range []string{"/browse/table?table=site", "/export?table=site"} {
		kit.Has(t, textOf(c.Get(path)), "North works")
		kit.Lacks(t, textOf(c.Get(path)), "Closed down")
	}
	kit.Has(t, textOf(c.Get("/export")), "site 2 ")
	c.Get("/browse/entity?table=site&key=Closed+down").Want(http.StatusNotFound)

	s.Exec(`UPDATE chart SET site_id = 7003 WHERE code = 'c-flow'`)
	page := textOf(c.Get("/browse/entity?table=chart&key=c-flow"))
	kit.Has(t, page, "What it uses Nothing", "Broken It refers to a row of site (id 7003) that the catalog's where")
	kit.Lacks(t, page, "Closed down")
}

func TestBrowseNamesAndLinksEveryKindOfReference(t *testing.T) {
	t.Parallel()
	s := wordsEnv(t, "source").Serve(kit.Options{})
	c := s.SignIn("viewer")
	board := c.Get("/browse/entity?table=board&key=Overview")
	kit.Has(t, textOf(board), `{"panels":[{"chart":c-level (Tank level)}]}`)
	chart := c.Get(board.Find(`(?s)class="plain within".*?href="([^"]*)"`))
	kit.Has(t, textOf(chart), "What uses it board Overview")
	kit.Has(t, textOf(c.Get("/browse/entity?table=chart&key=c-flow")), "What uses it comment Check it")

	for path, want := range map[string]string{
		"/browse/value?table=board&key=Overview&column=layout":  `"chart":c-level (Tank level)`,
		"/browse/entity?table=comment&key=Check+it":             "subject chart c-flow (Inlet flow)",
		"/browse/entity?table=comment&key=Manual":               "subject https://manual.example",
		"/browse/value?table=comment&key=Manual&column=subject": "https://manual.example",
		"/browse/entity?table=step&key=Backup/2":                "The row you opened step Backup/2 command dump",
		"/browse/table?table=chart&q=tank":                      "1 row found",
	} {
		page := textOf(c.Get(path))
		kit.Has(t, page, want)
		kit.Equal(t, "an id on "+path, storedIDs.FindString(page), "")
	}

	s.Exec(`UPDATE board SET layout = '{"panels":[{"chart":7012},{"chart":5}]}'`)
	kit.Has(t, textOf(c.Get("/browse/entity?table=board&key=Overview")),
		"1 row has a broken reference", "finds no row with id 5")
}

func TestBrowseHidesASecretInItsOwnRowsAlone(t *testing.T) {
	t.Parallel()
	s := wordsEnv(t, "source").Serve(kit.Options{})
	s.Exec(`INSERT INTO setting VALUES ('mail_password', 'other-hush')`)
	c := s.SignIn("viewer")
	kit.Has(t, textOf(c.Get("/browse/entity?table=setting&key=mail_host")), "value smtp.example")
	list := c.Get("/browse/table?table=setting").Want(http.StatusOK, "2 of 2 with this key")
	entity := c.Get("/browse/entity?table=setting&key=mail_password").Want(http.StatusOK, "secret, not shown")
	kit.Lacks(t, list.Body+entity.Body, "hush")
	c.Get("/browse/value?table=setting&key=mail_password&column=value").Want(http.StatusForbidden)
	c.Get("/browse/table?table=setting&q=hush").Want(http.StatusOK, "0 rows found")

	// A link's mark must not depend on the secret, or it could be guessed at offline.
	s.Exec(`UPDATE setting SET value = value || '2' WHERE name = 'mail_password'`)
	const mark = `key=mail_password&amp;row=(\w+)`
	kit.Equal(t, "the mark", c.Get("/browse/table?table=setting").Find(mark), list.Find(mark))
}

func TestTheReviewShowsWhatTheCatalogsWordsDo(t *testing.T) {
	t.Parallel()
	data := wordsEnv(t, "source").Bundle()
	s := wordsEnv(t, "target").Serve(kit.Options{})
	c := s.SignIn("admin")
	review := c.Upload(data).Review()
	kit.Has(t, textOf(review), "renamed from North", "Decide site South another identity here",
		"1 secret to check", "token of step “Report/1”", "DELETE FROM cache;", "afterwards: Reload the boards.")
	kit.Lacks(t, review.Body, "Restart the mailer", "Replace these secrets")

	open := func(search string) string {
		position := c.Get("/import?q=" + search).Find(`id="entity-(\d+)"`)
		return textOf(c.Get("/import?q=" + search + "&open=" + position))
	}
	south := open("South")
	kit.Has(t, south, "has another uuid here", "Overwrite")
	kit.Lacks(t, south, "as a copy")
	kit.Has(t, open("Overview"), "as a copy", `"chart":c-level (Tank level)`)
	kit.Has(t, open("Check+it"), "subject site North → becomes chart c-flow (Inlet flow)")
	kit.Has(t, open("tank"), "Create chart c-level (Tank level)")
	backup := open("Backup")
	kit.Has(t, backup, "Create step Backup/1 command stop",
		"Create step Backup/2 made again", "Delete step Backup/1 made again")
	kit.Lacks(t, backup, "Same row, renamed")

	report := c.Get("/import/report?detail=all&session=" + review.Session())
	kit.Has(t, textOf(report), "Secrets to check", "INSERT INTO cache", "wait for #step 2")
	kit.Equal(t, "an id in the report", storedIDs.FindString(textOf(report)), "")
	kit.Lacks(t, report.Body, "hush")

	review = review.Act("apply", "do", "save", "on_conflict", "overwrite")
	rehearsal := review.Act("apply", "do", "rehearse", "digest", digestOf(review))
	kit.Eventually(t, "the rehearsal ends", func() bool {
		rehearsal = c.Get(rehearsal.Path)
		return !regexp.MustCompile(`data-step="Rehearsing`).MatchString(rehearsal.Body)
	})
	kit.Lacks(t, rehearsal.Want(http.StatusOK, "rehearsal passed").Body, "To do now")
	kit.Has(t, textOf(review.Start().Outcome()), "To do now Reload the boards.")
	kit.Has(t, textOf(c.Get("/history/1")), "Left to do: Reload the boards.", "renamed from North")
}

func TestATextWhoseRowsOnlyGetNewIDsSaysSo(t *testing.T) {
	t.Parallel()
	source, target := wordsEnv(t, "source"), wordsEnv(t, "target")
	// The third step is the third on both sides, and is made again because the two before it change places.
	source.Exec(`UPDATE job SET rule = 'wait for #7053' WHERE id = 7041`)
	target.Exec(`
		UPDATE step SET command = 'stop' WHERE id = 9052;
		INSERT INTO step VALUES (9054, 9041, 'copy', NULL);
		UPDATE job SET rule = 'wait for #9054' WHERE id = 9041`)
	rule := target.Preview(source.Bundle("job:Backup"), "").Entities[0].Changes[0].Columns[0]
	kit.Equal(t, "the text", rule.After.Text, "wait for #step 3")
	kit.Equal(t, "only its ids change", rule.OnlyIDs, true)
}

func TestTheExportPageSelectsWhatRefersToTheSelection(t *testing.T) {
	t.Parallel()
	c := wordsEnv(t, "source").Serve(kit.Options{}).SignIn("admin")
	chart, board := exportdraft.WithField("chart"), exportdraft.WithField("board")
	page := submitExport(c, c.Get("/export"), "site")
	kit.Has(t, textOf(page), "With chart", "With comment")
	kit.Lacks(t, textOf(page), "With board", "With setting")

	page = submitExport(c, page, "site", chart, "on", board, "on")
	kit.Has(t, textOf(page), "5 selected entities", "board Overview refers to chart c-level (Tank level)")

	page = submitExport(c, page, "site", "remove", page.Find(`value="([^"]*)" aria-label="Remove chart c-level`))
	kit.Has(t, textOf(page), "3 selected entities", "left out chart c-level (Tank level) Put back")
	page = submitExport(c, page, "site", "download", "yes")
	file := c.Get(page.Find(`id="fetch" href="([^"]*)"`))
	content := wantToOpen(t, file, page.Find(`name="generated" value="([^"]*)"`))
	kit.Equal(t, "the entities of the bundle", len(content.Entities), 3)

	// An exception goes with the box that it is an exception to.
	page = submitExport(c, page, "site", chart, "")
	kit.Has(t, textOf(page), "2 selected entities")
	kit.Lacks(t, textOf(page), "Put back")
}

const (
	unitTable   = `CREATE TABLE unit (id $ID, name $TEXT NOT NULL); INSERT INTO unit (name) VALUES ('bar')`
	unitsByID   = `{name: test, tables: {unit: {key: [id]}}}`
	unitsByName = `{name: test, tables: {unit: {key: [name]}}}`
)

func TestTheExportPageAndTheReviewMentionTheCatalogsFindings(t *testing.T) {
	t.Parallel()
	s := kit.New(t, kit.SQLite, unitsByID, unitTable).Serve(kit.Options{})
	c := s.SignIn("admin")
	notice := regexp.MustCompile(`(?s)1 finding\..*transport catalog check.*unit\.id`)
	kit.Eventually(t, "the export page has the findings", func() bool {
		return notice.MatchString(c.Get("/export").Body)
	})
	c.Upload(s.Bundle()).Review().Want(http.StatusOK, "1 finding.", "unit.id")

	clean := s.Under(unitsByName).Serve(kit.Options{}).SignIn("admin")
	kit.Lacks(t, clean.Get("/export").Want(http.StatusOK).Body, "catalog check")
}

func TestFindingsAreLookedForRarelyAndAFailedLookIsOnlyLogged(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, unitsByID)
	watch := &api.CatalogWatch{DB: e.DB, Catalog: e.Exporter.Catalog, Now: e.Clock.Now, Log: e.Importer.Log}
	count := func() int { return len(watch.Findings(t.Context(), api.FindingsLifetime)) }
	for range 20 {
		kit.Equal(t, "the findings without the catalog's table", count(), 0)
	}
	kit.Equal(t, "failed looks", e.Log.Count("could not be checked"), 1)

	e.Exec(unitTable)
	e.Clock.Pass(api.FindingsLifetime)
	kit.Eventually(t, "the next look has ended", func() bool { return count() == 1 })
}
