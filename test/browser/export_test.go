package browser

import (
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"transport/internal/auth"
	"transport/test/kit"
)

const (
	levelSensor = "Riverside pumping/LT-225"
	firstPump   = "Test bench/P-101"
	secondPump  = "Test bench/P-102"
)

// tickPumps ticks two instances that a search finds.
func tickPumps(e exportTab) {
	e.T.Helper()
	e.Type("#q", "bench/P-10\r").See(secondPump)
	e.Press(firstPump).See("1 selected entity")
	e.Press(secondPump).See("2 selected entities")
}

func TestABundleFromTheExportPageImportsInProduction(t *testing.T) {
	t.Parallel()
	staging, production, _ := demo(t)
	e := openExport(staging)
	e.Click("#download").See("Nothing is ticked. Tick a table")
	e.Type("#q", "LT-225\r").See(levelSensor)
	e.Press(levelSensor).See("1 selected entity and 8 dependencies", "used by template Level sensor")
	kit.Lacks(t, e.Text(), "Nothing is ticked", `\N`)
	e.Click("#no_dependencies").See("and 0 dependencies")
	e.Click("#no_dependencies").See("and 8 dependencies")
	e.Press("shared_script").See("Scale analogue")
	e.button("All of shared_script").See("2 selected entities")
	e.Press("instance").See("1–15 of 271")
	e.Click("#next-page").See("16–30 of 271")
	look(e.Tab, "export")
	passphrase := e.passphrase()
	e.Click("#download").See("Exported 2 selected entities", "without secrets")
	data := e.downloaded()
	look(e.Tab, "export-done")
	e.Click("#fetch")
	kit.Equal(t, "the second download is the same file", slices.Equal(e.downloaded(), data), true)
	staging.Want(`SELECT actor FROM transport_audit WHERE event = 'export'`, "admin")

	// The same browser goes on to production, and must keep its sign-in and its selection in staging.
	stagingURL := e.URL
	e.URL = production.URL
	e.SignIn("admin", kit.Password).Go("/export").See("Nothing is ticked yet")
	kit.Lacks(t, e.Text(), "no longer has")
	e.Go("/import").Upload(kit.Write(t, "x.bundle", data)).Unlock(passphrase).See("Map to production")
	e.Click("#continue").See("Review and apply")
	e.Apply().See("1 created")
	production.Want(`SELECT name FROM instance WHERE name LIKE '%225'`, "LT-225")
	e.URL = stagingURL
	e.Go("/export").See("2 selected entities")
}

func TestExportKeepsItsTicksAndPassphraseThroughBackAndReload(t *testing.T) {
	t.Parallel()
	e := openDemoExport(t)
	passphrase := e.passphrase()
	e.Click("#next-page").See("16–30 of 271")
	e.Click("#next-page").See("31–45 of 271")
	e.Click("#page label:nth-of-type(2)").See("1 selected entity")
	e.Click("#page label:nth-of-type(5)").See("2 selected entities")
	e.Click("#secrets").See("2 selected entities")
	ticked := e.ticked()
	wantAsLeft := func() {
		t.Helper()
		e.See("31–45 of 271", "2 selected entities", passphrase)
		kit.Equal(t, "ticked", e.ticked(), ticked)
	}
	e.Click(`nav [href="/browse"]`).See("template_attribute")
	e.Eval("history.back()")
	wantAsLeft()
	kit.Run(e.Tab, chromedp.Reload())
	wantAsLeft()
	e.Click("#download").See("with secrets")
	e.wantBundle(passphrase, strings.Split(ticked, ",")...)
}

func TestExportOutlivesASignInButIsNotShownToAnotherAccount(t *testing.T) {
	t.Parallel()
	e := openDemoExport(t)
	passphrase := e.passphrase()
	e.Type("#q", "bench/P-10\r").See(secondPump)
	e.Press(firstPump).See("1 selected entity")
	e.server.Clock.Pass(auth.SignInLifetime)
	e.Type("#passphrase", "half a secret").See("Your sign-in has ended")
	kit.Equal(t, "the field that was typed into", e.Value("#passphrase"), "half a secret")
	e.Click("#use-generated").Press(secondPump).See("Password", "did not apply, export or change anything")
	e.Type("[name=name]", "admin").Type("[name=password]", kit.Password).Click("#sign-in")
	e.See(passphrase)
	kit.Equal(t, "ticked", e.ticked(), firstPump+","+secondPump)
	e.See("2 selected entities")

	kit.Check(t, e.server.Gate.Add(t.Context(), e.server.Caller, "colleague", auth.Admin, kit.Password))
	e.SignIn("colleague", kit.Password).See("colleague").Go("/export").See("Nothing is ticked yet")
	kit.Lacks(t, e.Text(), passphrase)
}

