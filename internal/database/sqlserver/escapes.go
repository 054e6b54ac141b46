package sqlserver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"
)

// Babelfish's OPENJSON leaves a string's escapes in it, and reads no nvarchar over
// 4,000 characters. There, and only there, texts are read as ntext, with the
// characters that JSON escapes percent-encoded for REPLACE to restore.

const escapesSQL = `SELECT LEN(c0) FROM OPENJSON(N'[{"c0": "\n"}]') WITH (c0 nvarchar(max))`

// statement is T-SQL with its JSON parameters.
type statement struct {
	sql        string
	parameters []string
}

func (s statement) args() []any {
	args := make([]any, len(s.parameters))
	for i, p := range s.parameters {
		args[i] = p
	}
	return args
}

// fitted builds a statement that the server reads as it is meant.
func (d Dialect) fitted(ctx context.Context, tx *sqlx.Tx, build func(Dialect) statement) (statement, error) {
	s := build(d)
	if !slices.ContainsFunc(s.parameters, awkward) {
		return s, nil
	}
	var length []int
	if err := tx.SelectContext(ctx, &length, escapesSQL); err != nil || slices.Equal(length, []int{1}) {
		return s, err
	}
	d.percent = true
	return build(d), nil
}

func awkward(parameter string) bool {
	for piece := range strings.SplitSeq(parameter, `"`) {
		if len(piece) > 4000 || strings.Contains(piece, `\`) {
			return true
		}
	}
	return false
}

func isCoded(c byte) bool { return c < ' ' || c == '"' || c == '\\' || c == '%' }

func percentEncode(text []byte) []byte {
	var coded []byte
	for _, c := range text {
		if isCoded(c) {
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
	for c := byte(1); c <= '\\'; c++ {
		if isCoded(c) && c != '%' {
			column = fmt.Sprintf(replace, column, c)
		}
	}
	return "CAST(" + fmt.Sprintf(replace, column, '%') + " AS nvarchar(max))"
}
