package sqlserver

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"
	"github.com/jmoiron/sqlx"

	"transport/internal/entity"
	"transport/internal/schema"
)

// statement collects the parameters of T-SQL that is being built.
type statement struct {
	args []any
	// babelfishWouldMisread is set once a text has been passed that Babelfish's OPENJSON
	// gets wrong. It leaves a string's escapes in it, and reads no nvarchar over 4,000 characters.
	babelfishWouldMisread bool
	// percentEncode works around that, and is set only on such a server. Texts are then
	// passed percent-encoded, read as ntext, and restored by REPLACE.
	percentEncode bool
}

// escapesSQL gives 1 on a server whose OPENJSON reads escapes.
const escapesSQL = `SELECT LEN(c0) FROM OPENJSON(N'[{"c0": "\n"}]') WITH (c0 nvarchar(max))`

// buildForServer builds a statement that this server reads as it is meant. It calls build
// a second time if the server needs the statement's texts percent-encoded.
func buildForServer(ctx context.Context, tx *sqlx.Tx, build func(*statement) string) (string, []any, error) {
	plain := &statement{}
	text := build(plain)
	if !plain.babelfishWouldMisread {
		return text, plain.args, nil
	}
	var length []int
	if err := tx.SelectContext(ctx, &length, escapesSQL); err != nil {
		return "", nil, err
	}
	readsEscapes := slices.Equal(length, []int{1})
	if readsEscapes {
		return text, plain.args, nil
	}
	encoded := &statement{percentEncode: true}
	text = build(encoded)
	return text, encoded.args, nil
}

// parameter adds a value to the statement, and returns its name in the SQL.
func (s *statement) parameter(value any) string {
	s.args = append(s.args, value)
	return "@p" + strconv.Itoa(len(s.args))
}

// table passes rows as the table v, with the columns c0, c1 and so on. In one JSON
// parameter there is no limit on their number, and no NULL has to be given a type.
// Binary values lie end to end in a second parameter, and the JSON says where.
func (s *statement) table(columns []*schema.Column, rows []entity.Tuple) string {
	document, blobs := s.pack(rows)
	documentParameter := s.parameter(document)
	blobsParameter := ""
	needsSubquery := false
	var declarations, expressions []string
	for i, column := range columns {
		name := "c" + strconv.Itoa(i)
		declaration := name + " " + column.Native.Type
		expression := name
		switch {
		case column.Type == entity.TypeBinary:
			if blobsParameter == "" {
				blobsParameter = s.parameter(blobs)
			}
			declaration = fmt.Sprintf("c%d int, n%[1]d int", i)
			expression = fmt.Sprintf("SUBSTRING(%s, c%d, n%[2]d) AS c%[2]d", blobsParameter, i)
			needsSubquery = true
		case s.percentEncode && column.Native.Type == longText:
			declaration = name + " ntext"
			expression = percentDecodeSQL(name) + " AS " + name
			needsSubquery = true
		}
		declarations = append(declarations, declaration)
		expressions = append(expressions, expression)
	}
	table := fmt.Sprintf("OPENJSON(%s) WITH (%s) AS v", documentParameter, strings.Join(declarations, ", "))
	if !needsSubquery {
		return table
	}
	return fmt.Sprintf("(SELECT %s FROM %s) AS v", strings.Join(expressions, ", "), table)
}

// valueSQL returns column i of the table v, as it is written to its column.
func valueSQL(i int, column *schema.Column) string {
	if column.Declared == "datetime" || column.Declared == "real" {
		// Without the cast the two would be compared in the wider type. There, a datetime's 300ths
		// of a second are not whole milliseconds, and a real's 0.1 is not 0.1.
		return fmt.Sprintf("CAST(v.c%d AS %s)", i, column.Declared)
	}
	return fmt.Sprintf("v.c%d", i)
}

// comparedSQL returns column i of the table v, as it is tested against its column.
func comparedSQL(i int, column *schema.Column) string {
	switch {
	case column.Collation == "":
		return valueSQL(i, column)
	case column.Length > 0 && column.Length < 4000:
		// The server cannot seek an index with a value of type nvarchar(max).
		return fmt.Sprintf("CAST(v.c%d AS nvarchar(4000)) COLLATE %s", i, column.Collation)
	default:
		return fmt.Sprintf("v.c%d COLLATE %s", i, column.Collation)
	}
}

// pack returns the two parameters that carry rows: a JSON array of objects, and the binary values.
func (s *statement) pack(rows []entity.Tuple) (document string, blobs []byte) {
	var out jx.Writer
	defer func() { clear(out.Buf) }()
	blobs = []byte{0} // An empty parameter would be NULL.
	out.ArrStart()
	for rowIndex, row := range rows {
		if rowIndex > 0 {
			out.Comma()
		}
		out.ObjStart()
		for i, v := range row.Split(nil) {
			if i > 0 {
				out.Comma()
			}
			out.FieldStart("c" + strconv.Itoa(i))
			switch v.Kind() {
			case entity.KindNull:
				out.Null()
			case entity.KindText:
				out.ByteStr(s.encodeText(v.Data()))
			case entity.KindBytes:
				// The c field says where in blobs the value starts, counting from 1, and an n field its length.
				out.RawStr(fmt.Sprintf(`%d,"n%d":%d`, len(blobs)+1, i, len(v.Data())))
				blobs = append(blobs, v.Data()...)
			default:
				out.Str(v.String())
			}
		}
		out.ObjEnd()
	}
	out.ArrEnd()
	return string(out.Buf), blobs
}

func isEscapedInJSON(c rune) bool { return c < ' ' || c == '"' || c == '\\' }

// encodeText returns a text as it goes into the JSON, and notes whether Babelfish would misread it.
func (s *statement) encodeText(text []byte) []byte {
	if !s.babelfishWouldMisread {
		s.babelfishWouldMisread = len(text) > 4000 || bytes.ContainsFunc(text, isEscapedInJSON)
	}
	if !s.percentEncode {
		return text
	}
	var encoded []byte
	for _, c := range text {
		if isEscapedInJSON(rune(c)) || c == '%' {
			encoded = fmt.Appendf(encoded, "%%%02d", c)
		} else {
			encoded = append(encoded, c)
		}
	}
	return encoded
}

// percentDecodeSQL undoes encodeText. It restores the percent sign last, so that a
// restored one cannot begin another code.
func percentDecodeSQL(column string) string {
	const replace = "REPLACE(%s, N'%%%02d', NCHAR(%[2]d))"
	decoded := column + " COLLATE Latin1_General_BIN2"
	for c := rune(1); c <= '\\'; c++ {
		if isEscapedInJSON(c) {
			decoded = fmt.Sprintf(replace, decoded, c)
		}
	}
	decoded = fmt.Sprintf(replace, decoded, '%')
	return "CAST(" + decoded + " AS nvarchar(max))"
}
