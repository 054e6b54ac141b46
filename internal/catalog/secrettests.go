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
					tests = append(tests, SecretTest{Test: test, Table: table, Secret: f.Name, To: link.Target})
				}
			}
		}
	}
	return tests
}

// IsMetBy reports whether a reference to a row would meet the test.
func (t SecretTest) IsMetBy(to *entity.Row) bool {
	return entity.Condition{t.Test}.Judge(func(string) entity.Cell { return entity.Cell{To: to} }) == entity.Holds
}
