package plan

import (
	"fmt"
	"strings"
	"time"

	"transport/internal/entity"
)

// This file words the notes of a plan. Like a blocker, a note quotes no value.

// CatalogNotes words how the target's catalog differs from the one that a source was read under.
type CatalogNotes struct {
	// OfUndo is set if the source is the record of an import, and no bundle.
	OfUndo bool
}

func (n CatalogNotes) otherCatalog() string {
	if n.OfUndo {
		return "the catalog of the import that is taken back"
	}
	return "the bundle's catalog"
}

// onOneSide says which of the two catalogs has a word.
func (n CatalogNotes) onOneSide(word string, here bool) string {
	if here {
		return fmt.Sprintf("is `%s` here, and not in %s", word, n.otherCatalog())
	}
	return fmt.Sprintf("is `%s` in %s, and not here", word, n.otherCatalog())
}

// TablesLeftAlone notes the target's tables that the source does not know.
func (n CatalogNotes) TablesLeftAlone(tables []string) string {
	if len(tables) == 1 {
		return fmt.Sprintf("The table %s is not in %s, so its rows here are left alone.", tables[0], n.otherCatalog())
	}
	return fmt.Sprintf("The tables %s are not in %s, so their rows here are left alone.",
		strings.Join(tables, ", "), n.otherCatalog())
}

// MappedOnOneSide notes a table that only one catalog calls mapped.
func (n CatalogNotes) MappedOnOneSide(table string, here bool) string {
	return fmt.Sprintf("The table %s %s. It counts as mapped, so none of its rows is overwritten or deleted.",
		table, n.onOneSide("mapped", here))
}

// LocalOnOneSide notes a column that only one catalog calls local.
func (n CatalogNotes) LocalOnOneSide(table, column string, here bool) string {
	return fmt.Sprintf("The column %s.%s %s. It counts as local, so existing rows keep their values.",
		table, column, n.onOneSide("local", here))
}

// SecretOnOneSide notes a column that only one catalog calls secret.
func (n CatalogNotes) SecretOnOneSide(table, column string, here bool) string {
	return fmt.Sprintf("The column %s.%s %s. It counts as secret, so it is hidden, and replaced only with consent.",
		table, column, n.onOneSide("secret", here))
}

// SecretInOtherRows notes a column that the two catalogs call secret under different conditions.
func (n CatalogNotes) SecretInOtherRows(table, column string) string {
	return fmt.Sprintf("The column %s.%s is `secret` in other rows here than in %s. "+
		"It counts as secret wherever either says so.", table, column, n.otherCatalog())
}

// WhereDiffers notes owned rows that the source's where hides, and the target's may not.
func (n CatalogNotes) WhereDiffers(table string, where entity.Condition) string {
	return fmt.Sprintf("The table %s has `where: %s` in %s. Its rows here that do not meet that are left alone too.",
		table, where, n.otherCatalog())
}

// IgnoredHere notes a column that the source has, and that the target's catalog ignores.
func (n CatalogNotes) IgnoredHere(table, column string) string {
	return fmt.Sprintf("The column %s.%s is ignored here, and not in %s. None of its values is written.",
		table, column, n.otherCatalog())
}

// ValuesAreNotUsed notes values that were chosen for a row which turns out to exist.
func ValuesAreNotUsed(row Name) string {
	return row.Readable() + " exists here already, so the values chosen for it are not used."
}

// RowsAreMadeAgain notes that some of a plan's deletes lose nothing.
func RowsAreMadeAgain(rows int) string {
	return "To keep the order of a list, " + entity.Count(rows, "row is", "rows are") +
		" deleted and made again with new ids. They keep their secret, local and ignored values, and what they own."
}

// RowsMadeAgainChange warns that not all of those rows come back as they are.
func RowsMadeAgainChange(first *entity.Row, rows int) string {
	return fmt.Sprintf("The bundle's values replace those of %s of the rows that are made again, such as %s. "+
		"What such a row holds now does not come back, so compare the deleted rows with the new ones.",
		entity.Number(rows), first)
}

// WasMappedBefore warns that a plan does not use a remembered mapping, nor so many others.
func WasMappedBefore(m MappingChoice, others int) string {
	more := ""
	if others > 0 {
		more = ", and " + entity.Count(others, "other row", "other rows") + " likewise"
	}
	return fmt.Sprintf("An earlier import mapped %s to “%s”%s. To do that again, use --remembered-mappings. "+
		"If the row is created instead, what the bundle puts under it goes to the new row.",
		entity.Name(m.Table, m.From), m.To.Readable(), more)
}

// FoundByPlaceAlone warns of references to so many rows of lists that a bundle does not hold.
func FoundByPlaceAlone(first Name, rows int) string {
	return fmt.Sprintf("The plan refers to %s by place alone, such as %s, since the bundle does not hold the list. "+
		"If it has another order here, that is another row. To be sure, export with dependencies.",
		entity.Count(rows, "row of a list", "rows of lists"), first.Readable())
}

// CreatedAgain notes an entity that an import left here, that is gone, and that a plan brings back.
func CreatedAgain(root *entity.Row, leftBy int64) string {
	remedy := "Skip it to keep it away."
	if root.Table.Mapped {
		remedy = "If it was renamed, map it to that row."
	}
	return fmt.Sprintf("%s was removed or renamed here after import %d, and this plan creates it again. %s",
		root, leftBy, remedy)
}

// StaysAway notes a mapped row that is gone, and that a plan does not bring back.
func StaysAway(row Name, leftBy int64) string {
	return fmt.Sprintf("%s was removed or renamed here after import %d, and stays away, since drift is skipped.",
		row.Readable(), leftBy)
}

// StaysAwayWithParent notes a mapped row that is not created, because a row in its key is gone.
func StaysAwayWithParent(row Name) string {
	return row.Readable() + " is not created, since a row in its key was removed or renamed here, and drift is skipped."
}

// BundleIsOlder warns of a bundle that was exported before that of an import from the same source.
func BundleIsOlder(exported time.Time, newerImport int64, newerExported time.Time) string {
	layout := "2006-01-02 15:04:05 UTC"
	if exported.Unix() == newerExported.Unix() {
		layout = "2006-01-02 15:04:05.000 UTC"
	}
	return fmt.Sprintf("This bundle is older than that of import %d, from the same source: it was exported %s, "+
		"and that one %s. Wherever the two differ, applying it goes back to the older version.",
		newerImport, exported.UTC().Format(layout), newerExported.UTC().Format(layout))
}

// Alteration is a way in which the database holds something other than was written, and which is allowed.
type Alteration struct {
	Table string `json:"table"`
	// Column is a local or secret one whose values were changed, unless rows were added.
	Column string `json:"column,omitempty"`
	// Added is set where triggers have given new entities rows that the source lacks.
	Added bool `json:"added,omitempty"`
	Rows  int  `json:"rows"`
}

// Note words the alteration.
func (a Alteration) Note() string {
	if a.Added {
		return fmt.Sprintf("The database adds %s of %s to what is created, beyond those of the plan. "+
			"Such a row counts as a change made here: the next plan shows it as drift, "+
			"and an undo is blocked until it is deleted.", rowCount(a.Rows), a.Table)
	}
	return fmt.Sprintf("The database changes the value of %s.%s in %s as it is written. "+
		"The column's type loses nothing, so a trigger or a respelling is the cause: check that it is meant.",
		a.Table, a.Column, rowCount(a.Rows))
}
