package postgres

import (
	"encoding/hex"
	"strconv"

	"transport/internal/entity"
)

// array builds an array's literal, so that any number of values takes one parameter.
// It holds the elements so far, each after a comma.
type array []byte

func (a array) add(v entity.Value) array {
	a = append(a, ',')
	switch v.Kind() {
	case entity.KindNull:
		return append(a, "NULL"...)
	case entity.KindInt:
		return strconv.AppendInt(a, v.Int(), 10)
	case entity.KindBytes:
		a = append(a, `"\\x`...)
		a = hex.AppendEncode(a, v.Data())
		return append(a, '"')
	case entity.KindText:
		a = append(a, '"')
		for _, c := range v.Data() {
			if c == '"' || c == '\\' {
				a = append(a, '\\')
			}
			a = append(a, c)
		}
		return append(a, '"')
	default:
		return append(a, v.String()...)
	}
}

// String returns the finished literal.
func (a array) String() string {
	if len(a) == 0 {
		return "{}"
	}
	withoutFirstComma := a[1:]
	return "{" + string(withoutFirstComma) + "}"
}

func arrayOf(values []entity.Value) string {
	var a array
	for _, v := range values {
		a = a.add(v)
	}
	return a.String()
}