func TestSigningOutEndsTheExportsSelectionAndPassphrase(t *testing.T) {
	t.Parallel()
	e := openDemoExport(t)
	passphrase := e.passphrase()
	e.button("All of shared_script").See("1 selected entity")
	e.Click("#sign-out").See("Password")
	e.SignIn("admin", kit.Password).Go("/export").See("Nothing is ticked yet")
	kit.Lacks(t, e.Text(), passphrase, "no longer has")
}

func TestExportLosesNothingOnASlowLink(t *testing.T) {
	t.Parallel()
	e := openDemoExport(t)
	e.Type("#q", "bench/P-10\r").See(secondPump)
	e.stall(func() {
		e.Press(firstPump).Type("#q", "LT-225\r").Press(secondPump).Type("#q", "half a na")
	})
	e.See("2 selected entities", levelSensor)
	kit.Run(e.Tab, chromedp.KeyEvent("me"))
	kit.Equal(t, "the search", e.Eval(`document.getElementById("q").value`), "half a name")

	// The download waits for the tick before it, and is not dropped for the press after it.
	e.stall(func() {
		e.Press(levelSensor).Type("#passphrase", kit.Passphrase).Type("#again", kit.Passphrase+"\r")
		e.Press("shared_script")
	})
	e.See("Exported 3 selected entities", "Scale analogue")
	e.wantBundle(kit.Passphrase, levelSensor, firstPump, secondPump)
	e.wantAudited(1)
}

func TestAWholeTableIsExportedWithoutItsBrokenRows(t *testing.T) {
	t.Parallel()
	staging, _ := kit.Demo(t)
	staging.Exec(`
		PRAGMA foreign_keys = OFF;
		UPDATE instance SET template_id = 9999 WHERE name IN ('P-101', 'P-102', 'LT-225');
		PRAGMA foreign_keys = ON;`)
	e := openExport(staging.Serve(kit.Options{}))
	e.button("All of instance").See("To put right", "“"+firstPump+"”", "“"+secondPump+"”", "“"+levelSensor+"”")
	e.Click("#download").See("Nothing was exported", "Needed by instance "+firstPump)
	look(e.Tab, "export-broken")
	kit.Run(e.Tab, chromedp.EmulateViewport(390, 800))
	look(e.Tab, "phone-export-broken")
	e.wantAudited(0)

	e.button("Untick instance "+levelSensor).See("270 selected entities", "Untick all 2 entities")
	kit.Lacks(t, e.Text(), "Nothing was exported")
	e.Click("#untick-all").See("268 selected entities")
	kit.Lacks(t, e.Text(), "To put right")
	e.Type("#q", "bench/P-10\r").See("Test bench/P-109")
	e.Press("Test bench/P-103").See("267 selected entities")
	e.Press("Test bench/P-104").See("266 selected entities")
	e.button("Put back instance Test bench/P-104").See("267 selected entities")
	e.Click("#download").See("Exported 267 selected entities")
	look(e.Tab, "phone-export-done")
	keys := e.selectedIn(e.passphrase())
	kit.Lacks(t, strings.Join(keys, "\n"), firstPump, secondPump, levelSensor, "Test bench/P-103")
	kit.Equal(t, "selected entities", len(keys), 267)
}

