// Package catalog says which tables move and how their rows are identified. A
// [File] is what the user wrote; a [Catalog] is that checked against a database.
//
// Each word of a catalog, such as key or secret, goes through three steps:
//
//  1. It is read in words.go, into a tableSpec. Only its form is checked there.
//  2. It is checked against the database by one of the passes that bind.go lists.
//     What a pass can find wrong is worded in problems.go.
//  3. That pass stores it in a [Table], which is in table.go. A word that must travel
//     with a bundle is stored in the [entity.Table] or [entity.Field] instead.
package catalog
