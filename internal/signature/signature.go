// Package signature signs and checks a bundle's manifest with OpenSSH keys, in the form that `ssh-keygen -Y` uses.
package signature

import (
	"bytes"
	"cmp"
	"errors"
	"strings"

	"github.com/hiddeco/sshsig"
)

// Namespace keeps a signature that was made for anything else from passing for a bundle's.
const Namespace = "transport"

// Sign returns the armoured signature of a manifest.
func (k *PrivateKey) Sign(manifest []byte) (string, error) {
	made, err := sshsig.Sign(bytes.NewReader(manifest), k.signer, sshsig.HashSHA512, Namespace)
	if err != nil {
		return "", err
	}
	return string(sshsig.Armor(made)), nil
}

// IsIn reports whether a text is meant to hold a signature. Either line of the armour tells, so that damage
// to the other does not pass for a bundle that nobody signed.
func IsIn(text string) bool { return strings.Contains(text, sshsig.PEMType) }

// withoutEditorsMarks undoes what Windows does to a signature's file, and zip then to its line ends.
var withoutEditorsMarks = strings.NewReplacer("\r", "", "\ufeff", "")

// Verify returns the key that has made an armoured signature of a manifest.
func Verify(manifest []byte, armoured string) (*PublicKey, error) {
	found, err := sshsig.Unarmor([]byte(withoutEditorsMarks.Replace(armoured)))
	if err != nil {
		return nil, errUnreadableSignature(err)
	}
	err = sshsig.Verify(bytes.NewReader(manifest), found, found.PublicKey, found.HashAlgorithm, Namespace)
	switch {
	case errors.Is(err, sshsig.ErrNamespaceMismatch):
		return nil, errOtherNamespace(found.Namespace)
	case err != nil:
		return nil, errMismatch(err)
	}
	return &PublicKey{key: found.PublicKey}, nil
}

// Signer is who signed a bundle, as far as an environment can tell.
type Signer struct {
	// Name is empty unless the environment trusts the key.
	Name        string `json:"name,omitempty"`
	Fingerprint string `json:"fingerprint"`
}

// Brief says who signed, without the key.
func (s *Signer) Brief() string {
	if s == nil {
		return nobody
	}
	return cmp.Or(s.Name, "an unknown key")
}

const nobody = "nobody"

// Words says who signed. A nil signer is nobody.
func (s *Signer) Words() string {
	switch {
	case s == nil:
		return nobody
	case s.Name == "":
		return "an unknown key, not trusted here (" + s.Fingerprint + ")"
	}
	return s.Name + " (" + s.Fingerprint + ")"
}
