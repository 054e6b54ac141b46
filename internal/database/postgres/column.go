package postgres

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// columnRow is a row of columnsSQL.
type columnRow struct {
	dialect.Place
	Name     string
	Declared string
	// Base is the catalog's name for the type beneath any domains, such as int4.
	Base string
	// BaseInSQL is that type as a cast names it, such as integer.
	BaseInSQL string `db:"spelt"`
	// Typmod encodes the type's length or precision, and is -1 where there is none.
	Typmod     int
	DefaultSQL string `db:"fallback"`
	// Sequence numbers an identity column.
	Sequence string
	// Collation is set only where it holds texts equal whose bytes differ.
	Collation string `db:"collated"`
	// LabelsJSON lists the labels of an enum, and is null for other types.
	LabelsJSON string `db:"labels"`
	// Encoding is the database's.
	Encoding  string
	Required  bool
	Defaulted bool
	Computed  bool
	// Inherited is set if the table has children, and Policed if its row-level security applies to this role.
	Inherited bool
	Policed   bool
}

// typmodOffset is what PostgreSQL adds to the type modifier of a text or a numeric.
const typmodOffset = 4

// nextvalCall matches the default of a serial column, which names its sequence.
var nextvalCall = regexp.MustCompile(`^nextval\('(.+)'::regclass\)$`)

func (r columnRow) describe() (*schema.Column, error) {
	column := &schema.Column{
		Name:       r.Name,
		Declared:   r.Declared,
		Type:       entity.TypeText,
		Nullable:   !r.Required,
		HasDefault: r.Defaulted,
		Computed:   r.Computed,
		NoNUL:      true,
		CodePage:   codePages[r.Encoding],
	}
	column.Native.Type = r.BaseInSQL
	column.Native.Sequence = r.Sequence
	if match := nextvalCall.FindStringSubmatch(r.DefaultSQL); match != nil {
		column.Native.Sequence = strings.ReplaceAll(match[1], "''", "'")
	}
	column.Identity = column.Native.Sequence != ""
	if err := json.Unmarshal([]byte(r.LabelsJSON), &column.Labels); err != nil {
		return nil, err
	}
	r.describeType(column)
	column.Narrowing = r.narrowing()
	if r.Collation != "" {
		// A collation is kept as the SQL that compares a text by it.
		column.Collation = "(%s COLLATE " + r.Collation + ")"
		column.IgnoresCase = true
	}
	return column, nil
}

// describeType leaves a type that it does not know as text.
func (r columnRow) describeType(column *schema.Column) {
	switch r.Base {
	case "int2", "int4", "int8":
		column.Type = entity.TypeInteger
		column.Bits = bitsOf(r.Base)
	case "float4", "float8":
		column.Type = entity.TypeFloat
		column.Bits = bitsOf(r.Base)
	case "numeric":
		r.describeNumeric(column)
	case "money":
		column.Type = entity.TypeDecimal
		column.Precision = 19
		column.Scale = 2
		column.Lowest, column.Highest = "-92233720368547758.08", "92233720368547758.07"
		column.Native.Type = "numeric"
	case "bool":
		column.Type = entity.TypeBoolean
	case "bytea":
		column.Type = entity.TypeBinary
	case "uuid":
		column.Type = entity.TypeUUID
	case "json", "jsonb":
		column.Type = entity.TypeJSON
	case "date":
		r.describeTime(column, entity.TypeDate)
	case "time":
		r.describeTime(column, entity.TypeTime)
	case "timestamp":
		r.describeTime(column, entity.TypeTimestamp)
	case "timestamptz":
		r.describeTime(column, entity.TypeInstant)
	case "varchar":
		column.Length = max(r.Typmod-typmodOffset, 0)
	case "bpchar":
		column.Length = max(r.Typmod-typmodOffset, 0)
		column.Padded = true
		column.IgnoresPadding = true
		column.Collation = "%s::bpchar"
	case "citext":
		column.Collation = "%s::" + r.BaseInSQL
		column.IgnoresCase = true
	}
}

// narrowing covers the types that cut or round without an error: those with a modifier, such as
// interval(0) or numeric(5, 2)[], money, real[], and two of the catalog's own.
func (r columnRow) narrowing() string {
	if r.Base == "_float4" {
		// The detour through text keeps a 32-bit 0.1 at 0.1.
		return "%s::real[]::text"
	}
	if r.Typmod >= 0 || slices.Contains([]string{"money", "name", "char"}, r.Base) {
		return "%s::" + r.Declared
	}
	return ""
}

// bitsOf returns the size of a type such as int4 or float8, whose name ends in its number of bytes.
func bitsOf(typeName string) int {
	lastDigit := typeName[len(typeName)-1]
	return 8 * int(lastDigit-'0')
}

func (r columnRow) describeNumeric(column *schema.Column) {
	column.Type = entity.TypeDecimal
	column.Labels = []string{"NaN", "Infinity", "-Infinity"}
	if r.Typmod < typmodOffset {
		return
	}
	packed := r.Typmod - typmodOffset
	precision := packed >> 16
	scale := packed & 0x7ff
	// A scale that is negative, and so reads as a large one here, or that is above
	// the precision is left to the read-back.
	if scale <= precision {
		column.Precision = precision
		column.Scale = scale
	}
}

func (r columnRow) describeTime(column *schema.Column, timeType entity.Type) {
	column.Type = timeType
	if timeType == entity.TypeTime {
		column.Labels = []string{"24:00:00"}
	} else {
		column.Labels = []string{"infinity", "-infinity"}
		column.AnyYear = true
	}
	column.Tick = 1000 // A column that declares no precision keeps microseconds.
	if r.Typmod >= 0 {
		column.Tick = dialect.Tick(r.Typmod)
	}
}
