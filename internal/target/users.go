package target

import (
	"cmp"
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// Users are the rows that refer to some others, other than as their owner.
type Users struct {
	// Rows are linked as far as their keys. A row is there once for each of its references.
	Rows []*entity.Row
	// Counted are those that were not read, in the order of their tables' names.
	Counted []CountedUsers
}

// CountedUsers is the number of rows that refer to some others by one foreign key.
type CountedUsers struct {
	Table   string
	Columns []string
	Rows    int
	Why     WhyCounted
}

// WhyCounted says why users were not read.
type WhyCounted int

// The reasons for counting users.
const (
	// OutsideCatalog is said of the rows of a table that the catalog lacks.
	OutsideCatalog WhyCounted = iota
	// IgnoredReference is said of rows that refer by a column which the catalog ignores.
	IgnoredReference
	// TooMany is said of more rows than were asked for.
	TooMany
	// HiddenRows is said of rows that are no configuration under the catalog's where.
	HiddenRows
)

// Users finds what refers to any of rows. It reads at most maxRead rows for one foreign key, or else none.
func (r *Reader) Users(ctx context.Context, rows []*entity.Row, maxRead int) (Users, error) {
	uses, err := r.Uses(ctx, rows)
	if err != nil {
		return Users{}, err
	}
	// The foreign keys are followed in a fixed order, since that decides where a loop is cut.
	var foreignKeys []*schema.ForeignKey
	referredBy := map[*schema.ForeignKey][]*entity.Row{}
	userCounts := map[*schema.ForeignKey]int{}
	for _, row := range rows {
		for _, use := range uses[row] {
			if referredBy[use.ForeignKey] == nil {
				foreignKeys = append(foreignKeys, use.ForeignKey)
			}
			referredBy[use.ForeignKey] = append(referredBy[use.ForeignKey], row)
			userCounts[use.ForeignKey] += use.Count
		}
	}
	var users Users
	for _, fk := range foreignKeys {
		table, field := r.fieldOf(fk)
		counted := CountedUsers{Table: fk.From.Label(), Columns: schema.Names(fk.Columns), Rows: userCounts[fk]}
		switch {
		case table == nil:
			counted.Why = OutsideCatalog
		case field < 0:
			counted.Why = IgnoredReference
		case table.IsOwned() && field == table.Owners[0] && !table.MayHide():
			continue
		case counted.Rows > maxRead && table.IsOwned() && field == table.Owners[0]:
			continue
		case counted.Rows > maxRead:
			counted.Why = TooMany
		default:
			found, err := r.readReferring(ctx, table, field, fk, referredBy[fk])
			if err != nil {
				return Users{}, err
			}
			shown := withoutHidden(found)
			counted.Why, counted.Rows = HiddenRows, len(found)-len(shown)
			isPart := func(row *entity.Row) bool { return row.OwnerField() == field }
			users.Rows = append(users.Rows, slices.DeleteFunc(shown, isPart)...)
			if counted.Rows == 0 {
				continue
			}
		}
		users.Counted = append(users.Counted, counted)
	}
	slices.SortStableFunc(users.Counted, func(a, b CountedUsers) int { return cmp.Compare(a.Table, b.Table) })
	return users, nil
}

// readReferring returns the rows of a table whose link leads to one of referred. It compares the stored
// values, and so also finds a reference that got a stub because it closes a loop or fits several rows.
func (r *Reader) readReferring(
	ctx context.Context, table *catalog.Table, field int, fk *schema.ForeignKey, referred []*entity.Row,
) ([]*entity.Row, error) {
	var rows []*entity.Row
	if table.Fields[field].Forms != nil {
		err := r.eachUserByForms(ctx, fk, referred, func(user *entity.Row, _ string) { rows = append(rows, user) })
		return rows, err
	}
	link := table.Link(field)
	index := referenceIndex{columns: link.ToColumns}
	wanted := map[string]bool{}
	for _, row := range referred {
		text, _ := index.comparableText(row.Values, link.Referred)
		wanted[string(text)] = true
	}
	candidates, err := r.read(ctx, table, referringTo(link.ForeignKey, referred, link.Referred)...)
	if err != nil {
		return nil, err
	}
	for _, row := range candidates {
		if text, null := index.comparableText(row.Values, link.Own); !null && wanted[string(text)] {
			rows = append(rows, row)
		}
	}
	return rows, r.linkKeys(ctx, rows)
}

// readLinked returns at least the rows that pass the filters, with all of their references linked.
func (r *Reader) readLinked(
	ctx context.Context, table *catalog.Table, filters []dialect.Filter,
) ([]*entity.Row, error) {
	rows, err := r.read(ctx, table, filters...)
	if err != nil {
		return nil, err
	}
	if err := r.linkKeys(ctx, rows); err != nil {
		return nil, err
	}
	return rows, r.LinkAll(ctx, rows)
}

// LinkedRows is [Reader.Rows] with the key of every row linked.
func (r *Reader) LinkedRows(ctx context.Context, table *catalog.Table) ([]*entity.Row, error) {
	err := r.linkKeys(ctx, r.Rows(table))
	return r.Rows(table), err
}

// LinkAll links every reference of rows whose keys are linked, without reading what they own.
func (r *Reader) LinkAll(ctx context.Context, rows []*entity.Row) error {
	return r.linkOthers(ctx, rows)
}

// fieldOf returns the table that has a foreign key, or nil if the catalog lacks it. The field is -1 if
// the foreign key is none of the references that travel.
func (r *Reader) fieldOf(fk *schema.ForeignKey) (*catalog.Table, int) {
	if table, field := r.catalog.FormsBehind(fk); table != nil {
		return table, field
	}
	for _, table := range r.catalog.Tables {
		if table.Schema != fk.From {
			continue
		}
		for ref, link := range table.Links {
			if link.To == fk.To && slices.Equal(link.Columns, fk.Columns) {
				return table, table.RefFields[ref]
			}
		}
		return table, -1
	}
	return nil, -1
}
