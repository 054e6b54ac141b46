package kit

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"io"
	"io/fs"
	"strings"
)

// Stored returns all that Transport's own tables hold, with whatever is compressed or archived in them unpacked.
func (e *Env) Stored() string {
	e.T.Helper()
	all := e.DumpOwn()
	for _, table := range []string{"transport_import_part", "transport_request_part"} {
		for _, data := range e.Rows("SELECT data FROM " + table) {
			all = append(all, unpacked([]byte(data)))
		}
	}
	return strings.Join(all, "\n")
}

// unpacked returns what is in a ZIP archive or a gzip stream, at any depth. Anything else is returned as it is.
func unpacked(data []byte) string {
	if stream, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		inner, _ := io.ReadAll(stream) // What can be read of a damaged stream counts too.
		return unpacked(inner)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return string(data)
	}
	var all strings.Builder
	for _, entry := range archive.File {
		inner, _ := fs.ReadFile(archive, entry.Name)
		all.WriteString(unpacked(inner))
	}
	return all.String()
}

// WantNowhere requires that Transport's tables and its log have none of some secrets, in clear, hex or base 64.
func (e *Env) WantNowhere(secrets ...string) {
	e.T.Helper()
	everything := e.Stored() + e.Log.String()
	for _, secret := range secrets {
		Lacks(e.T, everything, secret, hex.EncodeToString([]byte(secret)))
		// Three offsets cover every way in which base 64 can spell the middle of a text.
		for offset := range 3 {
			rest := secret[offset:]
			Lacks(e.T, everything, base64.StdEncoding.EncodeToString([]byte(rest[:len(rest)/3*3])))
		}
	}
}
