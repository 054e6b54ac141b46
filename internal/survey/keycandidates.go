package survey

import (
	"regexp"
	"slices"
	"strings"

	"transport/internal/schema"
)

// indexedKeys returns the unique indexes, the likeliest first. Those of nothing but optional values other
// than names are doubtful, since they are unique only while the rows are few.
func (d *drafter) indexedKeys(table *tableDraft) (keys, doubtful [][]*schema.Column) {
	for _, unique := range table.Uniques {
		key := slices.DeleteFunc(slices.Clone(unique.Columns), func(column *schema.Column) bool {
			return table.seen.live != nil && column == table.seen.live.column
		})
		isOptional := func(column *schema.Column) bool { return column.Nullable && !nameIs(column, mainName) }
		switch {
		case len(key) == 0 || slices.ContainsFunc(key, isUUIDColumn):
		case every(key, isOptional):
			doubtful = append(doubtful, key)
		case len(table.owners) > 1:
			keys = append(keys, union(table.ownerColumns(), key))
		case table.linkOf(key[0]) != nil && !table.linkOf(key[0]).required:
			// The index is silent about the rows without that reference, so keep those apart as well as can be.
			keys = append(keys, union(table.containerColumns(), key))
		default:
			keys = append(keys, key)
		}
	}
	slices.SortStableFunc(keys, func(a, b []*schema.Column) int { return table.indexRank(a) - table.indexRank(b) })
	return keys, doubtful
}

// indexRank is [keyRank] that also prefers a key within the owner, and avoids the order of a list.
func (t *tableDraft) indexRank(key []*schema.Column) int {
	rank := keyRank(key)
	if t.owners != nil && !slices.Contains(key, t.owners[0].columns[0]) {
		rank += 1000
	}
	for _, column := range key {
		if column.Nullable {
			rank += 10
		}
	}
	return rank
}

// keyRank is lower for a likelier key. It prefers one with a name in it, then a short one.
func keyRank(key []*schema.Column) int {
	bestName := len(nameLike)
	for _, column := range key {
		if rank := nameRank(column); rank >= 0 {
			bestName = min(bestName, rank)
		}
	}
	return 100*bestName + len(key)
}

func union(lists ...[]*schema.Column) []*schema.Column {
	var all []*schema.Column
	for _, column := range slices.Concat(lists...) {
		if !slices.Contains(all, column) {
			all = append(all, column)
		}
	}
	return all
}

func (t *tableDraft) ownerColumns() (columns []*schema.Column) {
	for _, l := range t.owners {
		columns = append(columns, l.keyColumns()...)
	}
	return columns
}

// containerColumns returns the references to a site or the like, within which names are mostly unique.
func (t *tableDraft) containerColumns() (columns []*schema.Column) {
	for _, l := range t.seen.links {
		if l.typeColumn == nil && l.required && isToContainer(l) {
			columns = append(columns, l.columns...)
		}
	}
	return columns
}

// nameColumns returns the columns that read like a name, the likeliest first.
func nameColumns(table *schema.Table) []*schema.Column {
	names := slices.DeleteFunc(slices.Clone(table.Columns), func(column *schema.Column) bool {
		return nameRank(column) < 0 || firstWithColumn(table.ForeignKeys, column) != nil
	})
	slices.SortStableFunc(names, func(a, b *schema.Column) int { return nameRank(a) - nameRank(b) })
	return names
}

// filledNames is [nameColumns] without those that most rows leave empty.
func filledNames(table *tableDraft, rows *sample) []*schema.Column {
	return slices.DeleteFunc(nameColumns(table.Table), func(column *schema.Column) bool {
		return 2*rows.filled(column) < rows.rows
	})
}

// plainNames returns the key that a table of types would get: its likeliest unique texts, or else its name.
func plainNames(table *schema.Table) []*schema.Column {
	var best []*schema.Column
	for _, unique := range table.Uniques {
		isPlain := every(unique.Columns, func(column *schema.Column) bool {
			return holdsText(column) && firstWithColumn(table.ForeignKeys, column) == nil && !looksSecret(table, column)
		})
		if isPlain && (best == nil || keyRank(unique.Columns) < keyRank(best)) {
			best = unique.Columns
		}
	}
	if names := nameColumns(table); best == nil && len(names) > 0 {
		return names[:1]
	}
	return best
}

