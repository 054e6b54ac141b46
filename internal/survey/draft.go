package survey

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/schema"
)

// guess is what the draft says of one table.
type guess struct {
	*schema.Table
	// references has the declared foreign keys, then the undeclared ones.
	references []*schema.ForeignKey
	key        []*schema.Column
	keyWhy     string
	owner      *schema.ForeignKey
	// neededBy is set on a table that no pattern named.
	neededBy *schema.Table
	// leftOut says why the table is not in the catalog.
	leftOut string
}

type drafter struct {
	tx     *database.Tx
	schema *schema.Schema
	tables []*guess
}

// Draft returns a commented catalog of the tables that fit any of globs, or of all,
// with those that they refer to.
func Draft(ctx context.Context, tx *database.Tx, name string, globs []string) (string, error) {
	s, err := tx.Inspect(ctx)
	if err != nil {
		return "", err
	}
	d := &drafter{tx: tx, schema: s}
	if err := d.choose(globs); err != nil {
		return "", err
	}
	for i := 0; i < len(d.tables); i++ {
		if err := d.findReferences(ctx, d.tables[i]); err != nil {
			return "", err
		}
	}
	// A table that drops out may take away a part of another's key.
	for settled := false; !settled; {
		settled = true
		for _, g := range d.kept() {
			if err := d.findKey(ctx, g); err != nil {
				return "", err
			}
			settled = settled && g.leftOut == ""
		}
	}
	if len(d.kept()) == 0 {
		return "", fault.New(fault.NotFound, "No table has a usable key, so there is nothing to draft. Write the catalog by hand, naming each table's key.%s", d.leftOut("\n  "))
	}
	for _, g := range d.kept() {
		d.findOwner(g)
	}
	return d.print(name), nil
}

func (d *drafter) choose(globs []string) error {
	if len(globs) == 0 {
		globs = []string{""}
	}
	for _, glob := range globs {
		found := false
		for _, t := range d.schema.Tables {
			fits := func(name string) bool {
				matched, _ := path.Match(strings.ToLower(glob), strings.ToLower(name)) // a bad pattern fits nothing
				return matched || glob == "" || strings.EqualFold(glob, name)
			}
			if !t.Own() && (fits(t.Name) || fits(t.Schema+"."+t.Name)) {
				found = true
				d.include(t, nil)
			}
		}
		if !found {
			return fault.New(fault.NotFound, "The database has no table of an application that fits %q. Check the database, and the pattern: * stands for any text.", glob)
		}
	}
	return nil
}

func (d *drafter) of(t *schema.Table) *guess {
	if at := slices.IndexFunc(d.tables, func(g *guess) bool { return g.Table == t }); at >= 0 {
		return d.tables[at]
	}
	return nil
}

func (d *drafter) include(t, neededBy *schema.Table) {
	if d.of(t) == nil {
		g := &guess{Table: t, neededBy: neededBy}
		if d.tables = append(d.tables, g); t.Own() {
			g.leftOut = "it is Transport's own"
		}
	}
}

func (d *drafter) kept() []*guess {
	return slices.DeleteFunc(slices.Clone(d.tables), func(g *guess) bool { return g.leftOut != "" })
}

func (g *guess) reference(c *schema.Column) *schema.ForeignKey {
	if at := slices.IndexFunc(g.references, func(fk *schema.ForeignKey) bool { return slices.Contains(fk.Columns, c) }); at >= 0 {
		return g.references[at]
	}
	return nil
}

func (d *drafter) findReferences(ctx context.Context, g *guess) error {
	g.references = slices.Clone(g.ForeignKeys)
	for _, c := range g.Columns {
		for _, to := range d.schema.Tables {
			if g.reference(c) != nil || c.Computed || to == g.Table || to.Own() || len(to.PrimaryKey) != 1 || !namesTable(c, to) ||
				to.PrimaryKey[0].Type != c.Type || strings.Contains(to.PrimaryKey[0].Name, ".") {
				continue
			}
			fk := &schema.ForeignKey{From: g.Table, Columns: []*schema.Column{c}, To: to, ToColumns: to.PrimaryKey}
			if holds, err := d.holds(ctx, fk); err != nil {
				return err
			} else if holds {
				g.references = append(g.references, fk)
			}
		}
	}
	for _, fk := range g.references {
		if !slices.ContainsFunc(fk.Columns, ignorableAudit) {
			d.include(fk.To, g.Table)
		}
	}
	return nil
}

func ignorableAudit(c *schema.Column) bool { return looksAudit(c) && c.Optional() }

// holds reports whether every value of a supposed reference leads to a row.
func (d *drafter) holds(ctx context.Context, fk *schema.ForeignKey) (bool, error) {
	unmet := map[string]bool{}
	err := d.tx.Select(ctx, dialect.Query{Table: fk.From, Columns: fk.Columns, Count: true}, func(group entity.Tuple) error {
		if v := group.At(0); !v.IsNull() {
			unmet[v.String()] = true
		}
		return nil
	})
	if err != nil || len(unmet) == 0 {
		return true, err
	}
	err = d.tx.Select(ctx, dialect.Query{Table: fk.To, Columns: fk.ToColumns}, func(row entity.Tuple) error {
		delete(unmet, row.At(0).String())
		return nil
	})
	return len(unmet) == 0, err
}

