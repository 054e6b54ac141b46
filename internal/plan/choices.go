package plan

import (
	"encoding/json"
	"maps"
	"reflect"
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
	Merge     Decision = "merge"
)

// Choices is all that the user decided. As JSON it is a choices file.
type Choices struct {
	Version            int             `json:"version"`
	CreateMissing      bool            `json:"create_missing,omitempty"`
	OnConflict         Decision        `json:"on_conflict,omitempty"`
	OnDrift            Decision        `json:"on_drift,omitempty"`
	Prune              bool            `json:"prune,omitempty"`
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
	// Remembered is set on the mapping of an earlier import. It is passed over if either row is gone.
	Remembered bool `json:"-"`
	// Picked is set if the row was picked from a list of one parent's rows. It is passed over once
	// that parent is mapped elsewhere.
	Picked bool `json:"-"`
	// MayDisplace lets a rename take a key that another row of the target holds. Whoever sets it
	// must add a rule that blocks the plan unless that row is deleted.
	MayDisplace bool `json:"-"`
	// FromID and ToID are set on the reverse of a recorded rename. They tell apart keys that are spelt alike.
	FromID, ToID Hash `json:"-"`
}

// EntityChoice decides one entity.
type EntityChoice struct {
	Table  string     `json:"table"`
	Key    entity.Key `json:"key"`
	Action Decision   `json:"action"`
	As     string     `json:"as,omitempty"` // As is the name of a copy.
	// Take settles the conflicts of a merge.
	Take []Take `json:"take,omitempty"`
	// Removal says that the key is that of an entity here which the bundle lacks. Without it, an entity
	// of the bundle with the same key comes first.
	Removal bool `json:"removal,omitempty"`
}

// IsAbout reports whether two choices name the same entity.
func (e EntityChoice) IsAbout(other EntityChoice) bool {
	return SameRow(e.Table, e.Key, other.Table, other.Key) && e.Removal == other.Removal
}

// Taking returns the choice of a merge with one more side taken, in the place of an earlier one.
func (e EntityChoice) Taking(take Take) EntityChoice {
	e.Action, e.As = Merge, ""
	e.Take = append(slices.DeleteFunc(slices.Clone(e.Take), take.IsAbout), take)
	return e
}

// MayMerge reports whether any choice asks for a merge.
func (c Choices) MayMerge() bool {
	return c.OnDrift == Merge || slices.ContainsFunc(c.Entities, func(e EntityChoice) bool { return e.Action == Merge })
}

// SharesBasisWith reports whether two sets of choices differ only in what to overwrite or skip, and in the consent
// to deletes. Nothing of how the two sides are matched and compared depends on those, unless something is merged.
func (c Choices) SharesBasisWith(other Choices) bool {
	basisOf := func(c Choices) Choices {
		copies := slices.DeleteFunc(slices.Clone(c.Entities), func(e EntityChoice) bool { return e.Action != Copy })
		// An empty list or map must equal a nil one, so these are made anew.
		return c.WithDecisionsOf(Choices{Entities: append([]EntityChoice{}, copies...)}).WithOwnValues()
	}
	one, another := basisOf(c), basisOf(other)
	defer one.Zero()
	defer another.Zero()
	return !c.MayMerge() && !other.MayMerge() && reflect.DeepEqual(one, another)
}

// WithDecisionsOf returns the choices with what others say of conflicts, of single entities and of deletes.
func (c Choices) WithDecisionsOf(other Choices) Choices {
	c.OnConflict, c.Entities, c.AllowDeletes = other.OnConflict, other.Entities, other.AllowDeletes
	return c
}

// ValueChoice gives values to one new row.
type ValueChoice struct {
	Table   string                 `json:"table"`
	Key     entity.Key             `json:"key"`
	Set     map[string]entity.Part `json:"set,omitempty"`
	Secrets map[string]SecretValue `json:"secrets,omitempty"`
}

// SecretValue is a secret, or says where it is to come from. It has one of the three.
type SecretValue struct {
	File  string     `json:"file,omitempty"`
	Value SecretText `json:"value,omitempty"`
	// Ask stands for a secret that was given, and is not written down. Its row is not created without it.
	Ask bool `json:"ask,omitempty"`
}

// SecretText is text that can be zeroed.
type SecretText []byte

// MarshalText keeps JSON from writing the text as base64.
func (s SecretText) MarshalText() ([]byte, error) { return s, nil }

// SameRow reports whether two pairs of table and key name one row. Tables match in any letter case.
func SameRow(table string, key entity.Key, otherTable string, otherKey entity.Key) bool {
	return strings.EqualFold(table, otherTable) && key.Equal(otherKey)
}

// CopyField returns the part of a table's key that a copy changes, or -1 if the key has no text.
func CopyField(table *entity.Table) int {
	for _, field := range slices.Backward(table.Key) {
		if f := table.Fields[field]; f.To == nil && (f.Type == entity.TypeText || f.Type == entity.TypeAny) {
			return field
		}
	}
	return -1
}

// CanCopy reports whether an entity can be imported under a new name. Its key must have text in it, and
// none of its rows an identity, which the copy would share with the original.
func CanCopy(root *entity.Row) bool { return CopyField(root.Table) >= 0 && !HasIdentity(root) }

// HasIdentity reports whether any row of an entity has an identity.
func HasIdentity(root *entity.Row) bool {
	for row := range root.Tree() {
		if row.Identity() != nil {
			return true
		}
	}
	return false
}

