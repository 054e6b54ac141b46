package plan

import (
	"maps"
	"slices"
	"strings"

	"transport/internal/entity"
)

// Decision is the user's answer to a conflict. Empty means none was given.
type Decision string

// The decisions.
const (
	Overwrite Decision = "overwrite"
	Skip      Decision = "skip"
	Copy      Decision = "copy"
)

// Choices is all that the user decided. As JSON it is a choices file.
type Choices struct {
	Version            int             `json:"version"`
	CreateMissing      bool            `json:"create_missing,omitempty"`
	OnConflict         Decision        `json:"on_conflict,omitempty"`
	OnDrift            Decision        `json:"on_drift,omitempty"`
	AllowDeletes       bool            `json:"allow_deletes,omitempty"`
	OverwriteSecrets   bool            `json:"overwrite_secrets,omitempty"`
	RememberedMappings bool            `json:"remembered_mappings,omitempty"`
	Mappings           []MappingChoice `json:"mappings,omitempty"`
	Entities           []EntityChoice  `json:"entities,omitempty"`
	Values             []ValueChoice   `json:"values,omitempty"`
}

// MappingChoice maps a row of the bundle to one of the target, or asks to create it.
type MappingChoice struct {
	Table  string     `json:"table"`
	From   entity.Key `json:"from"`
	To     entity.Key `json:"to,omitempty"`
	Create bool       `json:"create,omitempty"`
	// Remembered is set on the mapping of an earlier import, which lapses where
	// either row is gone.
	Remembered bool `json:"-"`
	// Picked is set on a pick among a parent's rows, which lapses when the parent
	// is mapped elsewhere.
	Picked bool `json:"-"`
}

// EntityChoice decides one entity.
type EntityChoice struct {
	Table  string     `json:"table"`
	Key    entity.Key `json:"key"`
	Action Decision   `json:"action"`
	As     string     `json:"as,omitempty"` // the name of a copy
}

// ValueChoice gives values to one new row.
type ValueChoice struct {
	Table   string                 `json:"table"`
	Key     entity.Key             `json:"key"`
	Set     map[string]entity.Part `json:"set,omitempty"`
	Secrets map[string]SecretValue `json:"secrets,omitempty"`
}

// SecretValue is a secret, or the file from which the CLI reads it.
type SecretValue struct {
	File  string     `json:"file,omitempty"`
	Value SecretText `json:"value,omitempty"`
}

// SecretText is text that can be zeroed.
type SecretText []byte

// MarshalText keeps JSON from writing the text as base64.
func (s SecretText) MarshalText() ([]byte, error) { return s, nil }

func sameRow(table string, key entity.Key, otherTable string, otherKey entity.Key) bool {
	return strings.EqualFold(table, otherTable) && key.Equal(otherKey)
}

// Map replaces the mapping of a row. One with neither To nor Create removes it.
func (c *Choices) Map(m MappingChoice) {
	c.Mappings = slices.DeleteFunc(slices.Clone(c.Mappings), func(old MappingChoice) bool { return sameRow(m.Table, m.From, old.Table, old.From) })
	if m.To != nil || m.Create {
		c.Mappings = append(c.Mappings, m)
	}
}

// Decide replaces the choice for an entity. One with no action removes it.
func (c *Choices) Decide(e EntityChoice) {
	c.Entities = slices.DeleteFunc(slices.Clone(c.Entities), func(old EntityChoice) bool { return sameRow(e.Table, e.Key, old.Table, old.Key) })
	if e.Action != "" {
		c.Entities = append(c.Entities, e)
	}
}

// ValuesOf returns the values chosen for a row, to add to.
func (c *Choices) ValuesOf(table string, key entity.Key) *ValueChoice {
	at := slices.IndexFunc(c.Values, func(v ValueChoice) bool { return sameRow(table, key, v.Table, v.Key) })
	if at < 0 {
		at = len(c.Values)
		c.Values = append(c.Values, ValueChoice{Table: table, Key: key, Set: map[string]entity.Part{}, Secrets: map[string]SecretValue{}})
	}
	return &c.Values[at]
}

// WithoutSecrets returns a copy of the choices as they may be stored or handed out.
func (c Choices) WithoutSecrets() Choices {
	values := c.Values
	c.Version, c.Values = ChoicesVersion, nil
	for _, v := range values {
		if v.Set, v.Secrets = maps.Clone(v.Set), nil; len(v.Set) > 0 {
			c.Values = append(c.Values, v)
		}
	}
	return c
}

// Zero overwrites the secrets.
func (c *Choices) Zero() {
	for _, v := range c.Values {
		for _, secret := range v.Secrets {
			clear(secret.Value)
		}
	}
}