func TestARenamedEntityIsShownAndCanBeRemovedFromTheExport(t *testing.T) {
	t.Parallel()
	e := openDemoExport(t)
	tickPumps(e)
	e.server.Exec(`UPDATE instance SET name = 'Spare' WHERE name = 'P-101'`)
	e.Click("#download").See("Nothing was exported", firstPump+" was ticked, and has been renamed or removed")
	look(e.Tab, "export-renamed")
	e.button("Remove instance " + firstPump).See("1 selected entity")
	e.Click("#download").See("Exported 1 selected entity")
	e.wantBundle(e.passphrase(), secondPump)

	// An exception that is renamed would otherwise leave with its table.
	e.button("All of instance").See("271 selected entities")
	kit.Lacks(t, e.Text(), "Exported")
	e.Press(secondPump).See("270 selected entities")
	e.server.Exec(`UPDATE instance SET name = 'Private' WHERE name = 'P-102'`)
	e.Click("#download").See("Nothing was exported", secondPump+" was unticked, and has been renamed")
	e.wantAudited(1)
}

func TestTheBundleIsListedWholeAndAnyEntityCanBeRemoved(t *testing.T) {
	t.Parallel()
	e := openDemoExport(t)
	e.button("All of instance").See("271 selected entities", "1–10 of 271")
	e.Click("#next-selected").See("11–20 of 271")
	e.Click("#next-dependencies").See("11–20 of 271")
	last := e.Eval(`document.querySelector("#selected li:last-child .key").innerText`)
	e.button("Remove instance "+last).See("270 selected entities", "11–20 of 270")
	kit.Has(t, e.Eval(`document.getElementById("unticked").innerText`), last)
	e.Click("#selected li button").See("269 selected entities")
	e.Click("#put-all-back").See("271 selected entities")
	e.Click("#selected li button").See("270 selected entities")
	e.Click("#start-again").See("270 selected entities").Click("#forget-all").See("Nothing is ticked yet")
	kit.Lacks(t, e.Text(), "Unticked")
}

func TestAnEntityOfTheGridIsRemovedThoughItsPartsSelectedIt(t *testing.T) {
	t.Parallel()
	catalog := string(kit.Read(t, kit.Grid(t, "catalog.yaml")))
	e := openExport(kit.Open(t, kit.Grid(t, "staging.db"), "staging", catalog).Serve(kit.Options{}))
	device := "Device " + e.server.Rows(`SELECT n.Name || '/' || d.Acronym FROM Device d, Node n`)[0]
	e.Press("Measurement").See("TESTDEVICE")
	e.Click("#page label").See("1 selected entity")
	look(e.Tab, "export-grid")
	e.button("Remove " + device).See("Nothing is ticked yet")
	e.button("All of Measurement").See("1 selected entity")
	e.Click("#page label").See("is excluded, but is a part of Device")
	look(e.Tab, "export-grid-part")
	e.button("Untick "+device).See("Nothing is left", "Unticked, and so left out")
}

func TestABundleOpensWithThePassphraseThatItsPageShowed(t *testing.T) {
	t.Parallel()
	e := openDemoExport(t)
	tickPumps(e)
	first := e.passphrase()
	other := e.secondTab()
	other.Click("#another")
	kit.Eventually(t, "there is another passphrase", func() bool { return other.passphrase() != first })
	second := other.passphrase()
	other.Close()
	e.Click("#download").See("the passphrase has changed", second)
	e.Click("#download").See("Exported")
	e.wantBundle(second, firstPump, secondPump)

	e.Type("#passphrase", kit.Passphrase).Type("#again", "something else\r").See("The two passphrases differ")
	kit.Lacks(t, e.Text(), "Exported")
	kit.Lacks(t, e.Click("#use-generated").Text(), "differ")
	e.Type("#again", kit.Passphrase+"\r").See("the passphrase that you typed")
	kit.Lacks(t, e.Text(), "differ")
	e.wantBundle(kit.Passphrase, firstPump, secondPump)

	kit.Run(e.Tab, chromedp.Reload())
	e.See("The passphrase that you typed is kept").Click("#download")
	e.wantBundle(kit.Passphrase, firstPump, secondPump)
	const inBrowser = "document.documentElement.outerHTML + location + JSON.stringify([sessionStorage, localStorage])"
	kit.Lacks(t, e.Eval(inBrowser), kit.Passphrase)
	kit.Lacks(t, e.server.Log.String()+strings.Join(e.server.DumpOwn(), ""), kit.Passphrase, first, second)
}

