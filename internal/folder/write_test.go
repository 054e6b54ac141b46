package folder_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"transport/internal/api"
	"transport/internal/fault"
	"transport/internal/folder"
	"transport/test/kit"
)

func (s sample) write(data []byte) (folder.Result, error) {
	return folder.Write(s.dir, kit.ContentOf(s.t, data))
}

// export requires the counts of the files that are written and removed, and returns the warnings.
func (s sample) export(source *kit.Env, written, removed int) string {
	s.t.Helper()
	result, err := s.write(source.Bundle())
	kit.Check(s.t, err)
	kit.Equal(s.t, "written and removed", fmt.Sprint(result.Written, result.Removed), fmt.Sprint(written, removed))
	return strings.Join(result.Warnings, "\n")
}

// refuses requires that an export fails in these words, and changes nothing.
func (s sample) refuses(data []byte, words ...string) {
	s.t.Helper()
	before := s.files()
	_, err := s.write(data)
	kit.Fault(s.t, err, fault.Usage, words...)
	sameFiles(s.t, s.files(), before)
}

func TestOneChangedLineOfAnyScriptIsOneChangedLine(t *testing.T) {
	changedLine := regexp.MustCompile(`(?m)^[-+] .*`)
	for name, script := range map[string]string{
		"LF":         "a\nlimit = 1\nb\n",
		"CRLF":       "a\r\nlimit = 1\r\nb",
		"mixed ends": "a\r\nlimit = 1\nb\r",
		"spaces":     "\ta  \nlimit = 1 \n \n\n",
		"controls":   "a\x1b\u00a0\nlimit = 1\n\xff",
		"long lines": strings.Repeat("word ", 100) + "\nlimit = 1\n" + strings.Repeat("word ", 100),
	} {
		t.Run(name, func(t *testing.T) {
			source := filledWorks(t)
			fileWith := func(script string) string {
				kit.Check(t, source.DB.Run(t.Context(), `UPDATE pump SET script = ?`, script))
				return kit.FilesIn(t, kit.Unpack(t, source.Bundle()))[p1]
			}
			difference := udiff.Unified("", "", fileWith(script), fileWith(strings.Replace(script, "= 1", "= 2", 1)))
			lines := changedLine.FindAllString(difference, -1)
			kit.Equal(t, "changed lines", len(lines), 2)
			kit.Has(t, lines[1], "+  limit = 2")
			kit.Lacks(t, lines[1], "word")
		})
	}
}

func TestExportingAgainChangesOnlyWhatChanged(t *testing.T) {
	s, source := newSample(t), filledWorks(t)
	for path, text := range s.files() {
		s.put(path, strings.ReplaceAll(text, "\n", "\r\n"))
	}
	s.put("README.md", "Ours")
	s.put("note/notes.txt", "Ours")
	s.put("note/Copy.yaml", strings.ReplaceAll(s.text("note/Manual.yaml"), "Manual", "Copy"))
	want := s.files()
	kit.Has(t, s.export(source, 0, 0), "1 file that no export wrote", "note/Copy.yaml")
	sameFiles(t, s.files(), want)

	source.Exec(`DELETE FROM menu; DELETE FROM note; INSERT INTO site VALUES (2, 'South'); UPDATE alarm SET cost = 2`)
	s.export(source, 2, 3)
	got := s.files()
	kit.Has(t, got[p1], "cost: 2\n")
	kit.Has(t, got["site/South.yaml"], "name: South\n")
	for _, path := range []string{"menu/File.yaml", "note/Manual.yaml", "note/Check.yaml"} {
		delete(want, path)
	}
	want[p1], want["site/South.yaml"] = got[p1], got["site/South.yaml"]
	sameFiles(t, got, want)
	_, err := os.Stat(s.path("menu"))
	kit.Equal(t, "the empty folder is gone", os.IsNotExist(err), true)
}

func TestTransportYAMLDoesNotDependOnTheRows(t *testing.T) {
	empty := kit.FilesIn(t, kit.Unpack(t, works(t, `INSERT INTO site VALUES (1, 'A')`).Bundle()))
	kit.Equal(t, "transport.yaml", empty["transport.yaml"], newSample(t).text("transport.yaml"))
}

func TestADependencySaysSoInItsOwnFile(t *testing.T) {
	dir := kit.Unpack(t, filledWorks(t).Bundle("link:*"))
	kit.Has(t, kit.FilesIn(t, dir)["site/North.yaml"], "\ndependency: true\n")
	var selected []string
	for _, e := range kit.ContentOf(t, kit.Pack(t, dir)).Entities {
		selected = append(selected, fmt.Sprint(e.Table.Name, " ", e.Selected))
	}
	kit.Same(t, "what is selected", selected, []string{"link true", "site false"})
}

