package plan

import (
	"transport/internal/entity"
	"transport/internal/schema"
)

// This file words the blockers that come of a catalog's conditions, forms, lists and identities.

const sameCatalog = "use the same catalog in both environments and export again"

// FormsDiffer blocks the rows of a table in which the two catalogs read a column's references differently.
func FormsDiffer(table, column, there, here string) Blocker {
	return newBlocker(ColumnMismatch,
		say("The references in %s.%s are %s in the bundle's catalog, and %s here.", table, column, there, here),
		byHand(sameCatalog))
}

// ListsDiffer blocks the rows of a table that the two catalogs do not order alike.
func ListsDiffer(table, there, here string) Blocker {
	return newBlocker(ColumnMismatch,
		say("The table %s is %s in the bundle's catalog, and %s here.", table, there, here),
		byHand(sameCatalog))
}

// RowWouldBeHidden blocks a row that the target's where would leave out once it is written.
func RowWouldBeHidden(row Name, where entity.Condition) Blocker {
	return newBlocker(ValueDoesNotFit,
		say("%s would not meet this environment's `where: %s` once it is written.", row, where),
		byHand("change the row, its starting values or the catalog"), skip("the entity"))
}

// RowIsHiddenBySource blocks a row whose namesake in the target is left alone by the source's where.
func RowIsHiddenBySource(row Name) Blocker {
	return newBlocker(KeyCollision,
		say("%s has the key of a row here that the `where` of the bundle's catalog leaves alone.", row),
		byHand("change or remove that row"), byHand(sameCatalog), skip("the entity"))
}

// ValueWouldBeMisread blocks a row in which the target's forms would take a value for something else.
func ValueWouldBeMisread(row Name, column string) Blocker {
	return newBlocker(ValueDoesNotFit,
		say("%s: here its %s would not lead where it does in the source, since a column that its `when` tests "+
			"is mapped otherwise, or keeps its value.", row, column),
		byHand("correct that mapping or that value"), skip("the entity"))
}

// SecretWouldShow blocks a write after which a row's old secret would count as an ordinary value.
func SecretWouldShow(row Name, column string, sourceHasValue bool) Blocker {
	cause := say("%s would keep its secret %s, which this change makes an ordinary value that anyone can see.",
		row, column)
	if sourceHasValue {
		return newBlocker(MissingSecret, cause,
			Remedy{Kind: OverwriteSecrets, Text: "let the new value replace it"}, skip("the entity"))
	}
	return newBlocker(MissingSecret, cause,
		byHand("give it a new value under `secrets` in a choices file"),
		byHand("empty it here first"),
		skip("the entity"))
}

// SecretWouldArriveAsOrdinary blocks a row that a copy, a mapping or a local value takes out of its secret's condition.
func SecretWouldArriveAsOrdinary(row Name, column string) Blocker {
	return newBlocker(ValueDoesNotFit,
		say("%s has a secret in %s, which here would be an ordinary value that anyone can see.", row, column),
		byHand("change the name, the mapping or the value that its `when` tests"),
		byHand("export without secrets"),
		skip("the entity"))
}

// RenameWouldUncoverSecrets blocks the new key of a row by which a condition tells which others have secrets.
func RenameWouldUncoverSecrets(row Name, here *entity.Row, table, column string) Blocker {
	return newBlocker(MissingSecret,
		say("%s is %s renamed. The catalog knows the secrets in %s.%s by that old name, so they would come to light.",
			row, here, table, column),
		byHand("give both names in that `when`"), skip("the entity"))
}

// CounterWouldBeCreated blocks a new row from which the application would take its ids.
func CounterWouldBeCreated(row Name, column string) Blocker {
	return newBlocker(ValueDoesNotFit,
		say("%s is new here, and its %s is a counter for `new_id`, which would not start above the ids in use.",
			row, column),
		byHand("create that row here first"), byHand("leave it out with `where`"), skip("the entity"))
}