func TestExportRefusesASelectionThatAnotherTabHasChanged(t *testing.T) {
	t.Parallel()
	e := openDemoExport(t)
	tickPumps(e)
	other := e.secondTab()
	other.button("Remove instance " + firstPump).See("1 selected entity").Close()
	e.Click("#download").See("the selection has changed", "1 selected entity")
	e.wantAudited(0)
	e.Click("#download")
	e.wantBundle(e.passphrase(), secondPump)
}

func TestExportRefusesEntitiesThatItsPageDidNotList(t *testing.T) {
	t.Parallel()
	e := openDemoExport(t)
	e.button("All of shared_script").See("1 selected entity")
	e.server.Exec(`INSERT INTO shared_script (name, code) VALUES ('Unseen', 'x')`)
	e.Click("#download").See("New: shared_script “Unseen”. Check", "2 selected entities")
	// A tick that goes along with the press, and changes no entity, leaves the list as good as it was.
	e.server.Exec(`UPDATE shared_script SET name = 'Renamed' WHERE name = 'Unseen'`)
	e.Eval(`draftForm().elements.secrets.checked = true`)
	e.Click("#download").See("New: shared_script “Renamed”. No longer in it: 1 entity.")
	e.wantAudited(0)
	e.Click("#download")
	e.wantBundle(e.passphrase(), "Renamed", "Scale analogue")
}

func TestExportSaysThatARestartLostTheSelectionAndKeepsThePassphrase(t *testing.T) {
	t.Parallel()
	e := openDemoExport(t)
	tickPumps(e)
	passphrase := e.passphrase()
	e.restartServer()
	e.Click("#download").See("no longer has your earlier selection", "Nothing is ticked yet")
	e.Press(firstPump).See("1 selected entity").Click("#download")
	e.wantBundle(passphrase, firstPump)

	e.restartServer()
	kit.Run(e.Tab, chromedp.Reload())
	e.See("no longer has your earlier selection", "the passphrase, which is new")
}

func TestExportWorksWithoutJavaScript(t *testing.T) {
	t.Parallel()
	e := openDemoExport(t)
	disabled := emulation.SetScriptExecutionDisabledParams{Value: true}
	_, err := chromedp.Call(e.Ctx, emulation.SetScriptExecutionDisabled, disabled)
	kit.Check(t, err)
	e.Go("/export").See("Keep these ticks")
	e.Type("#q", "bench/P-10\r").See(secondPump)
	e.Press(firstPump).Press("Keep these ticks").See("1 selected entity")

	// Enter in the search searches, even with a passphrase typed.
	e.Press(secondPump).Type("#passphrase", kit.Passphrase).Type("#again", kit.Passphrase)
	e.Type("#q", "LT-225\r").See(levelSensor, "2 selected entities", "that you typed is kept")
	e.wantAudited(0)
	const another = "another passphrase of mine"
	e.Press(levelSensor).Type("#passphrase", another).Type("#again", another+"\r")
	e.wantBundle(another, levelSensor, firstPump, secondPump)
	e.See("Exported 3 selected entities")
	e.Screenshot("export-without-javascript")
	kit.Run(e.Tab, chromedp.Reload())
	e.See("Exported 3 selected entities")
	e.wantAudited(1)
}

func TestExportWorksByKeyboard(t *testing.T) {
	t.Parallel()
	e := openDemoExport(t)
	keys := func(text string) *kit.Tab {
		kit.Run(e.Tab, chromedp.KeyEvent(text))
		return e.Tab
	}
	focused := func() string { return e.Eval("document.activeElement.id") }
	e.Type("#q", "bench/P-10\r").See(secondPump)
	kit.Equal(t, "the focus after a search", focused(), "q")
	keys("\t\t ").See("1 selected entity")
	keys("\t ").See("2 selected entities")
	e.Eval(`document.querySelector("#selected button").focus()`)
	keys("\r").See("1 selected entity")
	kit.Equal(t, "the focus after Remove", focused(), "contents")
	e.Eval(`document.getElementById("download").focus()`)
	keys("\r").See("Exported")
	kit.Equal(t, "the focus after a download", focused(), "message")
	e.wantBundle(e.passphrase(), secondPump)
}
