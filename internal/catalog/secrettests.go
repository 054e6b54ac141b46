package catalog

import (
	"slices"

	"transport/internal/entity"
)

// SecretTest is a test of a reference, by which a column is secret in some rows.
type SecretTest struct {
	entity.Test
	// Table and Secret name that column.
	Table  *Table
	Secret string
	// conditions has all under which that column is secret.
	conditions []entity.Condition
	// To is a table that the tested reference leads to.
	To *Table
}

// SecretTests returns the tests whose outcome a rename in another table can change.
func (c *Catalog) SecretTests() []SecretTest {
	var tests []SecretTest
	for _, table := range c.Tables {
		for _, f := range table.Fields {
			for _, test := range slices.Concat(f.SecretWhen...) {
				tested := table.Field(test.Column)
				if tested < 0 {
					continue
				}
				for _, link := range table.WholeLinks(tested) {
					tests = append(tests, SecretTest{
						Test: test, Table: table, Secret: f.Name, conditions: f.SecretWhen, To: link.Target,
					})
				}
			}
		}
	}
	return tests
}

// IsUncoveredBy reports whether a value that is secret by this test could be plain once a row has another key.
func (t SecretTest) IsUncoveredBy(before, after *entity.Row) bool {
	// Nothing is known of the referring rows but where they lead.
	cellOf := func(column string) entity.Cell {
		if t.Table.Field(column) == t.Table.Field(t.Column) {
			return entity.Cell{To: after}
		}
		return entity.Cell{Value: entity.Absent()}
	}
	keepsSecret := func(other entity.Condition) bool { return other.Judge(cellOf) == entity.Holds }
	return t.isMetBy(before) && !t.isMetBy(after) && !slices.ContainsFunc(t.conditions, keepsSecret)
}

func (t SecretTest) isMetBy(to *entity.Row) bool {
	return entity.Condition{t.Test}.Judge(func(string) entity.Cell { return entity.Cell{To: to} }) == entity.Holds
}
