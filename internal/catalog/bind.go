package catalog

import (
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/schema"
	"transport/internal/yamlfile"
)

// binder checks a file against a schema, and goes on after each problem.
type binder struct {
	*yamlfile.File
	schema  *schema.Schema
	catalog *Catalog
	drafts  []*draft
}

// draft is a table whose names have been looked up.
type draft struct {
	*Table
	spec               *tableSpec
	key, secret, local []*schema.Column
	references         []*schema.ForeignKey
}

// Bind checks the file against a database's tables and reports every problem.
func (f *File) Bind(s *schema.Schema) (*Catalog, error) {
	b, err := f.bind(s)
	if err != nil {
		return nil, err
	}
	if err := b.Err(); err != nil {
		return nil, err
	}
	return b.catalog, nil
}

// Review binds as much as it can, and returns the problems for more to be added.
func (f *File) Review(s *schema.Schema) (*Catalog, *yamlfile.File, error) {
	b, err := f.bind(s)
	if err != nil {
		return nil, nil, err
	}
	return b.catalog, b.File, nil
}

func (f *File) bind(s *schema.Schema) (*binder, error) {
	spec, y, err := f.read()
	if err != nil {
		return nil, err
	}
	b := &binder{File: y, schema: s, catalog: &Catalog{Name: spec.name}}
	for _, t := range spec.tables {
		b.addTable(t, spec.ignore)
	}
	// Each pass needs the one before it done for every table.
	for _, pass := range []func(*draft){b.findReferences, b.addFields, b.addKey, b.addLinks, b.addOwner, b.checkOwners, b.addCreation} {
		for _, d := range b.drafts {
			pass(d)
		}
	}
	return b, nil
}

func (b *binder) findTable(name yamlfile.Word) *schema.Table {
	t := b.schema.Table(name.Text)
	if t == nil || t.Own() {
		var known []string
		for _, t := range b.schema.Tables {
			if !t.Own() {
				known = append(known, t.Label())
			}
		}
		b.Problem(name.Line, "The application has no table %q. %s", name.Text, yamlfile.Suggest(name.Text, known))
		return nil
	}
	return t
}

func (b *binder) findColumns(t *schema.Table, names ...yamlfile.Word) []*schema.Column {
	var columns []*schema.Column
	for _, name := range names {
		if c := t.Column(name.Text); c != nil {
			columns = append(columns, c)
		} else {
			b.Problem(name.Line, "Table %s has no column %q. %s", t.Label(), name.Text, yamlfile.Suggest(name.Text, schema.Names(t.Columns)))
		}
	}
	return columns
}

func (b *binder) draftOf(t *schema.Table) *draft {
	if at := slices.IndexFunc(b.drafts, func(d *draft) bool { return d.Schema == t }); at >= 0 {
		return b.drafts[at]
	}
	return nil
}

func (b *binder) addTable(spec *tableSpec, ignoreEverywhere []yamlfile.Word) {
	found := b.findTable(spec.name)
	if found == nil {
		return
	}
	if other := b.draftOf(found); other != nil {
		b.Problem(spec.name.Line, "Table %s is already listed on line %d. Keep one of the two.", found.Label(), other.Line)
		return
	}
	t := &Table{
		Table:  &entity.Table{Name: found.Label(), Index: len(b.drafts), Owner: entity.NoOwner, Mapped: spec.mapped},
		Schema: found, Line: spec.name.Line, NewID: spec.newID.Text, Ignored: b.findColumns(found, spec.ignore...),
		NotSecret: b.findColumns(found, spec.notSecret...),
	}
	for _, name := range ignoreEverywhere {
		if c := found.Column(name.Text); c != nil {
			t.Ignored = append(t.Ignored, c)
		}
	}
	if len(spec.key) == 0 {
		b.Problem(t.Line, "Table %s has no key. Name the columns that tell its rows apart, as in `key: [name]`.", t.Name)
	}
	b.catalog.Tables = append(b.catalog.Tables, t)
	b.drafts = append(b.drafts, &draft{
		Table: t, spec: spec,
		key: b.findColumns(found, spec.key...), secret: b.findColumns(found, spec.secret...), local: b.findColumns(found, spec.local...),
	})
}

