package browser

import (
	"testing"

	"transport/internal/database"
	"transport/test/kit"
)

func TestPressesAndTypingWhileAnAnswerIsOnItsWayAllCount(t *testing.T) {
	t.Parallel()
	production, link, b, _ := demoAtMap(t)
	reviewDemo(b)
	first, second := unfold(b, "P-310"), unfold(b, "P-320")
	link.Hold(func() { b.Click(first + "-skip") })
	b.Click(second+"-skip").Type(passwordField, "typed-")
	look(b, "review-waiting")
	link.Release()
	b.See("2\nskipped")
	// The answer has replaced the field, and the user types on.
	b.Keys("secret")
	b.Tick("#allow-deletes").Apply().See("values are saved")
	b.Click("#apply").See("2 skipped")
	production.Want(`SELECT password FROM connection WHERE name = 'analyser'`, "typed-secret")
}

func TestApplyNeverOvertakesASkip(t *testing.T) {
	t.Parallel()
	production, link, b, _ := demoAtMap(t)
	reviewDemo(b)
	b.Tick("#allow-deletes").Tick("#confirm")
	entity := unfold(b, "P-310")
	link.Hold(func() { b.Click(entity + "-skip") })
	b.Click("#apply")
	link.Release()
	b.See("nothing was applied yet", "1\nskipped")

	// Nor does it go ahead of a choice that fails.
	entity = unfold(b, "P-320")
	link.Hold(func() { b.Click(entity + "-copy") })
	b.Click("#apply")
	link.Release()
	b.See("needs a name of its own", "What you pressed meanwhile was not done")
	production.Want(demoInstances, "252")
}

func TestTheSecondClickOfADoubleClickPressesNoOtherButton(t *testing.T) {
	t.Parallel()
	production, _, b, _ := demoAtMap(t)
	reviewDemo(b)
	b.Click("#back").See("Map to production")
	b.Eval(`document.getElementById("back").dispatchEvent(new MouseEvent("click", {
		detail: 2, bubbles: true, cancelable: true}))`)
	b.Click("#continue").See("Review and apply")
	kit.Equal(t, "open sessions", production.Open(), "1")
}

func TestNothingIsSilentlyLostToARehearsal(t *testing.T) {
	t.Parallel()
	production, link, b, _ := demoAtMap(t)
	reviewDemo(b)
	other := b.Sibling().Go("/import").See("Review and apply")
	skip := unfold(other, "P-310") + "-skip"
	// This transaction holds the rehearsal up.
	kit.Check(t, production.DB.Write(t.Context(), func(*database.Tx) error {
		link.Hold(func() { b.Raise().Click("#rehearse") })
		kit.Equal(t, "the form takes no more", b.Eval("draftForm().inert"), "true")
		link.Release()
		other.Raise().Type(endpointField, "tcp://here:502").See("is being rehearsed")
		other.Click(skip).See("what you pressed or typed was not taken")
		// The rehearsal that runs knows nothing of this tab's endpoint, so its verdict is not this tab's.
		other.Eval(`document.getElementById("alert").replaceChildren()`)
		other.Click("#rehearse").See("is being rehearsed")
		kit.Equal(t, "the focus", other.Eval("document.activeElement.id"), "rehearse")
		return nil
	}))
	b.Raise().See("The rehearsal passed")
	other.Raise().Click(skip).See("You chose skip", "Yours, saved")
	other.Tick("#allow-deletes").Apply().See("1 skipped")
	production.Want(`SELECT endpoint FROM connection WHERE name = 'analyser'`, "tcp://here:502")
}

func TestTheReportsTabOpensAtTheClickAndShowsWhatWasTyped(t *testing.T) {
	t.Parallel()
	_, link, b, _ := demoAtMap(t)
	reviewDemo(b)
	untilKept(b.Type(endpointField, "tcp://here:502"))
	link.Hold(func() { b.Click("#report") })
	b.Eval("window.report = presses.at(-1).window")
	kit.Equal(t, "the tab before the answer", b.Eval("report.location.href"), "about:blank")
	link.Release()
	kit.Eventually(t, "the report has the value", func() bool {
		return b.Eval(`report.document.body.innerText.includes("tcp://here:502")`) == "true"
	})
}

func TestATabIsNotShownTheResultOfAnApplyThatLackedItsChoices(t *testing.T) {
	t.Parallel()
	_, _, b, _ := demoAtMap(t)
	reviewDemo(b)
	other := b.Sibling().Go("/import").See("Review and apply")
	skip := unfold(other, "P-310") + "-skip"
	b.Raise().Tick("#allow-deletes").Apply().See("Applied to production")
	other.Raise().Click(skip).See("has been applied already, so what you pressed or typed was not taken")
}
