package conformance

import (
	"strings"
	"testing"

	"transport/test/kit"
)

const keyringTables = `CREATE TABLE keyring (id $ID, name $TEXT NOT NULL UNIQUE, material $LONG);`

// keyMaterial stands for the secret part of each key, and is no key itself.
const keyMaterial = "MADEUPMADEUPMADEUPMADEUPMADEUPMADEUPMADEUP0"

func TestAPrivateKeyInAnyCommonTextFormIsASecret(t *testing.T) {
	t.Parallel()
	keys := map[string]string{
		"PEM":       "-----BEGIN EC PRIVATE KEY-----\nKEYDATA\n-----END EC PRIVATE KEY-----",
		"OpenSSH":   "-----BEGIN OPENSSH PRIVATE KEY-----\nKEYDATA\n-----END OPENSSH PRIVATE KEY-----",
		"SSH2":      "---- BEGIN SSH2 ENCRYPTED PRIVATE KEY ----\nKEYDATA",
		"PGP":       "-----BEGIN PGP PRIVATE KEY BLOCK-----\n\nKEYDATA\n-----END PGP PRIVATE KEY BLOCK-----",
		"PuTTY":     "PuTTY-User-Key-File-3: ssh-ed25519\r\nEncryption: none\r\nPrivate-Lines: 1\r\nKEYDATA",
		"age":       "# public key: age1abc\nAGE-SECRET-KEY-1KEYDATA\n",
		"DNSSEC":    "Private-key-format: v1.2\nAlgorithm: 13 (ECDSAP256SHA256)\nPrivateKey: KEYDATA=\n",
		"WireGuard": "[Interface]\nListenPort = 51820\nPrivateKey = KEYDATA=\n",
		"JWK":       `{"keys": [{"d": "KEYDATA", "crv": "Ed25519", "kty": "OKP"}]}`,
		"shared":    `{"kty":"oct","k":"KEYDATA"}`,
	}
	for name, key := range keys {
		t.Run(name, func(t *testing.T) {
			e := kit.New(t, kit.SQLite, "", keyringTables,
				`INSERT INTO keyring VALUES (1, 'a', '`+strings.ReplaceAll(key, "KEYDATA", keyMaterial)+`')`)
			findings := findingsOf(e, "{name: test, tables: {keyring: {key: [name]}}}")
			if len(findings) != 1 {
				t.Fatalf("want one finding, got %+v", findings)
			}
			text := draft(e)
			kit.Has(t, findings[0].Message, "secret: [{column: material, when: {material: ")
			kit.Lacks(t, text+findings[0].Message, keyMaterial)
			wantNoFindings(e, text)

			target := kit.New(t, kit.SQLite, text, keyringTables)
			target.Import(e.Under(text).Bundle(), "")
			target.Want(`SELECT name FROM keyring WHERE material IS NULL`, "a")
		})
	}
}

func TestAPublicKeyIsNoSecret(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, "", keyringTables, strings.ReplaceAll(`INSERT INTO keyring (name, material) VALUES
		('PGP', '-----BEGIN PGP PUBLIC KEY BLOCK----- KEYDATA'),
		('SSH2', '---- BEGIN SSH2 PUBLIC KEY ---- KEYDATA'),
		('JWK', '{"kty": "OKP", "kid": "KEYDATA", "x": "KEYDATA"}'),
		('no JWK', '{"d": "KEYDATA"}'),
		('a template', '[Interface]
			PrivateKey = ${KEY}
			[Peer]
			PublicKey = KEYDATA=')`, "KEYDATA", keyMaterial))
	wantNoFindings(e, "{name: test, tables: {keyring: {key: [name]}}}")
}
