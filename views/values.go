package views

import (
	"github.com/a-h/templ"

	"transport/internal/draft"
)

// Values is a page of the values of new rows.
type Values struct {
	Fields []Field
	Pager  Pager
	// SaveURL leads back to this page of values.
	SaveURL string
	// Folded counts the optional secrets that are too many to be among Fields.
	Folded []SecretColumn
	// Open is set while Fields are those of one such column.
	Open *OpenSecrets
}

func (v Values) isEmpty() bool { return len(v.Fields)+len(v.Folded) == 0 && v.Open == nil }

// SecretColumn counts the new rows that have no value in a secret column. URL leads to their fields.
type SecretColumn struct {
	Name, URL string
	Rows      int
}

// OpenSecrets heads the fields of one secret column.
type OpenSecrets struct {
	Column   string
	Search   draft.Field
	CloseURL string
}

// Field is one value that the user may change.
type Field struct {
	draft.Field
	Table, Key, Column string

	Secret, Boolean, Multiline bool
	// ReadOnly is set on a value that a form cannot hold unaltered. Text is then only its start.
	ReadOnly bool

	Missing, Required, Null bool
	// Changed is set once the plan has the user's own value.
	Changed bool
	// Problem says why the column cannot hold the value.
	Problem string
	// RemoveURL takes back a secret that the user gave.
	RemoveURL string
}

func (f Field) problemID() string { return f.Name + "-problem" }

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

func (f Field) attributes() templ.Attributes {
	attributes := templ.Attributes{"class": "wide", "aria-label": f.Column + " of " + f.Table + " " + f.Key}
	if f.Problem != "" {
		attributes["aria-invalid"] = "true"
		attributes["aria-describedby"] = f.problemID()
	}
	return attributes
}

func (f Field) inputAttributes() templ.Attributes {
	attributes := f.attributes()
	attributes["placeholder"] = f.hint()
	attributes["data-enter"] = "save-values"
	if f.Secret {
		attributes["type"] = "password"
		attributes["autocomplete"] = "new-password"
	}
	return attributes
}

// textareaText starts with a line break for the browser to drop, which would otherwise drop the value's own.
func (f Field) textareaText() string { return "\n" + f.Text }

func (f Field) booleanOptions() []Option {
	options := []Option{{Value: "false", Label: "false"}, {Value: "true", Label: "true"}}
	if f.Text == "" {
		return append([]Option{{Label: f.hint()}}, options...)
	}
	return options
}
