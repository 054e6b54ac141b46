package plan

import (
	"slices"

	"transport/internal/bundle"
	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/schema"
)

// Input is what a plan starts from.
type Input struct {
	// Catalog is bound for this plan alone, which marks in it the columns that
	// the bundle calls secret or JSON.
	Catalog *catalog.Catalog
	Source  *bundle.Content
	Choices Choices
	Undo    *Undo
	// Renamed is what earlier imports of this bundle have renamed, which is not done
	// twice. For an undo, it is what the imports since have.
	Renamed []Rename
}

// Draft is a plan in the making: [Begin], then [Draft.Match], then [Draft.Finish].
type Draft struct {
	plan    *Plan
	catalog *catalog.Catalog
	source  *bundle.Content
	choices Choices
	undo    *undoing
	earlier []Rename

	// want is the source's rows in the target's shape, at the same positions.
	want  entity.Set
	nodes []node
	// entities include the mapped ones.
	entities []*Entity
	have     *entity.Set

	sourceKeys, targetKeys keyIndex
	folds                  Folds
	slots                  *slots
	mapped                 map[*entity.Row]MappingChoice
	renamed                map[*entity.Row]bool // of have
	values                 map[*entity.Row]ValueChoice
	flaws                  map[*entity.Row][]flaw
	collisions             [][2]*entity.Row
	displaced              [][2]*entity.Row // a row that an undo renames, and the one that has its key
	secrets                map[*Entity][]Secret
	doomed                 map[*entity.Row]*Entity
	marks                  []*Entity // by row of have: the entity that last matched it
	stopped                []*Entity
	said                   map[string]bool
	hasher                 *Hasher

	id      []byte
	scratch []entity.Value
}

// node is what is known of one wanted row.
type node struct {
	match  *entity.Row
	entity *Entity // nil for a stub
	seen   bool
	needed bool
	// waiting is set while it is not known which row of the target this is.
	waiting bool
}

// flaw is a blocker in waiting: it counts only if its row is needed.
type flaw struct {
	kind    BlockerKind
	field   int // the flaw counts only where this field is written, or is wholeRow
	message string
}

const wholeRow = -1

// Folds gives, for a column with a collation, one spelling of each text that has several.
type Folds map[*schema.Column]map[string]entity.Value

// Begin fits the source to the target's catalog and checks the choices against it.
func Begin(in Input) (*Draft, error) {
	d := &Draft{
		catalog: in.Catalog, source: in.Source, choices: in.Choices, earlier: in.Renamed,
		mapped: map[*entity.Row]MappingChoice{}, renamed: map[*entity.Row]bool{}, values: map[*entity.Row]ValueChoice{},
		flaws: map[*entity.Row][]flaw{}, secrets: map[*Entity][]Secret{}, doomed: map[*entity.Row]*Entity{},
		said: map[string]bool{}, hasher: NewHasher(),
	}
	d.plan = &Plan{Catalog: in.Catalog, draft: d}
	if in.Undo != nil {
		d.undo = &undoing{Undo: in.Undo}
	}
	err := d.conform(in.Source)
	if err == nil && d.undo != nil {
		err = d.beginUndo()
	}
	if err == nil {
		d.listEntities()
		err = d.readChoices()
	}
	if err != nil {
		d.Zero()
		return nil, err
	}
	return d, nil
}

// Zero overwrites the values that the draft made or was given of the target.
func (d *Draft) Zero() {
	d.want.Arena.Zero()
	if d.have != nil {
		d.have.Arena.Zero()
	}
}

func (d *Draft) listEntities() {
	d.nodes = make([]node, len(d.want.Rows))
	d.sourceKeys = keyIndex{rows: d.want.Rows[:len(d.source.Set.Rows)], keyOf: d.sourceKey}
	for _, root := range d.source.Entities {
		row := d.want.Rows[root.N]
		e := &Entity{Table: row.Table.Name, Key: root.Key(), Selected: root.Selected, After: row}
		for row := range row.Tree() {
			d.nodes[row.N].entity = e
		}
		d.entities = append(d.entities, e)
	}
}

// Wanted returns what the target must be searched for: rows with the keys of
// these rows, and rows with these keys.
func (d *Draft) Wanted() ([]*entity.Row, map[*entity.Table][]entity.Key) {
	keys := map[*entity.Table][]entity.Key{}
	for row, m := range d.mapped {
		if m.To != nil {
			keys[row.Table] = append(keys[row.Table], m.To)
		}
	}
	return d.want.Rows, keys
}

// node returns nil for a row of the target.
func (d *Draft) node(row *entity.Row) *node {
	if row == nil || int(row.N) >= len(d.nodes) || d.want.Rows[row.N] != row {
		return nil
	}
	return &d.nodes[row.N]
}

func (d *Draft) stored(row *entity.Row) *entity.Row {
	if n := d.node(row); n != nil && n.match != nil {
		return n.match
	}
	return row
}

