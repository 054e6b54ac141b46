package survey

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"transport/internal/schema"
)

var (
	leftName  = regexp.MustCompile(`^((tree|mptt|ns)_)?(lft|left|nleft)$`)
	rightName = regexp.MustCompile(`^((tree|mptt|ns)_)?(rgt|rght|right|nright)$`)
	// treeName matches the other numbers that place a row in a tree.
	treeName     = regexp.MustCompile(`^((tree|mptt|ns)_)?(level|lvl|depth)$|^tree_(id|root)$|^(numchild|children)$`)
	depthName    = regexp.MustCompile(`level|lvl|depth`)
	ancestryName = regexp.MustCompile(`(^|_)(path|ancestry|ancestors|lineage|tree)$`)
	// counterName finds what a column counts.
	counterName = regexp.MustCompile(`^(?:(.+)_count|(?:num|count)_(.+))$`)
)

// treeColumns returns the columns that an application works out from the rows' places in a tree.
func (o *observer) treeColumns(table *schema.Table, rows *sample) []*schema.Column {
	left, right := firstNamed(table, leftName, holdsWholeNumbers), firstNamed(table, rightName, holdsWholeNumbers)
	parent := o.parentColumn(table)
	// A margin has a left and a right too, but is in no tree.
	isNestedSet := left != nil && right != nil && (parent != nil || snakeCase(left.Name) != "left")
	var found []*schema.Column
	for _, column := range table.Columns {
		if column.Computed || idColumn(table) == column || firstWithColumn(table.ForeignKeys, column) != nil {
			continue
		}
		isPosition := holdsWholeNumbers(column) && nameIs(column, treeName)
		switch {
		case isNestedSet && (column == left || column == right || isPosition),
			// An underscore is how applications mark a value as their own cache.
			isPosition && strings.HasPrefix(column.Name, "_"),
			isPosition && parent != nil && nameIs(column, depthName) && followsDepth(table, rows, parent, column),
			parent != nil && holdsText(column) && nameIs(column, ancestryName) && listsParents(rows, parent, column):
			found = append(found, column)
		}
	}
	return found
}

// parentColumn returns the reference by which a table's rows make a tree, or nil.
func (o *observer) parentColumn(table *schema.Table) *schema.Column {
	for _, fk := range o.referencesTo(table) {
		if fk.From == table && strings.Contains(joined(fk.Columns[0].Name), "parent") {
			return fk.Columns[0]
		}
	}
	return nil
}

// followsDepth reports whether there are children, and each has one more in a column than its parent.
func followsDepth(table *schema.Table, rows *sample, parent, column *schema.Column) bool {
	depths := map[string]int{}
	for row := range rows.rows {
		depths[rows.at(idColumn(table), row).String()], _ = strconv.Atoi(rows.at(column, row).String())
	}
	children := 0
	for row := range rows.rows {
		above, hasParent := depths[rows.at(parent, row).String()]
		if !hasParent || rows.at(parent, row).IsNull() {
			continue
		}
		if rows.at(column, row).String() != strconv.Itoa(above+1) {
			return false
		}
		children++
	}
	return children > 0
}

// listsParents reports whether there are children, and each has its parent's id in a path such as 1/4/9.
func listsParents(rows *sample, parent, column *schema.Column) bool {
	children := 0
	for row := range rows.rows {
		id := rows.at(parent, row).String()
		if id == "" || id == "0" {
			continue
		}
		if !slices.Contains(separator.Split(rows.at(column, row).String(), -1), id) {
			return false
		}
		children++
	}
	return children > 0
}

// countedBy returns the reference whose rows a column counts, or nil. Where there are too many to
// count, the name must do.
func (o *observer) countedBy(table *schema.Table, rows *sample, column *schema.Column) *schema.ForeignKey {
	if !holdsWholeNumbers(column) || column.Computed {
		return nil
	}
	parts := counterName.FindStringSubmatch(snakeCase(column.Name))
	isNotZero := func(text string) bool { return text != "0" }
	if parts == nil || !slices.ContainsFunc(rows.texts(column), isNotZero) {
		return nil
	}
	named := o.names.endingOf(parts[1]+parts[2], table)
	for _, fk := range o.referencesTo(table) {
		counted := o.sampleOf(fk.From)
		isNamed := slices.ContainsFunc(named, func(to namedTable) bool { return to.Table == fk.From })
		areTooMany := !counted.whole && counted.rows > 0
		if (counted.whole && countsAgree(rows, column, counted, fk)) || (areTooMany && isNamed) {
			return fk
		}
	}
	return nil
}

func countsAgree(rows *sample, column *schema.Column, counted *sample, fk *schema.ForeignKey) bool {
	counts := map[string]int{}
	for _, value := range counted.values[fk.Columns[0]] {
		counts[value.String()]++
	}
	for row := range rows.rows {
		count := rows.at(column, row)
		if !count.IsNull() && count.String() != strconv.Itoa(counts[rows.at(fk.ToColumns[0], row).String()]) {
			return false
		}
	}
	return true
}

// startingValues returns on_create for those of the ignored columns that a new row must have, or nothing.
func startingValues(ignored []*schema.Column) string {
	var entries []string
	for _, column := range ignored {
		switch {
		case column.Optional():
		case holdsWholeNumbers(column):
			entries = append(entries, yamlText(column.Name)+": 0")
		default:
			entries = append(entries, yamlText(column.Name)+`: ""`)
		}
	}
	if entries == nil {
		return ""
	}
	return "{" + strings.Join(entries, ", ") + "}"
}
