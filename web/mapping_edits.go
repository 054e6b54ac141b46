package web

import (
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/importsession"
	"transport/internal/plan"
)

// takePickedRow takes the option that was picked in a mapping's list.
func (rv *revision) takePickedRow(row *entity.Row, option string) bool {
	if !row.Table.Mapped {
		return false
	}
	choice := plan.MappingChoice{Table: row.Table.Name, From: rv.session.Plan.SourceKey(row)}
	switch option {
	case "":
	case createOption:
		choice.Create = true
	default:
		key, err := parseKeyOption(option)
		if err != nil {
			return false
		}
		choice.To = key
		choice.Picked = true
	}
	rv.choices.Map(choice)
	// The pick takes the place of a key that was mistyped before it.
	typedField := rowField(mappingKind, row, typedKeyDetail)
	if rv.session.Draft.Stamp(typedField) < rv.session.Draft.Stamp(rowField(mappingKind, row, "")) {
		rv.used = append(rv.used, typedField)
	}
	return true
}

// takeTypedKey takes a key that names one row of the target. Any other stays in its field, to be corrected.
func (rv *revision) takeTypedKey(row *entity.Row, text string) bool {
	if strings.TrimSpace(text) == "" {
		return true
	}
	keys := keysTypedAs(rv.session.Plan, row.Table, text)
	if len(keys) != 1 || !row.Table.Mapped {
		return false
	}
	rv.choices.Map(plan.MappingChoice{Table: row.Table.Name, From: rv.session.Plan.SourceKey(row), To: keys[0]})
	return true
}

// keysTypedAs returns the keys of a mapped table's rows that a text is the typed form of. Failing any, it
// returns those that read as the text does.
func keysTypedAs(p *plan.Plan, table *entity.Table, text string) []entity.Key {
	var typed, readAlike []entity.Key
	for _, here := range p.Target.Set.Rows {
		if here.Table != table || here.Stub {
			continue
		}
		key := here.Key()
		if key.String() == text {
			typed = append(typed, key)
		}
		if slices.Contains([]string{key.String(), key.Readable()}, strings.TrimSpace(text)) {
			readAlike = append(readAlike, key)
		}
	}
	if typed != nil {
		return typed
	}
	return readAlike
}

// typedKeyProblem says why the key that was typed for a mapping is not taken. It is empty if there is none.
func typedKeyProblem(session *importsession.Session, mapping *plan.Mapping) string {
	text, _ := session.Draft.Text(rowField(mappingKind, mapping.Row, typedKeyDetail))
	if strings.TrimSpace(text) == "" {
		return ""
	}
	if keys := keysTypedAs(session.Plan, mapping.Row.Table, text); len(keys) > 1 {
		return typedKeyFitsSeveral(mapping.Table, keys)
	}
	return typedKeyFitsNone(mapping.Table, text)
}
