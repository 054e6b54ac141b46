package web

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"

	"transport/internal/entity"
	"transport/views"
)

// encodeFormValue lets text pass through a form unchanged. A browser would alter its line ends.
func encodeFormValue(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }

func decodeFormValue(value string) (string, error) {
	text, err := base64.RawURLEncoding.DecodeString(value)
	if err != nil {
		return "", errUnexpectedForm()
	}
	return string(text), nil
}

// fieldName returns a short name for a form's field. The same parts always give the same name.
func fieldName(parts ...string) string {
	return fmt.Sprintf("f%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// keyOption offers a key in a list. Its value starts with "=", which tells it from the list's other options.
func keyOption(key entity.Key) views.Option {
	return views.Option{Value: "=" + encodeFormValue(key.String()), Label: key.String()}
}

// parseKeyOption returns the key that the value of a [keyOption] stands for.
func parseKeyOption(value string) (entity.Key, error) {
	if value == "" {
		return nil, errUnexpectedForm()
	}
	text, err := decodeFormValue(value[len("="):])
	if err != nil {
		return nil, err
	}
	return parseKey(text)
}

func parseKey(text string) (entity.Key, error) {
	key, err := entity.ParseKey(text)
	if err != nil {
		return nil, errUnreadableKey(text, err)
	}
	return key, nil
}
