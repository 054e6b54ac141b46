package survey

import (
	"regexp"
	"slices"

	"transport/internal/entity"
	"transport/internal/schema"
)

var uuidName = regexp.MustCompile(`^(uuid|guid|uid)$`)

func isUUIDColumn(column *schema.Column) bool { return nameIs(column, uuidName) && !column.Identity }

// holdsUUIDs reports whether each value that a column has is a UUID, as text or as its bytes.
func holdsUUIDs(rows *sample, column *schema.Column) bool {
	const bytesOfUUID = 16
	if !holdsText(column) && column.Type != entity.TypeBinary {
		return column.Type == entity.TypeUUID
	}
	return every(rows.values[column], func(value entity.Value) bool {
		if value.Kind() == entity.KindBytes {
			return len(value.Data()) == bytesOfUUID
		}
		return isBlank(value) || isUUID(value.String())
	})
}

// uuidColumn returns a column that gives rows a UUID of their own beside their id, or nil. Some may lack one.
func (d *drafter) uuidColumn(table *tableDraft, rows *sample) *schema.Column {
	column := firstNamed(table.Table, uuidName, func(column *schema.Column) bool {
		return holdsUUIDs(rows, column) && table.linkOf(column) == nil && d.usableInKey(table, column)
	})
	if column == nil || d.err != nil || (rows.rows > 0 && rows.filled(column) == 0) {
		return nil
	}
	var repeats []string
	if repeats, d.err = repeatedFilledValues(d.ctx, d.tx, table.liveQuery([]*schema.Column{column})); repeats != nil {
		return nil
	}
	return column
}

// guessIdentity returns a column that is not the whole key, or nil, and the reason for it.
func (d *drafter) guessIdentity(table *tableDraft) (identity *schema.Column, reason string) {
	if name := d.referredName(table); name != nil && d.reasonToIgnore(table, name) == "" {
		return name, "other rows refer to it, and it would not travel otherwise"
	}
	uuid := d.uuidColumn(table, d.liveRows(table))
	if uuid == nil || slices.Equal(table.key, []*schema.Column{uuid}) || d.reasonToIgnore(table, uuid) != "" {
		return nil, ""
	}
	return uuid, "no two rows share it, so it may outlast a rename"
}

// guessLabel returns what people can read beside a key that is only a UUID, or nil.
func (d *drafter) guessLabel(table *tableDraft) *schema.Column {
	if len(table.key) != 1 || !isUUIDColumn(table.key[0]) {
		return nil
	}
	rows := d.liveRows(table)
	candidates := filledNames(table, rows)
	if prose := firstNamed(table.Table, proseName, holdsText); prose != nil {
		// A description says more than a column such as event_name, whose name only ends like one.
		at := slices.IndexFunc(candidates, func(c *schema.Column) bool { return nameRank(c) == len(nameLike)-1 })
		if at < 0 {
			at = len(candidates)
		}
		candidates = slices.Insert(candidates, at, prose)
	}
	for _, column := range candidates {
		if d.usableInKey(table, column) && !d.staysHome(table, column) && d.reasonToIgnore(table, column) == "" {
			return column
		}
	}
	return nil
}
