package bundle

import "transport/internal/entity"

// Outline is the part of a bundle's first line that stays the same from one export to the next.
type Outline struct {
	Catalog     string            `json:"catalog"`
	Environment string            `json:"environment"`
	Selection   *entity.Selection `json:"selection,omitempty"`
	Tables      []tableHeader     `json:"tables"`
}

// Outline describes the content's source and its tables, in the order of their names.
func (c *Content) Outline() Outline {
	return Outline{
		Catalog:     c.Manifest.Catalog,
		Environment: c.Manifest.Environment,
		Selection:   c.Selection,
		Tables:      headerOf(c).Tables,
	}
}

// Content returns a content with the outline's tables, in their order, and with no time, author or entity.
// Its error is an [UnfitTableError].
func (o Outline) Content() (*Content, error) {
	for i, table := range o.Tables {
		if isOfHistory := table.LeftAlone || table.Home != nil; isOfHistory {
			return nil, UnfitTableError{Position: i}
		}
	}
	manifest := Manifest{Catalog: o.Catalog, Environment: o.Environment}
	content, _, err := header{Manifest: manifest, Selection: o.Selection, Tables: o.Tables}.content()
	return content, err
}