// strands returns the table outside the catalog to which a column refers, or nil.
func (d *drafter) strands(g *guess, c *schema.Column) *schema.Table {
	for _, fk := range g.references {
		if to := d.of(fk.To); slices.Contains(fk.Columns, c) && (to == nil || to.leftOut != "") {
			return fk.To
		}
	}
	return nil
}

func (d *drafter) usable(g *guess, key []*schema.Column) bool {
	return len(key) > 0 && !slices.ContainsFunc(key, func(c *schema.Column) bool {
		fk := g.reference(c)
		if fk != nil {
			return c.Computed || slices.ContainsFunc(fk.Columns, func(c *schema.Column) bool { return d.strands(g, c) != nil || looksAudit(c) })
		}
		return c.Computed || looksSecret(c) || looksAudit(c) || looksLikeID(g.Table, c)
	})
}

func (d *drafter) findKey(ctx context.Context, g *guess) error {
	for _, c := range g.Columns {
		if to := d.strands(g, c); to != nil && !c.Optional() {
			g.leftOut = fmt.Sprintf("its required column %s refers to %s, which is left out", c.Name, to.Label())
			return nil
		}
	}
	if d.usable(g, g.key) {
		return nil
	}
	indexes := slices.DeleteFunc(slices.Clone(g.Uniques), func(key []*schema.Column) bool { return !d.usable(g, key) })
	slices.SortStableFunc(indexes, func(a, b []*schema.Column) int { return keyRank(a) - keyRank(b) })
	rows, err := d.tx.Count(ctx, g.Table, nil)
	if err != nil {
		return err
	}
	g.leftOut = "it has no unique index but on ids, and no column like a name"
	for i, key := range append(indexes, d.nameKeys(g)...) {
		twins, err := repeated(ctx, d.tx, g.Table, key) // even a unique index lets NULLs repeat
		switch {
		case err != nil:
			return err
		case len(twins) > 0:
			g.leftOut = "no likely key is unique in its data, as with " + twins[0]
			continue
		case i < len(indexes):
			g.keyWhy = "a unique index"
		case rows == 0:
			g.keyWhy = "guess: it reads like a key, and there are no rows to test it on"
		default:
			g.keyWhy = "guess: no index says so, but it is unique in " + entity.Count(int(rows), "row", "rows")
		}
		g.key, g.leftOut = key, ""
		return nil
	}
	return nil
}

// keyRank prefers an index with a name in it, then a short one.
func keyRank(key []*schema.Column) int {
	rank := len(nameLike)
	for _, c := range key {
		if r := nameRank(c); r >= 0 {
			rank = min(rank, r)
		}
	}
	return 100*rank + len(key)
}

// nameKeys returns likely keys, the likeliest first: a name within an owner, a name
// alone, a name within any other reference, and the references of a link table.
func (d *drafter) nameKeys(g *guess) [][]*schema.Column {
	names := slices.DeleteFunc(slices.Clone(g.Columns), func(c *schema.Column) bool { return nameRank(c) < 0 || g.reference(c) != nil })
	slices.SortStableFunc(names, func(a, b *schema.Column) int { return nameRank(a) - nameRank(b) })
	var owners, others, keys [][]*schema.Column
	for _, fk := range g.references {
		if fk.Cascades && fk.To != g.Table {
			owners = append(owners, fk.Columns)
		} else {
			others = append(others, fk.Columns)
		}
	}
	for _, name := range names {
		for _, scope := range slices.Concat(owners, [][]*schema.Column{nil}, others) {
			keys = append(keys, append(slices.Clone(scope), name))
		}
	}
	if len(g.references) > 1 {
		keys = append(keys, slices.DeleteFunc(slices.Clone(g.Columns), func(c *schema.Column) bool { return g.reference(c) == nil || c.Nullable }))
	}
	return slices.DeleteFunc(keys, func(key []*schema.Column) bool { return !d.usable(g, key) })
}

// findOwner takes the cascading reference that comes first in the key, or else the only one.
func (d *drafter) findOwner(g *guess) {
	cascades := slices.DeleteFunc(slices.Clone(g.references), func(fk *schema.ForeignKey) bool {
		return !fk.Cascades || !d.usable(g, fk.Columns) || d.owns(g, d.of(fk.To)) || g.ownerColumn(fk) == nil
	})
	for _, c := range g.key {
		if at := slices.IndexFunc(cascades, func(fk *schema.ForeignKey) bool { return slices.Contains(fk.Columns, c) }); at >= 0 {
			g.owner = cascades[at]
			return
		}
	}
	if len(cascades) == 1 {
		g.owner = cascades[0]
	}
}

// ownerColumn returns a column that stands for fk and for no other reference.
func (g *guess) ownerColumn(fk *schema.ForeignKey) *schema.Column {
	for _, c := range fk.Columns {
		if !slices.ContainsFunc(g.references, func(other *schema.ForeignKey) bool { return other != fk && slices.Contains(other.Columns, c) }) {
			return c
		}
	}
	return nil
}

func (d *drafter) owns(owner, g *guess) bool {
	return g == owner || g.owner != nil && d.owns(owner, d.of(g.owner.To))
}
