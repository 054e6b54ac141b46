package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"transport/internal/fault"
)

// MinPassword is the fewest characters of a local account's password.
const MinPassword = 12

// cost is Argon2id's: 19 MiB and two passes.
type cost struct{ memory, passes uint32 }

const costFormat = "m=%d,t=%d,p=1"

var currentCost = cost{19 << 10, 2}

// hash returns a password's hash in the PHC format, which names its own cost.
func (c cost) hash(password string, salt []byte) string {
	key := argon2.IDKey([]byte(norm.NFC.String(password)), salt, c.passes, c.memory, 1, 32)
	text := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf("$argon2id$v=19$"+costFormat+"$%s$%s", c.memory, c.passes, text(salt), text(key))
}

func newHash(password string) (string, error) {
	if utf8.RuneCountInString(password) < MinPassword {
		return "", fault.New(fault.Usage, "The password is under %d characters. Choose a longer one.", MinPassword)
	}
	return currentCost.hash(password, []byte(rand.Text())), nil
}

// matches takes as long without a hash as with one, so that timing names no account.
func matches(hash, password string) bool {
	c, salt := currentCost, []byte("no such account")
	if parts := strings.Split(hash, "$"); len(parts) == 6 {
		salt, _ = base64.RawStdEncoding.DecodeString(parts[4]) // a damaged hash matches nothing
		_, _ = fmt.Sscanf(parts[3], costFormat, &c.memory, &c.passes)
	}
	return subtle.ConstantTimeCompare([]byte(c.hash(password, salt)), []byte(hash)) == 1
}

// digest is enough for tokens, which are too random to guess.
func digest(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(token))) }
