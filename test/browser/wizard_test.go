package browser

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"transport/internal/api"
	"transport/test/kit"
)

const (
	demoInstances = `SELECT COUNT(*) FROM instance`
	// focused names the element that has the focus.
	focused = `document.activeElement.id || document.activeElement.innerText`
)

func TestTheDemoGoesThroughAllFourSteps(t *testing.T) {
	t.Parallel()
	_, production, bundle := demo(t)
	b := kit.NewTab(t, production.URL).Go("/")
	b.Type("[name=name]", "admin").Type("[name=password]", "wrong\r").See("Wrong name or password")
	look(b, "sign-in")
	b.SignIn("admin", kit.Password).See("Upload a bundle")
	look(b, "upload")
	b.Upload(kit.Write(t, "notes.bundle", "notes")).See("it is not a ZIP archive")
	look(b, "upload-error")
	kit.Equal(t, "focus", b.Eval(focused), "message")

	b.Upload(bundle).See("Unlock the bundle", "staging", "271 instance")
	look(b, "unlock")
	kit.Equal(t, "focus", b.Eval(focused), "Unlock the bundle")
	b.Unlock("wrong").See("Wrong passphrase. 2 tries are left")
	look(b, "unlock-error")
	b.Unlock(kit.Passphrase).See("Map to production")
	b.Click("#continue").See("2 rows still need a choice")
	look(b, "map-error")
	mapDemo(b)
	b.Type(`[aria-label^="endpoint"]`, "tcp://analyser.water.example:502")
	b.Type(`[aria-label^="password"]`, "typed-secret")
	look(b, "map")

	b.Click("#continue")
	b.See("1 blocker stands", "used by 218 rows", "- if dry_seconds > 30:", "+ if dry_seconds > 20:")
	look(b, "review-blocked")
	b.ScreenshotOfTop("review-top", 1330)
	kit.Lacks(t, b.Eval("document.documentElement.outerHTML"), "typed-secret")
	b.Choose(`[aria-label$="AT-301"]`, "true").Press("Overwrite").See("You chose overwrite")
	b.Press("Save these values").See("Review and apply")
	b.Press("Next").See("26–28 of 28")
	b.Type("#search", "p-110\r").See("North works/P-110")
	kit.Lacks(t, b.Text(), "P-120")
	b.Press("North works/P-110").See("MinFlow", "12", "14")
	look(b, "review")
	report := reportOf(b)
	report.See(
		"Plan to import from staging into production", "lock_out(minutes=10)", "tcp://analyser.water.example:502")
	look(report, "report")
	report.Close()

	b.Click("#back").See("Map to production", "Will be created")
	b.Click("#continue").See("Review and apply")
	b.Apply().See("the plan deletes 1 row")
	b.Tick("#allow-deletes")
	production.Exec(`
		UPDATE attribute_override SET value = '13'
		WHERE instance_id = (SELECT id FROM instance WHERE name = 'P-110')`)
	b.Apply().See("the plan is stale", "changed during this review", "Your tick was cleared")
	look(b, "review-stale")
	production.Want(demoInstances, "252")
	b.Tick("#allow-deletes").Apply().See("Applied to production", "21 created, 8 updated, 1 row deleted")
	look(b, "result")

	production.Want(demoInstances, "271")
	production.Want(`SELECT enabled + 0 FROM instance WHERE name = 'AT-301'`, "1")
	production.Want(`SELECT endpoint, password FROM connection WHERE name = 'analyser'`,
		"tcp://analyser.water.example:502|typed-secret")
	production.Want(`
		SELECT s.name, c.name, i.enabled + 0
		FROM instance i
		JOIN site s ON s.id = i.site_id
		JOIN binding b ON b.instance_id = i.id
		JOIN connection c ON c.id = b.connection_id
		WHERE i.name = 'V-126'
		GROUP BY 1`, "North works|plc-2|0")
	kit.Equal(t, "open sessions", production.Open(), "0")
	kit.Run(b, chromedp.Reload())
	b.See("Applied to production")
	b.Press("Import another bundle").See("Upload a bundle")
	b.Upload(bundle).Unlock(kit.Passphrase).See("Remembered")
	b.Click("#continue").See("There is nothing to change")
}

