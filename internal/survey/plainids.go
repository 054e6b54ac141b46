package survey

import (
	"regexp"
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/schema"
)

var (
	// selfName matches the stems of references to another row of the same table.
	selfName = regexp.MustCompile(`^(parent|previous|prev|next|root|master)$`)
	// weakAffix and roleAffix match what stands beside a table's name in id_site, site_ref or default_site.
	// They are no sign of an id unless the values bear that out.
	weakAffix = regexp.MustCompile(`^(id|ref)_|_ref$`)
	roleAffix = regexp.MustCompile(`^(default|primary|secondary|backup|fallback|main|home|parent|` +
		`source|target|from|to)_`)
	// personName matches the stems of references to an account.
	personName = regexp.MustCompile(`^(owner|author|creator|assignee|manager)$|_by$`)
	// addressName matches the numbers that protocols and operating systems call ids. They count as
	// references only where a table has that name.
	addressName = regexp.MustCompile(`(^|_)(access|unit|slave|vlan|vxlan|can|bus|process|thread|tax|engine)$`)
)

// plainIDs sees a column whose whole value is the id of one table's row.
func (o *observer) plainIDs(table *schema.Table, rows *sample, column *schema.Column) *hiddenIDs {
	stem, hasID := idStem(column.Name)
	if !mayHoldOneID(column) || namesManyIDs(column.Name) || (hasID && stem == "") {
		return nil
	}
	if !hasID && !holdsWholeNumbers(column) {
		return nil
	}
	values, empty := idsAndEmpty(rows, column)
	if idColumn(table) == column && len(values) == 0 {
		return nil
	}
	found := form{}
	if hasID {
		found.to = o.likeliest(o.targetsFor(table, column, stem, o.names.endingOf(stem, table)), values)
	} else {
		name := weakAffix.ReplaceAllString(snakeCase(column.Name), "")
		named := o.names.exactly(name, table)
		role := roleAffix.FindString(name)
		hasRole := role != "" && named == nil
		if hasRole {
			named = o.names.exactly(name[len(role):], table)
		}
		found.to = o.borneOut(o.targetsFor(table, column, name, named), values)
		// A target_level or a ref_level may well be a plain number.
		found.isDoubtful = hasRole || strings.HasPrefix(snakeCase(column.Name), "ref_")
	}
	if found.to != nil && !holdsWholeNumbers(column) && len(values) > 0 && !o.canRead(found.to) {
		// Only the other table's rows could tell such text from another system's name.
		return nil
	}
	evidence := "by name, and no row says otherwise"
	if found.to == nil {
		isOwnID := idColumn(table) == column
		// A name that only ends in the letters id, over values such as a switch has, is no sign of anything.
		isFlag := !strings.HasSuffix(snakeCase(column.Name), "_id") && empty == "0" && every(values, isOne)
		// In volts_pk those letters mean a peak.
		isPeak := strings.HasSuffix(snakeCase(column.Name), "_pk")
		if !hasID || isOwnID || isFlag || isPeak || addressName.MatchString(stem) {
			return nil
		}
		if holdsWholeNumbers(column) || every(values, isUUID) {
			found, evidence = o.byValues(values), "by its values"
		}
		// Text under such a name is mostly another system's name for the row.
		if found.to == nil && !holdsWholeNumbers(column) {
			return nil
		}
	}
	if empty != "" && (found.to == nil || !o.lookUp(found.to, []string{empty}).all()) {
		found.empty = empty
	}
	return &hiddenIDs{kind: UndeclaredID, column: column, forms: []form{found}, evidence: evidence}
}

func isOne(text string) bool { return text == "1" }

func mayHoldOneID(column *schema.Column) bool {
	return holdsWholeNumbers(column) || column.Type == entity.TypeUUID || (holdsText(column) && !isArray(column))
}

func namesManyIDs(name string) bool {
	_, hasID := idStem(name)
	return hasID && strings.HasSuffix(snakeCase(name), "ids")
}

// targetsFor returns those of the named tables that a column could refer to, and those that its role suggests.
func (o *observer) targetsFor(
	table *schema.Table, column *schema.Column, stem string, named []namedTable,
) []namedTable {
	// A column that is named just as its own table is the row's number in another system, not a reference.
	if slices.ContainsFunc(o.names.exactly(stem, table), func(to namedTable) bool { return to.Table == table }) {
		named = slices.DeleteFunc(named, func(to namedTable) bool { return to.Table == table })
	}
	if selfName.MatchString(stem) {
		named = append(named, namedTable{Table: table, plainly: stem == "parent"})
	}
	// A name such as next_step in workflow_step leaves out the table's prefix.
	role, rest, _ := strings.Cut(stem, "_")
	if selfName.MatchString(role) && rest != "" && strings.Contains(snakeCase(table.Name), "_"+rest) {
		named = append(named, namedTable{Table: table})
	}
	if personName.MatchString(stem) {
		for _, account := range o.names.exactly("user", table) {
			named = append(named, namedTable{Table: account.Table})
		}
	}
	return slices.DeleteFunc(named, func(to namedTable) bool {
		id := idColumn(to.Table)
		if id == nil || id == column {
			return true
		}
		// A table's own id is another's only if it has just that table's name, as where one extends the other.
		isBorrowed := slices.Contains(singulars(joined(to.Name)), joined(stem)) && len(o.inbound[table]) == 0 &&
			(!column.Identity || column.AcceptsAnyType)
		return (idColumn(table) == column && !isBorrowed) || (id.Type != column.Type && column.Type != entity.TypeAny)
	})
}

// idsAndEmpty returns the distinct values of a column, apart from the one that applications write for “none”.
// That is returned as YAML.
func idsAndEmpty(rows *sample, column *schema.Column) (ids []string, empty string) {
	for _, text := range rows.texts(column) {
		if text == "0" || text == "-1" {
			empty = text
		} else {
			ids = append(ids, text)
		}
	}
	isEmptyText := func(value entity.Value) bool { return !value.IsNull() && isBlank(value) }
	if slices.ContainsFunc(rows.values[column], isEmptyText) {
		empty = `""`
	}
	return ids, empty
}
