package folder

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"go.yaml.in/yaml/v3"

	"transport/internal/bundle"
	"transport/internal/entity"
)

// Read returns a folder's content in canonical form, which does not depend on how its files are named, ordered
// or spelt. If there are mistakes, one fault lists them with their files and lines.
func Read(dir string, limits bundle.Size) (*bundle.Content, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer release(root)
	if _, err := root.Lstat(stagingFolder); err == nil {
		return nil, errUnfinishedExport(dir)
	}
	report := &problems{}
	content, all, err := loadOutline(root, report)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errNoOutline(dir)
	case err != nil:
		return nil, err
	case content == nil:
		return nil, errMistakes(dir, report)
	}
	files, err := scan(root, content.Tables, limits, report)
	if err != nil {
		return nil, err
	}
	r := newReader(content, all, limits, report)
	if err := r.readFiles(root, files); err != nil {
		content.Zero()
		return nil, err
	}
	if report.count() > 0 {
		// A row with a mistake may hold a secret that somebody typed.
		content.Zero()
		return nil, errMistakes(dir, report)
	}
	slices.SortFunc(content.Entities, func(a, b entity.Entity) int { return entity.Compare(a.Row, b.Row) })
	return content, nil
}

// loadOutline reads transport.yaml. The content is nil after a problem.
func loadOutline(root *os.Root, report *problems) (*bundle.Content, layouts, error) {
	report.path = outlineFile
	info, err := root.Lstat(outlineFile)
	switch {
	case err != nil:
		return nil, nil, err
	case !info.Mode().IsRegular():
		report.notAFile()
		return nil, nil, nil
	case info.Size() > longestOutline:
		report.outlineTooLong()
		return nil, nil, nil
	}
	text, err := readText(root, outlineFile, longestOutline)
	if err != nil {
		return nil, nil, fileError(root, outlineFile, err)
	}
	document := parse(text, report)
	if document == nil {
		return nil, nil, nil
	}
	content, all := readOutline(document, report)
	return content, all, nil
}

// reader turns the files of entities into linked rows. A reference to a row that has not been read yet makes a
// stub, which is filled in if the row comes later.
type reader struct {
	content *bundle.Content
	layouts layouts
	report  *problems
	limits  bundle.Size
	size    bundle.Size
	// overLimit is the first limit that was exceeded, after which nothing more is read.
	overLimit error

	rowsByKey map[entity.MapKey]*entity.Row
	// places has the place of each row by its N, for the message about a second with its key.
	places []place
	// forward has the references that led to a stub when they were read.
	forward []reference
	// lacksRows is set if a mistake has kept a row from being read. References to it are then no further mistakes.
	lacksRows bool
}

type reference struct {
	place
	column string
	to     *entity.Row
}

func newReader(content *bundle.Content, all layouts, limits bundle.Size, report *problems) *reader {
	return &reader{
		content:   content,
		layouts:   all,
		report:    report,
		limits:    limits,
		rowsByKey: map[entity.MapKey]*entity.Row{},
		lacksRows: report.count() > 0,
	}
}

func (r *reader) readFiles(root *os.Root, files []entityFile) error {
	for file := range parseAll(root, files, r.limits) {
		if file.err != nil {
			return file.err
		}
		r.size.Content += file.size
		r.report.addAll(file.report)
		r.report.path = file.path
		if e := r.entity(file.document, file.table); e.Row != nil {
			r.content.Entities = append(r.content.Entities, e)
		}
		if !r.withinLimits(0) || r.report.isFull() {
			return r.overLimit
		}
	}
	if !r.lacksRows {
		r.checkForwardReferences()
	}
	return nil
}

// entity reads the document of one file. It has no row if not even its key can be read.
func (r *reader) entity(document *yaml.Node, table *entity.Table) entity.Entity {
	switch {
	case document == nil:
	case table.IsList():
		r.report.listRowAlone(document.Line, table)
	default:
		row, isDependency := r.row(document, rowPlace{table: table})
		return entity.Entity{Row: row, Selected: !isDependency}
	}
	r.lacksRows = true
	return entity.Entity{}
}

func (r *reader) withinLimits(depth int64) bool {
	r.size.Rows = int64(len(r.content.Set.Rows))
	r.size.Nesting = depth
	if r.overLimit == nil {
		r.overLimit = r.size.CheckLimits(r.limits)
	}
	return r.overLimit == nil
}