// Map replaces the mapping of a row. One with neither To nor Create removes it.
// Earlier copies of the choices stay as they were.
func (c *Choices) Map(m MappingChoice) {
	c.Mappings = slices.DeleteFunc(slices.Clone(c.Mappings), func(old MappingChoice) bool {
		return SameRow(m.Table, m.From, old.Table, old.From)
	})
	if m.To != nil || m.Create {
		c.Mappings = append(c.Mappings, m)
	}
}

// Decide replaces the choice for an entity. One with no action removes it.
// Earlier copies of the choices stay as they were.
func (c *Choices) Decide(e EntityChoice) {
	c.Entities = slices.DeleteFunc(slices.Clone(c.Entities), e.IsAbout)
	if e.Action != "" {
		c.Entities = append(c.Entities, e)
	}
}

// WithOwnValues returns a copy of the choices whose values can be set and zeroed on their own.
func (c Choices) WithOwnValues() Choices {
	shared := c.Values
	c.Values = nil
	for _, v := range shared {
		own := newValueChoice(v.Table, v.Key)
		maps.Copy(own.Set, v.Set)
		for column, secret := range v.Secrets {
			secret.Value = slices.Clone(secret.Value)
			own.Secrets[column] = secret
		}
		c.Values = append(c.Values, own)
	}
	return c
}

func newValueChoice(table string, key entity.Key) ValueChoice {
	return ValueChoice{Table: table, Key: key, Set: map[string]entity.Part{}, Secrets: map[string]SecretValue{}}
}

func (v ValueChoice) isEmpty() bool { return len(v.Set)+len(v.Secrets) == 0 }

// SetValue gives a value to a setting that is no secret. See [Choices.WithOwnValues].
func (c *Choices) SetValue(s Setting, value entity.Part) { c.valuesOfRow(s).Set[s.Column] = value }

// SetSecret is [Choices.SetValue] for a secret. It overwrites the one that it replaces,
// and an empty one only takes that back.
func (c *Choices) SetSecret(s Setting, value SecretText) {
	secrets := c.valuesOfRow(s).Secrets
	clear(secrets[s.Column].Value)
	secrets[s.Column] = SecretValue{Value: value}
	if len(value) == 0 {
		delete(secrets, s.Column)
		c.Values = slices.DeleteFunc(c.Values, ValueChoice.isEmpty)
	}
}

// HasValue reports whether a setting was given a value or a secret.
func (c *Choices) HasValue(s Setting) bool {
	return slices.ContainsFunc(c.Values, func(v ValueChoice) bool {
		_, isSet := v.Set[s.Column]
		_, isSecret := v.Secrets[s.Column]
		return (isSet || isSecret) && SameRow(s.Table, s.Key, v.Table, v.Key)
	})
}

// IsToBeAsked reports whether a setting is a secret that was given once, and is not written down.
func (c *Choices) IsToBeAsked(s Setting) bool {
	return slices.ContainsFunc(c.Values, func(v ValueChoice) bool {
		return v.Secrets[s.Column].Ask && SameRow(s.Table, s.Key, v.Table, v.Key)
	})
}

// valuesOfRow returns the values chosen for a setting's row, and adds an entry if there is none.
func (c *Choices) valuesOfRow(s Setting) ValueChoice {
	for _, v := range c.Values {
		if SameRow(s.Table, s.Key, v.Table, v.Key) {
			return v
		}
	}
	added := newValueChoice(s.Table, s.Key)
	c.Values = append(c.Values, added)
	return added
}

// HasOnlySecrets reports whether the choices decide nothing and consent to nothing, but may give secrets.
func (c Choices) HasOnlySecrets() bool {
	if slices.ContainsFunc(c.Values, func(v ValueChoice) bool { return len(v.Set) > 0 }) {
		return false
	}
	// The JSON leaves out all that is empty, so a kind of choice that is added later counts too.
	c.Version, c.Values = 0, nil
	rest, err := json.Marshal(c)
	return err == nil && string(rest) == `{"version":0}`
}

// Zero overwrites the secrets.
func (c *Choices) Zero() {
	for _, v := range c.Values {
		for _, secret := range v.Secrets {
			clear(secret.Value)
		}
	}
}

// WithoutColumns is [Choices.WithoutSecrets] for choices that were made before some columns were secret.
func (c Choices) WithoutColumns(isSecret func(table, column string) bool) Choices {
	c = c.WithoutSecrets()
	for _, v := range c.Values {
		for column := range v.Set {
			if isSecret(v.Table, column) {
				delete(v.Set, column)
				v.Secrets[column] = SecretValue{Ask: true}
			}
		}
	}
	return c
}

// WithoutSecrets returns a copy of the choices as they may be stored or handed out: each secret is
// to be asked for, so that a replay cannot create its row without it.
func (c Choices) WithoutSecrets() Choices {
	var values []ValueChoice
	for _, v := range c.Values {
		public := newValueChoice(v.Table, v.Key)
		maps.Copy(public.Set, v.Set)
		for column := range v.Secrets {
			public.Secrets[column] = SecretValue{Ask: true}
		}
		values = append(values, public)
	}
	c.Version = ChoicesVersion
	c.Values = slices.DeleteFunc(values, ValueChoice.isEmpty)
	return c
}
