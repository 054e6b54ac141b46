package bundle

import (
	"bytes"
	"errors"
	"slices"
	"strconv"

	"github.com/go-faster/jx"

	"transport/internal/entity"
)

// readValue pushes a plain value.
func (d *decoder) readValue() (err error) {
	switch d.Next() {
	case jx.String:
		d.text, err = d.StrAppend(d.text[:0])
		d.values = entity.AppendData(d.values, entity.KindText, d.text)
	case jx.Number:
		err = d.readNumber()
	case jx.Bool:
		var b bool
		b, err = d.Bool()
		d.values = d.values.Append(entity.Bool(b))
	case jx.Object:
		err = d.readTaggedValue()
	default:
		d.values = d.values.Append(nil)
		err = d.Null()
	}
	return err
}

// readNumber pushes a float if the number has a point or an exponent, and otherwise an integer.
func (d *decoder) readNumber() error {
	digits, err := d.Raw()
	if err != nil {
		return err
	}
	digits = bytes.TrimSpace(digits)
	if slices.ContainsFunc(digits, isPointOrExponent) {
		f, err := strconv.ParseFloat(string(digits), 64)
		d.values = d.values.AppendFloat(f)
		return err
	}
	n, err := strconv.ParseInt(string(digits), 10, 64)
	d.values = d.values.AppendInt(n)
	return err
}

// isPointOrExponent relies on "e" and "E" being the only bytes of a JSON number that sort after "9".
func isPointOrExponent(c byte) bool { return c == '.' || c > '9' }

// readTaggedValue pushes a value for which JSON has no form of its own. It is written as an
// object whose one member names its kind. An empty object is the absent value.
func (d *decoder) readTaggedValue() error {
	start := len(d.values)
	err := d.ObjBytes(func(_ *jx.Decoder, tag []byte) error {
		if isSecondMember := len(d.values) > start; isSecondMember {
			return errShape
		}
		switch string(tag) {
		case "binary":
			return d.readBase64(entity.KindBytes)
		case "text":
			return d.readBase64(entity.KindText)
		case "float":
			return d.readQuotedFloat()
		default:
			return errShape
		}
	})
	if len(d.values) == start {
		d.values = d.values.Append(entity.Absent())
	}
	return err
}

func (d *decoder) readBase64(kind entity.Kind) error {
	data, err := d.Base64()
	d.values = entity.AppendData(d.values, kind, data)
	clear(data)
	return err
}

// readQuotedFloat pushes a float that JSON cannot write as a number, such as NaN.
func (d *decoder) readQuotedFloat() error {
	text, readErr := d.Str()
	f, parseErr := strconv.ParseFloat(text, 64)
	d.values = d.values.AppendFloat(f)
	return errors.Join(readErr, parseErr)
}
