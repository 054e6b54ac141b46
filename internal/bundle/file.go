package bundle

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"strings"

	"transport/internal/signature"
)

// longestManifest is the most bytes that are read of a manifest.
const longestManifest = mebibyte

// File is a bundle whose manifest has been read and whose content is intact.
type File struct {
	Manifest  Manifest
	Encrypted bool
	// SignedBy is the key whose signature matches the bundle. It is nil if nobody signed.
	SignedBy *signature.PublicKey
	data     []byte
	archive  *zip.Reader
	manifest []byte
	content  *zip.File
	limits   Size
}

// Read takes a whole bundle into memory, so that no upload reaches the disk.
func Read(r io.Reader, limits Size) (*File, error) {
	// One byte beyond the limit is enough to tell that the bundle is too large.
	data, err := io.ReadAll(io.LimitReader(r, limits.Bundle+1))
	if err != nil {
		clear(data)
		return nil, err
	}
	file := &File{data: data, limits: limits}
	if err := file.open(); err != nil {
		file.Zero()
		return nil, err
	}
	return file, nil
}

// Bytes returns the file as it was read. It is valid until [File.Zero].
func (f *File) Bytes() []byte { return f.data }

// Zero overwrites the file, which is plaintext unless it is encrypted.
func (f *File) Zero() {
	if f != nil {
		clear(f.data)
	}
}

// open finds the manifest and the content, and checks all that needs no passphrase.
func (f *File) open() error {
	if err := f.checkSize(int64(len(f.data))); err != nil {
		return err
	}
	archive, err := openArchive(f.data)
	if err != nil {
		return err
	}
	f.archive = archive
	entries := map[string]*zip.File{}
	for _, entry := range archive.File {
		entries[entry.Name] = entry
	}
	if err := f.readManifest(entries[manifestEntry]); err != nil {
		return err
	}
	f.content, f.Encrypted = entries[encryptedEntry]
	if !f.Encrypted {
		f.content = entries[plainEntry]
	}
	switch {
	case f.content == nil || len(archive.File) != 2:
		return damaged("it must hold exactly a manifest and its content")
	case f.Manifest.Secrets && !f.Encrypted:
		return damaged("it claims to hold secrets, and is not encrypted")
	}
	return f.checkHash()
}

func (f *File) checkSize(length int64) error {
	return Size{Bundle: length}.CheckLimits(f.limits)
}

func openArchive(data []byte) (*zip.Reader, error) {
	if len(data) == 0 {
		return nil, emptyFile()
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	switch {
	case err == nil:
		return archive, nil
	case bytes.HasPrefix(data, []byte("PK")):
		// It begins as a ZIP archive does.
		return nil, damaged("it is cut short, or its ZIP directory is broken").Because(err)
	default:
		return nil, notAnArchive()
	}
}

func (f *File) readManifest(entry *zip.File) error {
	if entry == nil {
		return noManifest()
	}
	r, err := entry.Open()
	if err != nil {
		return unreadableManifest().Because(err)
	}
	f.manifest, err = io.ReadAll(io.LimitReader(r, longestManifest))
	if err != nil {
		return unreadableManifest().Because(err)
	}
	if err := f.checkSignature(); err != nil {
		return err
	}
	// The version is read alone first, since a later format may change the rest.
	var version struct{ Format int }
	if err := json.Unmarshal(f.manifest, &version); err != nil {
		return unreadableManifest().Because(err)
	}
	if version.Format > Format {
		return newerFormat(version.Format)
	}
	if version.Format < 1 || json.Unmarshal(f.manifest, &f.Manifest) != nil {
		return unreadableManifest()
	}
	return nil
}

func (f *File) checkHash() error {
	r, err := f.content.Open()
	if err != nil {
		return hashMismatch().Because(err)
	}
	// The archive may have compressed the entry, so that it is larger than the whole file.
	hash := sha256.New()
	length, err := io.Copy(hash, io.LimitReader(r, f.limits.Bundle+1))
	if tooLarge := f.checkSize(length); tooLarge != nil {
		return tooLarge
	}
	if err != nil {
		return hashMismatch().Because(err)
	}
	if hex.EncodeToString(hash.Sum(nil)) != f.Manifest.ContentHash {
		return hashMismatch()
	}
	return nil
}

// CheckCatalog refuses a bundle that was exported under another catalog.
func (f *File) CheckCatalog(name string) error {
	if !strings.EqualFold(f.Manifest.Catalog, name) {
		return otherCatalog(f.Manifest.Catalog, name)
	}
	return nil
}

// Unlock decrypts and reads the content to its end. The caller zeroes it.
func (f *File) Unlock(passphrase string) (*Content, error) {
	plaintext, err := f.openContent(passphrase)
	if err != nil {
		return nil, err
	}
	content, err := Decode(plaintext, f.limits)
	if err != nil {
		return nil, err
	}
	// Only history stores the columns that stay home. No export writes them.
	saysTooMuch := len(content.HomeColumns) > 0 || content.formatNeeded() > f.Manifest.Format
	if saysTooMuch || !content.Manifest.agrees(f.Manifest) {
		content.Zero()
		return nil, damaged("its manifest was edited, and no longer agrees with its content")
	}
	content.Manifest = f.Manifest
	return content, nil
}

func (f *File) openContent(passphrase string) (io.Reader, error) {
	entry, err := f.content.Open()
	if err != nil {
		return nil, err
	}
	if !f.Encrypted {
		return entry, nil
	}
	return decrypt(entry, passphrase)
}
