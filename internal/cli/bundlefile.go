package cli

import (
	"crypto/rand"
	"errors"
	"io"
	"os"

	"transport/internal/bundle"
	"transport/internal/signature"
)

// readBundle reads a bundle file, and refuses one that is larger than the limit.
func readBundle(path string, limits bundle.Size) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, explainFileError("bundle", path, err)
	}
	defer file.Close()
	// One byte more than the limit is read, so that a larger file is refused for its size and not as damaged.
	data, err := io.ReadAll(io.LimitReader(file, limits.Bundle+1))
	if err != nil {
		return nil, explainFileError("bundle", path, err)
	}
	size := bundle.Size{Bundle: int64(len(data))}
	return data, size.CheckLimits(limits)
}

// writeBundle puts a whole file at path, or leaves what was there.
func writeBundle(path string, write func(io.Writer) error) error {
	if err := checkReplaceable(path); err != nil {
		return err
	}
	temporary := path + "." + rand.Text()[:8] + ".tmp"
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return explainFileError("bundle", path, err)
	}
	defer os.Remove(temporary)
	err = write(file)
	if err == nil {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return explainFileError("bundle", path, err)
	}
	return explainFileError("bundle", path, os.Rename(temporary, path))
}

// writeSignedBundle is [writeBundle] with a key's signature, unless the key is nil.
func writeSignedBundle(path string, key *signature.PrivateKey, write func(io.Writer) error) error {
	return writeBundle(path, func(w io.Writer) error { return bundle.Signed(w, key, write) })
}

// checkReplaceable keeps a slip in --out from replacing a database or a catalog.
// Only an empty file or a bundle may be replaced.
func checkReplaceable(path string) error {
	info, err := os.Stat(path)
	exists := err == nil
	if !exists {
		// If anything is wrong with the path, creating the file will say what.
		return nil
	}
	if !info.Mode().IsRegular() {
		return errOutIsNoBundle(path)
	}
	if info.Size() == 0 {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return explainFileError("bundle", path, err)
	}
	defer file.Close()
	// A bundle is a ZIP file, and begins as they all do. A file that cannot be read counts as no bundle.
	const zipSignature = "PK"
	start := make([]byte, len(zipSignature))
	_, _ = file.Read(start)
	if string(start) != zipSignature {
		return errOutIsNoBundle(path)
	}
	return nil
}
