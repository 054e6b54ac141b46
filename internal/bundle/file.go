package bundle

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"filippo.io/age"
	"golang.org/x/text/unicode/norm"

	"transport/internal/entity"
	"transport/internal/fault"
)

// Lock says how to encrypt a bundle. The zero Lock leaves it unencrypted.
type Lock struct {
	Passphrase string
	WorkFactor int // zero means [WorkFactor]
}

// Write writes a bundle, and fills in the counts and the hash of c's manifest.
func Write(w io.Writer, c *Content, lock Lock) (Size, error) {
	name := encryptedEntry
	if lock.Passphrase == "" {
		name = plainEntry
		if c.Manifest.Secrets {
			return Size{}, fault.New(fault.Usage, "Secrets travel only in an encrypted bundle. Give a passphrase, or leave the secrets out.")
		}
	}
	file := &counter{Writer: w}
	archive := zip.NewWriter(file)
	entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store, Modified: c.Manifest.Created})
	if err != nil {
		return Size{}, err
	}
	hash := sha256.New()
	size, err := lock.encode(io.MultiWriter(entry, hash), c)
	if err != nil {
		return Size{}, err
	}
	c.Manifest.ContentHash = hex.EncodeToString(hash.Sum(nil))
	if entry, err = archive.CreateHeader(&zip.FileHeader{Name: manifestEntry, Method: zip.Store, Modified: c.Manifest.Created}); err != nil {
		return Size{}, err
	}
	encoder := json.NewEncoder(entry)
	encoder.SetIndent("", "  ")
	err = errors.Join(encoder.Encode(c.Manifest), archive.Close())
	size.Bundle = file.n
	return size, err
}

func (l Lock) encode(w io.Writer, c *Content) (Size, error) {
	if l.Passphrase == "" {
		return c.Encode(w)
	}
	recipient, err := age.NewScryptRecipient(norm.NFC.String(l.Passphrase))
	if err != nil {
		return Size{}, err
	}
	if l.WorkFactor == 0 {
		l.WorkFactor = WorkFactor
	}
	recipient.SetWorkFactor(l.WorkFactor)
	sealed, err := age.Encrypt(w, recipient)
	if err != nil {
		return Size{}, err
	}
	size, err := c.Encode(sealed)
	return size, errors.Join(err, sealed.Close())
}

type counter struct {
	io.Writer
	n int64
}

func (c *counter) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	c.n += int64(n)
	return n, err
}

// File is a bundle whose manifest has been read and whose content is intact.
type File struct {
	Manifest  Manifest
	Encrypted bool
	data      []byte
	content   *zip.File
	limits    Size
}

// Read takes a whole bundle into memory, so that no upload reaches the disk.
func Read(r io.Reader, limits Size) (*File, error) {
	data, err := io.ReadAll(io.LimitReader(r, limits.Bundle+1))
	f := &File{data: data, limits: limits}
	if err == nil {
		err = f.open()
	}
	if err != nil {
		f.Zero()
		return nil, err
	}
	return f, nil
}

// Zero overwrites the file, which is plaintext unless it is encrypted.
func (f *File) Zero() {
	if f != nil {
		clear(f.data)
	}
}

