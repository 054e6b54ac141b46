package web

import (
	"net/http"
	"slices"
	"strings"

	"transport/internal/importsession"
	"transport/internal/plan"
)

// saveCopy keeps the choice of a copy only if its name is free. Otherwise the name stays in its field.
func (s *server) saveCopy(r *http.Request, session *importsession.Session, position int) error {
	planned := session.Plan.Entities[position]
	nameField := rowField(copyKind, planned.Source, "")
	name := strings.TrimSpace(session.Draft.Show(nameField, planned.CopyAs).Text)
	if name == "" || isOwnName(planned, name) {
		return errCopyNeedsName(planned.Name())
	}
	earlier := currentChoice(session, planned)
	asCopy := plan.EntityChoice{Table: planned.Table, Key: planned.Key, Action: plan.Copy, As: name}
	if err := s.saveEntityChoice(r, session, asCopy); err != nil {
		return err
	}
	if !isNameTaken(session.Plan, session.Plan.Entities[position]) {
		session.Draft.Settle(nameField)
		return nil
	}
	if err := s.saveEntityChoice(r, session, earlier); err != nil {
		return err
	}
	return errCopyNameTaken(asCopy)
}

func isOwnName(planned *plan.Entity, name string) bool {
	field := plan.CopyField(planned.Source.Table)
	return field >= 0 && name == planned.Source.Values.At(field).String()
}

// isNameTaken reports whether a copy has the key of another of the bundle's entities, or of a different one here.
func isNameTaken(p *plan.Plan, asCopy *plan.Entity) bool {
	key := asCopy.Incoming.Key()
	hasThatKey := func(other *plan.Entity) bool {
		isAnother := other != asCopy && other.Incoming != nil
		return isAnother && other.Table == asCopy.Table && other.Incoming.Key().Equal(key)
	}
	return asCopy.Conflicts() || slices.ContainsFunc(p.Entities, hasThatKey)
}
