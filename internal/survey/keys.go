package survey

import (
	"fmt"
	"regexp"
	"slices"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

var (
	mainName = regexp.MustCompile(`^(name|code|slug|acronym|title)$`)
	// readableID matches an id that somebody chose, such as mail.host, and none that is made at random.
	readableID   = regexp.MustCompile(`^\pL[\pL_.:/ -]*\d{0,4}[\pL_.:/ -]*$`)
	settingsName = regexp.MustCompile(`(config|configuration|settings|options|preferences)$`)
)

// naming is how a table's rows are told apart.
type naming struct {
	// A table has a key or a list.
	key       []*schema.Column
	list      *schema.Column
	keyReason string
	// filled is set where only the rows that have a value in this column can be told apart.
	filled *schema.Column
}

// chooseKeys names the rows of each kept table, or leaves the table out. It reports whether none was left out.
func (d *drafter) chooseKeys() (isSettled bool) {
	isSettled = true
	for _, table := range d.kept {
		if table.leftOutReason = d.needsLeftOut(table); table.leftOutReason == "" {
			table.naming, table.leftOutReason = d.chooseKey(table)
		}
		isSettled = isSettled && table.leftOutReason == ""
	}
	// Whether a type can be tested is known only once every table has its key.
	for _, table := range d.kept {
		for _, l := range table.owners {
			if !isSettled || l.typeColumn == nil {
				continue
			}
			if forms, _ := d.usableForms(table, table.idsOf(l.columns[0])); forms == nil {
				table.leftOutReason = "its rows are attached to others by " + l.columns[0].Name + ", of unknown tables"
				isSettled = false
			}
		}
	}
	return isSettled
}

// needsLeftOut says why no row of a table could be created, or returns nothing. It notes which table is lacking.
func (d *drafter) needsLeftOut(table *tableDraft) string {
	for _, column := range table.Columns {
		isRequired := !column.Optional() || (!column.Nullable && slices.Contains(table.PrimaryKey, column))
		if to := d.targetLeftOut(table, column); to != nil && isRequired {
			table.lacks = to
			return fmt.Sprintf("its required column %s refers to %s, which is left out", column.Name, to.Label())
		}
	}
	for _, l := range table.seen.links {
		if l.required && l.to == nil && !table.asked && d.sampleOf(table.Table).rows == 0 {
			return fmt.Sprintf("it has no rows to show which tables %s refers to", l.columns[0].Name)
		}
	}
	return ""
}

// chooseKey returns the likeliest way to tell a table's rows apart that holds in its data, or why there is none.
func (d *drafter) chooseKey(table *tableDraft) (found naming, whyNot string) {
	rows := d.liveRows(table)
	search := keySearch{drafter: d, table: table, rows: rows}
	indexed, doubtful := d.indexedKeys(table)
	if key := search.firstUnique(indexed); key != nil {
		if order := d.placeIn(table, rows, key); order != nil {
			return naming{list: order, keyReason: "guess: it is unique within the owner, and reads like a place"}, ""
		}
		return naming{key: key, keyReason: "a unique index"}, ""
	}
	if order, reason := d.plainlyAList(table, rows); order != nil {
		return naming{list: order, keyReason: "guess: " + reason}, ""
	}
	if key := search.firstUnique(d.likelyKeys(table, rows)); key != nil {
		return naming{key: key, keyReason: uniqueInData(rows)}, ""
	}
	uuid := d.uuidColumn(table, rows)
	if key := search.firstUnique(d.namesWith(table, rows, uuid)); key != nil {
		return naming{key: key, keyReason: "guess: names repeat, and only " + uuid.Name + " tells those rows apart"}, ""
	}
	if order := d.listOrder(table, rows); order != nil {
		return naming{list: order, keyReason: "guess: nothing but their order tells an owner's rows apart"}, ""
	}
	if uuid != nil {
		return byUUID(rows, uuid), ""
	}
	if key := search.firstUnique(d.widenedKeys(table, rows)); key != nil {
		return naming{key: key, keyReason: "guess: names repeat, and these columns make them unique"}, ""
	}
	if key := search.firstUnique(doubtful); key != nil {
		return naming{key: key, keyReason: "guess: a unique index, which lets NULL repeat"}, ""
	}
	if id := ownID(table.Table); id != nil && rows.rows == 1 && settingsName.MatchString(snakeCase(table.Name)) {
		return naming{key: []*schema.Column{id}, keyReason: "guess: it has one row, of settings"}, ""
	}
	if id := ownID(table.Table); id != nil && !table.isSecret(id) && readLikeNames(rows.texts(id)) {
		return naming{key: []*schema.Column{id}, keyReason: "guess: its ids read like names"}, ""
	}
	if key := search.firstUnique(requiredTextKeys(table, rows)); key != nil {
		return naming{key: key, keyReason: uniqueInData(rows) + "; no column is plainly a name"}, ""
	}
	if search.example != "" {
		return naming{}, "no likely key is unique in its data, as with " + search.example
	}
	return naming{}, d.whyNoKey(table, slices.Concat(indexed, doubtful))
}

func (d *drafter) whyNoKey(table *tableDraft, indexed [][]*schema.Column) string {
	for _, column := range append(slices.Concat(indexed...), nameColumns(table.Table)...) {
		if table.isSecret(column) {
			return "its likeliest key has " + column.Name + ", which seems to hold secrets"
		}
	}
	for _, column := range slices.Concat(indexed...) {
		if !looksLikeID(table.Table, column) && !d.usableInKey(table, column) {
			return "its unique index has " + column.Name + ", which cannot be in a key"
		}
	}
	return "it has no unique index but on ids, no column like a name, and no owner"
}

func readLikeNames(ids []string) bool { return len(ids) > 0 && every(ids, readableID.MatchString) }

func uniqueInData(rows *sample) string {
	switch {
	case rows.rows == 0:
		return "guess: it reads like a key, and there are no rows to test it on"
	case rows.whole:
		return "guess: it is unique in " + entity.Count(rows.rows, "row", "rows")
	default:
		return "guess: it is unique in all rows"
	}
}

func byUUID(rows *sample, uuid *schema.Column) naming {
	found := naming{key: []*schema.Column{uuid}, keyReason: "guess: its rows have no unique names"}
	if rows.filled(uuid) < rows.rows || !rows.whole {
		found.filled = uuid
	}
	return found
}

// keySearch tests keys on the rows of one table.
type keySearch struct {
	*drafter
	table *tableDraft
	rows  *sample
	// example shows how the first key that was tested repeats.
	example string
}

// firstUnique returns the first usable key that no two rows share, or nil. An index is tested too, since
// even a unique one lets NULLs repeat.
func (s *keySearch) firstUnique(keys [][]*schema.Column) []*schema.Column {
	for _, key := range keys {
		if !s.usableAsKey(s.table, key) {
			continue
		}
		// The sample spares the database most keys. Most binary columns are not in it.
		isSampled := every(key, func(column *schema.Column) bool { return s.rows.values[column] != nil })
		if s.example != "" && isSampled && s.rows.repeats(key) > 0 {
			continue
		}
		example := s.exampleOfRepeat(s.table, key)
		if example == "" {
			return key
		}
		if s.example == "" {
			s.example = example
		}
	}
	return nil
}

// exampleOfRepeat asks the database, which knows all rows and its own collation. It returns nothing for a unique key.
func (d *drafter) exampleOfRepeat(table *tableDraft, key []*schema.Column) string {
	name := yamlList(key)
	if example, isKnown := table.repeats[name]; isKnown || d.err != nil {
		return example
	}
	var repeats []string
	repeats, d.err = repeatedValues(d.ctx, d.tx, table.liveQuery(key))
	table.repeats[name] = examplesOf(repeats[:min(len(repeats), 1)])
	return table.repeats[name]
}

// liveQuery reads columns of the rows that are not soft-deleted.
func (t *tableDraft) liveQuery(columns []*schema.Column) dialect.Query {
	query := dialect.Query{Table: t.Table, Columns: columns}
	if live := t.seen.live; live != nil {
		query.Filters = []dialect.Filter{{Column: live.column, Values: t.seen.liveValues}}
	}
	return query
}

// usableAsKey reports whether columns would mean the same in every environment, and may be shown.
func (d *drafter) usableAsKey(table *tableDraft, columns []*schema.Column) bool {
	return len(columns) > 0 && every(columns, func(column *schema.Column) bool { return d.usableInKey(table, column) })
}

func (d *drafter) usableInKey(table *tableDraft, column *schema.Column) bool {
	isUnreadable := column.Computed || column.Uncarried || column.Concealed != "" || isStrictJSON(column)
	if isUnreadable || looksAudit(column) || looksSecret(table.Table, column) || table.isSecret(column) {
		return false
	}
	l := table.linkOf(column)
	if l == nil {
		isID := table.idsOf(column) != nil || (looksLikeID(table.Table, column) && !isUUIDColumn(column))
		return !isID && !slices.Contains(table.seen.tree, column)
	}
	// A reference joins a key with all of its columns.
	for _, part := range l.columns {
		if d.targetLeftOut(table, part) != nil || d.leadsToUnkept(table, part) || looksAudit(part) {
			return false
		}
	}
	// A key may lead up a tree, but not round in any other circle.
	isCircular := slices.ContainsFunc(l.to, func(to *schema.Table) bool { return d.isNamedThrough(to, table.Table) })
	return !isCircular || column == d.parentColumn(table.Table)
}
