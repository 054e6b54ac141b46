package folder

import (
	"errors"
	"reflect"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"transport/internal/bundle"
	"transport/internal/entity"
)

// longestOutline is as much as a bundle's first line may have.
const longestOutline = 4 << 20

// outline is what transport.yaml holds.
type outline struct {
	Format int `json:"format"`
	bundle.Outline
}

var knownTypes = []entity.Type{
	entity.TypeText, entity.TypeInteger, entity.TypeFloat, entity.TypeDecimal, entity.TypeBoolean, entity.TypeBinary,
	entity.TypeDate, entity.TypeTime, entity.TypeTimestamp, entity.TypeInstant, entity.TypeUUID, entity.TypeJSON,
	entity.TypeAny,
}

func renderOutline(content *bundle.Content) string {
	return spellWords(reflect.ValueOf(outline{Format: Format, Outline: content.Outline()}), "", "")
}

// readOutline returns a content with tables and no entities, or nil after a problem.
func readOutline(document *yaml.Node, report *problems) (*bundle.Content, layouts) {
	// The format is read alone first, since a later one may change the rest.
	if node := valueUnder(document, "format"); node != nil {
		if format, _ := strconv.Atoi(node.Value); format > Format {
			report.newerFormat(node.Line, format)
			return nil, nil
		}
	}
	var read outline
	before := report.count()
	readWords(document, reflect.ValueOf(&read).Elem(), outlineFile, report)
	if report.count() > before {
		return nil, nil
	}
	if read.Format < 1 {
		report.badValue(valueUnder(document, "format").Line, "format", errNoFormat)
		return nil, nil
	}
	if selection := read.Selection; selection != nil {
		for _, list := range []*[]string{&selection.Patterns, &selection.Exclude, &selection.With} {
			*list = slices.Compact(slices.Sorted(slices.Values(*list)))
		}
	}

	tableNodes := valueUnder(document, "tables").Content
	content, err := read.Content()
	if unfit, isUnfit := errors.AsType[bundle.UnfitTableError](err); isUnfit {
		report.unfitTable(tableNodes[unfit.Position].Line)
		return nil, nil
	}
	all, unfit := layoutsOf(content.Tables)
	if at := slices.IndexFunc(content.Tables, hasUnknownType); at >= 0 {
		unfit = content.Tables[at]
	}
	if unfit != nil {
		report.unfitTable(tableNodes[unfit.Index].Line)
		return nil, nil
	}
	return content, all
}

func hasUnknownType(table *entity.Table) bool {
	return slices.ContainsFunc(table.Fields, func(f entity.Field) bool {
		holdsValues := f.To == nil || f.Forms != nil
		return holdsValues && !slices.Contains(knownTypes, f.Type)
	})
}

// valueUnder returns what a mapping has under a name, or nil.
func valueUnder(mapping *yaml.Node, name string) *yaml.Node {
	if mapping.Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == name {
			return pair[1]
		}
	}
	return nil
}
