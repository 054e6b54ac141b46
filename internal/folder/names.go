package folder

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"transport/internal/entity"
)

const (
	// longestName, in bytes, leaves room for the rest of a path within the 260 characters of Windows.
	longestName = 72
	shortHash   = 8
	longHash    = 32
)

// fold returns what all names share that some disk takes for the same.
func fold(name string) string {
	if !strings.ContainsFunc(name, func(char rune) bool { return char > unicode.MaxASCII }) {
		return strings.ToLower(name)
	}
	return norm.NFD.String(cases.Fold().String(strings.ToUpper(norm.NFD.String(name))))
}

func hashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// takenNames holds the folded names within one folder.
type takenNames map[string]bool

// take returns a free name that is safe on every disk. One that had to be changed for that always ends in a
// hash of what is unique to its owner, so that it does not depend on which others there are.
func (taken takenNames) take(wanted, unique string) string {
	safe := safeName(wanted)
	name := safe
	for _, length := range []int{shortHash, longHash} {
		if name == wanted && name != "" && !taken[fold(name)] {
			break
		}
		name = safe + "~" + hashOf(unique)[:length]
		wanted = name
	}
	taken[fold(name)] = true
	return name
}

// deviceName matches the names that Windows reserves, which it does with any extension.
var deviceName = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d) *(\.|$)`)

func safeName(wanted string) string {
	name := strings.Map(func(char rune) rune {
		if unicode.In(char, unicode.Letter, unicode.Digit, unicode.Mark) || strings.ContainsRune(" -_.,()+=@", char) {
			return char
		}
		return '_'
	}, norm.NFC.String(wanted))
	name = strings.ToValidUTF8(name[:min(len(name), longestName)], "")
	// A leading dot hides a file, and a leading dash makes its name a flag.
	name = strings.TrimRight(strings.TrimLeft(name, ". -"), ". ")
	if deviceName.MatchString(name) {
		return "_" + name
	}
	return name
}

// tableFolders names the folder of each table.
func tableFolders(tables []*entity.Table) map[*entity.Table]string {
	folders := map[*entity.Table]string{}
	taken := takenNames{outlineFile: true}
	byName := func(a, b *entity.Table) int { return strings.Compare(a.Name, b.Name) }
	for _, table := range slices.SortedFunc(slices.Values(tables), byName) {
		folders[table] = taken.take(table.Name, table.Name)
	}
	return folders
}

// fileName names an entity's file after the parts of its key that people read.
func (taken takenNames) fileName(row *entity.Row) string {
	var parts []string
	for _, part := range row.Key() {
		if !part.Null && !part.Repeated {
			parts = append(parts, part.Text)
		}
	}
	return taken.take(strings.Join(parts, "--"), spellKey(row, inBrackets)) + ".yaml"
}
