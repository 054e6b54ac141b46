package folder

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"transport/internal/bundle"
	"transport/internal/entity"
)

// entityFile is a file in the folder of a table.
type entityFile struct {
	path  string
	table *entity.Table
}

// scanner finds the files of the entities. It reports whatever else could be meant as one, since an import that
// prunes would delete an entity whose file was passed over.
type scanner struct {
	root   *os.Root
	limits bundle.Size
	report *problems
	// tables has each table under the folded name of its folder.
	tables      map[string]*entity.Table
	folderNames []string
	files       []entityFile
	visited     int64
}

func scan(root *os.Root, tables []*entity.Table, limits bundle.Size, report *problems) ([]entityFile, error) {
	s := scanner{root: root, limits: limits, report: report, tables: map[string]*entity.Table{}}
	for table, name := range tableFolders(tables) {
		s.tables[fold(name)] = table
		s.folderNames = append(s.folderNames, name)
	}
	err := fs.WalkDir(root.FS(), ".", s.visit)
	return s.files, err
}

func (s *scanner) visit(at string, entry fs.DirEntry, err error) error {
	if err != nil {
		return fileError(s.root, at, err)
	}
	if at == "." || at == outlineFile {
		return nil
	}
	s.visited++
	if err := (bundle.Size{Rows: s.visited}).CheckLimits(s.limits); err != nil {
		return err
	}
	top, below, _ := strings.Cut(at, "/")
	table := s.tables[fold(top)]
	name := strings.ToLower(entry.Name())
	isHidden := strings.HasPrefix(name, ".")
	s.report.path = at
	switch {
	case entry.IsDir() && isHidden:
		return fs.SkipDir
	case entry.IsDir() && table != nil && below != "" && isYAML(name):
		s.report.folderForFile()
	case table != nil && below == "" && !entry.IsDir():
		// Git on Windows checks a link out as a small file.
		s.report.notAFolder()
	case entry.IsDir(), isBackup(name), isHidden && (table == nil || !isYAML(name)):
	case !entry.Type().IsRegular():
		// A link without an extension may be one to a folder.
		if isYAML(name) || table != nil || path.Ext(name) == "" {
			s.report.notAFile()
		}
	case table != nil && isYAML(name) && below == entry.Name():
		s.files = append(s.files, entityFile{path: at, table: table})
	case below != "" && isYAML(name):
		s.report.outsideTableFolder(top, table != nil, s.folderNames)
	default:
		return s.checkOtherFile(at, name, table != nil)
	}
	return nil
}

// checkOtherFile reports an entity's file that has lost its extension, or its folder.
func (s *scanner) checkOtherFile(at, name string, inTableFolder bool) error {
	// The first line has twice its length in UTF-16.
	start, err := readText(s.root, at, 4*int64(len(signatureStart)))
	if err != nil {
		return fileError(s.root, at, err)
	}
	looksLikeYAML := strings.Contains(name, ".yaml") || strings.Contains(name, ".yml") || path.Ext(name) == ".json"
	if bytes.HasPrefix(start, []byte(signatureStart)) || inTableFolder && looksLikeYAML {
		s.report.misnamedFile()
	}
	return nil
}

func isYAML(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return extension == ".yaml" || extension == ".yml"
}

var backupExtensions = []string{".bak", ".orig", ".rej", ".swp", ".swo", ".tmp", ".save", ".old"}

// isBackup reports whether an editor, a merge or macOS has left a file beside the real one.
func isBackup(name string) bool {
	return strings.HasSuffix(name, "~") ||
		strings.HasPrefix(name, "#") && strings.HasSuffix(name, "#") ||
		strings.HasPrefix(name, ".#") ||
		strings.HasPrefix(name, "._") ||
		slices.Contains(backupExtensions, strings.ToLower(path.Ext(name)))
}