// findReferences gathers the declared and undeclared references that travel.
func (b *binder) findReferences(d *draft) {
	all := slices.Clone(d.Schema.ForeignKeys)
	for _, r := range d.spec.references {
		if fk := b.undeclared(d, r); fk != nil {
			all = append(all, fk)
		}
	}
	for _, t := range b.schema.Tables {
		for _, fk := range t.ForeignKeys {
			if fk.To == d.Schema {
				d.addInbound(fk)
			}
		}
	}
	for _, fk := range all {
		to := b.draftOf(fk.To)
		if to != nil {
			to.addInbound(fk)
		}
		switch {
		case slices.ContainsFunc(fk.Columns, d.staysOut):
		case slices.ContainsFunc(d.references, func(other *schema.ForeignKey) bool { return sameReference(fk, other) }):
		case to == nil:
			b.Problem(d.Line, "%s.%s refers to table %s, which is not in the catalog. Add that table, or put the column under `ignore`.",
				d.Name, fieldName(fk), fk.To.Label())
		default:
			d.references = append(d.references, fk)
		}
	}
}

func (t *Table) addInbound(fk *schema.ForeignKey) {
	if !slices.ContainsFunc(t.Inbound, func(other *schema.ForeignKey) bool { return sameReference(fk, other) }) {
		t.Inbound = append(t.Inbound, fk)
	}
}

func sameReference(a, b *schema.ForeignKey) bool {
	return slices.Equal(a.Columns, b.Columns) && slices.Equal(a.ToColumns, b.ToColumns)
}

func (d *draft) staysOut(c *schema.Column) bool { return c.Computed || slices.Contains(d.Ignored, c) }

func fieldName(fk *schema.ForeignKey) string { return strings.Join(schema.Names(fk.Columns), "+") }

func (b *binder) undeclared(d *draft, r referenceSpec) *schema.ForeignKey {
	from := b.findColumns(d.Schema, r.column)
	dot := strings.LastIndex(r.to.Text, ".")
	if dot < 0 {
		b.Problem(r.to.Line, "A reference names a table and its column, as in `%s: %s.id`.", r.column.Text, r.to.Text)
		return nil
	}
	table := b.findTable(yamlfile.Word{Text: r.to.Text[:dot], Line: r.to.Line})
	if table == nil {
		return nil
	}
	to := b.findColumns(table, yamlfile.Word{Text: r.to.Text[dot+1:], Line: r.to.Line})
	if from == nil || to == nil {
		return nil
	}
	return &schema.ForeignKey{From: d.Schema, Columns: from, To: table, ToColumns: to, Deferrable: true}
}

// staysHome reports whether c is a surrogate: it identifies the row in one
// database, and means nothing in another.
func (d *draft) staysHome(c *schema.Column) bool {
	return !slices.Contains(d.key, c) && (c.Identity || slices.Contains(d.Schema.PrimaryKey, c) ||
		slices.ContainsFunc(d.Inbound, func(fk *schema.ForeignKey) bool { return slices.Contains(fk.ToColumns, c) }))
}

func (b *binder) addFields(d *draft) {
	for _, c := range d.Schema.Columns {
		inReference := false
		for _, fk := range d.references {
			inReference = inReference || slices.Contains(fk.Columns, c)
			if fk.Columns[len(fk.Columns)-1] == c {
				to := b.draftOf(fk.To).Table
				d.Add(entity.Field{Name: fieldName(fk), To: to.Table, Local: slices.Contains(d.local, c)})
				d.Stored, d.Links = append(d.Stored, c), append(d.Links, Link{ForeignKey: fk, Target: to})
			}
		}
		secret := slices.Contains(d.secret, c)
		if !inReference && !d.staysOut(c) && !d.staysHome(c) {
			d.Add(entity.Field{Name: c.Name, Type: c.Type, Secret: secret, Local: slices.Contains(d.local, c)})
			d.Stored = append(d.Stored, c)
		} else if secret && !d.staysOut(c) {
			b.Problem(d.Line, "%s.%s is an id or a reference, so it cannot be a secret. Take it out of `secret`.", d.Name, c.Name)
		}
	}
}

// fieldOf returns the field that a column stands for: its narrowest reference,
// or else its own value. It is -1 for a column that does not travel.
func (d *draft) fieldOf(c *schema.Column) int {
	best := -1
	for _, field := range d.Refs {
		if columns := d.Link(field).Columns; slices.Contains(columns, c) && (best < 0 || len(columns) < len(d.Link(best).Columns)) {
			best = field
		}
	}
	if best < 0 {
		return slices.Index(d.Stored[:len(d.Fields)], c)
	}
	return best
}

