package exporter

import (
	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/schema"
	"transport/internal/target"
)

func unclearSelection() error {
	return fault.New(fault.Usage, "Choose what to export: either everything, or a selection.")
}

func passphraseWithoutEncryption() error {
	return fault.New(fault.Usage, "An unencrypted bundle has no passphrase. Leave out one of the two.")
}

func secretsNeedEncryption() error {
	return fault.New(fault.Usage,
		"Secrets travel only in an encrypted bundle. Give a passphrase, or leave the secrets out.")
}

func unreadablePattern(pattern string, why error) error {
	return fault.New(fault.Usage, "The selection “%s” cannot be read: %v.", pattern, why)
}

func nothingToExport() error {
	return fault.New(fault.NotFound,
		"There is nothing to export: the catalog's tables are empty. Check that this is the right database.")
}

// nothingMatches offers the key of one of the table's rows as an example, if it has any.
func nothingMatches(pattern string, table *catalog.Table, rows []*entity.Row) error {
	if len(rows) == 0 {
		return fault.New(fault.NotFound,
			"Nothing matches “%s”: table %s is empty. Check that this is the right database.",
			pattern, table.Name)
	}
	return fault.New(fault.NotFound,
		"Nothing matches “%s”. A pattern covers a whole key, such as “%s”; * stands for any text.",
		pattern, rows[0].Key())
}

// brokenReference describes a row that refers to a stub, which stands for a row that cannot be found.
func (f *Found) brokenReference(row, stub *entity.Row) error {
	return fault.New(fault.Usage,
		"%s (%s) has a reference to %s that leads to %s. "+
			"Repair the reference, or leave the entity out of the selection.",
		row, f.catalog.Of(row).Locate(row), stub.Table.Name, f.reader.Why(stub))
}

func halfReference(table *catalog.Table, row *entity.Row, column *schema.Column) error {
	return fault.New(fault.Usage,
		"%s (%s) has a value in %s while the rest of that reference is NULL, "+
			"and a bundle cannot carry half a reference. Complete it or clear it.",
		row, table.Locate(row), column.Name)
}

func sharedKey(table *catalog.Table, twins []*entity.Row) error {
	return fault.New(fault.Usage,
		"%s Rename or remove all but one, or give the table a longer key in the catalog.",
		target.DescribeTwins(table, twins))
}
