package draft

import (
	"net/url"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// formOf returns what a browser without JavaScript sends of a field that was shown, and now holds text.
func formOf(shown Field, text string) url.Values {
	name, value := shown.Shown()
	form := url.Values{name: {value}, "do": {"save"}}
	if text != "" {
		form.Set(shown.Name, text)
	}
	return form
}

func wantPending(t *testing.T, d *Draft, want ...Edit) {
	t.Helper()
	if difference := cmp.Diff(want, d.Pending()); difference != "" {
		t.Fatal(difference)
	}
}

func TestOnlyWhatDiffersFromThePageIsAnEdit(t *testing.T) {
	var d Draft
	script, box := d.Show("script", "a\nb"), d.Show("box", "on")
	d.Take(formOf(script, "a\r\nb"), "do")
	d.Take(formOf(box, "on"), "do")
	wantPending(t, &d)

	d.Take(formOf(script, "a\r\nc"), "do")
	d.Take(formOf(box, ""), "do")
	// This is another tab, in which nothing was typed.
	d.Take(formOf(script, "a\r\nb"), "do")
	wantPending(t, &d, Edit{Name: "box"}, Edit{Name: "script", Text: "a\nc"})
}

func TestAFormThatIsSentTwiceCanTakeItsOwnEditBack(t *testing.T) {
	var d Draft
	shown := d.Show("port", "502")
	send := func(formID, text string) {
		form := formOf(shown, text)
		form.Set(FormField, formID)
		d.Take(form, "do")
	}
	send("one", "503")
	d.Settle("port")
	send("another", "502")
	wantPending(t, &d)
	send("one", "502")
	wantPending(t, &d, Edit{Name: "port", Text: "502"})
}

func TestAnEditThatIsOvertakenOrSentAgainIsNotTaken(t *testing.T) {
	var d Draft
	d.Take(url.Values{"a": {"newer"}, "at.a": {"3"}, "b": {"first"}, "at.b": {"1"}})
	d.Take(url.Values{"a": {"older"}, "at.a": {"2"}})
	wantPending(t, &d, Edit{Name: "b", Text: "first"}, Edit{Name: "a", Text: "newer"})

	d.Settle("a")
	d.Take(url.Values{"a": {"newer"}, "at.a": {"3"}})
	wantPending(t, &d, Edit{Name: "b", Text: "first"})
	if got := d.Show("a", "saved"); got != (Field{Name: "a", Text: "saved", Stamp: 3}) {
		t.Errorf("a settled field shows %+v", got)
	}
}

func TestASecretIsNeverShownAndIsOverwritten(t *testing.T) {
	var d Draft
	d.Take(formOf(d.Hide("pin"), "1234"), "do")
	held := d.fields["pin"].text
	// The field is shown empty, so leaving it empty keeps the secret.
	d.Take(formOf(d.Hide("pin"), ""), "do")
	wantPending(t, &d, Edit{Name: "pin", Text: "1234"})
	d.Zero()
	if string(held) != "\x00\x00\x00\x00" {
		t.Errorf("%q is left", held)
	}
}
