package sqlserver

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/denisenkom/go-mssqldb/msdsn"
	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/schema"
)

const stateSQL = `SELECT GETUTCDATE() AS clock,
	COALESCE(CAST(DATABASEPROPERTYEX(DB_NAME(), 'Updateability') AS nvarchar(128)), N'') AS updateability`

// stateRow is the row of stateSQL.
type stateRow struct {
	Clock         time.Time
	Updateability string
}

// Examine implements dialect.Examiner.
func (Dialect) Examine(ctx context.Context, db *sqlx.DB, dsn string) (dialect.Server, error) {
	config, err := parseAddress(dsn)
	if err != nil {
		return dialect.Server{}, err
	}
	tx, err := db.BeginTxx(ctx, nil)
	if err != nil {
		return dialect.Server{}, err
	}
	defer func() { _ = tx.Rollback() }() // It has only read.
	server, err := describeServer(ctx, tx)
	if err != nil {
		return dialect.Server{}, err
	}
	snapshots, err := one[int](ctx, tx, snapshotSQL)
	if err != nil {
		return dialect.Server{}, err
	}
	state, err := one[stateRow](ctx, tx, stateSQL)
	return dialect.Server{
		Version:    server.version(),
		Encryption: encryptionOf(config),
		Isolation:  state.isolation(snapshots),
		Clock:      state.Clock,
	}, err
}

func (s server) version() dialect.Finding {
	if err := s.checkVersion(); err != nil {
		return dialect.Fail(err.Error())
	}
	if s.Babelfish {
		return dialect.Warn("This is Babelfish, which ignores the locks that keep an application's write from " +
			"being lost during an apply. Import while the application changes no configuration.")
	}
	return dialect.Pass(fmt.Sprintf("SQL Server %s, with compatibility level %d.", s.Version, s.Level))
}

// encryptionOf goes by the address, since a login needs a server-wide right to see its own link.
func encryptionOf(config msdsn.Config) dialect.Finding {
	const wayOut = " Give encrypt=true, with certificate=FILE for your own authority."
	switch {
	case config.Encryption == msdsn.EncryptionDisabled:
		return dialect.Warn("The link is not encrypted, not even for the password." + wayOut)
	case config.Encryption != msdsn.EncryptionRequired:
		return dialect.Warn("The link is not encrypted after the login, unless the server forces it, " +
			"so configuration and secrets cross it in clear." + wayOut)
	case config.TLSConfig.InsecureSkipVerify:
		return dialect.Warn("The link is encrypted, but any certificate is trusted. " +
			"Leave out TrustServerCertificate, and give certificate=FILE for your own authority.")
	}
	return dialect.Pass("The link is encrypted, and the server's certificate is checked.")
}

func (r stateRow) isolation(snapshotState int) dialect.Finding {
	if r.Updateability == "READ_ONLY" {
		return dialect.Fail("The database is read-only, as a secondary replica is. " +
			"Give the primary's address, without ApplicationIntent=ReadOnly.")
	}
	if _, caveat := readIsolation([]int{snapshotState}); caveat != "" {
		return dialect.Warn(caveat)
	}
	return dialect.Pass("An export reads a snapshot, and holds no writer up.")
}

const (
	hasRightSQL = `SELECT COALESCE(HAS_PERMS_BY_NAME(@p1, 'OBJECT', @p2), 0)`

	mayCreateSQL = `SELECT COALESCE(HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', 'CREATE TABLE'), 0)
	& COALESCE(HAS_PERMS_BY_NAME(QUOTENAME(SCHEMA_NAME()), 'SCHEMA', 'ALTER'), 0)`
)

// CheckRights implements dialect.Examiner.
func (d Dialect) CheckRights(ctx context.Context, tx *sqlx.Tx, needs dialect.Needs) ([]dialect.Finding, error) {
	server, err := describeServer(ctx, tx)
	if err != nil {
		return nil, err
	}
	isNumbered := func(c *schema.Column) bool { return c.Identity }
	restoresNoID := func(t *schema.Table) bool { return t.Own() || !slices.ContainsFunc(t.Columns, isNumbered) }
	var missing []dialect.Finding
	for _, need := range []struct {
		tables  []*schema.Table
		rights  []string
		without dialect.Finding
	}{
		{needs.Write, []string{"SELECT", "INSERT", "UPDATE", "DELETE"}, dialect.Fail("A right is missing.")},
		{needs.Read, []string{"SELECT"}, dialect.Fail("Transport cannot check what a delete would affect.")},
		{slices.DeleteFunc(slices.Clone(needs.Write), restoresNoID), []string{"ALTER"},
			dialect.Warn("An undo cannot give a row its old id back.")},
	} {
		grants, err := d.grantsFor(ctx, tx, server.User, need.tables, need.rights)
		if err != nil {
			return nil, err
		}
		if len(grants) > 0 {
			need.without.Detail += " Have a DBA run: " + strings.Join(grants, " ")
			missing = append(missing, need.without)
		}
	}
	if !needs.Migrate {
		return missing, nil
	}
	mayCreate, err := one[int](ctx, tx, mayCreateSQL)
	if mayCreate == 0 {
		missing = append(missing, dialect.Fail("Transport may not make its own tables. "+
			"Have a DBA run the output of `transport migrate --script sqlserver`, and grant the rights to those."))
	}
	return missing, err
}

