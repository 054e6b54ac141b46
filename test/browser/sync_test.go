package browser

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"transport/internal/api"
	"transport/internal/plant"
	"transport/test/kit"
)

const (
	demoChoices = `
allow_deletes: true
on_conflict: overwrite
create_missing: true
mappings:
  - {table: site, from: [Test bench], to: [North works]}
  - {table: connection, from: [Test bench, plc-sim], to: [North works, plc-2]}
`
	pumpsOfNorth = `
		SELECT i.id, i.name FROM instance i JOIN site s ON s.id = i.site_id
		WHERE s.name = 'North works' AND i.name IN ('P-125', 'P-126', 'P-199')`
	overloadLimit = `SELECT threshold FROM template_alarm WHERE name = 'Overload'`
	dryRunGuard   = `SELECT code FROM template_script WHERE name = 'Dry-run guard'`
)

// demoInStep returns the demo's environments once production has imported staging's bundle.
func demoInStep(t *testing.T) (staging *kit.Env, production *kit.Server) {
	t.Helper()
	staging, to := kit.Demo(t)
	to.Import(staging.Bundle(plant.DemoSelection...), demoChoices)
	return staging, to.Serve(kit.Options{})
}

// toReview takes an unencrypted bundle to its review, with the remembered mappings.
func toReview(b *kit.Tab, data []byte) *kit.Tab {
	b.T.Helper()
	b.Upload(kit.Write(b.T, "staging.bundle", data)).See("Check the bundle").Click("#unlock").See("Map to production")
	return b.Click("#continue").See("Review and apply")
}

func TestARetiredInstanceIsRemovedInTheWizardAndComesBack(t *testing.T) {
	t.Parallel()
	staging, production := demoInStep(t)
	staging.Exec(`DELETE FROM instance WHERE name = 'P-126'`)
	production.Exec(`
		INSERT INTO instance (site_id, name, template_id)
		SELECT site_id, 'P-199', template_id FROM instance WHERE name = 'P-126'`)
	before := production.Rows(pumpsOfNorth)
	export := api.Export{Select: []string{"site:Test bench"}, With: []string{"instance"}, NoEncrypt: true}
	b := toReview(admin(production), staging.BundleOf(export))
	kit.Equal(t, "the box is ticked at first", b.Ticked("#prune"), false)
	kit.Lacks(t, b.Text(), "P-126")

	b.Click("#prune").See("Removals", "North works/P-126", "import 1 from staging created it, and it is unchanged here",
		"North works/P-199", "no import is known to have created it")
	unfold(b, "North works/P-126")
	look(b, "review-removals")
	b.ScreenshotOfTop("removals", 960)
	report := reportOf(b).See("Delete instance North works/P-126", "import 1 from staging created it")
	report.Close()

	// The devices that were there before the first import wait too.
	b.Raise().Click(unfold(b, "North works/P-199") + "-skip").See("You chose to keep it")
	b.Tick("#allow-deletes").Apply().See("Applied to production", "1 deleted", "1 skipped")
	production.Want(pumpsOfNorth, before[0], before[2])

	b.Go("/history/2").See("the bundle lacked it, and it was kept").Click("#undo").See("Undo import 2")
	b.Apply().See("1 created")
	production.Want(pumpsOfNorth, before...)
}

