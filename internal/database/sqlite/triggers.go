package sqlite

import (
	"context"
	"regexp"

	"github.com/jmoiron/sqlx"

	"transport/internal/schema"
)

const triggersSQL = `SELECT sql FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE`

var (
	// triggerHeading matches a CREATE TRIGGER statement up to its code.
	triggerHeading = regexp.MustCompile(`(?is)^.*?\bBEGIN\b`)
	// runsAfter is looked for in place of BEFORE, which is the default and may be left out.
	runsAfter = regexp.MustCompile(`(?i)\bAFTER\s+(INSERT|UPDATE|DELETE)\b`)
)

func inspectTriggers(ctx context.Context, tx *sqlx.Tx, table *schema.Table) error {
	var statements []string
	if err := tx.SelectContext(ctx, &statements, triggersSQL, table.Name); err != nil {
		return err
	}
	for _, statement := range statements {
		heading := triggerHeading.FindString(statement)
		earlyCode := ""
		if !runsAfter.MatchString(heading) {
			earlyCode = statement[len(heading):]
		}
		table.AddTrigger(earlyCode)
	}
	return nil
}
