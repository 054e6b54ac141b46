package conform

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/plan"
	"transport/internal/secret"
	"transport/internal/yamlfile"
)

// Choices are the user's choices, with each that names a row filed under that row.
type Choices struct {
	plan.Choices
	// MappingOf and ValuesOf are by incoming row.
	MappingOf map[*entity.Row]plan.MappingChoice
	ValuesOf  map[*entity.Row]plan.ValueChoice
	// DecisionOf is by an entity's root as the source has it, since one that should go has no incoming row.
	DecisionOf map[*entity.Row]plan.EntityChoice
	// OfRemovals are the choices of a pruning import that name no entity of its source.
	OfRemovals []plan.EntityChoice
}

// RowsWithMappings returns the incoming rows that the user has mapped, in the source's order.
func (c Choices) RowsWithMappings() []*entity.Row {
	return slices.SortedFunc(maps.Keys(c.MappingOf), func(a, b *entity.Row) int { return cmp.Compare(a.N, b.N) })
}

// mappedKeys returns the keys of the target's rows that mappings name.
func (c Choices) mappedKeys() map[*entity.Table][]entity.Key {
	keys := map[*entity.Table][]entity.Key{}
	for _, row := range c.RowsWithMappings() {
		if to := c.MappingOf[row].To; to != nil {
			keys[row.Table] = append(keys[row.Table], to)
		}
	}
	return keys
}

// binder files the choices of a result under their rows.
type binder struct {
	*Result
	alreadyRenamed []plan.Rename
}

// ChoicesWithDecisionsOf returns the result's choices with the decisions of others, whose copies must be the same.
func (r *Result) ChoicesWithDecisionsOf(choices plan.Choices) (Choices, error) {
	redecided := *r
	redecided.Choices.Choices = r.Choices.WithDecisionsOf(choices)
	redecided.Choices.DecisionOf = map[*entity.Row]plan.EntityChoice{}
	redecided.Choices.OfRemovals = nil
	b := binder{Result: &redecided}
	for _, choice := range choices.Entities {
		if _, err := b.bindDecision(choice); err != nil {
			return Choices{}, err
		}
	}
	return redecided.Choices, nil
}

func (r *Result) bindChoices(choices plan.Choices, alreadyRenamed []plan.Rename) error {
	r.Choices = Choices{
		Choices:    choices,
		MappingOf:  map[*entity.Row]plan.MappingChoice{},
		ValuesOf:   map[*entity.Row]plan.ValueChoice{},
		DecisionOf: map[*entity.Row]plan.EntityChoice{},
	}
	r.bySourceKey = NewKeyIndex(r.Incoming, r.SourceKey)
	b := binder{Result: r, alreadyRenamed: alreadyRenamed}
	for _, choice := range choices.Mappings {
		if err := b.bindMapping(choice); err != nil {
			return err
		}
	}
	for _, choice := range choices.Entities {
		root, err := b.bindDecision(choice)
		if err == nil && choice.Action == plan.Copy {
			err = b.nameCopy(root, choice.As)
		}
		if err != nil {
			return err
		}
	}
	for _, choice := range choices.Values {
		if err := b.bindValues(choice); err != nil {
			return err
		}
	}
	return nil
}

func (b binder) errNoTable(name string) error {
	return fault.New(fault.Usage, "A choice names the table %q, which is not in the catalog. %s",
		name, b.Catalog.Suggest(name))
}

