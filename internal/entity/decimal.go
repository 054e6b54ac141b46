package entity

import (
	"regexp"
	"strconv"
	"strings"
)

// Decimal is an exact number, without leading or trailing zeros.
type Decimal struct {
	Negative        bool
	Whole, Fraction string
}

// decimalSyntax captures the sign, the whole part, the fraction and the exponent.
var decimalSyntax = regexp.MustCompile(`^([+-]?)(\d*)\.?(\d*)(?:[eE]([+-]?\d{1,3}))?$`)

// ParseDecimal reads a number without rounding it.
func ParseDecimal(text string) (Decimal, bool) {
	match := decimalSyntax.FindStringSubmatch(text)
	if match == nil {
		return Decimal{}, false
	}
	sign, whole, fraction := match[1], match[2], match[3]
	digits := whole + fraction
	if digits == "" {
		return Decimal{}, false
	}
	exponent, _ := strconv.Atoi(match[4]) // A missing exponent gives zero.

	// The exponent moves the point. Zeros fill the gap if that takes it outside the digits.
	point := len(whole) + exponent
	if point < 0 {
		digits = strings.Repeat("0", -point) + digits
		point = 0
	}
	digits += strings.Repeat("0", max(0, point-len(digits)))

	whole = strings.TrimLeft(digits[:point], "0")
	fraction = strings.TrimRight(digits[point:], "0")
	isZero := whole == "" && fraction == ""
	return Decimal{Negative: sign == "-" && !isZero, Whole: whole, Fraction: fraction}, true
}

// String writes d without an exponent.
func (d Decimal) String() string {
	text := d.Whole
	if text == "" {
		text = "0"
	}
	if d.Fraction != "" {
		text += "." + d.Fraction
	}
	if d.Negative {
		return "-" + text
	}
	return text
}
