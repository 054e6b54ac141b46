package signature

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"errors"
	"strings"

	"golang.org/x/crypto/ssh"
)

// PublicKey is one that may have signed a bundle.
type PublicKey struct{ key ssh.PublicKey }

// Fingerprint is the key's as `ssh-keygen -l` prints it.
func (k *PublicKey) Fingerprint() string { return ssh.FingerprintSHA256(k.key) }

// String is the key as a .pub file has it, without a comment.
func (k *PublicKey) String() string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(k.key)))
}

// HasPrivateKey reports whether a text is meant to hold a private key, of whichever kind.
func HasPrivateKey(text []byte) bool { return bytes.Contains(text, []byte("PRIVATE KEY")) }

// ParsePublicKey reads the text of a .pub file.
func ParsePublicKey(text string) (*PublicKey, error) {
	if HasPrivateKey([]byte(text)) {
		return nil, errPrivateForPublic()
	}
	key, _, _, rest, err := ssh.ParseAuthorizedKey([]byte(text))
	if err != nil {
		return nil, errNoPublicKey()
	}
	if _, _, _, _, err := ssh.ParseAuthorizedKey(rest); err == nil {
		return nil, errSeveralKeys()
	}
	return &PublicKey{key: key}, checkKind(key)
}

// leastRSABits is the size under which an RSA key is too weak to vouch for anything.
const leastRSABits = 2048

func checkKind(key ssh.PublicKey) error {
	switch key.Type() {
	case ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521,
		ssh.KeyAlgoSKED25519, ssh.KeyAlgoSKECDSA256:
		return nil
	case ssh.KeyAlgoRSA:
		if bits := key.(ssh.CryptoPublicKey).CryptoPublicKey().(*rsa.PublicKey).N.BitLen(); bits < leastRSABits {
			return errShortRSA(bits)
		}
		return nil
	}
	return errOtherKind(key.Type())
}

// PrivateKey signs bundles.
type PrivateKey struct{ signer ssh.Signer }

// Public returns the key that an environment must trust.
func (k *PrivateKey) Public() *PublicKey { return &PublicKey{key: k.signer.PublicKey()} }

// NewPrivateKey returns a new Ed25519 key, which is stored nowhere.
func NewPrivateKey() (*PrivateKey, error) {
	_, key, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	signer, err := ssh.NewSignerFromKey(key)
	return &PrivateKey{signer: signer}, err
}

// ParsePrivateKey reads a key file, which path names in messages. It asks for a passphrase only if the key has one.
func ParsePrivateKey(path string, data []byte, askForPassphrase func() (string, error)) (*PrivateKey, error) {
	signer, err := ssh.ParsePrivateKey(data)
	if _, isLocked := errors.AsType[*ssh.PassphraseMissingError](err); isLocked {
		var passphrase string
		if passphrase, err = askForPassphrase(); err != nil {
			return nil, err
		}
		signer, err = ssh.ParsePrivateKeyWithPassphrase(data, []byte(passphrase))
	}
	switch {
	case errors.Is(err, x509.IncorrectPasswordError):
		return nil, errWrongKeyPassphrase(path)
	case err != nil && !HasPrivateKey(data):
		return nil, errNoPrivateKey(path)
	case err != nil:
		return nil, errUnusablePrivateKey(path, err)
	}
	return &PrivateKey{signer: signer}, checkKind(signer.PublicKey())
}
