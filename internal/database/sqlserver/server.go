package sqlserver

import (
	"context"
	"strconv"
	"strings"

	"github.com/jmoiron/sqlx"

	"transport/internal/fault"
	"transport/internal/schema"
)

// serverSQL has nothing that an old server lacks, so that it can say how old that is.
const serverSQL = `SELECT CAST(SERVERPROPERTY('ProductVersion') AS nvarchar(128)) AS version,
	CAST(SERVERPROPERTY('EngineEdition') AS int) AS edition,
	CAST(COALESCE(CAST(SERVERPROPERTY('Babelfish') AS int), 0) AS bit) AS babelfish,
	CAST(compatibility_level AS int) AS level, DB_NAME() AS name, USER_NAME() AS db_user,
	CAST(COALESCE(HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', 'VIEW DEFINITION'), 0) AS bit) AS sees_all
FROM sys.databases WHERE name = DB_NAME()`

// server is the row of serverSQL.
type server struct {
	Version   string
	Edition   int
	Babelfish bool
	// Level and Name are the database's, and User is Transport's in it.
	Level int
	Name  string
	User  string `db:"db_user"`
	// SeesAll is set if no table, foreign key or policy is hidden from that user.
	SeesAll bool `db:"sees_all"`
}

func describeServer(ctx context.Context, tx *sqlx.Tx) (server, error) {
	return one[server](ctx, tx, serverSQL)
}

// one returns a query's only row. It reads the result to its end, since an error may follow that row.
func one[T any](ctx context.Context, tx *sqlx.Tx, query string, args ...any) (row T, err error) {
	var rows []T
	if err := tx.SelectContext(ctx, &rows, query, args...); err != nil || len(rows) == 0 {
		return row, err
	}
	return rows[0], nil
}

// describe adds to what a column's row says what this server cannot store.
func (s server) describe(row columnRow) *schema.Column {
	column := row.describe()
	column.NoNUL = s.Babelfish
	return column
}

const (
	// These are the version and the compatibility level of SQL Server 2016, which brought OPENJSON.
	oldestVersion = 13
	oldestLevel   = 130
	// lastInstalledEdition is the highest EngineEdition that is not Azure's, whose version is always 12.
	lastInstalledEdition = 4
)

// checkVersion lets Babelfish pass, which has OPENJSON although it calls itself 2014.
func (s server) checkVersion() error {
	major, _, _ := strings.Cut(s.Version, ".")
	version, _ := strconv.Atoi(major) // What is no number counts as too old.
	switch {
	case s.Babelfish || s.Level >= oldestLevel:
		return nil
	case version < oldestVersion && s.Edition <= lastInstalledEdition:
		return fault.New(fault.Usage, "This is SQL Server %s, and Transport needs 2016 (version %d) or later. "+
			"Upgrade the server.", s.Version, oldestVersion)
	default:
		return fault.New(fault.Usage, "The database has compatibility level %d, and Transport needs %d or more. "+
			"If the application allows it, have a DBA run ALTER DATABASE %s SET COMPATIBILITY_LEVEL = %[2]d.",
			s.Level, oldestLevel, quote(s.Name))
	}
}
