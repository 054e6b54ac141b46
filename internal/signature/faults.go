package signature

import (
	"transport/internal/entity"
	"transport/internal/fault"
)

const (
	getItAgain = "Do not import it. Get the bundle again from whoever signed it."
	makeAKey   = "Make one with `ssh-keygen -t ed25519`."
)

func errUnreadableSignature(cause error) error {
	return fault.New(fault.UntrustedBundle, "The bundle's signature cannot be read. "+getItAgain).Because(cause)
}

func errMismatch(cause error) error {
	return fault.New(fault.UntrustedBundle, "The bundle's signature does not match it, so one of the two was "+
		"changed after it was signed. "+getItAgain).Because(cause)
}

func errOtherNamespace(namespace string) error {
	return fault.New(fault.UntrustedBundle, "The bundle's signature was made for the namespace “%.100s”, and so says "+
		"nothing of a bundle. Have it signed for “%s”, as `transport sign` does.", entity.Visible(namespace), Namespace)
}

func errPrivateForPublic() error {
	return fault.New(fault.Usage, "That is a private key, which must stay with whoever signs. It was not stored. "+
		"Give the .pub file beside it.")
}

func errNoPublicKey() error {
	return fault.New(fault.Usage, "That is no OpenSSH public key. Give the one line of a .pub file, "+
		"which begins like “ssh-ed25519 AAAA”. `ssh-keygen -i` converts a key of another format.")
}

func errSeveralKeys() error {
	return fault.New(fault.Usage, "That holds more than one key. Add each under a name of its own.")
}

func errShortRSA(bits int) error {
	return fault.New(fault.Usage, "The RSA key has %d bits, and needs at least %d. "+makeAKey, bits, leastRSABits)
}

func errOtherKind(kind string) error {
	return fault.New(fault.Usage, "The key is of the kind %s, and must be a plain Ed25519, ECDSA or RSA key. "+makeAKey,
		kind)
}

func errWrongKeyPassphrase(path string) error {
	return fault.New(fault.WrongPassphrase, "Wrong passphrase for the signing key %s. Check it, and try again.", path)
}

func errNoPrivateKey(path string) error {
	return fault.New(fault.Usage, "%s holds no OpenSSH private key. Name the key's own file, and not its .pub. "+
		"Of a PuTTY key, export an OpenSSH one with PuTTYgen first.", path)
}

func errUnusablePrivateKey(path string, cause error) error {
	return fault.New(fault.Usage, "The private key in %s cannot be used (%v). Give an Ed25519, ECDSA or RSA key in "+
		"OpenSSH's format, to which `ssh-keygen -p -f FILE` converts one. A key on a security token signs through "+
		"`ssh-keygen -Y sign`, as the manual shows.",
		path, cause)
}
