package folder

import (
	"bytes"
	"io/fs"
	"maps"
	"math"
	"os"
	"path"
	"slices"
	"strings"

	"transport/internal/bundle"
	"transport/internal/entity"
)

// surveyor holds what a folder has against what an export would write.
type surveyor struct {
	root    *os.Root
	layouts layouts
	files   []*exportFile
	// wanted and tables have the export's files and their folders by folded path.
	wanted map[string]*exportFile
	tables map[string]*entity.Table
	// byKey is made when the first file is found that no export wrote.
	byKey  map[string]*exportFile
	report problems

	// stale has the files that an export wrote, and that must go.
	stale []string
	// byHand has the other files that an import would read, unless one is just an entity of the export.
	byHand []string
}

// survey marks the files that are there already. It refuses a folder in which something else is in their way.
func survey(root *os.Root, all layouts, files []*exportFile) (*surveyor, error) {
	s := &surveyor{root: root, layouts: all, files: files}
	s.wanted, s.tables = map[string]*exportFile{}, map[string]*entity.Table{}
	for _, f := range files {
		s.wanted[fold(f.path)] = f
	}
	for table, name := range tableFolders(slices.Collect(maps.Keys(all))) {
		s.tables[fold(name)] = table
	}
	if err := fs.WalkDir(root.FS(), ".", s.visit); err != nil {
		return nil, err
	}
	if s.report.count() > 0 {
		return nil, errInTheWay(root.Name(), &s.report)
	}
	for _, f := range files {
		// A file under another spelling of its name is not replaced on every disk.
		isRespelt := f.earlier != f.path && !f.isThere
		if f.earlier != "" && (isRespelt || f.standIn != "") {
			s.stale = append(s.stale, f.earlier)
		}
		f.isThere = f.isThere || f.standIn != ""
	}
	return s, nil
}

func (s *surveyor) visit(at string, entry fs.DirEntry, err error) error {
	if err != nil {
		return fileError(s.root, at, err)
	}
	isTop := !strings.Contains(at, "/")
	isFile := entry.Type().IsRegular()
	s.report.path = at
	switch {
	case at == ".":
		return nil
	case isTop && entry.IsDir() && !strings.HasPrefix(at, "."):
		return nil
	case at == outlineFile, isFile && !isTop && isYAML(at) && !isBackup(entry.Name()):
		return s.visitFile(at)
	case s.wanted[fold(at)] != nil, s.tables[fold(at)] != nil, at == stagingFolder && !entry.IsDir():
		s.report.inTheWay()
	}
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}

func (s *surveyor) visitFile(at string) error {
	text, err := readText(s.root, at, math.MaxInt64)
	if err != nil {
		return fileError(s.root, at, err)
	}
	wanted := s.wanted[fold(at)]
	switch {
	case at != outlineFile && !bytes.Contains(text, []byte(signature(at))):
		s.visitFileByHand(at, text, wanted)
	case wanted == nil || wanted.earlier != "":
		s.stale = append(s.stale, at)
	default:
		wanted.earlier = at
		wanted.isThere = strings.ReplaceAll(string(text), "\r\n", "\n") == wanted.text()
	}
	return nil
}

// visitFileByHand lets a file that no export wrote stand for an entity, for as long as it says the same.
func (s *surveyor) visitFileByHand(at string, text []byte, wanted *exportFile) {
	table := s.tables[fold(path.Dir(at))]
	if table == nil {
		return
	}
	row, body := s.readAlone(text, table)
	var same *exportFile
	if row != nil {
		same = s.fileWithKey(row)
	}
	switch {
	case same != nil && same.body != body:
		s.report.otherVersion(row)
	case wanted != nil && wanted != same:
		s.report.inTheWay()
	case same == nil:
		s.byHand = append(s.byHand, at)
	case same.standIn != "":
		s.report.sameKey(0, row, place{path: same.standIn})
	default:
		same.standIn = at
	}
}

// readAlone returns a file's first row if its key can be read, and the file as an export would write it if all can.
func (s *surveyor) readAlone(text []byte, table *entity.Table) (row *entity.Row, body string) {
	scratch := &bundle.Content{Snapshot: entity.Snapshot{Set: &entity.Set{}}}
	report := &problems{}
	r := newReader(scratch, s.layouts, bundle.DefaultLimits, report)
	e := r.entity(parse(text, report), table)
	if e.Row == nil || report.count() > 0 || r.overLimit != nil {
		return e.Row, ""
	}
	return e.Row, s.layouts.render(e)
}

func (s *surveyor) fileWithKey(row *entity.Row) *exportFile {
	keyOf := func(row *entity.Row) string { return row.Table.Name + ": " + spellKey(row, inBrackets) }
	if s.byKey == nil {
		s.byKey = map[string]*exportFile{}
		for _, f := range s.files {
			if f.row != nil {
				s.byKey[keyOf(f.row)] = f
			}
		}
	}
	return s.byKey[keyOf(row)]
}
