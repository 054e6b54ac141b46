package sqlserver

import (
	"context"
	"slices"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
)

// SQL Server masks values and filters rows without a word, so Transport has to ask where it does.

// maskedSQL lists the columns that are masked for this user. From version 2022 on, UNMASK is a right on each column.
const maskedSQL = `SELECT c.object_id AS table_id, c.column_id
FROM sys.masked_columns c
WHERE c.is_masked = 1 AND 1 <> COALESCE(CASE
	WHEN EXISTS (SELECT 1 FROM sys.fn_builtin_permissions('OBJECT') WHERE permission_name = 'UNMASK')
	THEN HAS_PERMS_BY_NAME(QUOTENAME(OBJECT_SCHEMA_NAME(c.object_id)) + '.' + QUOTENAME(OBJECT_NAME(c.object_id)),
		'OBJECT', 'UNMASK', c.name, 'COLUMN')
	ELSE HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', 'UNMASK') END, 0)`

// bypassRole is how a DBA says that the policies let a user see every row. No right exempts from them.
const bypassRole = "transport_bypass_rls"

// filteredSQL lists the tables that a policy filters. A predicate that only blocks writes hides nothing.
const filteredSQL = `SELECT p.target_object_id AS table_id, y.name AS policy
FROM sys.security_predicates p
JOIN sys.security_policies y ON y.object_id = p.object_id
WHERE y.is_enabled = 1 AND p.predicate_type = 0
	AND NOT EXISTS (SELECT 1 FROM sys.database_principals r
		WHERE r.name = N'` + bypassRole + `' AND r.type = 'R' AND IS_ROLEMEMBER(r.name, USER_NAME()) = 1)`

type filteredRow struct {
	TableID int64 `db:"table_id"`
	Policy  string
}

// markConcealed notes each column and table that a read would not give truly.
func markConcealed(
	ctx context.Context, tx *sqlx.Tx, server server, columns []columnRow, builder *dialect.Builder,
) error {
	// Babelfish has neither masks nor policies, nor their views.
	if server.Babelfish {
		return nil
	}
	var masked []dialect.Place
	if slices.ContainsFunc(columns, func(column columnRow) bool { return column.Masked }) {
		if err := tx.SelectContext(ctx, &masked, maskedSQL); err != nil {
			return err
		}
	}
	var filtered []filteredRow
	if err := tx.SelectContext(ctx, &filtered, filteredSQL); err != nil {
		return err
	}
	server.conceal(builder, masked, filtered)
	return nil
}

func (s server) conceal(builder *dialect.Builder, masked []dialect.Place, filtered []filteredRow) {
	for _, at := range masked {
		if column := builder.Column(at.TableID, at.ColumnID); column != nil {
			column.Concealed = "is masked for Transport, which would take the mask for the value. " +
				"Have a DBA run GRANT UNMASK TO " + quote(s.User) + ", or put the column under `ignore`."
		}
	}
	for _, row := range filtered {
		if table := builder.TableOf(row.TableID); table != nil {
			table.Concealed = "has the row-level security policy " + row.Policy +
				", which may hide rows from Transport. " +
				"Have a DBA make its predicate pass every row for the members of a role " + bypassRole +
				", and add " + quote(s.User) + " to that role."
		}
	}
	if !s.SeesAll {
		builder.Caveat = "Transport lacks VIEW DEFINITION in this database, so it cannot tell whether row-level " +
			"security hides rows from it, or whether tables that it may not read refer to these. " +
			"Have a DBA run GRANT VIEW DEFINITION TO " + quote(s.User) + "."
	}
}