func (f *File) open() error {
	if err := (Size{Bundle: int64(len(f.data))}).Within(f.limits); err != nil {
		return err
	}
	archive, err := zip.NewReader(bytes.NewReader(f.data), int64(len(f.data)))
	switch {
	case len(f.data) == 0:
		return fault.New(fault.BadBundle, "The file is empty. Choose the .bundle file that an export wrote.")
	case err != nil && bytes.HasPrefix(f.data, []byte("PK")):
		return damaged("it is cut short, or its ZIP directory is broken").Because(err)
	case err != nil:
		return fault.New(fault.BadBundle, "The file is not a bundle: it is not a ZIP archive. Choose the .bundle file that an export wrote.")
	}
	entries := map[string]*zip.File{}
	for _, entry := range archive.File {
		entries[entry.Name] = entry
	}
	if err := f.readManifest(entries[manifestEntry]); err != nil {
		return err
	}
	if f.content, f.Encrypted = entries[encryptedEntry]; !f.Encrypted {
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

func (f *File) readManifest(entry *zip.File) error {
	if entry == nil {
		return fault.New(fault.BadBundle, "The file is not a bundle: the ZIP archive has no %s. Choose the .bundle file that an export wrote.", manifestEntry)
	}
	r, err := entry.Open()
	var data []byte
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(r, 1<<20))
	}
	// The version is read alone first, since a later format may change the rest.
	var version struct{ Format int }
	if err == nil {
		err = json.Unmarshal(data, &version)
	}
	if err == nil && version.Format > Format {
		return fault.New(fault.BadBundle, "The bundle has format %d, and this Transport reads up to format %d. Upgrade Transport here, then try again.", version.Format, Format)
	}
	if err != nil || version.Format < 1 || json.Unmarshal(data, &f.Manifest) != nil {
		return damaged("its manifest cannot be read").Because(err)
	}
	return nil
}

func (f *File) checkHash() error {
	hash := sha256.New()
	r, err := f.content.Open()
	var n int64
	if err == nil {
		n, err = io.Copy(hash, io.LimitReader(r, f.limits.Bundle+1))
	}
	if tooLarge := (Size{Bundle: n}).Within(f.limits); tooLarge != nil {
		return tooLarge
	}
	if err != nil || hex.EncodeToString(hash.Sum(nil)) != f.Manifest.ContentHash {
		return damaged("its content does not match the hash in its manifest").Because(err)
	}
	return nil
}

// CheckCatalog refuses a bundle that was exported under another catalog.
func (f *File) CheckCatalog(name string) error {
	if strings.EqualFold(f.Manifest.Catalog, name) {
		return nil
	}
	return fault.New(fault.BadBundle, "The bundle was exported under the catalog “%s”, and this environment uses “%s”. Import it where that catalog is used, or give it with --catalog.",
		entity.Visible(f.Manifest.Catalog), entity.Visible(name))
}

// Unlock decrypts and reads the content to its end. The caller zeroes it.
func (f *File) Unlock(passphrase string) (*Content, error) {
	entry, err := f.content.Open()
	if err != nil {
		return nil, err
	}
	var r io.Reader = entry
	if f.Encrypted {
		if r, err = decrypt(r, passphrase); err != nil {
			return nil, err
		}
	}
	c, err := Decode(r, f.limits)
	if err != nil {
		return nil, err
	}
	if !c.Manifest.agrees(f.Manifest) || len(c.HomeColumns) > 0 {
		c.Zero()
		return nil, damaged("its manifest was edited, and no longer agrees with its content")
	}
	c.Manifest = f.Manifest
	return c, nil
}

// ErrPassphraseRequired answers an unlock with no passphrase.
func ErrPassphraseRequired() error {
	return fault.New(fault.PassphraseRequired, "The bundle is encrypted. Give its passphrase.")
}

func decrypt(r io.Reader, passphrase string) (io.Reader, error) {
	identity, err := age.NewScryptIdentity(norm.NFC.String(passphrase))
	if err != nil {
		return nil, ErrPassphraseRequired()
	}
	identity.SetMaxWorkFactor(WorkFactor)
	switch r, err = age.Decrypt(r, identity); {
	case errors.Is(err, age.ErrIncorrectIdentity):
		return nil, fault.New(fault.WrongPassphrase, "Wrong passphrase. Check it with whoever exported the bundle.")
	case err != nil && strings.Contains(err.Error(), "work factor too large"): // age has no type for it
		return nil, fault.New(fault.TooLarge, "The bundle's scrypt work factor is over the limit of %d, so unlocking it could exhaust memory. Export it again with Transport.", WorkFactor)
	case err != nil:
		return nil, damaged("its encryption header cannot be read").Because(err)
	}
	return r, nil
}
