package browser

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"transport/internal/database"
	"transport/internal/history"
	"transport/test/kit"
)

func TestHistoryAndTheAuditTrailAreSearchedAndABlockedUndoSaysWhy(t *testing.T) {
	t.Parallel()
	staging, production, _ := demo(t)
	production.Import(staging.Bundle("template:Chlorine*"), "")
	staging.Exec(`UPDATE template SET description = 'changed' WHERE name LIKE 'Chlorine%'`)
	production.Import(staging.Bundle("template:Chlorine*"), "")
	production.Undo(2)
	production.Import(staging.Bundle("template:Chlorine*"), "")
	for name, width := range map[string]int64{"wide": 1200, "phone": 390} {
		b := admin(production)
		kit.Run(b, chromedp.EmulateViewport(width, 800))
		look(b.Press("History").See("Import 4"), name+"-history")
		b.Type("#search", "UNDONE BY\r")
		kit.Eventually(t, "one import is left", func() bool {
			return b.Eval(`document.querySelectorAll("tbody tr").length`) == "1"
		})
		look(b.Press("Import 2").See("This import was undone"), name+"-record")
		kit.Equal(t, "links that save any answer", b.Eval(`document.querySelectorAll("a[download]").length`), "0")
		b.Go("/history/1").Click("#undo").See("import 4 changed it. Undo import 4 first")
		look(b, name+"-undo-blocked")
		look(b.Go("/audit").See("import 3 undoes import 2"), name+"-audit")
		kit.Equal(t, "links that save any answer", b.Eval(`document.querySelectorAll("a[download]").length`), "0")
	}
}

func TestHistoryMarksWhatIsTrimmedAndWhatIsStillUnderWay(t *testing.T) {
	// This test is not parallel, since it depends on short waits.
	staging, _ := kit.Demo(t)
	e := kit.Plant(t, kit.Postgres)
	e.Import(staging.Bundle("template:Chlorine*"), "")
	e.Clock.Pass(time.Hour)
	trimmer := history.NewTrimmer(e.Importer.Trail)
	planned, err := trimmer.Plan(t.Context(), e.Clock.Now())
	kit.Check(t, err)
	_, err = trimmer.Apply(t.Context(), planned, e.Caller, e.Clock.Now())
	kit.Check(t, err)

	impatient := kit.OpenWith(t, e.DSN, "production", "", database.Options{Wait: 100 * time.Millisecond})
	b := admin(impatient.Serve(kit.Options{}))
	for name, width := range map[string]int64{"wide": 1200, "phone": 390} {
		kit.Run(b, chromedp.EmulateViewport(width, 800))
		kit.Check(t, e.DB.Write(t.Context(), func(*database.Tx) error {
			look(b.Go("/history").See("An import is being applied").See("trimmed"), name+"-history-under-way")
			return nil
		}))
		look(b.Press("Import 1").See("Its record has been trimmed"), name+"-record-trimmed")
		offered := b.Eval(`document.querySelectorAll("#undo, #changes, a[href$='choices.yaml']").length`)
		kit.Equal(t, "what a trimmed record offers", offered, "0")
	}
}
