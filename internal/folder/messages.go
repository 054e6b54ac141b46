package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/yamlfile"
)

// No message quotes a value, since any may be a secret that was typed in the wrong place.

// These are about the whole folder.

func errMistakes(dir string, report *problems) error {
	return fault.New(fault.BadBundle, "The folder %s has %s", dir, report)
}

func errNoOutline(dir string) error {
	return fault.New(fault.Usage, "The bundle %s cannot be used: it is a directory, and has no %s. "+
		"Name a bundle, or a folder that `transport export --dir` wrote.", dir, outlineFile)
}

func errUnfinishedExport(dir string) error {
	return fault.New(fault.BadBundle, "An export into %s has not finished, so entities may be missing. "+
		"Export again, or restore the folder from Git and delete %s in it.", dir, stagingFolder)
}

func errFileTooLarge(path string, overLimit error) error {
	return fault.New(fault.TooLarge, "%s is too large. %v", entity.Visible(path), overLimit)
}

// fileError gives an error the whole path of its file, where the system has only a part.
func fileError(root *os.Root, path string, err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return &fs.PathError{Op: "use", Path: filepath.Join(root.Name(), path), Err: err}
}

// These are about a file.

func (p *problems) notAFile() {
	p.add(0, "It is a link or a device, which Transport does not follow. Put the file itself here, or remove it.")
}

func (p *problems) notAFolder() {
	p.add(0, "It is a link or a file, where a table's folder belongs. Put the folder itself here, or remove it.")
}

func (p *problems) folderForFile() {
	p.add(0, "It is a folder with the name of an entity's file. Rename it, or remove it.")
}

func (p *problems) outsideTableFolder(top string, isTable bool, folders []string) {
	if isTable {
		p.add(0, "An entity's file must be directly in %s. Move it there.", top)
		return
	}
	p.add(0, "%q is the folder of no table. %s Keep other YAML files beside %s, or in a folder whose name begins "+
		"with a dot.", top, yamlfile.Suggest(top, folders), outlineFile)
}

func (p *problems) misnamedFile() {
	p.add(0, "It looks like an entity's file, which is read only as TABLE/NAME.yaml. Rename it, or remove it.")
}

func (p *problems) notUTF8(line int) {
	p.add(line, "The text is not UTF-8. Save the file as UTF-8.")
}

func (p *problems) conflictMarker(line int) {
	p.add(line, "Git has marked a merge conflict here. Resolve it, and remove the markers.")
}

func (p *problems) controlCharacter(line int) {
	p.add(line, `There is a control character here. Remove it, or write it between double quotes, as in "\x1b".`)
}

func (p *problems) notYAML(line int, reason string) {
	p.add(line, "It is not valid YAML: %s. Indent with plain spaces (no tabs or no-break spaces), put one after "+
		"each name's colon, and quote text that holds a colon or begins with a sign.", reason)
}

func (p *problems) notOneDocument(cause error) {
	if errors.Is(cause, yamlfile.ErrEmpty) {
		p.add(0, "It is empty. Restore it, or remove it if the entity should go.")
		return
	}
	p.add(0, "It holds more than one YAML document. Give each entity a file of its own.")
}

func (p *problems) anchor(line int) {
	p.add(line, "YAML's anchors and aliases are not allowed. Write the value out, and quote text that begins with &.")
}

// These are about transport.yaml.

func (p *problems) outlineTooLong() {
	p.add(0, "It is longer than any that an export writes. Restore it from Git, or export again.")
}

func (p *problems) newerFormat(line, format int) {
	p.add(line, "The folder has format %d, and this Transport reads up to format %d. Upgrade Transport here.",
		format, Format)
}

func (p *problems) missingWord(line int, name string) {
	p.add(line, "%s is missing. Restore it from Git, or export again.", name)
}

func (p *problems) unfitTable(line int) {
	p.add(line, "This table's key, owner, columns and references do not fit together. "+
		"Restore it from Git, or export again.")
}

// These are about a row.

// likeName matches what may be quoted as a misspelt name.
var likeName = regexp.MustCompile(`^[\pL\pN_.+ -]{1,64}$`)

func (p *problems) unknownName(name, value *yaml.Node, what string, known []string) {
	// What has no value after it may be the rest of a secret, which a comma has cut off.
	hasValue := value.Kind != yaml.ScalarNode || value.Value != "" || value.Style != 0
	if !hasValue || !likeName.MatchString(name.Value) {
		p.add(name.Line, "This is no %s. %s", what, yamlfile.Suggest("", known))
		return
	}
	p.add(name.Line, "%q is no %s. %s", name.Value, what, yamlfile.Suggest(name.Value, known))
}

func (p *problems) givenTwice(line int, name string, earlier int) {
	p.add(line, "%s is already given on line %d. Keep one of the two.", name, earlier)
}

