package catalog

import (
	"transport/internal/entity"
	"transport/internal/schema"
)

// OfShapes returns a catalog for rows that are in no database, such as a bundle's. Each of its columns holds
// any value of its type. Rows can be matched under it, and not written.
func OfShapes(name string, shapes []*entity.Table) *Catalog {
	c := &Catalog{Name: name}
	for _, shape := range shapes {
		table := &Table{Table: shape, Schema: &schema.Table{Name: withoutSchema(shape.Name)}, OwnWhere: shape.Where}
		table.Schema.InDefaultSchema = table.Schema.Name == shape.Name
		table.Identity, table.KeyColumns = shape.Key, shape.Key
		for _, f := range shape.Fields {
			column := &schema.Column{Name: f.Name, Type: f.Type, Nullable: true, AcceptsAnyType: true}
			table.Stored = append(table.Stored, column)
		}
		table.Schema.Columns = table.Stored
		if table.OrderColumn = shape.Field(shape.ListOrder); table.OrderColumn < 0 {
			table.OrderColumn = len(shape.Fields)
		}
		c.Tables = append(c.Tables, table)
	}
	for _, table := range c.Tables {
		for _, field := range table.RefFields {
			table.Links = append(table.Links, Link{Target: c.Tables[table.Fields[field].To.Index], Own: []int{field}})
		}
	}
	return c
}