func TestADeviceOfTheGridGoesOntoANodeOfAnotherName(t *testing.T) {
	t.Parallel()
	catalog := string(kit.Read(t, kit.Grid(t, "catalog.yaml")))
	staging := kit.Open(t, kit.Grid(t, "staging.db"), "staging", catalog)
	production := kit.Open(t, kit.Grid(t, "production.db"), "production", catalog)
	production.Exec(kit.ShiftGrid, `INSERT INTO Node (Name, MenuData) VALUES ('Control centre', 'Menu.xml')`)
	b := admin(production.Serve(kit.Options{})).Upload(kit.Write(t, "device.bundle", staging.Bundle("Device:*")))
	b.See("Check the bundle", "not encrypted")
	look(b, "unlock-plain")
	b.Click("#unlock").See("Map to production")
	b.Choose(`[aria-label="Node Default"]`, "Control centre").See("Chosen")
	b.Click("#create-missing").See("Will be created")
	b.Click("#continue").See("Control centre/TESTDEVICE")
	b.Apply().See("2 created")
	production.Want(`SELECT n.Name, d.Enabled + 0 FROM Device d JOIN Node n ON n.ID = d.NodeID`, "Control centre|0")
	kit.SameGrid(production, staging)
}

func TestANightShiftFixIsFlaggedKeptAndTheRestUndone(t *testing.T) {
	t.Parallel()
	staging, production, bundle := demo(t)
	b := admin(production)
	b.Upload(bundle).Unlock(kit.Passphrase)
	mapDemo(b)
	b.Click("#continue").See("Choices for all")
	b.Choose("#on-conflict", "Overwrite them all").See("Delete 1 row")
	b.Tick("#allow-deletes").Apply().See("Applied to production")

	const values = `
		SELECT i.name, o.value
		FROM attribute_override o
		JOIN instance i ON i.id = o.instance_id
		WHERE i.name IN ('P-201', 'P-202')`
	// P-201 changes on both sides, and P-202 only in staging. No instance is named '#'.
	production.Exec(`
		UPDATE attribute_override SET value = '9'
		WHERE instance_id IN (SELECT id FROM instance WHERE name IN ('P-201', '#'))`)
	staging.Exec(`
		UPDATE attribute_override SET value = '15'
		WHERE instance_id IN (SELECT id FROM instance WHERE name IN ('P-201', 'P-202'))`)
	b.Go("/import").Upload(demoBundle(staging.Env)).Unlock(kit.Passphrase).See("Remembered")
	b.Click("#continue")
	b.See("changed here and in the bundle", "Changed here since import 1", "What overwriting changes")
	look(b, "drift")
	b.Press("Skip: keep what is here").See("You chose skip")
	b.Apply().See("1 updated")
	production.Want(values, "P-201|9", "P-202|15")

	b.Click("#record").See("Import 2")
	b.Press("P-202").See("MinFlow")
	look(b, "record")
	b.Click("#undo").See("Undo import 2", "History keeps no secrets")
	b.Press("P-202").See("MinFlow")
	look(b, "undo")
	b.Press("Cancel").See("Review an undo")
	b.Click("#undo").See("Undo import 2")
	b.Apply().See("undo of import 2")
	production.Want(values, "P-201|9", "P-202|12")
	b.Go("/history").See("undone by 3")
	look(b, "history")
	b.Go("/audit").See("import 3 undoes import 2")
	look(b, "audit")
}

func TestRenamesAndCopiesAreChosenInTheReview(t *testing.T) {
	t.Parallel()
	staging, production, _ := demo(t)
	staging.Exec(`
		UPDATE instance SET name = 'P-201A' WHERE name = 'P-201';
		UPDATE template_attribute SET name = 'Depth' WHERE name = 'Level';
		UPDATE shared_script SET code = code || ' '`)
	const ids = `
		SELECT id FROM instance WHERE name LIKE 'P-201%'
		UNION
		SELECT id FROM template_attribute WHERE name IN ('Level', 'Depth')`
	before := production.Rows(ids)
	b := admin(production)
	data := staging.Bundle("instance:*/P-201A", "template:Level sensor", "template:Pump")
	b.Upload(kit.Write(t, "x.bundle", data))
	b.See("Check the bundle")
	b.Click("#unlock").See("Map to production")
	b.Click("#continue").See("still used by")
	b.Press("Level sensor").See("Same row, renamed")
	b.Choose(`[name$="picked"]`, "Level sensor/Level")
	look(b, "rename")
	b.Press("Same row, renamed").See("It keeps its id")
	b.See("+ ·")
	b.Type(`[name^="copy"]`, "Scale analogue 2\r").See("You chose copy")
	b.Press("P-201A").See("Not new, but renamed from")
	const oldKey = `input[name^="rename"]`
	b.Type(oldKey, "P-201\r").See("The rename was not taken")
	kit.Equal(t, "the refused key", b.Value(oldKey), "P-201")
	b.Type(oldKey, "Riverside pumping/P-201\r").See("“Riverside pumping/P-201”, renamed")
	b.Apply().See("1 created, 3 updated")
	production.Want(ids, before...)
	production.Want(`SELECT s.name FROM template_script t JOIN shared_script s ON s.id = t.shared_script_id`,
		"Scale analogue 2")
}