func (p *problems) notARow(line int, table *entity.Table) {
	p.add(line, "A row of %s must be its columns, each as name: value.", table.Name)
}

func (p *problems) missingColumns(line int, table *entity.Table, names []string) {
	p.add(line, "This row of %s lacks %s. Give each column a value, or null.", table.Name, strings.Join(names, ", "))
}

func (p *problems) typedSecret(line int, column string) {
	p.add(line, "%s is a secret in this row, and a folder holds none. Write %s in its place, and supply it when you "+
		"import. If it was committed, change it.", column, leftOut)
}

func (p *problems) sameKey(line int, row *entity.Row, other place) {
	p.add(line, "%s is also in %s. Remove one of the two, or change its key.", row, other)
}

func (p *problems) ownerGiven(line int, column string) {
	p.add(line, "%s is the row that this one stands under. Remove the line.", column)
}

func (p *problems) ownedByAnother(line int, column string) {
	p.add(line, "%s makes this row a part of another. Move it under that row, or write null.", column)
}

func (p *problems) listRowAlone(line int, table *entity.Table) {
	p.add(line, "A row of %s has no file of its own. Move it into its owner's.", table.Name)
}

func (p *problems) outOfOrder(line int, table *entity.Table) {
	p.add(line, "This row's %s is lower than that of the row before it. Move the row, or change its %[1]s.",
		table.ListOrder)
}

func (p *problems) noSuchRow(line int, column string, to *entity.Row) {
	p.add(line, "%s refers to %s, which the folder lacks. Correct the key, or add that row.", column, to)
}

func (p *problems) badValue(line int, name string, cause error) {
	p.add(line, "%s %v.", name, cause)
}

// These follow the name of a column or of a word.

var (
	errNotSingle  = errors.New("must be a single value. Quote text that begins with a bracket or holds a colon")
	errNotList    = errors.New("must be a list, as in [one, two]")
	errNotMapping = errors.New("must be names with values, as in {name: value}")
	errNotRows    = errors.New("must be a list of rows, each of which begins with a dash")
	errNotBoolean = errors.New("is neither true nor false")
	errNoValue    = errors.New("has no value of the right type")
	errNoFormat   = errors.New("must be 1 or more")
	errNotBase64  = errors.New("is not Base64, which must follow " + tagBinary)
	errUnknownTag = errors.New("has a tag that is not known. Quote text that begins with an exclamation mark")
	errBadEscape  = errors.New(`has a backslash that begins no escape. Write \\ for a backslash`)
	errCutAtHash  = errors.New("is cut short by a #. Quote the text, or put a space after the # of a comment")
	errNoForm     = errors.New("must be null, since none of its forms in " + outlineFile + " covers this row")
	errBadID      = errors.New(`has a << that begins no id. Write <<TABLE: KEY>> for an id, and <<"<<">> for the ` +
		"two characters")
	errIDOutOfForce = errors.New("has an id where, by the row's other columns, the application looks for none")
)

func errNotKey(table *entity.Table) error {
	var parts []string
	for _, field := range table.Key {
		parts = append(parts, table.Fields[field].Name)
	}
	if table.IsList() {
		parts = append(parts, "its place from 1")
	}
	return fmt.Errorf("needs a key of %s, which is [%s]", table.Name, strings.Join(parts, ", "))
}

func errInKey(table *entity.Table, f *entity.Field, cause error) error {
	return fmt.Errorf("has a key of %s whose %s %w", table.Name, f.Name, cause)
}

func errNotByForms(f *entity.Field) error {
	var spellings []string
	for _, table := range f.Targets() {
		if f.CanLeadTo(table) {
			spellings = append(spellings, "{"+table.Name+": KEY}")
		}
	}
	return fmt.Errorf("must be a reference, as in %s", strings.Join(spellings, " or "))
}

func errNotByForm(form entity.Form) error {
	if form.To == nil {
		return fmt.Errorf("must be an ordinary value in a row with %s", form.When)
	}
	return fmt.Errorf("must be a reference as in {%s: KEY} in a row with %s", form.To.Name, form.When)
}

func spellIDs(forms []idForm) string {
	var spellings []string
	for _, form := range forms {
		spellings = append(spellings, idOpen+form.name+": KEY"+idClose)
	}
	return strings.Join(spellings, " or ")
}

func errIDOfOtherTable(forms []idForm) error {
	return fmt.Errorf("has an id of a table that it cannot refer to. Write %s", spellIDs(forms))
}

func errBareID(forms []idForm) error {
	return fmt.Errorf("has a bare id, which is another row's in each database. Write %s in its place", spellIDs(forms))
}

func errUnreadableText(cause error) error {
	return fmt.Errorf("cannot be searched for ids, since its path leads to %w", cause)
}