// find returns the incoming row that a choice names. The id is zero unless the choice has one.
func (b binder) find(tableName string, key entity.Key, id plan.Hash) (*entity.Row, error) {
	table := b.Catalog.Table(tableName)
	if table == nil {
		return nil, b.errNoTable(tableName)
	}
	rows := b.bySourceKey.FindByID(table.Table, key, id)
	if len(rows) == 0 && b.FromTarget {
		return nil, fault.New(fault.Usage, "A choice names %s, which this undo does not have. "+
			"Give the whole key, spelt as the undo's preview shows it.", entity.TypedName(table.Name, key))
	}
	if len(rows) == 0 {
		return nil, fault.New(fault.Usage, "A choice names %s, which the bundle does not have. "+
			"Give the whole key, spelt as the source has it and a preview shows it.", entity.TypedName(table.Name, key))
	}
	hasher := plan.NewHasher()
	isAnother := func(row *entity.Row) bool { return hasher.ID(b.Source[row.N]) != hasher.ID(b.Source[rows[0].N]) }
	if slices.ContainsFunc(rows[1:], isAnother) {
		return nil, fault.New(fault.Usage, "A choice names %s, which stands for several rows of the bundle, since "+
			"a reference in that key leads to several tables. Make a choice for all entities instead, "+
			"or add the column that names the table to `key`.", entity.TypedName(table.Name, key))
	}
	// If several rows share the key, a later stage blocks them all for that.
	return rows[0], nil
}

func (b binder) bindMapping(m plan.MappingChoice) error {
	row, err := b.find(m.Table, m.From, m.FromID)
	earlier, mappedBefore := b.Choices.MappingOf[row]
	if m.Remembered && (err != nil || mappedBefore || !row.Table.Mapped) {
		// The user did not choose it for this import, so it is no mistake of theirs that it does not apply.
		return nil //nolint:nilerr // See above.
	}
	if err != nil {
		return err
	}
	if b.wasRenamed(row.Table, m.To) {
		return nil
	}
	if mappedBefore && !earlier.Remembered && (earlier.Create != m.Create || !earlier.To.Equal(m.To)) {
		return fault.New(fault.Usage, "%s is mapped twice, in different ways. Keep one of the two.", b.SourceName(row))
	}
	if m.Create && !row.Table.Mapped {
		return fault.New(fault.Usage, "Table %s is not mapped, so its new rows are created anyway. "+
			"Remove the mapping of %s.", row.Table.Name, b.SourceName(row))
	}
	b.Choices.MappingOf[row] = m
	return nil
}

// wasRenamed reports whether an earlier import of this source has renamed the row that had a key.
// Whatever has that key now is another row.
func (b binder) wasRenamed(table *entity.Table, oldKey entity.Key) bool {
	return slices.ContainsFunc(b.alreadyRenamed, func(r plan.Rename) bool {
		return plan.SameRow(r.Table, r.From, table.Name, oldKey)
	})
}

// bindDecision returns the incoming entity that the choice names, or nil if it names a removal.
func (b binder) bindDecision(choice plan.EntityChoice) (*entity.Row, error) {
	if b.skipRemoval(choice) {
		return nil, nil
	}
	if err := b.checkTakes(choice); err != nil {
		return nil, err
	}
	if b.isOfRemoval(choice) {
		b.Choices.OfRemovals = append(b.Choices.OfRemovals, choice)
		return nil, nil
	}
	row, err := b.find(choice.Table, choice.Key, plan.Hash{})
	if err != nil {
		return nil, err
	}
	if row.Stub || row.Owner() != nil || row.Table.Mapped {
		return nil, fault.New(fault.Usage, "%s cannot be overwritten, skipped or copied: it is mapped, "+
			"part of another entity, or only referred to. Remove that choice.", b.SourceName(row))
	}
	source := b.Source[row.N]
	earlier := b.Choices.DecisionOf[source]
	if earlier.Action != "" && (earlier.Action != choice.Action || earlier.As != choice.As) {
		return nil, fault.New(fault.Usage, "%s has two different choices. Keep one of the two.", b.SourceName(row))
	}
	if len(earlier.Take) > 0 && len(choice.Take) > 0 {
		return nil, fault.New(fault.Usage, "%s takes sides in two places of the choices. Join them.",
			b.SourceName(row))
	}
	choice.Take = slices.Concat(earlier.Take, choice.Take)
	b.Choices.DecisionOf[source] = choice
	return row, nil
}

