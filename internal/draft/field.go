package draft

// Field is a field of a form as a page shows it.
type Field struct {
	Name string
	// Text is what it holds. That of a box is its value if it is ticked, and else empty.
	Text string
	// Stamp tells the pages' script which of its edits the page knows of.
	Stamp int64
}

// Show returns a field with its pending edit, or else with the text that is saved for it.
func (d *Draft) Show(name, saved string) Field {
	shown := d.Hide(name)
	shown.Text = saved
	if text, pending := d.Text(name); pending {
		shown.Text = text
	}
	return shown
}

// Hide returns a field that is shown empty whatever was typed into it, as that of a secret is.
func (d *Draft) Hide(name string) Field { return Field{Name: name, Stamp: d.Stamp(name)} }

// Shown returns the name and the value of the hidden field that must go with f.
func (f Field) Shown() (name, value string) { return shownPrefix + f.Name, hash(f.Text) }
