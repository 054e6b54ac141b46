package browser

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"transport/internal/importer"
	"transport/internal/importsession"
	"transport/test/kit"
)

// wanderer is a user who reloads, leaves, comes back, and opens and closes tabs.
type wanderer struct {
	t      *testing.T
	server *kit.Server
	link   *kit.Link
	bundle string
	// home holds the cookies, and never shows the wizard.
	home *kit.Tab
	tabs []*wanderingTab
	// opened counts the import sessions so far. The last is open if a tab shows it.
	opened int
}

type wanderingTab struct {
	*kit.Tab
	showsImport bool
}

func newWanderer(t *testing.T) *wanderer {
	source := kit.Plant(t, kit.SQLite)
	source.Exec(`INSERT INTO shared_script (name, code) VALUES ('a', 'b')`)
	// No session may be released by its age, which would hide a leak.
	patient := kit.Options{Importer: func(c *importer.Config) { c.SessionTTL = 1000 * time.Hour }}
	w := &wanderer{t: t, bundle: kit.Write(t, "small.bundle", source.Bundle())}
	w.server = kit.Plant(t, kit.SQLite).Serve(patient)
	w.link = kit.NewLink(t, w.server.URL)
	w.home = kit.NewTab(t, w.link.URL).SignIn("admin", kit.Password).Go("/history")
	return w
}

func (w *wanderer) isOpen() bool {
	return slices.ContainsFunc(w.tabs, func(tab *wanderingTab) bool { return tab.showsImport })
}

// arrive has a tab load the wizard. If no import is open, the user uploads a bundle there.
func (w *wanderer) arrive(tab *wanderingTab, load func()) {
	wasOpen := w.isOpen()
	shown := w.server.Log.Count("route=/import/shown")
	load()
	kit.Eventually(w.t, "the page shows itself", func() bool {
		return w.server.Log.Count("route=/import/shown") > shown
	})
	if !wasOpen {
		tab.See("Upload a bundle").Upload(w.bundle)
		w.opened++
	}
	tab.See("Check the bundle")
	tab.showsImport = true
}

func (w *wanderer) openTab() {
	tab := &wanderingTab{Tab: w.home.Sibling()}
	w.tabs = append(w.tabs, tab)
	w.arrive(tab, func() { tab.Go("/import") })
}

// reloadUnseen has the server answer a reload, and the browser never show that answer.
func (w *wanderer) reloadUnseen(tab *wanderingTab) {
	w.link.Hold(func() { tab.Eval("location.reload()") })
	tab.StopLoading()
	w.link.Release()
}

// step does one thing at random, and returns what that was.
func (w *wanderer) step(random *rand.Rand) string {
	if len(w.tabs) == 0 || len(w.tabs) < 3 && random.IntN(6) == 0 {
		w.openTab()
		return "open a tab"
	}
	at := random.IntN(len(w.tabs))
	tab := w.tabs[at]
	tab.Raise()
	switch choice := random.IntN(6); {
	case choice == 0:
		tab.Close()
		w.tabs = slices.Delete(w.tabs, at, at+1)
		return "close"
	case !tab.showsImport:
		w.arrive(tab, func() { tab.Eval("history.back()") })
		return "go back"
	case choice == 1:
		w.arrive(tab, func() { tab.Reload() })
		return "reload"
	case choice == 2:
		w.reloadUnseen(tab)
		return "reload and stop"
	case choice == 3:
		w.reloadUnseen(tab)
		w.arrive(tab, func() { tab.Reload() })
		return "reload twice"
	}
	tab.Press("History").See("Nothing has been imported")
	tab.showsImport = false
	return "leave"
}

// check requires the session to stay while a tab shows it, and to go once none does.
func (w *wanderer) check() {
	if w.isOpen() {
		w.server.Clock.Pass(2 * importsession.Grace)
		kit.Equal(w.t, "open sessions", w.server.Open(), "1")
		return
	}
	kit.Eventually(w.t, "the session is released", func() bool {
		w.server.Clock.Pass(importsession.Grace)
		// Abandoning no session sweeps, so that the test need not wait for a timer.
		w.server.Importer.Sessions.Abandon("", importsession.Reset)
		return w.server.Released("page_left") == strconv.Itoa(w.opened)
	})
	kit.Equal(w.t, "open sessions", w.server.Open(), "0")
}

func (w *wanderer) closeAll() {
	for _, tab := range w.tabs {
		tab.Close()
	}
	w.tabs = nil
	w.check()
}

func TestAReloadThatIsNeverShownKeepsNoSessionOpen(t *testing.T) {
	t.Parallel()
	w := newWanderer(t)
	w.openTab()
	tab := w.tabs[0]
	w.reloadUnseen(tab)
	w.arrive(tab, func() { tab.Reload() })
	w.closeAll()
}

func TestAPageThatIsLeftDuringAnOutageKeepsNoSessionOpen(t *testing.T) {
	t.Parallel()
	w := newWanderer(t)
	w.openTab()
	tab := w.tabs[0]
	w.link.Cut(true)
	tab.Eval("location.reload()")
	kit.Eventually(t, "the beacon is lost", func() bool { return w.link.Lost("/import/leave") })
	w.link.Cut(false)
	w.arrive(tab, func() { tab.Go("/import") })
	w.closeAll()
}

func TestAnUndoWhosePageIsNeverShownKeepsNoSessionOpen(t *testing.T) {
	t.Parallel()
	source, target := pumps(t)
	target.Import(source.Locked(), "")
	server := target.Serve(kit.Options{})
	link := kit.NewLink(t, server.URL)
	b := kit.NewTab(t, link.URL).SignIn("admin", kit.Password).Go("/history/1")
	link.Hold(func() { b.Eval(`document.getElementById("undo").click()`) })
	b.StopLoading()
	link.Release()
	kit.Equal(t, "open sessions", server.Open(), "1")
	b.Close()
	kit.Eventually(t, "the session is released", func() bool { return server.Released("page_left") == "1" })
}

func TestASessionIsOpenJustWhileSomeTabShowsIt(t *testing.T) {
	t.Parallel()
	seed := rand.Uint64()
	random := rand.New(rand.NewPCG(seed, 0))
	t.Logf("the seed is %d", seed)
	w := newWanderer(t)
	for range 40 {
		t.Log(w.step(random))
		w.check()
	}
	w.closeAll()
}
