package views

// Values is a page of the values of new rows.
type Values struct {
	Fields []Field
	Pager  Pager
}

// Field is one value that the user may change.
type Field struct {
	// ID changes with the value. htmx keeps what was typed into a field of the same ID,
	// and must not keep it over a newer value.
	ID   string
	Name string

	Table, Key, Column string
	Value              string

	Secret, Boolean, Multiline bool
	// ReadOnly is set on a value that a form cannot hold unaltered. Value is then only its start.
	ReadOnly bool

	Missing, Required, Null bool
}

func (f Field) hint() string {
	switch {
	case f.Secret && !f.Missing:
		return "Supplied; type to replace it"
	case f.Missing && f.Required:
		return "Required"
	case f.Missing:
		return "Optional"
	case f.Null:
		return "NULL"
	}
	return ""
}

func (f Field) label() string { return f.Column + " of " + f.Table + " " + f.Key }

// textareaText starts with a line break for the browser to drop, which would otherwise drop the value's own.
func (f Field) textareaText() string { return "\n" + f.Value }

var booleanOptions = []Option{
	{Value: "false", Label: "false"},
	{Value: "true", Label: "true"},
}