func (d *Draft) sourceKey(row *entity.Row) entity.Key { return d.source.Set.Rows[row.N].Key() }

// name names a row as its own side spells it.
func (d *Draft) name(row *entity.Row) string {
	if d.node(row) == nil {
		return row.String()
	}
	return entity.Name(row.Table.Name, d.sourceKey(row))
}

// set replaces one value. The old tuple may be the source's, and stays as it is.
func (d *Draft) set(row *entity.Row, field int, v entity.Value) {
	values := row.Values.Split(nil)
	values[field] = v
	packed := entity.TupleOf(values...)
	row.Values = d.want.Arena.Keep(packed)
	clear(packed)
}

// keyIndex finds rows by their key as people write it, a table at a time.
type keyIndex struct {
	rows   []*entity.Row
	keyOf  func(*entity.Row) entity.Key
	tables map[*entity.Table]map[string][]*entity.Row
}

func (x *keyIndex) find(t *entity.Table, key entity.Key) []*entity.Row {
	if x.tables == nil {
		x.tables = map[*entity.Table]map[string][]*entity.Row{}
	}
	if x.tables[t] == nil {
		index := map[string][]*entity.Row{}
		for _, row := range x.rows {
			if row.Table == t {
				text := x.keyOf(row).String()
				index[text] = append(index[text], row)
			}
		}
		x.tables[t] = index
	}
	return x.tables[t][key.String()]
}

// chosen finds the bundle's row that a choice names.
func (d *Draft) chosen(table string, key entity.Key) (*entity.Row, error) {
	t := d.catalog.Table(table)
	if t == nil {
		return nil, fault.New(fault.Usage, "A choice names the table %q, which is not in the catalog. %s", table, d.catalog.Suggest(table))
	}
	rows := d.sourceKeys.find(t.Table, key)
	if len(rows) == 0 {
		return nil, fault.New(fault.Usage, "A choice names %s, which the bundle does not have. Give the whole key, spelt as the source has it and a preview shows it.", entity.Name(t.Name, key))
	}
	return rows[0], nil // twins collide, which blocks both
}

func (d *Draft) readChoices() error {
	for _, m := range d.choices.Mappings {
		row, err := d.chosen(m.Table, m.From)
		old, twice := d.mapped[row]
		switch {
		case m.Remembered && (err != nil || twice || !row.Table.Mapped):
		case err != nil:
			return err
		case d.undo == nil && slices.ContainsFunc(d.earlier, func(r Rename) bool { return sameRow(r.Table, r.From, row.Table.Name, m.To) }):
		case twice && !old.Remembered && (old.Create != m.Create || !old.To.Equal(m.To)):
			return fault.New(fault.Usage, "%s is mapped twice, in different ways. Keep one of the two.", d.name(row))
		case m.Create && !row.Table.Mapped:
			return fault.New(fault.Usage, "Table %s is not mapped, so its new rows are created anyway. Remove the mapping of %s.", row.Table.Name, d.name(row))
		default:
			d.mapped[row] = m
		}
	}
	for _, choice := range d.choices.Entities {
		if err := d.readEntityChoice(choice); err != nil {
			return err
		}
	}
	for _, v := range d.choices.Values {
		if err := d.readValues(v); err != nil {
			return err
		}
	}
	return nil
}

func (d *Draft) readEntityChoice(choice EntityChoice) error {
	if d.undo != nil && d.undo.choose(d.catalog, choice) {
		return nil
	}
	row, err := d.chosen(choice.Table, choice.Key)
	if err != nil {
		return err
	}
	e := d.nodes[row.N].entity
	switch {
	case e == nil || e.After != row || row.Table.Mapped:
		return fault.New(fault.Usage, "%s cannot be overwritten, skipped or copied: it is mapped, part of another entity, or only referred to. Remove that choice.", d.name(row))
	case e.Choice.Action != "" && (e.Choice.Action != choice.Action || e.Choice.As != choice.As):
		return fault.New(fault.Usage, "%s has two different choices. Keep one of the two.", e.Name())
	}
	if e.Choice = choice; choice.Action != Copy {
		return nil
	}
	field := CopyField(row.Table)
	_, renamed := d.mapped[row]
	if field < 0 || choice.As == "" || renamed {
		return fault.New(fault.Usage, "%s cannot be copied: a copy needs a new name, a key with text in it, and no rename. Overwrite or skip it.", e.Name())
	}
	d.supply(row, field, entity.Text(choice.As))
	return nil
}

// CopyField returns the part of a table's key that a copy changes, or -1.
func CopyField(t *entity.Table) int {
	for _, field := range slices.Backward(t.Key) {
		if kind := t.Fields[field].Type; kind == entity.TypeText || kind == entity.TypeAny {
			return field
		}
	}
	return -1
}