func (b *binder) addKey(d *draft) {
	d.WholeKey = len(d.key) > 0 && len(d.key) == len(d.spec.key)
	for _, c := range d.key {
		d.WholeKey = d.WholeKey && !d.staysOut(c) && !slices.Contains(d.secret, c)
		switch field := d.fieldOf(c); {
		case d.staysOut(c):
			b.Problem(d.Line, "%s.%s is in the key, so it cannot be ignored or computed. Choose another key, or take it out of `ignore`.", d.Name, c.Name)
		case d.Fields[field].Secret || d.Fields[field].Local:
			b.Problem(d.Line, "%s.%s is in the key, so it cannot be secret or local. Take it out of one of them.", d.Name, c.Name)
		case !d.InKey(field):
			d.Key = append(d.Key, field)
		}
	}
}

func (b *binder) addLinks(d *draft) {
	for i := range d.Links {
		link := &d.Links[i]
		link.Own, link.Referred = d.store(link.Columns), link.Target.store(link.ToColumns)
	}
	for _, field := range d.Key {
		for _, at := range d.ColumnsOf(field) {
			if !slices.Contains(d.KeyColumns, at) {
				d.KeyColumns = append(d.KeyColumns, at)
			}
		}
	}
	for _, fk := range d.Inbound {
		d.store(fk.ToColumns)
	}
	if d.Identity = d.store(d.Schema.PrimaryKey); len(d.Identity) == 0 {
		d.Identity = d.KeyColumns
	}
}

func (b *binder) addOwner(d *draft) {
	owner := d.spec.owner
	if owner.Text == "" {
		return
	}
	for _, c := range b.findColumns(d.Schema, owner) {
		switch field := d.fieldOf(c); {
		case field < 0 || d.Fields[field].To == nil:
			b.Problem(owner.Line, "The owner %s.%s is not a reference. Declare it, as in `references: {%s: table.id}`.", d.Name, c.Name, c.Name)
		case d.Fields[field].Local:
			b.Problem(owner.Line, "The owner %s.%s cannot be local. Take it out of `local`.", d.Name, c.Name)
		case d.Mapped:
			b.Problem(owner.Line, "Table %s is mapped, so it cannot have an owner. Remove one of the two words.", d.Name)
		default:
			d.Owner = field
		}
	}
}

// checkOwners allows a table to own itself, as a tree whose top has no owner.
func (b *binder) checkOwners(d *draft) {
	path := []string{d.Name}
	for t := d.Table; t.Owner != entity.NoOwner && len(path) <= len(b.drafts); {
		link := t.Link(t.Owner)
		if link.Target == t && link.Nullable() {
			return
		}
		if t, path = link.Target, append(path, link.Target.Name); t == d.Table {
			b.Problem(d.spec.owner.Line, "Ownership goes round in a loop: %s. Remove one `owner`.", strings.Join(path, " → "))
			return
		}
	}
}

// addCreation works out how each column of a new row gets its value.
func (b *binder) addCreation(d *draft) {
	d.OnCreate = map[int]entity.Value{}
	for _, start := range d.spec.onCreate {
		for _, c := range b.findColumns(d.Schema, start.column) {
			value, err := c.Fit(start.value, "")
			switch field := d.fieldOf(c); {
			case field < 0 || !d.Fields[field].Local:
				b.Problem(start.column.Line, "on_create is for local columns. Add %s to `local`.", c.Name)
			case d.Fields[field].To != nil && !start.value.IsNull():
				b.Problem(start.column.Line, "%s is a reference, so on_create can only make it null.", c.Name)
			case err != nil:
				b.Problem(start.column.Line, "The on_create value of %s.%s %v.", d.Name, c.Name, err)
			default:
				d.OnCreate[field] = value
			}
		}
	}
	for _, c := range d.Schema.Columns {
		switch {
		case d.fieldOf(c) >= 0:
		case d.NewID != "" && d.staysHome(c) && !c.Computed && idFits(d.NewID, c):
			d.MadeIDs = append(d.MadeIDs, d.store([]*schema.Column{c})...)
		case !c.Optional():
			d.Unfilled = append(d.Unfilled, c)
		}
	}
	if (d.NewID == NewUUID || d.NewID == NewMaxPlusOne) && d.MadeIDs == nil {
		b.Problem(d.spec.newID.Line, "Table %s has no id column that `new_id: %s` can fill. Remove the word, or choose the other kind.", d.Name, d.NewID)
	}
}

func idFits(kind string, c *schema.Column) bool {
	number := c.Type == entity.TypeInteger || c.Type == entity.TypeDecimal
	return c.Type == entity.TypeAny || number == (kind == NewMaxPlusOne)
}
