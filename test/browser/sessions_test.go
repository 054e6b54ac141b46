package browser

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"transport/internal/importer"
	"transport/internal/importsession"
	"transport/test/kit"
)

// small returns a server that allows many unlocks, and the path of a bundle with one entity.
func small(t *testing.T) (s *kit.Server, bundle string) {
	t.Helper()
	source := kit.Plant(t, kit.SQLite)
	source.Exec(`INSERT INTO shared_script (name, code) VALUES ('a', 'b')`)
	generous := kit.Options{Importer: func(c *importer.Config) { c.Guards.PerClient = 100 }}
	return kit.Plant(t, kit.SQLite).Serve(generous), kit.Write(t, "small.bundle", source.Locked())
}

// unlocked returns a new tab that has taken a bundle as far as the Map step.
func unlocked(s *kit.Server, bundle string) *kit.Tab {
	s.T.Helper()
	return admin(s).Upload(bundle).Unlock(kit.Passphrase).See("Map to")
}

// beacons waits until pages have told the server n times in all that they were left.
func beacons(s *kit.Server, n int) {
	s.T.Helper()
	kit.Eventually(s.T, "a beacon arrives", func() bool { return s.Log.Count("route=/import/leave") >= n })
}

func TestEveryWayOutFreesTheSlot(t *testing.T) {
	t.Parallel()
	for name, way := range map[string]struct {
		reason string
		take   func(*kit.Tab)
	}{
		"closing the tab": {"page_left", func(b *kit.Tab) { b.Close() }},
		"navigating away": {"page_left", func(b *kit.Tab) { b.Press("History").See("Nothing has been imported") }},
		"going back":      {"back", func(b *kit.Tab) { b.Click("#back").See("Upload a bundle") }},
		"resetting":       {"reset", func(b *kit.Tab) { b.Click("#reset").See("Upload a bundle") }},
		"signing out":     {"sign_out", func(b *kit.Tab) { b.Click("#sign-out").See("Sign in") }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, bundle := small(t)
			b := unlocked(s, bundle)
			kit.Equal(t, "open sessions", s.Open(), "1")
			way.take(b)
			if way.reason == "page_left" {
				beacons(s, 1)
			}
			kit.Eventually(t, "the session is released", func() bool { return s.Released(way.reason) == "1" })
			kit.Equal(t, "open sessions", s.Open(), "0")
		})
	}
}

func TestALockoutFreesTheSlot(t *testing.T) {
	t.Parallel()
	s, bundle := small(t)
	b := admin(s).Upload(bundle)
	b.Unlock("one").See("2 tries")
	b.Unlock("two").See("1 try")
	b.Unlock("three").See("This bundle is locked", "Upload a bundle")
	look(b, "locked")
	kit.Equal(t, "open sessions", s.Open(), "0")
}

func TestAReloadKeepsTheSessionAndItsStep(t *testing.T) {
	t.Parallel()
	s, bundle := small(t)
	b := unlocked(s, bundle).Click("#continue").See("Review and apply")
	kit.Run(b, chromedp.Reload())
	beacons(s, 1)
	s.Clock.Pass(time.Minute)
	kit.Equal(t, "open sessions", s.Open(), "1")
	b.See("Review and apply")
	b.Apply().See("1 created")
}

func TestClosingOneOfTwoTabsKeepsTheSession(t *testing.T) {
	t.Parallel()
	s, bundle := small(t)
	one := unlocked(s, bundle)
	two := one.Sibling().Go("/import").See("Map to")
	two.Close()
	beacons(s, 1)
	s.Clock.Pass(time.Minute)
	one.Click("#continue").See("Review and apply").Close()
	beacons(s, 2)
	s.Clock.Pass(importsession.Grace)
	kit.Equal(t, "open sessions", s.Open(), "0")
}

func TestTheBrowsersBackButtonShowsNoClosedSession(t *testing.T) {
	t.Parallel()
	s, bundle := small(t)
	b := unlocked(s, bundle).Press("History").See("Nothing has been imported")
	beacons(s, 1)
	s.Clock.Pass(importsession.Grace)
	b.Eval("history.back()")
	b.See("was closed when you left its page", "Upload a bundle")
	look(b, "gone")
}

func TestTwentyAbandonedWizardsHoldNoSlot(t *testing.T) {
	t.Parallel()
	s, bundle := small(t)
	for i := range 20 {
		unlocked(s, bundle).Close()
		beacons(s, i+1)
		s.Clock.Pass(importsession.Grace)
	}
	kit.Equal(t, "open sessions", s.Open(), "0")
	kit.Equal(t, "refusals", kit.Metric(t, s.URL, "import_session_refusals_total"), "0")
}

func TestOneBrowserCannotUseOrReleaseAnothersSession(t *testing.T) {
	t.Parallel()
	s, bundle := small(t)
	owner := unlocked(s, bundle)
	other := unlocked(s, bundle)
	id := owner.Eval(`document.querySelector("[name=session]").value`)
	for _, button := range []string{"#continue", "#reset"} {
		other.Go("/import").Eval(`document.querySelectorAll("[name=session]").forEach(e => e.value = "` + id + `")`)
		other.Click(button).See("nothing was done")
	}
	kit.Equal(t, "open sessions", s.Open(), "2")
	owner.Go("/import").See("Map to")
}

func TestAnExpiredSignInLeadsToTheSignInPageAndTheBeaconStillWorks(t *testing.T) {
	t.Parallel()
	s, bundle := small(t)
	b := unlocked(s, bundle)
	s.Exec(`DELETE FROM transport_browser_session`)
	b.Click("#continue").See("Sign in")
	beacons(s, 1)
	s.Clock.Pass(importsession.Grace)
	kit.Equal(t, "open sessions", s.Open(), "0")
}
