package bundle

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"time"
)

// Write writes a bundle, and fills in the counts and the hash of the content's manifest.
func Write(w io.Writer, content *Content, lock Lock) (Size, error) {
	manifest := &content.Manifest
	contentEntry := encryptedEntry
	if lock.Passphrase == "" {
		if manifest.Secrets {
			return Size{}, secretsNeedEncryption()
		}
		contentEntry = plainEntry
	}
	file := &countingWriter{Writer: w}
	archive := zip.NewWriter(file)

	// The content comes first, because the manifest holds its hash.
	entry, err := addEntry(archive, contentEntry, manifest.Created)
	if err != nil {
		return Size{}, err
	}
	hash := sha256.New()
	size, err := writeContent(io.MultiWriter(entry, hash), content, lock)
	if err != nil {
		return Size{}, err
	}
	manifest.ContentHash = hex.EncodeToString(hash.Sum(nil))

	entry, err = addEntry(archive, manifestEntry, manifest.Created)
	if err != nil {
		return Size{}, err
	}
	err = errors.Join(writeManifest(entry, *manifest), archive.Close())
	size.Bundle = file.written
	return size, err
}

// addEntry begins an entry that the archive does not compress, since the content already is.
func addEntry(archive *zip.Writer, name string, modified time.Time) (io.Writer, error) {
	return archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store, Modified: modified})
}

func writeContent(w io.Writer, content *Content, lock Lock) (Size, error) {
	if lock.Passphrase == "" {
		return content.Encode(w)
	}
	encrypted, err := lock.encrypt(w)
	if err != nil {
		return Size{}, err
	}
	size, err := content.Encode(encrypted)
	return size, errors.Join(err, encrypted.Close())
}

func writeManifest(w io.Writer, manifest Manifest) error {
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	return out.Encode(manifest)
}

type countingWriter struct {
	io.Writer
	written int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	c.written += int64(n)
	return n, err
}