// checkTakes refuses a side that names no table or column. One that names no conflict is passed over,
// so that the choices of a merge can be used again once it is made.
func (b binder) checkTakes(choice plan.EntityChoice) error {
	for _, take := range choice.Take {
		table := b.Catalog.Table(take.Table)
		if table == nil {
			return b.errNoTable(take.Table)
		}
		if take.Column != "" && table.Field(take.Column) < 0 {
			var names []string
			for _, f := range table.Fields {
				names = append(names, f.Name)
			}
			return fault.New(fault.Usage, "A choice takes a side in the column %q, which %s does not have. %s",
				take.Column, table.Name, yamlfile.Suggest(take.Column, names))
		}
	}
	return nil
}

// isOfRemoval reports whether a choice can only be about an entity here that the source lacks.
func (b binder) isOfRemoval(choice plan.EntityChoice) bool {
	table := b.Catalog.Table(choice.Table)
	if table == nil || choice.Action == plan.Copy {
		return false
	}
	return choice.Removal || b.Choices.Prune && len(b.bySourceKey.Find(table.Table, choice.Key)) == 0
}

// skipRemoval takes a choice that skips an entity which should go, and reports whether it is one.
func (b binder) skipRemoval(choice plan.EntityChoice) (taken bool) {
	table := b.Catalog.Table(choice.Table)
	if table == nil || choice.Action != plan.Skip {
		return false
	}
	for _, root := range b.Removed {
		if plan.SameRow(root.Table.Name, root.Key(), table.Name, choice.Key) {
			b.Choices.DecisionOf[root] = choice
			taken = true
		}
	}
	return taken
}

// nameCopy gives an entity the key of its copy, under which it is then searched for and matched.
func (b binder) nameCopy(root *entity.Row, name string) error {
	field := plan.CopyField(root.Table)
	_, renamed := b.Choices.MappingOf[root]
	if field < 0 || strings.TrimSpace(name) == "" || renamed {
		return fault.New(fault.Usage, "%s cannot be copied: a copy needs a new name, a key with text in it, "+
			"and no rename. Overwrite or skip it.", b.SourceName(root))
	}
	if plan.HasIdentity(root) {
		return fault.New(fault.Usage, "%s cannot be copied: it has an identity, which the copy would share with it. "+
			"Overwrite or skip it.", b.SourceName(root))
	}
	original := &entity.Row{Table: root.Table, Values: root.Values, Refs: root.Refs, Stub: true}
	b.Copies = append(b.Copies, Copy{Incoming: root, Original: original})
	Editor{Rows: &b.Rows, Problems: b.Problems, Arena: b.Arena}.Supply(root, field, entity.Text(name))
	return nil
}

func (b binder) bindValues(v plan.ValueChoice) error {
	row, err := b.find(v.Table, v.Key, plan.Hash{})
	if err != nil {
		return err
	}
	if _, twice := b.Choices.ValuesOf[row]; twice {
		return fault.New(fault.Usage, "%s has values in two places of the choices. Join them.", b.SourceName(row))
	}
	for _, column := range slices.Sorted(maps.Keys(v.Set)) {
		if err := b.checkSettable(row, column, false); err != nil {
			return err
		}
	}
	for _, column := range slices.Sorted(maps.Keys(v.Secrets)) {
		if v.Secrets[column].File != "" {
			return fault.New(fault.Usage, "The secret %s of %s names a file, and a server opens no path. "+
				"Send it as {value: TEXT}.", column, b.SourceName(row))
		}
		if err := b.checkSettable(row, column, true); err != nil {
			return err
		}
	}
	b.Choices.ValuesOf[row] = v
	return nil
}

func (b binder) checkSettable(row *entity.Row, column string, givenAsSecret bool) error {
	field := row.Table.Field(column)
	if field < 0 || row.Stub || !b.Settable(row, field) {
		return fault.New(fault.Usage, "The column %q of %s cannot be set. Values are for new mapped rows, "+
			"and for the local and secret columns of other new rows.", column, b.SourceName(row))
	}
	if secret.Is(row, field) != givenAsSecret {
		return fault.New(fault.Usage, "Secret columns go under `secrets`, and others under `set`. Move %s of %s.",
			column, b.SourceName(row))
	}
	return nil
}
