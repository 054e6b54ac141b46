package sqlserver

import (
	"fmt"
	"strings"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// columnRow is a row of columnsSQL. Each field is named after its column there.
type columnRow struct {
	dialect.Place
	Name string
	// Base is the name of the system type, such as nvarchar.
	Base string
	// Collated is the name of the collation, if there is one.
	Collated string
	// Size counts bytes, and is -1 for a type such as nvarchar(max).
	Size     int
	Digits   int
	Decimals int
	Nullable bool
	// Numbered is set for an identity column.
	Numbered  bool
	Defaulted bool
	Computed  bool
}

// longText is the type through which JSON reaches every column of text.
const longText = "nvarchar(max)"

// describe sets the column's Native.Type to the type through which JSON reaches the column.
func (r columnRow) describe() *schema.Column {
	column := &schema.Column{
		Name:       r.Name,
		Declared:   r.Base,
		Nullable:   r.Nullable,
		HasDefault: r.Defaulted,
		Identity:   r.Numbered,
		Computed:   r.Computed,
	}
	column.Native.Type = r.Base
	switch r.Base {
	case "tinyint", "smallint", "int", "bigint":
		column.Type = entity.TypeInteger
		column.Bits = 8 * r.Size
	case "real", "float":
		column.Type = entity.TypeFloat
		column.Bits = 8 * r.Size
		column.Native.Type = "float"
	case "decimal", "numeric", "money", "smallmoney":
		column.Type = entity.TypeDecimal
		column.Precision = r.Digits
		column.Scale = r.Decimals
		column.Native.Type = fmt.Sprintf("decimal(%d, %d)", r.Digits, r.Decimals)
		column.Declared = fmt.Sprintf("%s(%d, %d)", r.Base, r.Digits, r.Decimals)
	case "bit":
		column.Type = entity.TypeBoolean
	case "uniqueidentifier":
		column.Type = entity.TypeUUID
	case "binary", "varbinary":
		column.Type = entity.TypeBinary
		column.Length = max(r.Size, 0)
	case "image":
		column.Type = entity.TypeBinary
	case "timestamp", "rowversion":
		// These are two names for a counter that the server writes itself.
		column.Type = entity.TypeBinary
		column.Computed = true
	case "date":
		column.Type = entity.TypeDate
	case "time":
		column.Type = entity.TypeTime
		column.Tick = dialect.Tick(r.Decimals)
	case "datetimeoffset":
		column.Type = entity.TypeInstant
		column.Tick = dialect.Tick(r.Decimals)
	case "datetime2", "smalldatetime":
		describeTimestamp(column, dialect.Tick(r.Decimals))
	case "datetime":
		describeTimestamp(column, schema.ThirdTick)
	default:
		r.describeText(column)
	}
	column.Narrowing = r.narrowing()
	return column
}

// narrowing covers the types that lose something without an error: a code page turns the characters
// that it lacks into others, and smalldatetime rounds to the minute.
func (r columnRow) narrowing() string {
	switch r.Base {
	case "char", "varchar", "text":
		return "CAST(%s COLLATE " + r.Collated + " AS varchar(max))"
	case "smalldatetime":
		return "CAST(%s AS smalldatetime)"
	default:
		return ""
	}
}

func describeTimestamp(column *schema.Column, tick int) {
	column.Type = entity.TypeTimestamp
	column.Tick = tick
	// Text reaches the older types through datetime2, which reads it the same in every language.
	column.Native.Type = "datetime2"
}

func (r columnRow) describeText(column *schema.Column) {
	column.Type = entity.TypeText
	column.Native.Type = longText
	if !strings.HasSuffix(r.Base, "char") {
		return
	}
	column.Collation = r.Collated
	column.IgnoresPadding = true // Every collation of SQL Server ignores trailing spaces.
	column.IgnoresCase = strings.Contains(strings.ToUpper(r.Collated), "_CI")
	column.Padded = !strings.Contains(r.Base, "var")
	column.UTF16 = strings.HasPrefix(r.Base, "n")
	column.Length = max(r.Size, 0)
	if column.UTF16 {
		column.Length /= 2
	}
	if column.Length > 0 {
		column.Declared = fmt.Sprintf("%s(%d)", r.Base, column.Length)
	}
}
