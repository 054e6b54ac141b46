package control

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/plan"
)

// TypedSecret says which row and column a typed secret was for. Its value is stored nowhere.
type TypedSecret struct {
	Table  string     `json:"table"`
	Key    entity.Key `json:"key"`
	Column string     `json:"column"`
}

// NotReviewed stands in the place of a typed secret's value.
const NotReviewed = "typed at the apply, value not reviewed"

// Name names the secret in a message.
func (t TypedSecret) Name() string { return t.Column + " of " + entity.Name(t.Table, t.Key) }

func (t TypedSecret) is(other TypedSecret) bool {
	return plan.SameRow(t.Table, t.Key, other.Table, other.Key) && strings.EqualFold(t.Column, other.Column)
}

// GiveTo gives the secret a value in some choices. An empty one gives none.
func (t TypedSecret) GiveTo(choices *plan.Choices, value string) {
	choices.SetSecret(plan.Setting{Table: t.Table, Key: t.Key, Column: t.Column}, plan.SecretText(value))
}

// givenSecret is a typed secret with its value.
type givenSecret struct {
	TypedSecret
	value plan.SecretValue
}

func secretsOf(choices plan.Choices) []givenSecret {
	var secrets []givenSecret
	for _, row := range choices.Values {
		for _, column := range slices.Sorted(maps.Keys(row.Secrets)) {
			typed := TypedSecret{Table: row.Table, Key: row.Key, Column: column}
			secrets = append(secrets, givenSecret{TypedSecret: typed, value: row.Secrets[column]})
		}
	}
	return secrets
}

func typedSecretsOf(choices plan.Choices) []TypedSecret {
	var typed []TypedSecret
	for _, secret := range secretsOf(choices) {
		typed = append(typed, secret.TypedSecret)
	}
	return typed
}

func encodeChoices(choices plan.Choices) ([]byte, error) {
	return json.Marshal(choices.WithoutSecrets())
}

func decodeChoices(data []byte) (choices plan.Choices, err error) {
	err = json.Unmarshal(data, &choices)
	return choices, err
}

// AsStored returns choices as an apply will get them back from a request, with the secrets of another set in them.
func AsStored(choices, withSecrets plan.Choices) (plan.Choices, error) {
	data, err := encodeChoices(choices)
	if err != nil {
		return choices, err
	}
	stored, err := decodeChoices(data)
	fillSecrets(stored, secretsOf(withSecrets))
	return stored, err
}

func valueOf(place TypedSecret, given []givenSecret) (value plan.SecretValue, isGiven bool) {
	at := slices.IndexFunc(given, func(g givenSecret) bool { return g.is(place) && !g.value.Ask })
	if at < 0 {
		return value, false
	}
	return given[at].value, true
}

// fillSecrets puts given secrets in the places that choices have for them. The values are shared, so
// zeroing the given ones zeroes these.
func fillSecrets(choices plan.Choices, given []givenSecret) {
	for _, row := range choices.Values {
		for column := range row.Secrets {
			if value, isGiven := valueOf(TypedSecret{Table: row.Table, Key: row.Key, Column: column}, given); isGiven {
				row.Secrets[column] = value
			}
		}
	}
}

// SecretsMissingFrom returns the request's typed secrets to which some choices give no value.
func (r Request) SecretsMissingFrom(choices plan.Choices) []TypedSecret {
	given := secretsOf(choices)
	return slices.DeleteFunc(slices.Clone(r.TypedSecrets), func(typed TypedSecret) bool {
		_, isGiven := valueOf(typed, given)
		return isGiven
	})
}

// Complete puts the typed secrets into a request's stored choices. The given choices must have exactly those.
func (r Request) Complete(stored, given plan.Choices) error {
	if !given.HasOnlySecrets() {
		return errOtherChoices(r.ID)
	}
	secrets := secretsOf(given)
	for i, secret := range secrets {
		if !slices.ContainsFunc(r.TypedSecrets, secret.is) {
			return errOtherSecret(r.ID, secret.TypedSecret)
		}
		if secret.value.File != "" {
			return errSecretInFile(secret.TypedSecret)
		}
		if slices.ContainsFunc(secrets[:i], func(earlier givenSecret) bool { return earlier.is(secret.TypedSecret) }) {
			return errSecretTwice(secret.TypedSecret)
		}
	}
	if missing := r.SecretsMissingFrom(given); len(missing) > 0 {
		return errSecretsMissing(r.ID, missing)
	}
	fillSecrets(stored, secrets)
	return nil
}
