package browser

import (
	"fmt"
	"strings"
	"testing"

	"transport/internal/api"
	"transport/internal/fault"
	"transport/test/kit"
)

const (
	endpointField = `[aria-label^="endpoint"]`
	passwordField = `[aria-label^="password"]`
	analyser      = `SELECT endpoint, password FROM connection WHERE name = 'analyser'`
)

// demoAtMap returns the demo's production, a link to it, and a tab that has made the choices of the Map step.
func demoAtMap(t *testing.T) (production *kit.Server, link *kit.Link, b *kit.Tab, bundle string) {
	t.Helper()
	_, production, bundle = demo(t)
	link = kit.NewLink(t, production.URL)
	b = kit.NewTab(t, link.URL).SignIn("admin", kit.Password).Upload(bundle).Unlock(kit.Passphrase)
	mapDemo(b)
	return production, link, b, bundle
}

// reviewDemo goes on from the Map step to a review that nothing blocks.
func reviewDemo(b *kit.Tab) {
	b.T.Helper()
	b.Click("#continue").See("1 blocker")
	b.Press("Overwrite").See("You chose overwrite")
}

// unfold opens the entity whose line has some text, and returns the selector of it.
func unfold(b *kit.Tab, text string) string {
	b.T.Helper()
	const find = `[...document.querySelectorAll("summary")].find(e => e.innerText.includes(%q)).parentElement.id`
	entity := "#" + b.See(text).Eval(fmt.Sprintf(find, text))
	if b.Eval(`document.querySelector("`+entity+`").open`) != "true" {
		b.Click(entity + " > summary")
	}
	kit.Eventually(b.T, text+" is unfolded", func() bool {
		return b.Eval(`document.querySelector("`+entity+` [data-unfolds]")`) == "null"
	})
	return entity
}

// isInView reports whether the top of an element is in the window.
func isInView(b *kit.Tab, selector string) bool {
	const inView = `(top => top >= 0 && top < innerHeight)(document.querySelector(%q).getBoundingClientRect().top)`
	return b.Eval(fmt.Sprintf(inView, selector)) == "true"
}

func TestAReloadKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	production, _, b, _ := demoAtMap(t)
	untilKept(b.Type(passwordField, "typed-secret").Type(endpointField, "tcp://here:502"))
	b.Reload().See("Map to production", "Yours, saved")
	kit.Equal(t, "the endpoint", b.Value(endpointField), "tcp://here:502")
	kit.Has(t, b.Eval(`document.querySelector('`+passwordField+`').placeholder`), "Supplied")
	kit.Lacks(t, b.Eval("document.documentElement.outerHTML"), "typed-secret")
	reviewDemo(b)
	b.Tick("#allow-deletes").Apply().See("Applied to production")
	production.Want(analyser, "tcp://here:502|typed-secret")
}

func TestAnEditThatCouldNotBeSentIsToldOfAndSurvivesAReload(t *testing.T) {
	t.Parallel()
	production, link, b, _ := demoAtMap(t)
	link.Cut(true)
	b.Type(endpointField, "tcp://here:502").Type(passwordField, "typed-secret").See("A proxy answered 502")
	kit.Lacks(t, b.Eval("JSON.stringify([sessionStorage, localStorage])"), "typed-secret")
	link.Cut(false)
	b.Reload().See("Map to production")
	kit.Equal(t, "the endpoint", b.Value(endpointField), "tcp://here:502")
	reviewDemo(b)
	b.Tick("#allow-deletes").Apply().See("Applied to production")
	production.Want(analyser, "tcp://here:502|typed-secret")
}

// The server may make the next page before it has the edit, and then answer the edit first.
func TestAnEditThatIsSavedAsThePageLeavesIsKeptForTheNextPage(t *testing.T) {
	t.Parallel()
	const stored = "JSON.stringify(sessionStorage)"
	_, link, b, _ := demoAtMap(t)
	link.Cut(true)
	b.Type(endpointField, "tcp://here:502").See("A proxy answered 502")
	link.Cut(false)
	b.Eval(`dispatchEvent(new Event("beforeunload"))`)
	untilKept(b)
	kit.Has(t, b.Eval(stored), "tcp://here:502")

	// A page stays after a download, and then stores no more than before.
	untilKept(b.Type(endpointField, "tcp://there:502"))
	kit.Lacks(t, b.Eval(stored), "tcp://")
}

func TestValuesAndTicksSurviveEveryOtherButton(t *testing.T) {
	t.Parallel()
	for name, scripted := range map[string]bool{"with JavaScript": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			production, _, b, _ := demoAtMap(t)
			if !scripted {
				goOnWithoutJavaScript(b)
			}
			reviewDemo(b)
			const enabled = `[aria-label$="North works/P-125"]`
			b.Click("#next-values").See("values 11–20").Choose(enabled, "true")
			b.Tick("#allow-deletes").Tick("#confirm")
			b.Click("#show-deletes").See("Entities that lose rows", "V-107")
			kit.Equal(t, "the list is in view", isInView(b, "#entities"), true)
			kit.Equal(t, "the value", b.Value(enabled), "true")
			b.Type("#search", "V-220\r").See("fit the search", "Unchanged", "Riverside pumping/V-220")
			b.Click("#end-search").See("Entities that lose rows")
			kit.Equal(t, "the search", b.Value("#search"), "")
			b.Click("#rehearse").See("The rehearsal passed")
			b.Reload().See("Review and apply")
			kit.Equal(t, "both ticks", b.Ticked("#allow-deletes") && b.Ticked("#confirm"), true)
			b.Click("#apply").See("Applied to production")
			production.Want(`SELECT enabled + 0 FROM instance WHERE name = 'P-125'`, "1")
		})
	}
}

