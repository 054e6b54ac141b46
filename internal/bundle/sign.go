package bundle

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"

	"transport/internal/signature"
)

// A signature is over the manifest, which holds the content's hash. It is the archive's comment, because release 1
// refuses a third entry and passes over a comment.

// checkSignature refuses a signature that does not match. Any other comment is no signature.
func (f *File) checkSignature() (err error) {
	if signature.IsIn(f.archive.Comment) {
		f.SignedBy, err = signature.Verify(f.manifest, f.archive.Comment)
	}
	return err
}

// OtherComment returns the archive's comment, unless that is a signature.
func (f *File) OtherComment() string {
	if f.SignedBy != nil {
		return ""
	}
	return f.archive.Comment
}

// WriteSigned writes the bundle with a key's signature in the place of its comment. Its entries stay as they are.
func (f *File) WriteSigned(w io.Writer, key *signature.PrivateKey) error {
	armoured, err := key.Sign(f.manifest)
	if err != nil {
		return err
	}
	signed := zip.NewWriter(w)
	for _, entry := range f.archive.File {
		if err := signed.Copy(entry); err != nil {
			return err
		}
	}
	return errors.Join(signed.SetComment(armoured), signed.Close())
}

// Signed passes on the bundle that write makes, signed with a key. With a nil key it passes it on as it is.
func Signed(w io.Writer, key *signature.PrivateKey, write func(io.Writer) error) error {
	if key == nil {
		return write(w)
	}
	var unsigned bytes.Buffer
	// The bundle may be unencrypted.
	defer func() { clear(unsigned.Bytes()) }()
	if err := write(&unsigned); err != nil {
		return err
	}
	file := &File{data: unsigned.Bytes(), limits: NoLimits}
	if err := file.open(); err != nil {
		return err
	}
	return file.WriteSigned(w, key)
}
