package bundle

import (
	"errors"
	"io"
	"strings"

	"filippo.io/age"
	"golang.org/x/text/unicode/norm"
)

// WorkFactor is the scrypt cost with which bundles are written, and the highest that is read.
// It takes 256 MiB of memory, and each step above it would double that.
const WorkFactor = 18

// Lock says how to encrypt a bundle. The zero Lock leaves it unencrypted.
type Lock struct {
	Passphrase string
	// WorkFactor replaces the package's [WorkFactor], unless it is zero.
	WorkFactor int
}

// encrypt returns a writer that encrypts to w. The caller closes it to write the last block.
func (l Lock) encrypt(w io.Writer) (io.WriteCloser, error) {
	recipient, err := age.NewScryptRecipient(norm.NFC.String(l.Passphrase))
	if err != nil {
		return nil, err
	}
	if l.WorkFactor == 0 {
		l.WorkFactor = WorkFactor
	}
	recipient.SetWorkFactor(l.WorkFactor)
	return age.Encrypt(w, recipient)
}

func decrypt(r io.Reader, passphrase string) (io.Reader, error) {
	identity, err := age.NewScryptIdentity(norm.NFC.String(passphrase))
	if err != nil {
		// An empty passphrase is the only one that age refuses.
		return nil, ErrPassphraseRequired()
	}
	identity.SetMaxWorkFactor(WorkFactor)
	plaintext, err := age.Decrypt(r, identity)
	switch {
	case err == nil:
		return plaintext, nil
	case errors.Is(err, age.ErrIncorrectIdentity):
		return nil, wrongPassphrase()
	case strings.Contains(err.Error(), "work factor too large"):
		// Only its text tells this error apart, since age has no type for it.
		return nil, workFactorTooLarge()
	default:
		return nil, damaged("its encryption header cannot be read").Because(err)
	}
}
