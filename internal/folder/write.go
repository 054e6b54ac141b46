package folder

import (
	"errors"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"

	"transport/internal/bundle"
	"transport/internal/entity"
)

// signatureStart begins the first line of each file that an export writes.
const signatureStart = "# Written by transport export"

// signature tells an export's files from all others. It has a checksum of the file's path, so that a copy which
// somebody makes of one, to begin a new entity, is not taken for the export's own.
func signature(path string) string {
	return signatureStart + " (" + hashOf(fold(path))[:shortHash] + "), which may replace or remove it."
}

// Result counts the files of an export.
type Result struct {
	Written, Unchanged, Removed int
	Warnings                    []string
}

// exportFile is one file that the folder should have.
type exportFile struct {
	path string
	// body is its text after the signature.
	body string
	// row is nil for transport.yaml.
	row *entity.Row
	// earlier is the path of the version that an export has left, and standIn that of an equal one made by hand.
	earlier, standIn string
	// isThere is set if the folder has it already.
	isThere bool
}

func (f *exportFile) text() string { return signature(f.path) + "\n" + f.body }

// Write makes a folder hold a content, without its secrets. It changes only the files that an export wrote, and
// of those only the ones that differ. If it fails, the folder is as it was, or else [Read] refuses it.
func Write(dir string, content *bundle.Content) (Result, error) {
	all, unfit := layoutsOf(content.Tables)
	if unfit != nil {
		return Result{}, errUnfitContent(unfit)
	}
	if err := os.MkdirAll(dir, folderMode); err != nil {
		return Result{}, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Result{}, err
	}
	defer release(root)
	if err := checkSameExport(root, content); err != nil {
		return Result{}, err
	}
	files := filesOf(content, all)
	found, err := survey(root, all, files)
	if err != nil {
		return Result{}, err
	}
	changed := slices.DeleteFunc(slices.Clone(files), func(f *exportFile) bool { return f.isThere })
	if err := replaceFiles(root, changed, found.stale); err != nil {
		return Result{}, err
	}
	result := Result{Written: len(changed), Unchanged: len(files) - len(changed), Removed: len(found.stale)}
	if len(found.byHand) > 0 {
		result.Warnings = append(result.Warnings, warnOfFilesByHand(found.byHand))
	}
	if tooLarge := sizeOf(files).CheckLimits(bundle.DefaultLimits); tooLarge != nil {
		result.Warnings = append(result.Warnings, warnOfSize(tooLarge))
	}
	return result, nil
}

// checkSameExport refuses a folder of another source or selection, whose entities would all look gone.
func checkSameExport(root *os.Root, content *bundle.Content) error {
	report := &problems{}
	there, _, err := loadOutline(root, report)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case there == nil:
		return errUnreadableOutline(root.Name(), report)
	}
	was, is := there.Manifest, content.Manifest
	switch {
	case !strings.EqualFold(was.Catalog, is.Catalog):
		return errOtherExport(root.Name(), "catalog", "“"+was.Catalog+"”", "“"+is.Catalog+"”")
	case was.Environment != is.Environment:
		return errOtherExport(root.Name(), "source", "“"+was.Environment+"”", "“"+is.Environment+"”")
	case spellSelection(there) != spellSelection(content):
		return errOtherExport(root.Name(), "selection", spellSelection(there), spellSelection(content))
	default:
		return nil
	}
}

func spellSelection(content *bundle.Content) string {
	if content.Selection == nil {
		return "none"
	}
	return spellInline(reflect.ValueOf(content.Selection))
}

// filesOf returns transport.yaml, and then a file for each entity.
func filesOf(content *bundle.Content, all layouts) []*exportFile {
	files := []*exportFile{{path: outlineFile, body: renderOutline(content)}}
	folders := tableFolders(content.Tables)
	taken := map[*entity.Table]takenNames{}
	for _, e := range content.Entities {
		if taken[e.Table] == nil {
			taken[e.Table] = takenNames{}
		}
		path := folders[e.Table] + "/" + taken[e.Table].fileName(e.Row)
		files = append(files, &exportFile{path: path, body: all.render(e), row: e.Row})
	}
	return files
}

func sizeOf(files []*exportFile) (size bundle.Size) {
	for _, f := range files {
		text := []byte(f.text())
		size.Content += int64(len(text))
		size.Line = max(size.Line, weightOf(text))
	}
	return size
}