func TestConsentToDeletesCoversNoFurtherRow(t *testing.T) {
	t.Parallel()
	staging, production, _ := demo(t)
	staging.Exec(`DELETE FROM binding WHERE instance_id IN (SELECT id FROM instance WHERE name IN ('P-201', 'P-202'))`)
	b := admin(production)
	review(b, staging.BundleOf(api.Export{
		Select:         []string{"instance:*/P-201", "instance:*/P-202"},
		NoDependencies: true,
		Passphrase:     kit.Passphrase,
	}))
	b.Tick("#allow-deletes")
	entity := unfold(b, "P-201")
	b.Click(entity + "-skip").See("You chose skip")
	kit.Equal(t, "the tick, with fewer deletes", b.Ticked("#allow-deletes"), true)

	b.Click("#allow-deletes").Click("#allow-deletes")
	b.Click(entity + "-clear").See("no longer the rows that you allowed")
	kit.Equal(t, "the tick, with more deletes", b.Ticked("#allow-deletes"), false)
	look(b, "consent-lapsed")
	b.Apply().See("Tick that you allow it")
}

func TestThePageMovesToTheEntityThatWasDecided(t *testing.T) {
	t.Parallel()
	_, _, b, _ := demoAtMap(t)
	reviewDemo(b)
	b.Click("#next-entities").See("26–28 of 28")
	entity := unfold(b, "V-126")
	b.Click(entity+"-skip").See("You chose skip", "26–28 of 28")
	kit.Equal(t, "the entity is in view", isInView(b, entity), true)
	kit.Has(t, b.Eval(focused), "V-126")
}

func TestANameForACopyIsNotBlankTakenOrPassedOver(t *testing.T) {
	t.Parallel()
	production, _, b, _ := demoAtMap(t)
	reviewDemo(b)
	entity := unfold(b, "North works/P-110")
	name := entity + ` [name^="copy"]`
	b.Type(name, "  \r").See("needs a name of its own")
	kit.Equal(t, "the field is in view of the refusal", isInView(b, "#message") && isInView(b, name), true)
	look(b, "copy-refused")
	// One is the name of an entity that the bundle creates, and one that of an entity which it updates.
	for _, taken := range []string{"P-125", "P-120"} {
		b.Type(name, taken+"\r").See("has another instance “" + taken + "”")
		kit.Equal(t, "the name", b.Value(name), taken)
		kit.Lacks(t, b.Text(), "blocker", "You chose copy")
	}
	b.Type(name, "P-110 new").Tick("#allow-deletes").Apply().See("you typed a name for a copy")
	kit.Equal(t, "the name", b.Value(name), "P-110 new")
	b.Click(entity+"-copy").See("North works/P-110 new", "copy of Test bench/P-110")
	reportOf(b).See("North works/P-110 new (copy of Test bench/P-110").Close()
	production.Want(demoInstances, "252")
}

func TestAMistypedKeyStaysInItsFieldAndStopsTheWizard(t *testing.T) {
	t.Parallel()
	source, target := kit.Plant(t, kit.SQLite), kit.Plant(t, kit.SQLite)
	source.Exec(`INSERT INTO site (name) VALUES ('Works 01')`)
	target.Exec(`
		WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50)
		INSERT INTO site (name) SELECT printf('Works %02d', i) FROM n;
		INSERT INTO site (name) VALUES ('Works 98/99')`)
	b := unlocked(target.Serve(kit.Options{}), kit.Write(t, "x.bundle", source.Locked())).See("Matched by name")
	const typed = `[name$="typed"]`
	b.Type(typed, "Wroks 50").Click("#continue").See("has no site “Wroks 50”", "Map to")
	kit.Equal(t, "the field with the focus", b.Eval("document.activeElement.value"), "Wroks 50")
	look(b, "map-mistyped")
	b.Type(typed, "Works 98/99\r").See("Chosen")
	kit.Equal(t, "the row", b.Eval(`document.querySelector("select").selectedOptions[0].text`), "Works 98/99")
	kit.Lacks(t, b.Text(), "has no site")
}

func TestTheDownloadedChoicesReplayAsThePlanThatWasShown(t *testing.T) {
	t.Parallel()
	production, _, b, bundle := demoAtMap(t)
	reviewDemo(b)
	b.Type(passwordField, "typed-secret").Type(endpointField, "tcp://here:502").Tick("#allow-deletes")
	name, file := b.Download(func() { b.Click("#choices") })
	kit.Equal(t, "the file's name", name, "choices.yaml")
	kit.Lacks(t, string(file), "typed-secret")

	replay := func(choices string) (*api.Plan, error) {
		job := production.Job(kit.Read(t, bundle), strings.Replace(choices, "version: 1\n", "", 1), true)
		return production.Run(t.Context(), job)
	}
	blocked, err := replay(string(file))
	kit.Fault(t, err, fault.PlanBlocked)
	kit.Has(t, blocked.Blockers[0].Message, "ask for its secret password")
	applied, err := replay(strings.ReplaceAll(string(file), "{ask: true}", "{value: typed-secret}"))
	kit.Check(t, err)
	kit.Equal(t, "the digest", applied.Digest, b.Value("[name=digest]"))
	production.Want(analyser, "tcp://here:502|typed-secret")
}

func TestARefusedDownloadIsShownAndNotSaved(t *testing.T) {
	t.Parallel()
	_, _, b, _ := demoAtMap(t)
	reviewDemo(b)
	b.Sibling().Go("/import").Click("#reset").See("Upload a bundle").Close()
	b.Raise().Click("#choices").See("no longer open", "Upload a bundle")
}
