package survey

import (
	"regexp"
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/embedded"
	"transport/internal/entity"
	"transport/internal/schema"
)

var pathFilter = regexp.MustCompile(`\[\s*\?[^\]]*\]`)

// findersOf takes a path with a filter for all that it could find, since its author has chosen among that.
func findersOf(paths, patterns []string) (finders []embedded.Finder) {
	for _, path := range paths {
		if finder, err := embedded.ByPath(pathFilter.ReplaceAllString(path, "[*]")); err == nil {
			finders = append(finders, finder)
		}
	}
	for _, pattern := range patterns {
		if finder, err := embedded.ByPattern(pattern); err == nil {
			finders = append(finders, finder)
		}
	}
	return finders
}

// covers reports whether the declared forms find all that another finds in some texts, however each is spelled.
func covers(declared []embedded.Finder, f form, texts []entity.Value) bool {
	// The one that the form lacks is empty, and so gives no finder.
	for _, wanted := range findersOf([]string{f.path}, []string{f.pattern}) {
		for _, text := range texts {
			if text.Kind() != entity.KindText {
				continue
			}
			// A path that finds something other than ids stops the export, and so needs no finding.
			ids, _ := wanted.Find(text.Data())
			for _, finder := range declared {
				covered, _ := finder.Find(text.Data())
				ids = slices.DeleteFunc(ids, func(id embedded.Found) bool { return slices.Contains(covered, id) })
			}
			if len(ids) > 0 {
				return false
			}
		}
	}
	return true
}

// rowsWithoutOwnForm returns the rows whose value in a field is copied although no form speaks of just such rows.
// A last form without a condition does not count, since it was written before any new setting was known.
func (a *auditor) rowsWithoutOwnForm(table *catalog.Table, rows *sample, field int) *sample {
	forms, column := table.Fields[field].Forms, table.Stored[field]
	if forms == nil {
		return rows
	}
	cells, values := a.cellsOf(table, rows), rows.with(column)
	return rows.only(func(row int) bool {
		mayApply := func(f entity.Form) bool { return f.When.Judge(cells.in(row)) != entity.Fails }
		findsID := func(finder embedded.Finder) bool {
			ids, _ := finder.Find([]byte(values.at(column, row).String()))
			return len(ids) > 0
		}
		for at, f := range forms.Embedded {
			if _, finder := table.EmbeddedForm(field, at); mayApply(f) && findsID(finder) {
				return false
			}
		}
		for at, f := range forms.Exempt {
			if mayApply(f) && findsID(table.ExemptForm(field, at)) {
				return false
			}
		}
		at := slices.IndexFunc(forms.Whole, mayApply)
		return len(forms.Whole) == 0 || (at >= 0 && len(forms.Whole[at].When) == 0)
	})
}

// auditCoverage looks for rows that none of a column's whole-column forms covers, since each stops an export.
func (a *auditor) auditCoverage(table *catalog.Table) {
	for field := range table.Fields {
		forms, column := table.Fields[field].Forms, table.Stored[field]
		if !forms.AreConditional() {
			continue
		}
		rows := a.exportedRows(table, nil)
		cells, values := a.cellsOf(table, rows), rows.with(column)
		uncovered := rows.only(func(row int) bool {
			fails := func(f entity.Form) bool { return f.When.Judge(cells.in(row)) == entity.Fails }
			return !forms.IsEmpty(values.at(column, row)) && every(forms.Whole, fails)
		})
		if uncovered.rows > 0 {
			a.add(UncoveredRows, table, column, adviseOnUncoveredRows(table.Name, column, uncovered.rows,
				a.describeRows(table, uncovered, forms.Whole[0].When[0].Column),
				a.formsForUncovered(table, uncovered.with(column), column)))
		}
	}
}

// describeRows says what some rows have in a tested column, or nothing if that is not safe to print.
func (a *auditor) describeRows(table *catalog.Table, rows *sample, tested string) string {
	var values distinct
	cells := a.cellsOf(table, rows)
	for row := range rows.rows {
		switch value := cells.in(row)(tested).Value; {
		case value.IsNull():
			values.add("null")
		case typeText.MatchString(value.String()):
			values.add(yamlValue(value.String()))
		}
	}
	if values.list == nil {
		return ""
	}
	slices.Sort(values.list)
	return tested + " is " + strings.Join(values.list[:min(len(values.list), mostExamples)], " or ")
}

// formsForUncovered returns advice on the forms that some rows need if they seem to hold ids, or else nothing.
func (a *auditor) formsForUncovered(table *catalog.Table, rows *sample, column *schema.Column) string {
	if found := a.typedIDs(table.Schema, rows, column); found != nil && found.forms != nil {
		return declareIDs(found, a.isListed)
	}
	if found := a.settingIDs(table.Schema, rows, column); found != nil {
		found.forms = append(found.forms, form{ordinary: true})
		return declareIDs(found, a.isListed)
	}
	return ""
}
