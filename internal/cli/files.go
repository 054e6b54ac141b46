package cli

import (
	"crypto/x509"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"transport/internal/api"
)

// readFile reads a file that the user named. An error calls it by the words in what.
func readFile(what, path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	return data, explainFileError(what, path, err)
}

// readText is [readFile] for text. A byte order mark is no part of that, and says which encoding the rest has.
func readText(what, path string) ([]byte, error) {
	data, err := readFile(what, path)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, explainFileError(what, path, err)
}

// readSecret returns a file's text, less one line end.
func readSecret(what, path string) (string, error) {
	data, err := readText(what+" file", path)
	if err != nil {
		return "", err
	}
	text := api.WithoutLineEnd(string(data))
	if text == "" {
		return "", errEmptySecretFile(what, path)
	}
	return text, nil
}

// secretFrom returns the secret in a file if one is named, or else in a variable.
func secretFrom(what, path, variable string) (string, error) {
	if path == "" {
		return os.Getenv(variable), nil
	}
	return readSecret(what, path)
}

// readRoots returns the certificate authorities in a file, or nil for no file.
func readRoots(path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	data, err := readFile("certificate file", path)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(data) {
		return nil, errNoCertificate(path)
	}
	return roots, nil
}
