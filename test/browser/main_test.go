// Package browser uses the pages in Chromium, as people do.
package browser

import (
	"os"
	"testing"

	"github.com/chromedp/chromedp"

	"transport/internal/api"
	"transport/internal/plant"
	"transport/test/kit"
)

func TestMain(m *testing.M) { kit.Main(m) }

// demo returns the demo's servers, and the path of its bundle.
func demo(t *testing.T) (staging, production *kit.Server, bundle string) {
	t.Helper()
	from, to := kit.Demo(t)
	from.Caller.Actor = "admin"
	return from.Serve(kit.Options{}), to.Serve(kit.Options{}), demoBundle(from)
}

func demoBundle(staging *kit.Env) string {
	data := staging.BundleOf(api.Export{Select: plant.DemoSelection, Passphrase: kit.Passphrase})
	return kit.Write(staging.T, "staging.bundle", data)
}

// admin returns a new tab that is signed in as the administrator.
func admin(s *kit.Server) *kit.Tab {
	s.T.Helper()
	return kit.NewTab(s.T, s.URL).SignIn("admin", kit.Password)
}

// mapDemo makes the choices of the demo's Map step.
func mapDemo(b *kit.Tab) {
	b.T.Helper()
	b.See("Map to production")
	b.Choose(`[aria-label="site Test bench"]`, "North works").See("Chosen")
	b.Choose(`[aria-label="connection Test bench/plc-sim"]`, "North works/plc-2").See("Chosen")
	b.Choose(`[aria-label="connection Hilltop reservoir/analyser"]`, "Create").See("Values for new rows")
}

// goOnWithoutJavaScript turns scripts off in the middle of the wizard. The page that had them says that it has
// gone, and no later one can say that it is shown, so another tab keeps a slow step from ending the session.
func goOnWithoutJavaScript(b *kit.Tab) {
	b.T.Helper()
	b.Sibling().Go("/import").See("Reset")
	b.Raise().WithoutJavaScript().Reload()
}

// findViolations runs axe-core, and gives a line for each rule that the page breaks.
const findViolations = `axe.run().then(r => r.violations
	.map(v => v.id + ": " + v.help + " at " + v.nodes.map(n => n.html).join(", "))
	.join("\n"))`

// look checks a page with axe-core, and for content that sticks out of it.
func look(b *kit.Tab, name string) {
	b.T.Helper()
	b.Screenshot(name)
	tooWide := b.Eval("document.documentElement.scrollWidth > innerWidth")
	kit.Equal(b.T, name+" is wider than its window", tooWide, "false")
	path := os.Getenv("TRANSPORT_TEST_AXE")
	if path == "" {
		return
	}
	kit.Run(b, chromedp.Evaluate[bool](string(kit.Read(b.T, path))+"; true"))
	violations := kit.Run(b, chromedp.Evaluate[string](findViolations, chromedp.EvalAwaitPromise))
	if violations != "" {
		b.T.Errorf("axe-core on %s:\n%s", name, violations)
	}
}

func TestAxeCoreIsThereAndFindsAFault(t *testing.T) {
	t.Parallel()
	path := os.Getenv("TRANSPORT_TEST_AXE")
	if path == "" {
		kit.Missing(t, "TRANSPORT_TEST_AXE, the path of axe.min.js; without it no page is checked for accessibility")
	}
	b := kit.NewTab(t, kit.Plant(t, kit.SQLite).Serve(kit.Options{}).URL).Go("/sign-in")
	const addUnlabelledField = `; document.querySelector("form").append(document.createElement("input")); true`
	kit.Run(b, chromedp.Evaluate[bool](string(kit.Read(t, path))+addUnlabelledField))
	kit.Has(t, kit.Run(b, chromedp.Evaluate[string](findViolations, chromedp.EvalAwaitPromise)), "label")
}
