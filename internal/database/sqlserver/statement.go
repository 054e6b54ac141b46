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
	// Babelfish's OPENJSON leaves a string's escapes in it, and reads no nvarchar over
	// 4,000 characters. awkward is set once a text is such. There, and only there, percent
	// is then set: texts are read as ntext, percent-encoded for REPLACE to restore.
	awkward, percent bool
}

const escapesSQL = `SELECT LEN(c0) FROM OPENJSON(N'[{"c0": "\n"}]') WITH (c0 nvarchar(max))`

// fitted builds a statement that the server reads as it is meant.
func fitted(ctx context.Context, tx *sqlx.Tx, build func(*statement) string) (query string, args []any, err error) {
	s := &statement{}
	if query = build(s); !s.awkward {
		return query, s.args, nil
	}
	var length []int
	if err = tx.SelectContext(ctx, &length, escapesSQL); err == nil && !slices.Equal(length, []int{1}) {
		s = &statement{percent: true}
		query = build(s)
	}
	return query, s.args, err
}

func (s *statement) parameter(value any) string {
	s.args = append(s.args, value)
	return "@p" + strconv.Itoa(len(s.args))
}

// table passes rows as the table v, with the columns c0, c1 and so on. In one JSON
// parameter there is no limit on their number, and no NULL has to be given a type.
// Binary values lie end to end in a second parameter, and the JSON says where.
func (s *statement) table(columns []*schema.Column, rows []entity.Tuple) string {
	document, blobs := s.pack(rows)
	source, direct, binary := s.parameter(document), true, ""
	var declared, selected []string
	for i, c := range columns {
		name := "c" + strconv.Itoa(i)
		declaration, value := name+" "+c.Native.Type, name
		switch {
		case c.Type == entity.TypeBinary:
			if binary == "" {
				binary = s.parameter(blobs)
			}
			declaration, value, direct = fmt.Sprintf("c%d int, n%[1]d int", i), fmt.Sprintf("SUBSTRING(%s, c%d, n%[2]d) AS c%[2]d", binary, i), false
		case s.percent && c.Native.Type == longText:
			declaration, value, direct = name+" ntext", percentDecode(name)+" AS "+name, false
		}
		declared, selected = append(declared, declaration), append(selected, value)
	}
	table := fmt.Sprintf("OPENJSON(%s) WITH (%s) AS v", source, strings.Join(declared, ", "))
	if direct {
		return table
	}
	return fmt.Sprintf("(SELECT %s FROM %s) AS v", strings.Join(selected, ", "), table)
}

func (s *statement) pack(rows []entity.Tuple) (document string, blobs []byte) {
	var w jx.Writer
	defer func() { clear(w.Buf) }()
	blobs = []byte{0} // an empty parameter would be NULL
	w.ArrStart()
	for n, row := range rows {
		if n > 0 {
			w.Comma()
		}
		w.ObjStart()
		for i, v := range row.Split(nil) {
			if i > 0 {
				w.Comma()
			}
			switch w.FieldStart("c" + strconv.Itoa(i)); v.Kind() {
			case entity.KindNull:
				w.Null()
			case entity.KindText:
				w.ByteStr(s.text(v.Data()))
			case entity.KindBytes:
				w.RawStr(fmt.Sprintf(`%d,"n%d":%d`, len(blobs)+1, i, len(v.Data())))
				blobs = append(blobs, v.Data()...)
			default:
				w.Str(v.String())
			}
		}
		w.ObjEnd()
	}
	w.ArrEnd()
	return string(w.Buf), blobs
}

func isEscaped(c rune) bool { return c < ' ' || c == '"' || c == '\\' }

func (s *statement) text(text []byte) []byte {
	if s.awkward = s.awkward || len(text) > 4000 || bytes.ContainsFunc(text, isEscaped); !s.percent {
		return text
	}
	var coded []byte
	for _, c := range text {
		if isEscaped(rune(c)) || c == '%' {
			coded = fmt.Appendf(coded, "%%%02d", c)
		} else {
			coded = append(coded, c)
		}
	}
	return coded
}

// percentDecode restores the percent sign last, so that it begins no other code.
func percentDecode(column string) string {
	const replace = "REPLACE(%s, N'%%%02d', NCHAR(%[2]d))"
	column += " COLLATE Latin1_General_BIN2"
	for c := rune(1); c <= '\\'; c++ {
		if isEscaped(c) {
			column = fmt.Sprintf(replace, column, c)
		}
	}
	return "CAST(" + fmt.Sprintf(replace, column, '%') + " AS nvarchar(max))"
}
