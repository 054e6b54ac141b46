// Package settle is the planner's stage that gives the incoming rows the values which belong to
// the target. A new row gets the catalog's starting values and those that the user typed. An
// existing row keeps its secrets, unless the user consents to replacing them.
package settle

import (
	"maps"
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/conform"
	"transport/internal/planner/match"
	"transport/internal/secret"
)

// Result is the values that differ from the source's.
type Result struct {
	// Rows are new versions of some incoming rows. Each has the N of the row that it replaces.
	Rows []entity.Row
	// Secrets are the target's secrets from which the source's differ, by incoming entity.
	Secrets map[*entity.Row][]plan.Secret
	// Problems are those of the earlier stages, as the new values leave them.
	Problems plan.Problems
	Notes    []string
	// veils are the target's values that are secret in this plan, although their own rows do not say so.
	veils []veil
	// Arena holds the values of Rows.
	Arena *entity.Arena
}

// Replace puts the new versions in the places of the incoming rows, which were made for one plan
// alone. A second linked copy of them would cost about 120 bytes for every row of the source.
// It also veils the target's values that the plan must treat as secret.
func (r *Result) Replace(incoming []*entity.Row) {
	for _, row := range r.Rows {
		*incoming[row.N] = row
	}
	for _, v := range r.veils {
		secret.Veil(v.here, v.field)
	}
}

// settler is the state of one run of the stage.
type settler struct {
	*Result
	choices    conform.Choices
	matches    *match.Result
	editor     conform.Editor
	fromTarget bool
}

// Values settles every row that is matched or known to be new. With fromTarget set, the rows came
// from this very environment, and the catalog's starting values do not apply.
func Values(choices conform.Choices, matches *match.Result, fromTarget bool) *Result {
	r := &Result{
		Secrets:  map[*entity.Row][]plan.Secret{},
		Problems: maps.Clone(matches.Problems),
		Arena:    &entity.Arena{},
	}
	s := &settler{
		Result:     r,
		choices:    choices,
		matches:    matches,
		editor:     conform.Editor{Rows: &matches.Rows, Problems: r.Problems, Arena: r.Arena},
		fromTarget: fromTarget,
	}
	for _, row := range matches.Incoming {
		if row.Stub || matches.Waiting(row) {
			continue
		}
		if here := matches.Match(row); here != nil {
			s.settleExisting(row, here)
		} else {
			s.settleNew(row)
			s.veilNew(row)
		}
	}
	return r
}

// editableCopy returns the new version of the row that is being settled, and adds that to the result
// at the row's first edit. The pointer is valid until the next call.
func (s *settler) editableCopy(row *entity.Row) *entity.Row {
	if len(s.Rows) == 0 || s.Rows[len(s.Rows)-1].N != row.N {
		s.Rows = append(s.Rows, *row)
	}
	return &s.Rows[len(s.Rows)-1]
}

// current returns a row as it is settled so far.
func (s *settler) current(row *entity.Row) *entity.Row {
	if len(s.Rows) == 0 || s.Rows[len(s.Rows)-1].N != row.N {
		return row
	}
	return &s.Rows[len(s.Rows)-1]
}

func (s *settler) settleNew(row *entity.Row) {
	table := s.matches.Catalog.Of(row)
	if !s.fromTarget {
		for field, value := range table.OnCreate {
			s.editor.Supply(s.editableCopy(row), field, value)
		}
	}
	typed, given := s.choices.ValuesOf[row]
	if !given {
		return
	}
	for _, column := range slices.Sorted(maps.Keys(typed.Set)) {
		s.editor.Supply(s.editableCopy(row), table.Field(column), typed.Set[column].Value())
	}
	for _, column := range slices.Sorted(maps.Keys(typed.Secrets)) {
		if typed.Secrets[column].Ask {
			s.Problems.Add(row, plan.WholeRow, plan.SecretIsToBeAsked(s.matches.SourceName(row), column))
			continue
		}
		value := entity.Text(typed.Secrets[column].Value)
		s.editor.Supply(s.editableCopy(row), table.Field(column), value)
		clear(value)
	}
}

func (s *settler) settleExisting(row, here *entity.Row) {
	typedIsUsed := false
	if s.matches.Collated && !row.Table.Mapped && !s.matches.Renamed[here] {
		s.keepSpelling(row, here)
	}
	// An existing mapped entity is never overwritten, so its values are not at stake.
	if !row.Root().Table.Mapped {
		s.keepLocalValues(row, here)
		typedIsUsed = s.keepSecrets(row, here)
	}
	if _, given := s.choices.ValuesOf[row]; given && !typedIsUsed {
		s.Notes = append(s.Notes, plan.ValuesAreNotUsed(s.matches.SourceName(row)))
	}
}

// keepLocalValues gives a row the local values that it keeps here. Nothing writes them, but history
// records the row as it is left, which counts if such a column ceases to be local.
func (s *settler) keepLocalValues(row, here *entity.Row) {
	for field := range row.Table.Fields {
		f := &row.Table.Fields[field]
		if !f.Local {
			continue
		}
		if f.To != nil || f.Forms != nil || secret.InAnyRow(row.Table, field) {
			if s.matches.Displaced[row] {
				// A row that is made again takes from its predecessor whatever it lacks.
				s.editor.Set(s.editableCopy(row), field, entity.Absent())
			}
			continue
		}
		if kept := here.Values.At(field); !kept.Equal(row.Values.At(field)) {
			s.editor.Set(s.editableCopy(row), field, kept)
		}
	}
}

// keepSpelling leaves the target's spelling to a part of the key that other rows store. The
// collation holds the two spellings equal, and changing it would be refused or would cascade.
func (s *settler) keepSpelling(row, here *entity.Row) {
	table := s.matches.Catalog.Of(row)
	for _, field := range table.Key {
		if table.Fields[field].To != nil || !table.IsReferredTo(field) {
			continue
		}
		if spelling := here.Values.At(field); !spelling.Equal(row.Values.At(field)) {
			s.editor.Set(s.editableCopy(row), field, spelling)
		}
	}
}
