package settle

import (
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/secret"
)

// veil is one value of a target's row.
type veil struct {
	here  *entity.Row
	field int
}

// willBeSecret reports whether a row, as it is settled so far, may meet a secret's condition once it is written.
func (s *settler) willBeSecret(row *entity.Row, field int) bool {
	current := s.current(row)
	return secret.MayMeet(row.Table, field, func(column string) entity.Cell {
		return s.matches.CellAfter(current, column)
	})
}

// wasSecret reports whether an incoming value is secret as it stands, or was before a choice changed its row.
func (s *settler) wasSecret(row *entity.Row, field int) bool {
	return secret.ByOwnValues(row, field) || secret.MayMeet(row.Table, field, s.matches.Source[row.N].Cell)
}

// veilNew hides the values of a new row that are secret as the source has it, or as it will be here.
func (s *settler) veilNew(row *entity.Row) {
	for field := range row.Table.Fields {
		if secret.InSomeRows(row.Table, field) && (s.wasSecret(row, field) || s.willBeSecret(row, field)) {
			secret.Veil(s.editableCopy(row), field)
			s.refuseToUncover(row, field)
		}
	}
}

// refuseToUncover blocks a row that would be written with the source's secret as an ordinary value.
func (s *settler) refuseToUncover(row *entity.Row, field int) {
	value := s.current(row).Values.At(field)
	isSources := value.String() != "" && value.Equal(row.Values.At(field)) && s.matches.Writes(row, field)
	if isSources && s.wasSecret(row, field) && !s.willBeSecret(row, field) {
		blocker := plan.SecretWouldArriveAsOrdinary(s.matches.SourceName(row), row.Table.Fields[field].Name)
		s.Problems.Add(row, plan.WholeRow, blocker)
	}
}

// keepSecrets settles each value of an existing row that is secret on either side, before or after.
// It reports whether it has used one that the user typed.
func (s *settler) keepSecrets(row, here *entity.Row) (typedIsUsed bool) {
	var conditional []int
	for field := range row.Table.Fields {
		switch {
		case secret.InColumn(row.Table, field):
			if secret.Is(row, field) || secret.Is(here, field) {
				s.keepSecret(row, here, field)
			}
		case !secret.InSomeRows(row.Table, field):
		case s.wasSecret(row, field) || secret.ByOwnValues(here, field) || s.willBeSecret(row, field):
			secret.Veil(s.editableCopy(row), field)
			s.veils = append(s.veils, veil{here: here, field: field})
			conditional = append(conditional, field)
		}
	}
	for _, field := range conditional {
		if !s.wouldShow(row, here, field) {
			s.keepSecret(row, here, field)
		} else if s.replaceUncovered(row, here, field) {
			typedIsUsed = true
		}
		if !s.matches.SameValue(s.current(row), here, field) {
			s.refuseToUncover(row, field)
		}
	}
	return typedIsUsed
}

// keepSecret lists a secret that differs, and takes it out of the import unless the user consents to
// replacing it. That goes for NULL too, which may be how a login was revoked.
func (s *settler) keepSecret(row, here *entity.Row, field int) {
	isBrought := !row.Table.Fields[field].Local && !row.Values.At(field).IsAbsent()
	differs := isBrought && !s.matches.SameValue(row, here, field)
	replace := differs && s.choices.OverwriteSecrets
	// Where the source has the same secret, the row is the right one after all.
	byPlace := (differs || !isBrought) && !replace && here.Values.At(field).String() != "" && s.isPairedByPlace(row)
	if differs || byPlace {
		s.list(row, plan.Secret{Key: here.Key(), Replaced: replace, ByPlace: byPlace}, field)
	}
	if differs && !replace {
		s.editor.Set(s.editableCopy(row), field, entity.Absent())
	}
}

func (s *settler) list(row *entity.Row, listed plan.Secret, field int) {
	listed.Table, listed.Column = row.Table.Name, row.Table.Fields[field].Name
	s.Secrets[row.Root()] = append(s.Secrets[row.Root()], listed)
}

func (s *settler) isPairedByPlace(row *entity.Row) bool {
	for ; row != nil && len(s.matches.ByPlace) > 0; row = row.Owner() {
		if s.matches.ByPlace[row] {
			return true
		}
	}
	return false
}

// wouldShow reports whether writing a row, and keeping one of its secrets, would make that an ordinary value.
func (s *settler) wouldShow(row, here *entity.Row, field int) bool {
	// An empty secret has nothing to show, but keeping it would leave the row without the source's value.
	isBrought := !row.Table.Fields[field].Local && !row.Values.At(field).IsAbsent()
	staysEmpty := here.Values.At(field).String() == "" && (!isBrought || s.matches.SameValue(row, here, field))
	if !secret.ByOwnValues(here, field) || staysEmpty {
		return false
	}
	current := s.current(row)
	return !secret.MayMeet(row.Table, field, func(column string) entity.Cell {
		if row.Table.Field(column) == field {
			return here.Cell(column)
		}
		return s.matches.CellAfter(current, column)
	})
}

// replaceUncovered replaces a secret whose row leaves its condition, or else blocks the row. Consent is needed
// even if the source has the same value, since the plan would otherwise tell that. It reports whether it has
// used a value that the user typed.
func (s *settler) replaceUncovered(row, here *entity.Row, field int) (typedIsUsed bool) {
	f := &row.Table.Fields[field]
	for column, typed := range s.choices.ValuesOf[row].Secrets {
		if row.Table.Field(column) == field && !typed.Ask && !f.Local {
			value := entity.Text(typed.Value)
			s.editor.Supply(s.editableCopy(row), field, value)
			clear(value)
			s.list(row, plan.Secret{Key: here.Key(), Replaced: true}, field)
			return true
		}
	}
	isBrought := !f.Local && !row.Values.At(field).IsAbsent()
	if isBrought {
		s.list(row, plan.Secret{Key: here.Key(), Replaced: s.choices.OverwriteSecrets}, field)
	}
	if !isBrought || !s.choices.OverwriteSecrets {
		s.Problems.Add(row, plan.WholeRow, plan.SecretWouldShow(s.matches.SourceName(row), f.Name, isBrought))
	}
	return false
}
