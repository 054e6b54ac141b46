package folder

import (
	"fmt"

	"transport/internal/entity"
	"transport/internal/fault"
)

const startAfresh = "Export into another folder, or start afresh: delete " + outlineFile + " in this one and " +
	"export again, which replaces or removes every file that an export wrote."

func errOtherExport(dir, what, there, here string) error {
	return fault.New(fault.Usage, "Nothing was written: %s holds an export with the %s %s, and this one has %s. %s",
		dir, what, entity.Visible(there), entity.Visible(here), startAfresh)
}

func errUnreadableOutline(dir string, report *problems) error {
	return fault.New(fault.Usage, "Nothing was written: what %s holds cannot be told, since it has %s\n%s",
		dir, report, startAfresh)
}

func errUnfitContent(table *entity.Table) error {
	return fault.New(fault.BadBundle, "Nothing was written: the export's table %s has a path, a pattern or a column "+
		"that this Transport cannot use. Use the same release here as on the server.", entity.Visible(table.Name))
}

func errInTheWay(dir string, report *problems) error {
	return fault.New(fault.Usage, "Nothing was written, since an export changes only the files that it wrote. "+
		"The folder %s has %s", dir, report)
}

func (p *problems) inTheWay() {
	p.add(0, "The export needs this name. Rename or remove what has it.")
}

func (p *problems) otherVersion(row *entity.Row) {
	p.add(0, "It was made or renamed by hand, and has another version of %s. Remove it to take the source's.", row)
}

func warnOfFilesByHand(paths []string) string {
	return fmt.Sprintf("The folder also has %s that no export wrote, and that an import will read: %s%s.",
		entity.Count(len(paths), "file", "files"), entity.Visible(paths[0]), andOthers(len(paths)-1))
}

func andOthers(count int) string {
	if count == 0 {
		return ""
	}
	return " and " + entity.Count(count, "other", "others")
}

func warnOfSize(overLimit error) string {
	return "An import of the folder with the default limits will refuse it. " + overLimit.Error()
}
