package conform

import (
	"cmp"
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/secret"
)

// ReconcileCatalogs makes a catalog as careful as the one that a source was read under, and returns
// a note for each way in which the two differ. The target's rows share the catalog's tables, so the
// marks hold for them too. What cannot be reconciled is refused by [Source].
//
//   - A table that the source does not know is left alone.
//   - A column that is local or secret on either side is so, and likewise a table that is mapped.
//   - An owned row that the source's where would hide is hidden.
//   - A column that the source has as JSON, and the target as text, is compared as JSON.
func ReconcileCatalogs(c *catalog.Catalog, source *entity.Snapshot) (notes []string) {
	r := reconciler{words: plan.CatalogNotes{OfUndo: source.FromTarget}}
	r.leaveUnknownTablesAlone(c, source)
	for _, from := range tablesAtStake(c, source) {
		if table := c.Table(from.Name); table != nil {
			r.adoptCare(table.Table, from)
			r.adoptWhere(table, from)
			r.noteIgnored(table, from)
		}
	}
	for _, from := range tablesInUse(source) {
		if table := c.Table(from.Name); table != nil {
			adoptJSON(table.Table, from)
		}
	}
	// Secrets count in every table, since rows of any may be read on the way and be quoted by a trigger.
	c.AdoptSecrets(source.Tables)
	return r.notes
}

type reconciler struct {
	words plan.CatalogNotes
	notes []string
}

func (r *reconciler) leaveUnknownTablesAlone(c *catalog.Catalog, source *entity.Snapshot) {
	known := map[*catalog.Table]bool{}
	for _, from := range source.Tables {
		if !from.LeftAlone {
			known[c.Table(from.Name)] = true
		}
	}
	var unknown []string
	for _, table := range c.Tables {
		if !known[table] {
			table.LeftAlone = true
			unknown = append(unknown, table.Name)
		}
	}
	if len(unknown) > 0 {
		r.notes = append(r.notes, r.words.TablesLeftAlone(unknown))
	}
}

// adoptCare takes over the words mapped and local, and notes where those and secret differ.
// It passes over what a catalog could not have said, since a header can be written by hand.
func (r *reconciler) adoptCare(table, from *entity.Table) {
	if table.Mapped != from.Mapped && !table.IsOwned() {
		r.notes = append(r.notes, r.words.MappedOnOneSide(table.Name, table.Mapped))
		table.Mapped = true
	}
	for field := range table.Fields {
		f := &table.Fields[field]
		at := from.Field(f.Name)
		if at < 0 || table.InKey(field) || table.IsOwner(field) {
			continue
		}
		if f.Local != from.Fields[at].Local {
			r.notes = append(r.notes, r.words.LocalOnOneSide(table.Name, f.Name, f.Local))
			f.Local = true
		}
		secretHere := secret.InColumn(table, field)
		switch {
		case !secret.CanBe(table, field):
		case secretHere != secret.InColumn(from, at):
			r.notes = append(r.notes, r.words.SecretOnOneSide(table.Name, f.Name, secretHere))
		case !secretHere && spellAll(f.SecretWhen) != spellAll(from.Fields[at].SecretWhen):
			r.notes = append(r.notes, r.words.SecretInOtherRows(table.Name, f.Name))
		}
	}
}

func spellAll(conditions []entity.Condition) string {
	spelt := make([]string, len(conditions))
	for i, condition := range conditions {
		spelt[i] = condition.String()
	}
	slices.Sort(spelt)
	return strings.Join(spelt, " ")
}

func (r *reconciler) adoptWhere(table *catalog.Table, from *entity.Table) {
	table.AdoptWhere(from.Where)
	if len(table.Where) > len(table.OwnWhere) {
		r.notes = append(r.notes, r.words.WhereDiffers(table.Name, from.Where))
	}
}

func (r *reconciler) noteIgnored(table *catalog.Table, from *entity.Table) {
	for _, column := range table.Ignored {
		if from.Field(column.Name) >= 0 {
			r.notes = append(r.notes, r.words.IgnoredHere(table.Name, column.Name))
		}
	}
}

func adoptJSON(table, from *entity.Table) {
	for field, f := range table.Fields {
		at := from.Field(f.Name)
		if at >= 0 && from.Fields[at].Type == entity.TypeJSON && f.Type == entity.TypeText && !table.InKey(field) {
			table.Fields[field].Type = entity.TypeJSON
		}
	}
}

// AdoptTypes makes a comparison read a column of plain text as what the source has in it, such as times.
// Two sides then differ alike whichever of them is the source.
func AdoptTypes(c *catalog.Catalog, source *entity.Snapshot) {
	for _, from := range source.Tables {
		table := c.Table(from.Name)
		for _, f := range from.Fields {
			if table == nil || table.Field(f.Name) < 0 || table.InKey(table.Field(f.Name)) {
				continue
			}
			if here := &table.Fields[table.Field(f.Name)]; here.Type == entity.TypeText || here.Type == entity.TypeAny {
				here.Type = f.Type
			}
		}
	}
}

// tablesInUse returns the tables that a snapshot has rows of, and those that it prunes or removes from.
// Each is the snapshot's own table of that name.
func tablesInUse(source *entity.Snapshot) []*entity.Table {
	var tables []*entity.Table
	seen := make([]bool, len(source.Tables))
	for _, row := range source.Set.Rows {
		if !seen[row.Table.Index] {
			seen[row.Table.Index] = true
			tables = append(tables, row.Table)
		}
	}
	for _, pruned := range source.Pruned {
		if !seen[pruned.Index] {
			seen[pruned.Index] = true
			tables = append(tables, pruned)
		}
	}
	if source.Removed != nil {
		for _, removed := range tablesInUse(source.Removed) {
			if own := source.Table(removed.Name); !slices.Contains(tables, own) {
				tables = append(tables, cmp.Or(own, removed))
			}
		}
	}
	return tables
}

// tablesAtStake returns the tables in use, and those that they own on either side. An import may
// delete from the latter although the source has no row of them. No other table can affect the
// import, so those may differ from the target's in any way.
func tablesAtStake(c *catalog.Catalog, source *entity.Snapshot) []*entity.Table {
	tables := tablesInUse(source)
	for i := 0; i < len(tables); i++ {
		for _, other := range source.Tables {
			if !other.LeftAlone && ownsOnEitherSide(c, tables[i], other) && !slices.Contains(tables, other) {
				tables = append(tables, other)
			}
		}
	}
	return tables
}

// ownsOnEitherSide reports whether a source's table owns another that the target has too.
func ownsOnEitherSide(c *catalog.Catalog, owner, owned *entity.Table) bool {
	ownerHere, ownedHere := c.Table(owner.Name), c.Table(owned.Name)
	if ownerHere == nil || ownedHere == nil {
		return false
	}
	return slices.Contains(owned.OwnerTables(), owner) || slices.Contains(ownedHere.OwnerTables(), ownerHere.Table)
}