func TestAFileMadeByHandStandsForItsEntityWhileItSaysTheSame(t *testing.T) {
	s, source := newSample(t), filledWorks(t)
	s.rename("note/Manual.yaml", "note/Handbook.yaml")
	s.put("site/South.yaml", "name: 'South' # new\n")
	s.put("site/Also north.yml", "name: North\n")
	source.Exec(`INSERT INTO site VALUES (2, 'South')`)
	want := s.files()
	delete(want, "site/North.yaml")
	kit.Equal(t, "warnings", s.export(source, 0, 1), "")
	sameFiles(t, s.files(), want)

	source.Exec(`UPDATE note SET subject = 'elsewhere' WHERE title = 'Manual'`)
	s.refuses(source.Bundle(), "note/Handbook.yaml: It was made or renamed by hand", "note “Manual”")
	s.remove("note/Handbook.yaml")
	s.export(source, 1, 0)

	s.put("site/East.yaml", "name: West\n")
	source.Exec(`INSERT INTO site VALUES (3, 'east')`)
	s.refuses(source.Bundle(), "site/East.yaml: The export needs this name")
}

func TestAnotherSourceCatalogOrSelectionIsRefused(t *testing.T) {
	const way = "start afresh: delete transport.yaml"
	s, source := newSample(t), filledWorks(t)
	s.refuses(source.Bundle("site:*"), `selection {all: true}, and this one has {select: ['site:*']}`, way)
	s.refuses(source.BundleOf(api.Export{All: true, NoEncrypt: true, Environment: "lab"}), "source “test”", "lab", way)
	renamed := strings.Replace(frozenFile(t, "catalog.yaml"), "works", "mill", 1)
	s.refuses(source.Under(renamed).Bundle(), "catalog “works”", "mill", way)
	s.put("transport.yaml", "somebody: else")
	s.refuses(source.Bundle(), "transport.yaml, line 1", way)

	s.remove("transport.yaml")
	_, err := s.write(source.Bundle("site:*"))
	kit.Check(t, err)
	kit.Same(t, "the files", slices.Sorted(maps.Keys(s.files())), []string{"site/North.yaml", "transport.yaml"})
}

func TestAnExportWritesThroughNoLink(t *testing.T) {
	source := filledWorks(t)
	source.Exec(`UPDATE pump SET title = 'changed'`)
	for _, name := range []string{"pump", p1, "transport.yaml", ".transport-export"} {
		s := newSample(t)
		if name == ".transport-export" {
			s.put(name+"/0", "")
		}
		outside := s.link(name)
		s.refuses(source.Bundle(), name+": ")
		for _, text := range kit.FilesIn(t, filepath.Dir(outside)) {
			kit.Lacks(t, text, "changed")
		}
	}
}

func TestAnExportThatFailsChangesNoFileAndTheNextFinishesIt(t *testing.T) {
	s, source := newSample(t), filledWorks(t)
	source.Exec(`UPDATE pump SET title = 'changed'; DELETE FROM menu`)
	// This is where one of the changed files would be staged.
	staged := fmt.Sprintf(".transport-export/%.16x", sha256.Sum256([]byte(p1)))
	s.put(staged+"/obstacle", "")
	before := s.files()
	_, err := s.write(source.Bundle())
	kit.Has(t, fmt.Sprint(err), ".transport-export")
	after := s.files()
	for path, text := range before {
		kit.Equal(t, path, after[path], text)
	}
	kit.Fault(t, s.readError(), fault.BadBundle, "has not finished")

	s.remove(staged)
	s.export(source, 3, 1)
	sameFiles(t, s.files(), kit.FilesIn(t, kit.Unpack(t, source.Bundle())))
}

func TestFileNamesAreSafeOnEveryDiskAndStayWhenOthersCome(t *testing.T) {
	source := works(t)
	add := func(names ...string) map[string]string {
		for _, name := range names {
			kit.Check(t, source.DB.Run(t.Context(), `INSERT INTO site (name) VALUES (?)`, name))
		}
		dir := kit.Unpack(t, source.Bundle())
		kit.Equal(t, "changes", source.Preview(kit.Pack(t, dir), "").Summary.Changes(), 0)
		return kit.FilesIn(t, dir)
	}
	long := strings.Repeat("水", 200)
	first := add("Pump", "a/b", "é", "NUL", "com1.x", "Aux .a", "", ".", "..", "x.", " x ", "-r", `<>:"\|?*`, long+"1")
	all := add("pump", "a_b", "a:b", "e\u0301", "nul", "x", "a\nb", long+"2", "ß", "SS", "ı", "I", "\xff")
	for path, text := range first {
		kit.Equal(t, path, all[path], text)
	}
	kit.Equal(t, "files", len(all), 1+14+13)

	unsafe := regexp.MustCompile(`(?i)[<>:"\\|?*\x00-\x1f\x{301}]|/.*/|/[-. ]|[. ]\.yaml|/(con|nul|aux|com\d) *\.`)
	seen := map[string]bool{}
	for path := range all {
		onDisk := strings.ReplaceAll(strings.ToUpper(path), "ß", "SS")
		kit.Equal(t, path+" is unsafe", unsafe.MatchString(path) || len(path) > 100 || seen[onDisk], false)
		seen[onDisk] = true
	}
}

func TestARenameInLetterCaseAloneLeavesOneFile(t *testing.T) {
	s, source := newSample(t), filledWorks(t)
	source.Exec(`UPDATE note SET title = 'MANUAL' WHERE title = 'Manual'`)
	s.export(source, 1, 1)
	sameFiles(t, s.files(), kit.FilesIn(t, kit.Unpack(t, source.Bundle())))
}
