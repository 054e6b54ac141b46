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
)

// MinPassword is the fewest characters of a local account's password.
const MinPassword = 12

// cost is how much work Argon2id does for one password.
type cost struct{ memoryKiB, passes uint32 }

const costFormat = "m=%d,t=%d,p=1"

// currentCost is that of new hashes: 19 MiB and two passes.
var currentCost = cost{memoryKiB: 19 << 10, passes: 2}

// hash returns a password's hash in the PHC format, which names its own cost.
func (c cost) hash(password string, salt []byte) string {
	const threads, keyBytes = 1, 32
	key := argon2.IDKey([]byte(norm.NFC.String(password)), salt, c.passes, c.memoryKiB, threads, keyBytes)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf("$argon2id$v=19$"+costFormat+"$%s$%s", c.memoryKiB, c.passes, encode(salt), encode(key))
}

func newHash(password string) (string, error) {
	if utf8.RuneCountInString(password) < MinPassword {
		return "", errShortPassword()
	}
	return currentCost.hash(password, []byte(rand.Text())), nil
}

// passwordMatches takes as long for an empty hash as for a real one, so that
// its timing does not tell which accounts exist.
func passwordMatches(hash, password string) bool {
	hashCost := currentCost
	salt := []byte("no such account")
	// A hash reads $argon2id$version$cost$salt$key.
	if parts := strings.Split(hash, "$"); len(parts) == 6 {
		// Errors need no check here, because a damaged hash matches nothing.
		salt, _ = base64.RawStdEncoding.DecodeString(parts[4])
		_, _ = fmt.Sscanf(parts[3], costFormat, &hashCost.memoryKiB, &hashCost.passes)
	}
	return subtle.ConstantTimeCompare([]byte(hashCost.hash(password, salt)), []byte(hash)) == 1
}

// digest is a fast hash without a salt. That is enough for tokens, which are too random to guess.
func digest(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(token))) }
