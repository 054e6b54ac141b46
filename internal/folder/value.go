package folder

import (
	"encoding/base64"
	"math"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"transport/internal/entity"
	"transport/internal/schema"
)

// These tags are YAML's own. One marks a value whose kind is not that of its column, which SQLite allows.
const (
	tagText    = "!!str"
	tagInteger = "!!int"
	tagFloat   = "!!float"
	tagBoolean = "!!bool"
	tagBinary  = "!!binary"
	tagNull    = "!!null"
)

var (
	nullScalar = scalar{text: "null", bare: true}
	tagsByKind = map[entity.Kind]string{
		entity.KindText:  tagText,
		entity.KindInt:   tagInteger,
		entity.KindFloat: tagFloat,
		entity.KindBool:  tagBoolean,
	}
)

// scalarOf spells a value for a column of a type. It has a tag if the column would read it as another.
func scalarOf(value entity.Value, columnType entity.Type, at position) scalar {
	var s scalar
	switch value.Kind() {
	case entity.KindNull:
		return nullScalar
	case entity.KindBytes:
		return scalar{tag: tagBinary, text: base64.StdEncoding.EncodeToString(value.Data())}
	case entity.KindText:
		s = textScalar(value.String(), at)
	case entity.KindFloat:
		s = scalar{text: spellFloat(value, columnType), bare: true}
	default:
		s = scalar{text: value.String(), bare: true}
	}
	if columnType == entity.TypeDecimal {
		// SQLite gives a decimal as a number and the others as text. A folder has one form for both.
		if decimal, err := fit(s.text, columnType); err == nil && (s.bare || decimal.Equal(value)) {
			return scalar{text: decimal.String(), bare: true}
		}
	}
	if read, err := s.value(columnType); s.tag == "" && (err != nil || !read.Equal(value)) {
		s.tag = tagsByKind[value.Kind()]
	}
	return s
}

func spellFloat(value entity.Value, columnType entity.Type) string {
	switch f, text := value.Float(), value.String(); {
	case math.IsNaN(f):
		return ".nan"
	case math.IsInf(f, 1):
		return ".inf"
	case math.IsInf(f, -1):
		return "-.inf"
	case columnType != entity.TypeFloat && !strings.ContainsAny(text, ".e"):
		return text + ".0"
	default:
		return text
	}
}

// scalarIn returns what a node of that kind says.
func scalarIn(node *yaml.Node) scalar {
	s := scalar{text: node.Value, bare: node.Style&^yaml.TaggedStyle == 0}
	if node.Style&yaml.TaggedStyle != 0 {
		s.tag = node.Tag
	}
	return s
}

func (s scalar) isNull() bool {
	switch s.text {
	case "", "~", "null", "Null", "NULL":
		return s.tag == tagNull || s.tag == "" && s.bare
	default:
		return false
	}
}

// value reads a scalar by its tag, or else by its column's type. An error never quotes it.
func (s scalar) value(columnType entity.Type) (entity.Value, error) {
	if s.isNull() {
		return nil, nil
	}
	switch s.tag {
	case "":
		return s.untaggedValue(columnType)
	case tagText, tagCRLF, tagEscaped:
		text, err := s.exactText()
		return entity.Text(text), err
	case tagBlob:
		text, err := s.exactText()
		return entity.Bytes([]byte(text)), err
	case tagInteger:
		return s.untaggedValue(entity.TypeInteger)
	case tagFloat:
		return s.untaggedValue(entity.TypeFloat)
	case tagBoolean:
		return s.untaggedValue(entity.TypeBoolean)
	case tagBinary:
		data, err := base64.StdEncoding.DecodeString(strings.ReplaceAll(s.text, " ", ""))
		if err != nil {
			return nil, errNotBase64
		}
		return entity.Bytes(data), nil
	default:
		return nil, errUnknownTag
	}
}

func (s scalar) untaggedValue(columnType entity.Type) (entity.Value, error) {
	switch columnType {
	case entity.TypeText:
		return entity.Text(s.text), nil
	case entity.TypeAny:
		return s.untaggedValue(s.apparentType())
	case entity.TypeInteger:
		if n, err := strconv.ParseInt(s.text, 10, 64); err == nil {
			return entity.Int(n), nil
		}
	case entity.TypeFloat:
		if value := exactFloat(s.text); value != nil {
			return value, nil
		}
	case entity.TypeBoolean:
		if b, isBoolean := booleanOf(s.text); isBoolean {
			return entity.Bool(b), nil
		}
	}
	return fit(s.text, columnType)
}

// fit converts a text as a column would that has a type and no other limit. Times, UUIDs and the digits of a
// decimal keep their spelling.
func fit(text string, columnType entity.Type) (entity.Value, error) {
	column := schema.Column{Type: columnType, AnyYear: true, AcceptsAnyType: columnType != entity.TypeDecimal}
	return column.Fit(entity.Text(text), "")
}

// exactFloat reads the spellings that an export writes, and returns nil for any other.
func exactFloat(text string) entity.Value {
	switch strings.ToLower(text) {
	case ".nan":
		return entity.Float(math.NaN())
	case ".inf", "+.inf":
		return entity.Float(math.Inf(1))
	case "-.inf":
		return entity.Float(math.Inf(-1))
	}
	f, err := strconv.ParseFloat(text, 64)
	if value := entity.Float(f); err == nil && value.String() == strings.TrimSuffix(text, ".0") {
		return value
	}
	return nil
}

func booleanOf(text string) (value, ok bool) {
	if len(text) > len("false") {
		return false, false
	}
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	default:
		return false, false
	}
}

var (
	integerSyntax = regexp.MustCompile(`^-?(0|[1-9]\d*)$`)
	floatSyntax   = regexp.MustCompile(`^-?((0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?|\.inf)$|^\.nan$`)
)

// apparentType is the type of a scalar in a column that has none.
func (s scalar) apparentType() entity.Type {
	switch {
	case !s.bare:
		return entity.TypeText
	case integerSyntax.MatchString(s.text):
		return entity.TypeInteger
	case floatSyntax.MatchString(s.text):
		return entity.TypeFloat
	case s.text == "true", s.text == "false":
		return entity.TypeBoolean
	default:
		return entity.TypeText
	}
}
