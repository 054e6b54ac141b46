package sqlserver

import (
	"fmt"
	"strings"
	"time"

	"golang.org/x/text/encoding/charmap"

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
	// Encrypted is set under Always Encrypted, and Masked under dynamic data masking.
	Encrypted bool
	Masked    bool
	// CodePage is the collation's.
	CodePage int `db:"code_page"`
}

// longText is the type through which JSON reaches every column of text.
const longText = "nvarchar(max)"

// describe sets the column's Native.Type to the type through which JSON reaches the column.
func (r columnRow) describe() *schema.Column {
	if r.Base == "sysname" {
		// This is an alias type that comes with the server.
		r.Base = "nvarchar"
	}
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
		column.Finite = true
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
		column.Padded = r.Base == "binary"
		if column.Length > 0 {
			column.Declared = fmt.Sprintf("%s(%d)", r.Base, column.Length)
		}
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
	case "datetime2":
		describeTimestamp(column, dialect.Tick(r.Decimals))
	case "smalldatetime":
		describeTimestamp(column, int(time.Minute))
	case "datetime":
		describeTimestamp(column, schema.ThirdTick)
	case "char", "varchar", "nchar", "nvarchar", "text", "ntext", "xml", "json", "hierarchyid":
		r.describeText(column)
	default:
		// The text of a sql_variant lacks its type, and that of a geometry its SRID, Z and M.
		r.describeText(column)
		column.Uncarried = true
	}
	if r.Encrypted {
		column.Declared += " under Always Encrypted"
		column.Uncarried = true
	}
	column.Lowest, column.Highest = ranges[r.Base].lowest, ranges[r.Base].highest
	column.Narrowing = r.narrowing()
	return column
}

// ranges has the types that hold less than their digits would.
var ranges = map[string]struct{ lowest, highest string }{
	"money":          {"-922337203685477.5808", "922337203685477.5807"},
	"smallmoney":     {"-214748.3648", "214748.3647"},
	"datetime":       {"1753-01-01", "9999-12-31 23:59:59.997"},
	"smalldatetime":  {"1900-01-01", "2079-06-06 23:59"},
	"datetimeoffset": {"0001-01-01 00:00Z", "9999-12-31 23:59:59.9999999Z"},
}

// codePages are those of one byte a character. For any other, only the read-back finds a lost character.
var codePages = map[int]*charmap.Charmap{
	437:  charmap.CodePage437,
	850:  charmap.CodePage850,
	874:  charmap.Windows874,
	1250: charmap.Windows1250,
	1251: charmap.Windows1251,
	1252: charmap.Windows1252,
	1253: charmap.Windows1253,
	1254: charmap.Windows1254,
	1255: charmap.Windows1255,
	1256: charmap.Windows1256,
	1257: charmap.Windows1257,
	1258: charmap.Windows1258,
}

const utf8CodePage = 65001

func (r columnRow) usesCodePage() bool {
	return r.Base == "char" || r.Base == "varchar" || r.Base == "text"
}

// narrowing covers the code pages, which turn the characters that they lack into others without an error.
func (r columnRow) narrowing() string {
	if !r.usesCodePage() {
		return ""
	}
	return "CAST(%s COLLATE " + r.Collated + " AS varchar(max))"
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
	if r.usesCodePage() {
		column.CodePage = codePages[r.CodePage]
		column.UTF8 = r.CodePage == utf8CodePage
	}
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
