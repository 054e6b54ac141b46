package web

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"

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

// keyOptionPrefix tells the value of an option that offers a key from those of a list's other options.
const keyOptionPrefix = "="

func keyOptionValue(key entity.Key) string { return keyOptionPrefix + encodeFormValue(key.String()) }

// keyOptions offers keys in a list. Those that read alike are shown as they are typed.
func keyOptions(keys []entity.Key) []views.Option {
	readings := map[string]int{}
	for _, key := range keys {
		readings[key.Readable()]++
	}
	var options []views.Option
	for _, key := range keys {
		option := views.Option{Value: keyOptionValue(key), Label: key.Readable()}
		if readings[option.Label] > 1 {
			option.Label = key.String()
		}
		options = append(options, option)
	}
	return options
}

// parseKeyOption reverses [keyOptionValue].
func parseKeyOption(value string) (entity.Key, error) {
	encoded, isKey := strings.CutPrefix(value, keyOptionPrefix)
	if !isKey {
		return nil, errUnexpectedForm()
	}
	text, err := decodeFormValue(encoded)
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