// grantsFor returns a statement for each of some tables to which the user lacks any of some rights.
func (d Dialect) grantsFor(
	ctx context.Context, tx *sqlx.Tx, user string, tables []*schema.Table, rights []string,
) (grants []string, err error) {
	for _, table := range tables {
		var lacking []string
		for _, right := range rights {
			has, err := one[int](ctx, tx, hasRightSQL, d.Table(table), right)
			if err != nil {
				return nil, err
			}
			if has == 0 {
				lacking = append(lacking, right)
			}
		}
		if len(lacking) > 0 {
			const format = "GRANT %s ON %s TO %s;"
			grants = append(grants, fmt.Sprintf(format, strings.Join(lacking, ", "), d.Table(table), quote(user)))
		}
	}
	return grants, nil
}

// probedTypes has each type that is tried out: as it is declared, and as inspection would find it.
var probedTypes = []struct {
	declared string
	found    columnRow
}{
	{"nvarchar(max)", columnRow{Base: "nvarchar", Size: -1}},
	{"nvarchar(100)", columnRow{Base: "nvarchar", Size: 200}},
	{"varchar(100)", columnRow{Base: "varchar", Size: 100}},
	{"char(100)", columnRow{Base: "char", Size: 100}},
	{"tinyint", columnRow{Base: "tinyint", Size: 1}},
	{"bigint", columnRow{Base: "bigint", Size: 8}},
	{"real", columnRow{Base: "real", Size: 4}},
	{"float", columnRow{Base: "float", Size: 8}},
	{"decimal(38, 10)", columnRow{Base: "decimal", Digits: 38, Decimals: 10}},
	{"money", columnRow{Base: "money", Digits: 19, Decimals: 4}},
	{"bit", columnRow{Base: "bit"}},
	{"varbinary(max)", columnRow{Base: "varbinary", Size: -1}},
	{"binary(4)", columnRow{Base: "binary", Size: 4}},
	{"uniqueidentifier", columnRow{Base: "uniqueidentifier"}},
	{"date", columnRow{Base: "date"}},
	{"time(6)", columnRow{Base: "time", Decimals: 6}},
	{"datetime2(6)", columnRow{Base: "datetime2", Decimals: 6}},
	{"datetime", columnRow{Base: "datetime"}},
	{"smalldatetime", columnRow{Base: "smalldatetime"}},
	{"datetimeoffset(6)", columnRow{Base: "datetimeoffset", Decimals: 6}},
}

const collationSQL = `SELECT collation_name AS collated,
	COALESCE(CAST(COLLATIONPROPERTY(collation_name, 'CodePage') AS int), 0) AS code_page
FROM sys.databases WHERE name = DB_NAME()`

// Probes implements dialect.Examiner.
func (Dialect) Probes(ctx context.Context, tx *sqlx.Tx) ([]dialect.Probe, error) {
	server, err := describeServer(ctx, tx)
	if err != nil {
		return nil, err
	}
	database, err := one[columnRow](ctx, tx, collationSQL)
	var probes []dialect.Probe
	for _, probed := range probedTypes {
		if strings.HasSuffix(probed.found.Base, "char") {
			// A temporary table would have the server's collation, and not the database's.
			probed.found.Collated, probed.found.CodePage = database.Collated, database.CodePage
			probed.declared += " COLLATE " + database.Collated
		}
		table := schema.Table{Name: "#transport_probe"}
		column := server.describe(probed.found)
		probes = append(probes, dialect.NewProbe("CREATE TABLE "+table.Name, table, probed.declared, *column))
	}
	return probes, err
}

const firstColumnsSQL = `SELECT c.name FROM sys.index_columns k
JOIN sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id
JOIN sys.tables t ON t.object_id = k.object_id
JOIN sys.schemas s ON s.schema_id = t.schema_id
WHERE s.name = @p1 AND t.name = @p2 AND k.key_ordinal = 1`

// FirstColumnsOfIndexes implements dialect.Examiner.
func (Dialect) FirstColumnsOfIndexes(ctx context.Context, tx *sqlx.Tx, table *schema.Table) ([]string, error) {
	var names []string
	err := tx.SelectContext(ctx, &names, firstColumnsSQL, table.Schema, table.Name)
	return names, err
}
