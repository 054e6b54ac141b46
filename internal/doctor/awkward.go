package doctor

import (
	"bytes"
	"math"
	"strings"

	"transport/internal/entity"
	"transport/internal/schema"
)

// awkwardValuesFor returns those of a type's awkward values that a plan would let into a column.
func awkwardValuesFor(column *schema.Column) []entity.Value {
	var values []entity.Value
	for _, value := range awkwardValues(column.Type) {
		fitted, err := column.Fit(value, "")
		// Inspection leaves some code pages to the read-back, so a column may lack these without saying so.
		mayLack := column.CodePage == nil && column.Narrowing != "" && !column.UTF8 && !isASCII(value)
		if err == nil && !mayLack {
			values = append(values, fitted)
		}
	}
	return values
}

func isASCII(value entity.Value) bool {
	return !strings.ContainsFunc(value.String(), func(r rune) bool { return r > '~' })
}

// awkwardValues returns the ends of a type's ranges, and what quoting, rounding or an encoding would spoil.
func awkwardValues(valueType entity.Type) []entity.Value {
	switch valueType {
	case entity.TypeInteger:
		return each(entity.Int, 0, -1, 255, math.MinInt16, math.MaxInt32, 1<<53+1, math.MinInt64, math.MaxInt64)
	case entity.TypeFloat:
		return each(entity.Float, 0, 0.1, -1.5, 1.0/3, 1e-30, 3.4028235e38, 1.7976931348623157e308,
			2.2250738585072014e-308, math.Inf(-1), math.NaN())
	case entity.TypeBoolean:
		return each(entity.Bool, true, false)
	case entity.TypeBinary:
		long := bytes.Repeat([]byte{0, 0x80, 0xff}, 4000)
		return each(entity.Bytes, []byte{}, []byte{0, 0, 0, 0}, []byte{0xff, '\'', '\\', 0}, long)
	default:
		return each(entity.Text[string], awkwardTexts[valueType]...)
	}
}

var awkwardTimestamps = []string{
	"0001-01-01 00:00:00", "1753-01-01 00:00:00", "1900-01-01 00:00:00", "2024-02-29 23:59:00",
	"2025-03-30 02:30:00.003", "2025-01-02 03:04:05.123456", "2079-06-06 23:59:00", "9999-12-31 23:59:59.997",
}

var awkwardTexts = map[entity.Type][]string{
	entity.TypeText: {
		"", "NULL", "007", " padded ", `it's "quoted", {braced} and [bracketed]`, `back\slash %20 \u0041`,
		"line\r\nend\ttab", "nul\x00inside", "Größe °C €", "насос 泵 🚰", strings.Repeat("long ", 2000) + "end",
	},
	entity.TypeDecimal: {
		"0", "-0.0001", "0.1", "1.50", "922337203685477.5807", "-1234567890123456789012345678.0123456789",
	},
	entity.TypeUUID:      {"00000000-0000-0000-0000-000000000000", "01234567-89ab-cdef-0123-456789abcdef"},
	entity.TypeJSON:      {`{"a": [1, 0.1, null], "b": "\"\\\n"}`, `[]`, `"text"`, `{"n": 9007199254740993}`},
	entity.TypeDate:      {"0001-01-01", "1582-10-10", "2024-02-29", "9999-12-31"},
	entity.TypeTime:      {"00:00:00", "12:34:56.000001", "23:59:59.999999"},
	entity.TypeTimestamp: awkwardTimestamps,
	entity.TypeInstant: {
		"1900-01-01 00:00:00+00:00", "2025-03-30 02:30:00.123456+05:45", "2025-10-26 01:30:00-11:00",
	},
}

func each[T any](valueOf func(T) entity.Value, all ...T) []entity.Value {
	values := make([]entity.Value, len(all))
	for i, one := range all {
		values[i] = valueOf(one)
	}
	return values
}