func TestASideIsTakenInTheWizardAndReplayedFromItsChoices(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"with JavaScript", "without"} {
		t.Run(name, func(t *testing.T) {
			staging, production := demoInStep(t)
			_, twin := demoInStep(t)
			staging.Exec(`
				UPDATE template_alarm SET threshold = 40 WHERE name = 'Overload';
				UPDATE template_alarm SET threshold = 8 WHERE name = 'High vibration';
				UPDATE template_script SET code = 'stop()' WHERE name = 'Dry-run guard'`)
			for _, target := range []*kit.Server{production, twin} {
				target.Exec(`
					UPDATE template_alarm SET threshold = 48 WHERE name = 'Overload';
					DELETE FROM template_alarm WHERE name = 'High vibration';
					UPDATE template SET description = 'Rewound' WHERE name = 'Pump'`)
			}
			data := staging.Bundle("template:Pump")
			b := admin(production)
			if name == "without" {
				b.WithoutJavaScript()
			}
			b.Upload(kit.Write(t, "staging.bundle", data)).See("Check the bundle").Click("#unlock")
			b.See("needs to be mapped").Click("#continue").See("Merging keeps it").Press("Merge")
			b.See("2 conflicts", "As import 1 left it", "42.5", "48", "40", "removed here, and changed")
			if name != "without" {
				look(b, "review-conflicts")
				b.ScreenshotOfTop("merge", 1280)
			}
			b.Click(`.conflict button[value=here]`).See("what is here is kept", "1 blocker")
			b.Click(`.conflict + .conflict button[value=bundle]`)
			b.See("the bundle's is taken", "I have reviewed this plan")
			_, choices := b.Download(func() { b.Click("#choices") })
			b.Apply().See("Applied to production", "1 updated")

			twin.Import(data, strings.TrimPrefix(string(choices), "version: 1\n"))
			for _, target := range []*kit.Server{production, twin} {
				target.Want(overloadLimit, "48")
				target.Want(dryRunGuard, "stop()")
				target.Want(`SELECT threshold FROM template_alarm WHERE name = 'High vibration'`, "8")
				target.Want(`SELECT description FROM template WHERE name = 'Pump'`, "Rewound")
			}
		})
	}
}

func TestAllConflictsOfAnEntityAreSettledAtOnceOnAPhone(t *testing.T) {
	t.Parallel()
	staging, production := demoInStep(t)
	staging.Exec(`UPDATE template_script SET code = code || '# staging', runs_on = 'a' WHERE name = 'Dry-run guard'`)
	production.Exec(`UPDATE template_script SET code = code || '# here', runs_on = 'b' WHERE name = 'Dry-run guard'`)
	b := admin(production)
	kit.Run(b, chromedp.EmulateViewport(390, 800))
	b.Upload(kit.Write(t, "staging.bundle", staging.Bundle("template:Pump"))).See("Check the bundle")
	b.Click("#unlock").See("needs to be mapped").Click("#continue").See("Review and apply")
	b.Choose("#on-drift", "Merge").See("2 conflicts", "# here", "# staging")
	look(b, "phone-conflicts")
	report := reportOf(b).See("# here", "# staging", "no side is taken")
	look(report, "report-conflicts")
	report.Close()
	b.Raise().Click(`button[value=all-bundle]`).See("I have reviewed this plan").Apply().See("1 updated")
	production.Want(`SELECT runs_on FROM template_script WHERE name = 'Dry-run guard'`, "a")
}

func TestAViewerSeesWhatWasChangedSinceWhichImport(t *testing.T) {
	t.Parallel()
	_, production := demoInStep(t)
	b := kit.NewTab(t, production.URL).SignIn("viewer", kit.Password)
	b.Press("Drift").See("No drift: what imports left in production is unchanged")
	look(b, "drift-none")
	production.Exec(`
		UPDATE template_alarm SET threshold = 48 WHERE name = 'Overload';
		UPDATE template_attribute SET unit = 'x' WHERE template_id = (SELECT id FROM template WHERE name = 'Pump');
		INSERT INTO template_attribute (template_id, name, data_type)
		SELECT t.id, 'Spare ' || s.id, 'int' FROM template t, site s WHERE t.name = 'Pump';
		UPDATE attribute_override SET value = '99' WHERE instance_id = (SELECT id FROM instance WHERE name = 'P-210');
		DELETE FROM instance WHERE name = 'V-301'`)
	b.Reload().See("2 changed, 1 removed or renamed", "Riverside pumping/P-210", "99", "Hilltop reservoir/V-301",
		"Changed since import 1 (from staging")
	look(b, "drift-page")
	b.Press("Show more rows").See("Back to the list", "Pump/Vibration")
	look(b, "drift-entity")
	b.Go("/drift").Type("#search", "p-210").Click("#find")
	kit.Eventually(t, "the search narrows the list", func() bool {
		text := b.Text()
		return strings.Contains(text, "Riverside pumping/P-210") && !strings.Contains(text, "V-301")
	})
	b.Press("import 1").See("Import 1", "Plan digest")
}
