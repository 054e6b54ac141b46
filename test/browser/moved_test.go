package browser

import (
	"testing"

	"transport/test/kit"
)

const (
	minFlowOfP210 = `
		SELECT o.value FROM attribute_override o JOIN instance i ON i.id = o.instance_id WHERE i.name = 'P-210'`
	editP210 = `
		UPDATE attribute_override SET value = '99' WHERE instance_id = (SELECT id FROM instance WHERE name = 'P-210')`
)

func TestADecisionTakesInNobodysEditUnseen(t *testing.T) {
	t.Parallel()
	production, _, b, _ := demoAtMap(t)
	reviewDemo(b)
	b.Tick("#allow-deletes").Tick("#confirm")
	production.Exec(editP210)
	b.Click(unfold(b, "P-310") + "-skip")
	b.See("production has changed during this review", "instance “Riverside pumping/P-210”", "You chose skip")
	kit.Equal(t, "focus", b.Eval(focused), "moves")
	kit.Equal(t, "Apply is disabled", b.Eval(`document.getElementById("apply").disabled`), "true")
	report := reportOf(b).See("production has changed during this review", "changed during this review · ", "99")
	look(report, "report-moved")
	report.Close()

	b.Raise().Click("#move-0").See("It was changed here during this review", "99")
	look(b, "review-moved")
	b.ScreenshotOfTop("moved", 960)
	b.Click(unfold(b, "P-210") + "-skip").See("Your tick was cleared")
	kit.Equal(t, "the tick for other entities' deletes", b.Ticked("#allow-deletes"), true)
	b.Apply().See("2 skipped")
	production.Want(minFlowOfP210, "99")
}

func TestAnEditThatWasSeenCanBeOverwritten(t *testing.T) {
	t.Parallel()
	production, _, b, _ := demoAtMap(t)
	reviewDemo(b)
	production.Exec(editP210)
	b.Click("#back").See("Map to production").Click("#continue").See("production has changed during this review")
	b.Click("#seen").See("I have reviewed this plan")
	b.Tick("#allow-deletes").Apply().See("Applied to production")
	production.Want(minFlowOfP210, "14")
}

func TestABlockerNamesAnEntityAsTheListDoes(t *testing.T) {
	t.Parallel()
	production, _, b, _ := demoAtMap(t)
	production.Exec(`
		CREATE TABLE archive (binding_id integer REFERENCES binding);
		INSERT INTO archive SELECT id FROM binding;
		CREATE TABLE note (override_id integer REFERENCES attribute_override);
		INSERT INTO note SELECT id FROM attribute_override`)
	b.Click("#continue").See("skip instance “North works/V-107” (“Test bench/V-107” in the bundle)")
	list := b.Eval(`document.querySelector(".entities").innerText`)
	kit.Has(t, list, "North works/V-107", "Test bench/V-107 in the bundle")
}

func TestAMappedRowThatIsRenamedDuringTheReviewCanBeMappedAgain(t *testing.T) {
	t.Parallel()
	production, _, b, _ := demoAtMap(t)
	reviewDemo(b)
	production.Exec(`UPDATE site SET name = 'Riverside' WHERE name = 'Riverside pumping'`)
	b.Click("#rehearse").See("which now has no match")
	look(b, "review-unmapped")
	b.Click("#to-map").See("Map to production")
}
