package catalog

import (
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/schema"
	"transport/internal/secret"
	"transport/internal/yamlfile"
)

// Catalog is a catalog file bound to one database's tables.
type Catalog struct {
	Name   string
	Tables []*Table
	// AfterApply is in the order in which its steps run.
	AfterApply []AfterApply

	secretColumns SecretColumns
	// sourceTables are those of the source that is being imported.
	sourceTables []*entity.Table
}

// AfterApply is a step that follows the writes, if any of its tables was written.
type AfterApply struct {
	Tables []*Table
	// SQL runs in the transaction, and Tell is shown with the result. Either may be empty.
	SQL, Tell string
	// Line is where the catalog file has the step.
	Line int
}

// AdoptSecrets marks the columns that a source's tables call secret.
func (c *Catalog) AdoptSecrets(sourceTables []*entity.Table) {
	c.sourceTables = sourceTables
	c.markSecretsOfSource(c.Shapes())
}

// MarkSecrets marks all that is secret now in tables that were described earlier. That is what the
// file or the source says, also of a column that the file ignores.
func (c *Catalog) MarkSecrets(tables []*entity.Table) {
	c.secretColumns.Mark(tables)
	c.markSecretsOfSource(tables)
}

// SecretsIn returns the columns of a table that the file or the source calls secret, whether they travel or not.
func (c *Catalog) SecretsIn(table *Table) []*schema.Column {
	return slices.DeleteFunc(slices.Clone(table.Schema.Columns), func(column *schema.Column) bool {
		return !c.secretColumns.Has(table.Name, column.Name) && !c.sourceCallsSecret(table, column)
	})
}

func (c *Catalog) sourceCallsSecret(table *Table, column *schema.Column) bool {
	return slices.ContainsFunc(c.sourceTables, func(from *entity.Table) bool {
		field := from.Field(column.Name)
		return c.isOneTable(table.Name, from.Name) && field >= 0 && secret.InAnyRow(from, field)
	})
}

func (c *Catalog) markSecretsOfSource(tables []*entity.Table) {
	for _, table := range tables {
		for _, from := range c.sourceTables {
			if c.isOneTable(table.Name, from.Name) {
				secret.Copy(table, from)
			}
		}
	}
}

// isOneTable reports whether two names stand for one table of the catalog.
func (c *Catalog) isOneTable(name, other string) bool {
	return strings.EqualFold(withoutSchema(name), withoutSchema(other)) && c.Table(name) == c.Table(other)
}

// Table finds a table in any letter case, or returns nil. A schema that only one side names
// is passed over, so that dbo.Site finds site, as long as just one table fits.
func (c *Catalog) Table(name string) *Table {
	var candidates []*Table
	for _, table := range c.Tables {
		if strings.EqualFold(table.Name, name) {
			return table
		}
		if table.fitsButForSchema(name) {
			candidates = append(candidates, table)
		}
	}
	if len(candidates) == 1 {
		return candidates[0]
	}
	return nil
}

// fitsButForSchema reports whether name is t's name without a schema or, for a table in the
// default schema, with any schema.
func (t *Table) fitsButForSchema(name string) bool {
	if strings.EqualFold(t.Schema.Name, name) {
		return true
	}
	_, bare, hasSchema := strings.Cut(name, ".")
	return hasSchema && t.Schema.InDefaultSchema && strings.EqualFold(t.Schema.Name, bare)
}

// CutTable splits TABLE:REST. It tries each colon, since a table's name may hold one.
func (c *Catalog) CutTable(text string) (*Table, string, error) {
	for i, char := range text {
		if char != ':' {
			continue
		}
		if table := c.Table(text[:i]); table != nil {
			return table, text[i+1:], nil
		}
	}
	name, _, hasColon := strings.Cut(text, ":")
	if !hasColon {
		example := c.Tables[0].Name
		return nil, "", fault.New(fault.Usage, "“%s” must begin with a table and a colon, as in “%s:*”.", text, example)
	}
	return nil, "", fault.New(fault.Usage, "The catalog has no table %q. %s", name, c.Suggest(name))
}

// Shapes returns the shape in which each table's rows travel.
func (c *Catalog) Shapes() []*entity.Table {
	shapes := make([]*entity.Table, len(c.Tables))
	for i, t := range c.Tables {
		shapes[i] = t.Table
	}
	return shapes
}

// Of returns the table of a row that was read under this catalog.
func (c *Catalog) Of(row *entity.Row) *Table { return c.Tables[row.Table.Index] }

// FormsBehind returns the table and the field whose forms an inbound reference stands for. The table is nil
// for one that is a foreign key, or could be.
func (c *Catalog) FormsBehind(fk *schema.ForeignKey) (*Table, int) {
	for _, table := range c.Tables {
		for field, links := range table.formLinks {
			if slices.ContainsFunc(links.all(), func(link *Link) bool { return link.ForeignKey == fk }) {
				return table, field
			}
		}
	}
	return nil, -1
}

// Suggest returns a sentence that offers tables in place of an unknown one.
func (c *Catalog) Suggest(wrong string) string {
	names := make([]string, len(c.Tables))
	for i, t := range c.Tables {
		names[i] = t.Name
	}
	return yamlfile.Suggest(wrong, names)
}

// InKeyOrder returns the tables so that each follows those that its key refers
// to, as far as loops allow.
func (c *Catalog) InKeyOrder() []*Table {
	var order []*Table
	seen := map[*Table]bool{}
	var visit func(*Table)
	visit = func(table *Table) {
		if seen[table] {
			return
		}
		seen[table] = true
		for _, field := range table.Key {
			for _, link := range table.WholeLinks(field) {
				visit(link.Target)
			}
		}
		order = append(order, table)
	}
	for _, table := range c.Tables {
		visit(table)
	}
	return order
}
