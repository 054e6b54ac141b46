// Package draft keeps what a user has typed or ticked on a page with their session, so that no
// reload, link or other button loses it. The wizard and the export page each have a draft.
//
// A form says of each field what the page showed, and only a field that differs from that is an
// edit. So a form from an older page, or from another tab, puts no old value back.
package draft

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Beside a field, a form has two more, whose names are the field's behind these prefixes.
const (
	// shownPrefix names the hash of the text that the page showed.
	shownPrefix = "was."
	// stampPrefix names the time of an edit by the browser's clock. Only the pages' script sends it.
	stampPrefix = "at."
)

// FormField names the hidden field that tells one showing of a form from any other. Its value is random.
const FormField = "form_id"

// Draft is the edits of one page. The zero value has none. It is not safe for concurrent use.
type Draft struct {
	fields map[string]*field
}

type field struct {
	text []byte
	// pending is clear once the edit is settled.
	pending bool
	// stamp outlives the edit, so that one which is sent again or overtaken is not taken.
	stamp int64
	// editedBy is the form that made the last edit without the script.
	editedBy string
}

// Edit is the new text of a field. That of a box is its value if it is ticked, and else empty.
type Edit struct{ Name, Text string }

// Take notes a form's edits. controls are the names in the form that are no fields, such as those of its buttons.
func (d *Draft) Take(form url.Values, controls ...string) {
	for _, name := range fieldsOf(form) {
		text := toLineFeeds.Replace(form.Get(name))
		stamp, err := strconv.ParseInt(form.Get(stampPrefix+name), 10, 64)
		isStamped := err == nil
		switch {
		case name == FormField || slices.Contains(controls, name):
		case isStamped && stamp > d.Stamp(name):
			d.Set(name, text)
			d.field(name).stamp = stamp
		case !isStamped && (form.Get(shownPrefix+name) != hash(text) || d.wasEditedBy(form, name)):
			d.Set(name, text)
			d.field(name).editedBy = form.Get(FormField)
		}
	}
}

// wasEditedBy reports whether a form has made a field's last edit. A form stays on the screen through
// a download, so the text that it first showed may be typed back in.
func (d *Draft) wasEditedBy(form url.Values, name string) bool {
	f := d.fields[name]
	return f != nil && f.editedBy != "" && f.editedBy == form.Get(FormField)
}

// Stamp returns the time of a field's last edit by the browser's clock, or 0 if the script has sent none.
func (d *Draft) Stamp(name string) int64 {
	if f := d.fields[name]; f != nil {
		return f.stamp
	}
	return 0
}

// fieldsOf returns each name that a form has or speaks of. A browser sends nothing of a box that is not ticked.
func fieldsOf(form url.Values) []string {
	names := map[string]bool{}
	for name := range form {
		names[strings.TrimPrefix(strings.TrimPrefix(name, shownPrefix), stampPrefix)] = true
	}
	return slices.Collect(maps.Keys(names))
}

// toLineFeeds makes line ends alike, since a browser sends each as CRLF whatever it was shown.
var toLineFeeds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// SameText reports whether two texts are one to a form, which does not keep the kind of a line end.
func SameText(a, b string) bool { return toLineFeeds.Replace(a) == toLineFeeds.Replace(b) }

func hash(text string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(toLineFeeds.Replace(text))))
}

func (d *Draft) field(name string) *field {
	if d.fields == nil {
		d.fields = map[string]*field{}
	}
	if d.fields[name] == nil {
		d.fields[name] = &field{}
	}
	return d.fields[name]
}

// Set edits a field in the user's place.
func (d *Draft) Set(name, text string) {
	f := d.field(name)
	clear(f.text)
	f.text = []byte(text)
	f.pending = true
	f.editedBy = ""
}

// Text returns a field's edit, and whether it has one that is not settled.
func (d *Draft) Text(name string) (text string, pending bool) {
	f := d.fields[name]
	if f == nil {
		return "", false
	}
	return string(f.text), f.pending
}

// Pending returns the edits that are not settled: in the order in which they were made where that
// is known, and else by name.
func (d *Draft) Pending() []Edit {
	var edits []Edit
	for name, f := range d.fields {
		if f.pending {
			edits = append(edits, Edit{Name: name, Text: string(f.text)})
		}
	}
	slices.SortFunc(edits, func(a, b Edit) int {
		return cmp.Or(cmp.Compare(d.fields[a.Name].stamp, d.fields[b.Name].stamp), cmp.Compare(a.Name, b.Name))
	})
	return edits
}

// Settle overwrites and drops a field's edit, once it has become a choice or has been taken back.
func (d *Draft) Settle(name string) {
	if f := d.fields[name]; f != nil {
		clear(f.text)
		f.text = nil
		f.pending = false
	}
}

// Discard is [Draft.Settle] for a secret that is removed. The script would otherwise put it back into its field.
func (d *Draft) Discard(name string) {
	d.Settle(name)
	d.field(name).stamp++
}

// Zero overwrites every edit, since one may be a secret.
func (d *Draft) Zero() {
	for name := range d.fields {
		d.Settle(name)
	}
}
