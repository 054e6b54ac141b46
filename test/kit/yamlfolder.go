package kit

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"transport/internal/bundle"
	"transport/internal/folder"
)

// ContentOf opens an unencrypted bundle.
func ContentOf(t testing.TB, data []byte) *bundle.Content {
	t.Helper()
	file, err := bundle.Read(bytes.NewReader(data), bundle.DefaultLimits)
	Check(t, err)
	content, err := file.Unlock("")
	Check(t, err)
	return content
}

// Unpack writes an unencrypted bundle to a new folder, and returns its path.
func Unpack(t testing.TB, data []byte) string {
	t.Helper()
	dir := t.TempDir()
	_, err := folder.Write(dir, ContentOf(t, data))
	Check(t, err)
	return dir
}

// Pack returns the unencrypted bundle of a folder.
func Pack(t testing.TB, dir string) []byte {
	t.Helper()
	content, err := folder.Read(dir, bundle.DefaultLimits)
	Check(t, err)
	var packed bytes.Buffer
	_, err = bundle.Write(&packed, content, bundle.Lock{})
	Check(t, err)
	return packed.Bytes()
}

// FilesIn returns the text of each regular file in a folder, by its path within that.
func FilesIn(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	Check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[path] = string(Read(t, filepath.Join(dir, path)))
		}
		return err
	}))
	return files
}

// EditFile replaces the first occurrence of a text, which the file must have.
func EditFile(t testing.TB, path, old, replacement string) {
	t.Helper()
	text := string(Read(t, path))
	Has(t, text, old)
	Check(t, os.WriteFile(path, []byte(strings.Replace(text, old, replacement, 1)), 0o600))
}
