package browser

import (
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"transport/test/kit"
)

func viewerOf(s *kit.Server) *kit.Tab {
	s.T.Helper()
	return kit.NewTab(s.T, s.URL).SignIn("viewer", kit.Password)
}

func TestAViewerFollowsReferencesAndSeesNoSecret(t *testing.T) {
	t.Parallel()
	_, production, _ := demo(t)
	b := viewerOf(production).See("Nothing has been imported yet")
	look(b, "history-empty")
	b.Press("Browse").See("252")
	look(b, "browse")
	b.Press("instance").See("1–50 of 252")
	b.Type("#search", "north works/p-1\r").See("24 rows found")
	look(b, "browse-table")
	b.Press("North works/P-101").See("What it uses")
	look(b, "browse-instance")
	b.Press("Pump").See("Dry-run guard", "57 more in instance")
	look(b, "browse-entity")
	b.Press("Show all 73").See("1–50 of 73")
	b.Press("Next").See("51–73 of 73")
	look(b, "browse-users")
	b.Type("#search", "north works/p-101\r").See("1 entity found")
	b.Press("Pump").See("Dry-run guard")
	b.Press("Work orders").See("secret, not shown")
	page := b.Eval("document.documentElement.outerHTML")
	kit.Lacks(t, page, production.Rows(`SELECT api_key FROM external_system`)[0])
	b.Go("/import").See("needs the admin role")
	look(b, "forbidden")
}

// seeOpenedRow waits until the part that a link led to is in the window and has the focus.
func seeOpenedRow(b *kit.Tab, key string) {
	b.T.Helper()
	const openedRow = `(row => {
		const {top} = row.getBoundingClientRect();
		return row.id == "opened" && top >= 0 && top < innerHeight ? row.innerText : ""
	})(document.activeElement)`
	b.See("The row you opened")
	kit.Eventually(b.T, key+" is in view", func() bool { return strings.Contains(b.Eval(openedRow), key) })
}

func TestALinkToAPartMovesToItEvenWithoutJavaScript(t *testing.T) {
	t.Parallel()
	_, production, _ := demo(t)
	production.Exec(`
		WITH RECURSIVE numbers (n) AS (SELECT 100 UNION ALL SELECT n + 1 FROM numbers WHERE n < 230)
		INSERT INTO template_attribute (template_id, name, data_type)
		SELECT id, 'spare' || n, 'float' FROM template, numbers WHERE name = 'Pump'`)
	b := viewerOf(production)
	disabled := emulation.SetScriptExecutionDisabledParams{Value: true}
	_, err := chromedp.Call(b.Ctx, emulation.SetScriptExecutionDisabled, disabled)
	kit.Check(t, err)
	b.Go("/browse/table?table=template_attribute&q=spare18").Press("Pump/spare180")
	seeOpenedRow(b, "Pump/spare180")
	b.Screenshot("browse-part")
	b.Go("/browse/entity?table=template_attribute&key=Pump/spare225")
	seeOpenedRow(b, "Pump/spare225")
	// The keyboard goes on from that row, and not from the top of the page.
	kit.Run(b, chromedp.KeyEvent("\t"))
	kit.Equal(t, "the next stop of the keyboard", b.Eval(`document.activeElement.closest("#rows") != null`), "true")
	b.Press("Previous").See("51–100 of")
	kit.Lacks(t, b.Text(), "The row you opened")
}

func TestDamagedAndLongRowsAreReadOnAPhone(t *testing.T) {
	t.Parallel()
	_, production, _ := demo(t)
	production.Exec(`
		PRAGMA foreign_keys = OFF;
		INSERT INTO area (site_id, parent_id, name) SELECT site_id, NULL, name FROM area ORDER BY id LIMIT 1;
		INSERT INTO area (site_id, parent_id, name) SELECT min(id), 999, 'Annex' FROM site;
		INSERT INTO shared_script (name, code)
		VALUES ('Long', '` + strings.Repeat("\tpump.start(level > 3)\n", 900) + `return done');
		PRAGMA foreign_keys = ON`)
	b := viewerOf(production)
	kit.Run(b, chromedp.EmulateViewport(390, 800))
	b.Go("/browse/table?table=area").See("2 of 2 with this key", "Broken reference")
	kit.Lacks(t, b.Text(), `\N`)
	look(b, "phone-browse-table")
	b.Click("li:has(.badge.warning) a").See("This key occurs 2 times", "In a command, type its key as")
	look(b, "phone-browse-twin")
	b.Press("area").See("Broken reference").Press("Annex").See("finds no row with id 999")
	look(b, "phone-browse-broken")
	b.Go("/browse/entity?table=shared_script&key=Long").See("This is only its start")
	look(b, "phone-browse-start")
	b.Press("Read the whole value").See("return done")
	look(b, "phone-browse-value")
}

func TestTheSampleGridIsBrowsed(t *testing.T) {
	t.Parallel()
	catalog := string(kit.Read(t, kit.Grid(t, "catalog.yaml")))
	b := viewerOf(kit.Open(t, kit.Grid(t, "staging.db"), "staging", catalog).Serve(kit.Options{}))
	b.Go("/browse/table?table=Measurement").Click("li:last-child a")
	seeOpenedRow(b, "Measurement")
	look(b, "browse-grid-device")
	b.Go("/browse/table?table=Node").Click("li a").See("which is outside the catalog")
	look(b, "browse-grid-node")
}
