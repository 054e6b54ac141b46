package kit

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"
)

// Host is a name that the tests' browser and certificates give to loopback.
const Host = "transport.test"

// Certificate is its own authority, and is valid for loopback and for [Host].
type Certificate struct {
	File, KeyFile string
	Roots         *x509.CertPool
}

// NewCertificate writes a certificate and its key.
func NewCertificate(t testing.TB) Certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Check(t, err)
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: Host},
		DNSNames:              []string{Host},
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(24 * time.Hour),
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	Check(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	Check(t, err)
	public := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	c := Certificate{
		File:    Write(t, "cert.pem", public),
		KeyFile: Write(t, "key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})),
		Roots:   x509.NewCertPool(),
	}
	c.Roots.AppendCertsFromPEM(public)
	return c
}
