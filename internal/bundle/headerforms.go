package bundle

import "transport/internal/entity"

// formHeader is one form of a column's references. It has no To where the column holds an ordinary value.
type formHeader struct {
	To      string           `json:"to,omitempty"`
	Column  string           `json:"column,omitempty"`
	When    entity.Condition `json:"when,omitempty"`
	Empty   *string          `json:"empty,omitempty"`
	Path    string           `json:"path,omitempty"`
	Pattern string           `json:"pattern,omitempty"`
}

func formHeadersOf(forms []entity.Form) []formHeader {
	var headers []formHeader
	for _, form := range forms {
		described := formHeader{Column: form.Column, When: form.When, Path: form.Path, Pattern: form.Pattern}
		if form.To != nil {
			described.To = form.To.Name
		}
		if form.Empty != nil {
			described.Empty = new(form.Empty.String())
		}
		headers = append(headers, described)
	}
	return headers
}

// forms returns a column's forms, or nil if it has none. It reports whether they make sense.
func (c columnHeader) forms(byName map[string]*entity.Table) (*entity.Forms, bool) {
	if len(c.Forms)+len(c.Embedded) == 0 {
		return nil, true
	}
	fits := (len(c.Forms) > 0) == (c.References != "")
	read := func(headers []formHeader, mayLeadNowhere bool) []entity.Form {
		var forms []entity.Form
		for _, h := range headers {
			form := entity.Form{To: byName[h.To], Column: h.Column, When: h.When, Path: h.Path, Pattern: h.Pattern}
			if h.Empty != nil {
				form.Empty = entity.Text(*h.Empty)
			}
			fits = fits && (form.To != nil || h.To == "" && mayLeadNowhere)
			forms = append(forms, form)
		}
		return forms
	}
	forms := &entity.Forms{Whole: read(c.Forms, true), Embedded: read(c.Embedded, false)}
	return forms, fits
}