func TestWhatWasTypedSurvivesOtherChoicesButNotANewerValue(t *testing.T) {
	t.Parallel()
	_, production, bundle := demo(t)
	b := admin(production).Upload(bundle).Unlock(kit.Passphrase)
	mapDemo(b)
	b.Click("#continue").See("1 blocker")
	b.Type(`[aria-label^="password"]`, "typed-secret").Press("Overwrite").See("You chose overwrite")
	b.Sibling().Go("/import").Type(`[aria-label^="endpoint"]`, "from another tab\r").See("Review and apply")
	b.Raise().Tick("#allow-deletes").Apply().See("values are saved")
	b.Tick("#allow-deletes").Apply().See("Applied to production")
	production.Want(`SELECT endpoint, password FROM connection WHERE name = 'analyser'`,
		"from another tab|typed-secret")
}

func TestTheWizardWorksWithoutJavaScript(t *testing.T) {
	t.Parallel()
	_, production, bundle := demo(t)
	b := kit.NewTab(t, production.URL)
	b.WithoutJavaScript().SignIn("admin", kit.Password).Upload(bundle).Unlock(kit.Passphrase).See("Map to production")
	kit.Equal(t, "htmx", b.Eval("typeof htmx"), "undefined")
	b.Choose(`[aria-label="site Test bench"]`, "North works").Press("Save these choices").See("Chosen")
	b.Click("#create-missing").See("Will be created")
	b.Click("#continue").See("1 blocker")
	b.Press("Overwrite").See("You chose overwrite")
	b.Press("P-310").Press("Show the changes").See("MinFlow")
	b.Screenshot("no-javascript")
	b.Tick("#allow-deletes").Apply().See("Applied to production")
	production.Want(demoInstances, "271")
}

func TestTheWizardWorksByKeyboardAlone(t *testing.T) {
	t.Parallel()
	_, production, bundle := demo(t)
	b := kit.NewTab(t, production.URL).Go("/sign-in").See("Sign in")
	// at tabs to the control with an id, a label or a text, and presses keys there.
	at := func(name, keys string) *kit.Tab {
		t.Helper()
		hasFocus := `(e => [e.id, e.name, e.ariaLabel, e.innerText].includes("` + name + `"))(document.activeElement)`
		for tabs := 0; b.Eval(hasFocus) != "true"; tabs++ {
			if tabs > 150 {
				t.Fatalf("Tab never reaches %q", name)
			}
			kit.Run(b, chromedp.KeyEvent(kb.Tab))
		}
		kit.Run(b, chromedp.KeyEvent(keys))
		return b
	}
	at("name", "admin\t"+kit.Password+"\r").See("Upload a bundle")
	at("bundle", "")
	// The file dialog belongs to the system, where the test's keys cannot reach.
	kit.Run(b, chromedp.SetUploadFiles(chromedp.ID("bundle"), []string{bundle}))
	at("upload", "\r").See("Unlock the bundle")
	at("passphrase", kit.Passphrase+"\r").See("Map to production")
	at("site Test bench", "N").See("Chosen")
	kit.Equal(t, "focus after a refresh", b.Eval("document.activeElement.ariaLabel"), "site Test bench")
	at("create-missing", "\r").See("Will be created")
	at("continue", "\r").See("1 blocker")
	at("Overwrite", "\r").See("You chose overwrite")
	kit.Has(t, b.Eval(focused), "Pump")
	at("allow-deletes", " ")
	at("confirm", " ")
	at("apply", "\r").See("Applied to production")
	production.Want(demoInstances, "271")
}

func TestMarkupInANameOrAScriptStaysText(t *testing.T) {
	t.Parallel()
	const markup = `<blink>"'`
	source := kit.Plant(t, kit.SQLite)
	target := kit.Plant(t, kit.SQLite)
	source.Exporter.Environment = markup
	kit.Check(t, source.DB.Run(t.Context(), `
		INSERT INTO site (name, description) VALUES (?1, ?1);
		INSERT INTO shared_script (name, code) VALUES (?1, ?1 || char(10) || '</div>')`, markup))
	b := admin(target.Serve(kit.Options{}))
	requireText := func() {
		t.Helper()
		kit.Equal(t, "an element made of a name", b.See(markup).Eval(`document.querySelector("blink")`), "null")
	}
	data := source.BundleOf(api.Export{All: true, NoEncrypt: true})
	b.Upload(kit.Write(t, "x.bundle", data)).See("Check the bundle")
	requireText()
	b.Click("#unlock").See("Map to")
	b.Click("#create-missing").See("Will be created")
	requireText()
	b.Click("#continue").See("Review and apply")
	b.Press("shared_script").See("+ </div>")
	requireText()
	b.Apply().See("Applied to")
	b.Click("#record").See("Review an undo")
	requireText()
	b.Go("/browse/table?table=shared_script").Press("blink").See("What it uses")
	requireText()
	b.Go("/export")
	requireText()
	b.Go("/audit")
	requireText()
}
