package survey

import (
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/schema"
)

// columnGuesses sorts a table's columns under the words of a catalog.
type columnGuesses struct {
	// references holds those that the database does not declare.
	references []*schema.ForeignKey
	secret     []*schema.Column
	local      []*schema.Column
	ignore     []*schema.Column
	// ignoreReasons is sorted, and has each reason once.
	ignoreReasons []string
}

func (d *drafter) guessColumns(table *tableDraft) columnGuesses {
	var guesses columnGuesses
	for _, column := range table.Columns {
		if reason := d.reasonToIgnore(table, column); reason != "" {
			guesses.ignore = append(guesses.ignore, column)
			guesses.ignoreReasons = append(guesses.ignoreReasons, reason)
			continue
		}
		if fk := table.referenceOf(column); fk != nil {
			if !slices.Contains(table.ForeignKeys, fk) {
				guesses.references = append(guesses.references, fk)
			}
			continue
		}
		if table.isKeyOrComputed(column) || d.identifiesRows(table, column) {
			continue
		}
		if looksSecret(column) {
			guesses.secret = append(guesses.secret, column)
		} else if looksAudit(column) {
			guesses.local = append(guesses.local, column)
		}
	}
	slices.Sort(guesses.ignoreReasons)
	guesses.ignoreReasons = slices.Compact(guesses.ignoreReasons)
	return guesses
}

// reasonToIgnore returns the empty string for a column that the draft does not list under ignore.
func (d *drafter) reasonToIgnore(table *tableDraft, column *schema.Column) string {
	if table.isKeyOrComputed(column) {
		return ""
	}
	if column.Uncarried {
		return column.Name + " is of type " + column.Declared + ", which cannot be carried exactly"
	}
	if isOptionalAudit(column) {
		return "audit columns"
	}
	if to := d.targetOutsideCatalog(table, column); to != nil {
		return column.Name + " refers to " + to.Label() + ", which is left out"
	}
	return ""
}

func (t *tableDraft) isKeyOrComputed(column *schema.Column) bool {
	return slices.Contains(t.key, column) || column.Computed
}

// identifiesRows reports whether a column is one by which rows are found or referred to.
func (d *drafter) identifiesRows(table *tableDraft, column *schema.Column) bool {
	if slices.Contains(table.PrimaryKey, column) {
		return true
	}
	for _, other := range d.schema.Tables {
		for _, fk := range other.ForeignKeys {
			if slices.Contains(fk.ToColumns, column) {
				return true
			}
		}
	}
	return false
}

// guessNewID returns the value of new_id, or the empty string if Transport need not make ids.
func (t *tableDraft) guessNewID() string {
	if len(t.PrimaryKey) != 1 {
		return ""
	}
	id := t.PrimaryKey[0]
	filledByDatabase := id.Identity || id.HasDefault || id.Computed
	travels := slices.Contains(t.key, id) || t.referenceOf(id) != nil
	switch {
	case filledByDatabase || travels:
		return ""
	case id.Type == entity.TypeInteger || id.Type == entity.TypeDecimal:
		return catalog.NewMaxPlusOne
	default:
		return catalog.NewUUID
	}
}
