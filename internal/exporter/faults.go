package exporter

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/fault"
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

func nothingToExport() error {
	return fault.New(fault.NotFound,
		"There is nothing to export: the catalog's tables are empty. Check that this is the right database.")
}

func everythingExcluded() error {
	return fault.New(fault.NotFound,
		"There is nothing to export: all that is selected is excluded too. Select more, or exclude less.")
}

func otherEntities(added []*entity.Row, gone int) error {
	var difference string
	if len(added) > 0 {
		difference += " New: " + nameFirst(added, (*entity.Row).String) + "."
	}
	if gone > 0 {
		difference += " No longer in it: " + entity.Count(gone, "entity", "entities") + "."
	}
	return fault.New(fault.PlanStale, "Nothing was exported: the database has changed, and the bundle would hold "+
		"other entities than were listed.%s Check the list as it is now, and download again.", difference)
}

func overLimits(warning string) error {
	return fault.New(fault.TooLarge, "The bundle is large. %s", warning)
}

// nothingMatches offers the key that reads as the pattern does, or else any of its table's keys as an example.
func nothingMatches(unmatched Unmatched, rows []*entity.Row) string {
	cause := "Nothing matches “" + unmatched.Pattern + "”"
	if unmatched.Excludes {
		cause = "Nothing matches the exclusion “" + unmatched.Pattern + "”"
	}
	table := unmatched.table.Name
	if len(rows) == 0 {
		return fmt.Sprintf("%s: table %s is empty. Check that this is the right database.", cause, table)
	}
	for _, row := range rows {
		if key := row.Key(); strings.HasSuffix(unmatched.Pattern, ":"+key.Readable()) {
			return fmt.Sprintf("%s. The key that reads so on a page is typed “%s:%s”.", cause, table, key)
		}
	}
	return fmt.Sprintf("%s. A pattern covers a whole key, such as “%s”; * stands for any text.", cause, rows[0].Key())
}

// leftOutWarning travels in a header, so it is short and has no control characters.
func leftOutWarning(leftOut map[*entity.Row]bool) string {
	rows := slices.SortedFunc(maps.Keys(leftOut), entity.Compare)
	names := nameFirst(rows, func(row *entity.Row) string {
		return fmt.Sprintf("%.150s", entity.Visible(row.String()))
	})
	return fmt.Sprintf("The bundle refers to %s, which the target must already have: %s.",
		entity.Count(len(rows), "excluded entity", "excluded entities"), names)
}

// nameFirst names a few rows, and counts the rest.
func nameFirst(rows []*entity.Row, name func(*entity.Row) string) string {
	const maxNamed = 3
	var names []string
	for _, row := range rows[:min(len(rows), maxNamed)] {
		names = append(names, name(row))
	}
	// Twins have one name.
	names = slices.Compact(names)
	if len(rows) > maxNamed {
		return strings.Join(names, ", ") + " and " + entity.Number(len(rows)-maxNamed) + " more"
	}
	return strings.Join(names, ", ")
}