// likelyKeys returns keys that need no index, the likeliest first: a name within the owner, within a container
// or alone, or within one other reference, and the references of a link table.
func (d *drafter) likelyKeys(table *tableDraft, rows *sample) (keys [][]*schema.Column) {
	within := union(table.ownerColumns())
	if within == nil {
		within = table.containerColumns()
	}
	if parent := d.parentColumn(table.Table); parent != nil && table.owners == nil {
		within = union(within, []*schema.Column{parent})
	}
	var required []*schema.Column
	others := [][]*schema.Column{nil}
	for _, l := range table.seen.links {
		if l.required {
			required = append(required, l.keyColumns()...)
		}
		if !slices.Contains(table.owners, l) && !slices.Contains(l.to, table.Table) {
			others = append(others, l.keyColumns())
		}
	}
	value := firstNamed(table.Table, settingValueName, holdsText)
	for _, name := range filledNames(table, rows) {
		named := []*schema.Column{name}
		if strings.HasSuffix(snakeCase(name.Name), "tag") && value != nil && table.owners != nil {
			// Unlike a setting, a tag can be given twice with different values.
			keys = append(keys, union(within, named, []*schema.Column{value}))
		}
		for _, other := range others {
			keys = append(keys, union(within, other, named))
		}
	}
	required = union(within, required)
	if len(required) > len(within) && (table.owners != nil || len(required) > 1) {
		keys = append(keys, required)
	}
	return keys
}

// namesWith returns keys of a name and a UUID, for rows that people know by a name which few of them share.
func (d *drafter) namesWith(table *tableDraft, rows *sample, uuid *schema.Column) (keys [][]*schema.Column) {
	if uuid == nil {
		return nil
	}
	names := filledNames(table, rows)
	keyOf := func(name *schema.Column) []*schema.Column { return union(table.ownerColumns(), []*schema.Column{name}) }
	repeats := map[*schema.Column]int{}
	for _, name := range names {
		repeats[name] = rows.repeats(keyOf(name))
	}
	slices.SortStableFunc(names, func(a, b *schema.Column) int { return repeats[a] - repeats[b] })
	for _, name := range names {
		if 20*repeats[name] <= rows.rows {
			keys = append(keys, append(keyOf(name), uuid))
		}
	}
	return keys
}

// widenedKeys adds to a name that repeats the references and short values that leave the fewest repeats.
func (d *drafter) widenedKeys(table *tableDraft, rows *sample) [][]*schema.Column {
	const mostAdded = 3
	names := filledNames(table, rows)
	if len(names) == 0 {
		return nil
	}
	key := union(table.ownerColumns(), table.containerColumns(), names[:1])
	for range mostAdded {
		best, fewest := key, rows.repeats(key)
		for _, column := range table.Columns {
			isPlace := table.linkOf(column) != nil || nameIs(column, placeName)
			if !isPlace || !d.usableInKey(table, column) {
				continue
			}
			wider := union(key, []*schema.Column{column})
			if repeats := rows.repeats(wider); repeats < fewest {
				best, fewest = wider, repeats
			}
		}
		key = best
	}
	return [][]*schema.Column{key}
}

// looseName matches the columns that may name a row where none of [nameLike] does, as varname and caption may.
var looseName = regexp.MustCompile(`(name|caption|title|label|heading|alias|identifier|handle|symbol|keyword)$`)

// requiredTextKeys is the last resort: keys of a short text that every row must have. It takes two of three
// signs: the user has asked for the table, it has rows to test the key on, and the column reads like a name.
func requiredTextKeys(table *tableDraft, rows *sample) [][]*schema.Column {
	const longestName = 255
	isShort := func(text string) bool { return len(text) <= longestName && !strings.Contains(text, "\n") }
	within := union(table.ownerColumns(), table.containerColumns())
	var named, others [][]*schema.Column
	for _, column := range table.Columns {
		isRequiredText := holdsText(column) && !isArray(column) && !column.Nullable && table.linkOf(column) == nil
		if !isRequiredText || rows.filled(column) < rows.rows || !every(rows.texts(column), isShort) {
			continue
		}
		key := union(within, []*schema.Column{column})
		isContent := nameIs(column, proseName) || nameIs(column, settingValueName) || nameIs(column, settingTypeName)
		switch {
		case nameIs(column, looseName) && (table.asked || rows.rows > 0):
			named = append(named, key)
		case table.asked && rows.rows > 0 && !isContent && column != ownID(table.Table):
			others = append(others, key)
		}
	}
	return append(named, others...)
}

// placeName matches the values, other than references, that tell rows of one name apart.
var placeName = regexp.MustCompile(`(^|_)(type|kind|version|position|slot|side|face|index|number|port|locale)$`)