// CounterWouldBeDeleted blocks the delete of a row from which the application takes its ids.
func CounterWouldBeDeleted(here *entity.Row, column string) Blocker {
	return newBlocker(StillReferenced,
		say("%s would be deleted, and its %s is a counter for `new_id`, so ids could be given out again.",
			here, column),
		byHand("leave that row out with `where`"), skip("the entity"))
}

// IdentityStaysHeld blocks a row that would get an identity which another row keeps.
func IdentityStaysHeld(row Name, holder *entity.Row) Blocker {
	column := holder.Table.Fields[holder.Table.IdentityField()].Name
	return newBlocker(AmbiguousKey,
		say("%s would get the %s that %s has here, and keeps.", row, column, holder),
		byHand("correct the mapping that sets the two apart"), byHand("overwrite that row too"), skip("the entity"))
}

// IdentityFitsSeveralRows blocks a row that could be either of two rows of the target.
func IdentityFitsSeveralRows(row Name, column string, one, other *entity.Row) Blocker {
	return newBlocker(AmbiguousKey,
		say("%s has the same %s as two rows here: %s and %s.", row, column, one, other),
		byHand("give one of them another"), byHand("map it to the one that it is"), skip("what needs it"))
}

// RowsShareIdentity blocks a row that claims to be the same as another of the source.
func RowsShareIdentity(row, other Name, column string) Blocker {
	return newBlocker(AmbiguousKey,
		say("%s and %s have the same %s, which must be one row's alone.", row, other, column),
		byHand("give one of them another in the source"), byHand("map their parents apart"), skip("what needs them"))
}

// IdentityIsUndecided asks what to do with an entity of which a row has a namesake with another identity.
func IdentityIsUndecided(name Name, here *entity.Row) Blocker {
	column := here.Table.Fields[here.Table.IdentityField()].Name
	cause := say("%s has another %s here, so it may be another row of the same name.", here, column)
	cause.names = append([]Name{name}, cause.names...)
	return newBlocker(UndecidedConflict, cause,
		Remedy{Kind: DecideConflict, Text: "decide whether to overwrite or skip " + name.String()})
}

// MappedRowHasOtherIdentity asks what a mapped row is, whose namesake has another identity.
func MappedRowHasOtherIdentity(row Name, column string) Blocker {
	return newBlocker(UnresolvedMapping, say("%s has another %s here, so it may be another row.", row, column),
		Remedy{Kind: MapRow, Text: "map it to the row that it is"})
}

// IdentifiedRowNeedsHeldKey blocks a rename that follows from an identity, if another row keeps the new key.
func IdentifiedRowNeedsHeldKey(row Name, here, holder *entity.Row) Blocker {
	return newBlocker(KeyCollision,
		say("%s is %s renamed, by its identity, but this environment already has %s.", row, here, holder),
		byHand("rename or remove one of those two rows"), byHand("map it to the other"), skip("the entity"))
}

// RowMadeAgainIsUsed blocks the new id of a list's row, to which something outside its entity refers.
func RowMadeAgainIsUsed(name Name, here *entity.Row, use Use) Blocker {
	cause := say("%s must get a new id to keep its list in order, and is used by %s in %s.",
		here, rowCount(use.Count), use.From.Label())
	cause.names = append(cause.names, name)
	return newBlocker(StillReferenced, cause,
		byHand("remove or change those first"), byHand("add new rows at the end of the list"), skip(name.String()))
}

// RowMadeAgainLosesValue blocks the new id of a row with an ignored column that cannot be copied.
func RowMadeAgainLosesValue(here *entity.Row, column *schema.Column) Blocker {
	return newBlocker(ColumnMismatch,
		say("%s must get a new id to keep its list in order, "+
			"and Transport cannot carry its %s over (it is declared %s).",
			here, column.Name, column.Declared),
		byHand("add new rows at the end of the list"), skip("the entity"))
}
