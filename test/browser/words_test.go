package browser

import (
	"testing"

	"transport/internal/exportdraft"
	"transport/test/kit"
)

// wordsServer serves the source or the target of the schema that needs most of the catalog's words.
func wordsServer(t *testing.T, side string, scripts ...string) *kit.Server {
	t.Helper()
	read := func(name string) string {
		return string(kit.Read(t, kit.Root("test", "cli", "testdata", "words", name)))
	}
	e := kit.New(t, kit.SQLite, read("catalog.yaml"), read("tables.sql"), read(side+".sql"))
	e.Exec(scripts...)
	return e.Serve(kit.Options{})
}

func TestASiteIsExportedWithWhatRefersToIt(t *testing.T) {
	t.Parallel()
	b := admin(wordsServer(t, "source")).Go("/export?table=site")
	b.Press("North works").See("1 selected entity")
	b.Press("With chart").See("3 selected entities", "refers to site North works")
	b.Press("With board").See("4 selected entities")
	look(b, "export-with")
	b.Go("/browse/entity?table=board&key=Overview").See("c-level (Tank level)")
	look(b, "browse-ids-within")
	b.Go("/export").See("4 selected entities")
	kit.Equal(t, "the box is ticked", b.Ticked(`[name="`+exportdraft.WithField("board")+`"]`), true)
}

func TestAnImportUnderTheCatalogsWordsEndsWithWhatIsLeftToDo(t *testing.T) {
	t.Parallel()
	const manySteps = `
		INSERT INTO job VALUES (1, 'Long', NULL);
		WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 15)
		INSERT INTO step SELECT i, 1, 'step ' || i, NULL FROM n`
	bundle := kit.Write(t, "x.bundle", wordsServer(t, "source", manySteps).Bundle())
	target := wordsServer(t, "target")
	b := admin(target).Upload(bundle).See("Check the bundle").Click("#unlock").See("step.token", "in 16 new rows")
	look(b, "map-folded-secrets")
	b.Press("step.token").See("Back to all values").Type("[name=secret_q]", "Long/12\r")
	kit.Eventually(t, "the search leaves one field", func() bool {
		return b.Eval(`document.querySelectorAll("[type=password]").length`) == "1"
	})
	b.Type("[type=password]", "typed").Click("#save-values").See("Yours, saved")
	look(b, "map-one-secret")

	b.Click("#continue").See("Review and apply", "in 15 new rows", "has another uuid here")
	b.Press("Backup").See("made again").Press("Check it").See("subject_type")
	look(b, "review-words")
	b.Choose("#on-conflict", "Overwrite them all").See("Delete 2 rows").Tick("#allow-deletes")
	b.Apply().See("To do now", "Reload the boards.")
	look(b, "result-to-do")
	target.Want(`SELECT command FROM step WHERE token = 'typed'`, "step 12")
	b.Click("#record").See("Left to do")
	look(b, "record-words")
}

func TestTheFindingsStayUnfoldedWhileTheSelectionChanges(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, `{name: test, tables: {unit: {key: [id]}}}`,
		`CREATE TABLE unit (id $ID, name $TEXT NOT NULL); INSERT INTO unit (name) VALUES ('bar')`)
	b := admin(e.Serve(kit.Options{}))
	kit.Eventually(t, "the page has the findings", func() bool {
		return b.Go("/export").Eval(`document.querySelector("#findings") !== null`) == "true"
	})
	b.Press("1 finding").See("transport catalog check")
	b.Click(`[aria-label="All of unit"]`).See("1 selected entity", "transport catalog check")
	look(b, "export-findings")
}
