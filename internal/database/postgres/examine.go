package postgres

import (
	"context"
	"crypto/tls"
	"database/sql"
	"net"
	"time"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/schema"
)

const oldestVersion = 12_00_00

const serverSQL = `SELECT current_setting('server_version') AS version,
	current_setting('server_version_num')::int AS number, pg_is_in_recovery() AS standby,
	current_setting('transaction_read_only')::boolean AS read_only, clock_timestamp() AS clock`

// serverRow is the row of serverSQL.
type serverRow struct {
	Version  string
	Number   int
	Standby  bool
	ReadOnly bool `db:"read_only"`
	Clock    time.Time
}

// Examine implements dialect.Examiner.
func (d Dialect) Examine(ctx context.Context, db *sqlx.DB, dsn string) (dialect.Server, error) {
	conn, err := db.Connx(ctx)
	if err != nil {
		return dialect.Server{}, err
	}
	defer conn.Close()
	encryption, err := examineLink(conn, dsn)
	if err != nil {
		return dialect.Server{}, err
	}
	tx, err := begin(ctx, conn, sql.TxOptions{}, d.waitsSQL())
	if err != nil {
		return dialect.Server{}, err
	}
	defer func() { _ = tx.Rollback() }() // It has only read.
	var row serverRow
	err = tx.GetContext(ctx, &row, serverSQL)
	return dialect.Server{
		Version:    row.version(),
		Encryption: encryption,
		Isolation:  row.isolation(),
		Clock:      row.Clock,
	}, err
}

func (r serverRow) version() dialect.Finding {
	if r.Number < oldestVersion {
		return dialect.Fail("This is PostgreSQL " + r.Version + ", and Transport needs 12 or later. " +
			"Upgrade the server.")
	}
	return dialect.Pass("PostgreSQL " + r.Version + ".")
}

func (r serverRow) isolation() dialect.Finding {
	switch {
	case r.Standby:
		return dialect.Fail("This server is a standby, which takes no writes. Give the primary's address.")
	case r.ReadOnly:
		return dialect.Fail("Transactions begin read-only here. " +
			"Have a DBA set default_transaction_read_only off for Transport's role.")
	}
	return dialect.Pass("An export reads a snapshot, and holds no writer up.")
}

// examineLink looks at the socket, since the server would tell of its link to a pooler.
func examineLink(conn *sqlx.Conn, dsn string) (dialect.Finding, error) {
	config, err := parseAddress(dsn)
	if err != nil {
		return dialect.Finding{}, err
	}
	var socket net.Conn
	err = conn.Raw(func(driverConn any) error {
		socket = driverConn.(*stdlib.Conn).Conn().PgConn().Conn()
		return nil
	})
	const wayOut = " Add sslmode=verify-full to the address, with sslrootcert=FILE for your own authority."
	_, isEncrypted := socket.(*tls.Conn)
	_, isLocal := socket.(*net.UnixConn)
	switch {
	case isLocal:
		return dialect.Pass("The link is a socket on this machine."), err
	case !isEncrypted:
		return dialect.Warn("The link is not encrypted, so configuration and secrets cross it in clear." + wayOut), err
	case config.TLSConfig == nil || config.TLSConfig.InsecureSkipVerify:
		const unchecked = "The link is encrypted, but the certificate is not held against the server's name."
		return dialect.Warn(unchecked + wayOut), err
	}
	return dialect.Pass("The link is encrypted, and the server's certificate is checked."), err
}

// grantsSQL takes the tables to write, those to read, and the sequences. It gives a GRANT for each kind
// of right that some of them lack. It goes by ids, since a name cannot be looked up in a closed schema.
const grantsSQL = `
WITH relation AS (
	SELECT c.oid, c.relnamespace,
		format('"%s"."%s"', replace(n.nspname, '"', '""'), replace(c.relname, '"', '""')) AS name
	FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
), needed AS (
	SELECT oid, relnamespace, 'TABLE' AS kind, ARRAY['SELECT', 'INSERT', 'UPDATE', 'DELETE'] AS rights
	FROM relation WHERE name = ANY ($1)
	UNION ALL SELECT oid, relnamespace, 'TABLE', ARRAY['SELECT'] FROM relation WHERE name = ANY ($2)
	UNION ALL SELECT oid, relnamespace, 'SEQUENCE', ARRAY['USAGE', 'SELECT', 'UPDATE']
	FROM relation WHERE oid::regclass::text = ANY ($3)
), lacking AS (
	SELECT kind, oid::regclass::text AS name, string_agg(r, ', ' ORDER BY i) AS rights
	FROM needed, unnest(rights) WITH ORDINALITY u (r, i)
	WHERE NOT CASE kind WHEN 'TABLE' THEN has_table_privilege(oid, r) ELSE has_sequence_privilege(oid, r) END
	GROUP BY kind, oid
	UNION SELECT 'SCHEMA', relnamespace::regnamespace::text, 'USAGE'
	FROM needed WHERE NOT has_schema_privilege(relnamespace, 'USAGE')
)
SELECT format('GRANT %s ON %s %s TO %I', rights, kind, string_agg(name, ', ' ORDER BY name), current_user)
FROM lacking GROUP BY kind, rights ORDER BY 1`

// unidentifiedSQL finds those of some tables whose changes are published, but whose rows a subscriber could
// not tell apart. The server refuses to update or delete them.
const unidentifiedSQL = `
SELECT DISTINCT c.oid::regclass::text
FROM pg_publication p
JOIN pg_publication_tables t USING (pubname)
JOIN pg_namespace n ON n.nspname = t.schemaname
JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = t.tablename
WHERE (p.pubupdate OR p.pubdelete) AND c.relkind = 'r' AND c.relreplident <> 'f'
	AND pg_get_replica_identity_index(c.oid) IS NULL
	AND format('"%s"."%s"', replace(n.nspname, '"', '""'), replace(c.relname, '"', '""')) = ANY ($1)
ORDER BY 1`

const mayCreateSQL = `SELECT coalesce(has_schema_privilege(current_schema(), 'CREATE'), false)`

// CheckRights implements dialect.Examiner.
func (Dialect) CheckRights(ctx context.Context, tx *sqlx.Tx, needs dialect.Needs) ([]dialect.Finding, error) {
	var sequences []string
	for _, table := range needs.Write {
		for _, column := range table.Columns {
			if column.Native.Sequence != "" {
				sequences = append(sequences, column.Native.Sequence)
			}
		}
	}
	var grants []string
	err := tx.SelectContext(ctx, &grants, grantsSQL, tableNames(needs.Write), tableNames(needs.Read), sequences)
	if err != nil {
		return nil, err
	}
	var missing []dialect.Finding
	for _, grant := range grants {
		missing = append(missing, dialect.Fail("A right is missing. Have a DBA run: "+grant+";"))
	}
	var unidentified []string
	if err := tx.SelectContext(ctx, &unidentified, unidentifiedSQL, tableNames(needs.Write)); err != nil {
		return nil, err
	}
	for _, table := range unidentified {
		missing = append(missing, dialect.Fail("Table "+table+" is published without a replica identity, so its "+
			"rows cannot be changed. Have a DBA run: ALTER TABLE "+table+" REPLICA IDENTITY FULL;"))
	}
	mayMigrate := true
	if needs.Migrate {
		err = tx.GetContext(ctx, &mayMigrate, mayCreateSQL)
	}
	if !mayMigrate {
		missing = append(missing, dialect.Fail("Transport may not make its own tables. "+
			"Have a DBA run the output of `transport migrate --script postgres`, and grant the rights to those."))
	}
	return missing, err
}

func tableNames(tables []*schema.Table) []string {
	names := make([]string, len(tables))
	for i, table := range tables {
		names[i] = tableName(table)
	}
	return names
}

// probedTypes gives the catalog's name for each type that is tried out, and how SQL spells it.
var probedTypes = [][2]string{
	{"text", "text"}, {"int2", "smallint"}, {"int8", "bigint"}, {"float4", "real"}, {"float8", "double precision"},
	{"numeric", "numeric"}, {"bool", "boolean"}, {"bytea", "bytea"}, {"uuid", "uuid"}, {"jsonb", "jsonb"},
	{"date", "date"}, {"time", "time"}, {"timestamp", "timestamp"}, {"timestamptz", "timestamptz"},
}

// Probes implements dialect.Examiner.
func (Dialect) Probes(ctx context.Context, tx *sqlx.Tx) ([]dialect.Probe, error) {
	var encoding string
	if err := tx.GetContext(ctx, &encoding, "SELECT current_setting('server_encoding')"); err != nil {
		return nil, err
	}
	var probes []dialect.Probe
	for _, names := range probedTypes {
		base, spelt := names[0], names[1]
		row := columnRow{
			Base: base, BaseInSQL: spelt, Declared: spelt, Typmod: -1, LabelsJSON: "null", Encoding: encoding,
		}
		column, err := row.describe()
		if err != nil {
			return nil, err
		}
		table := schema.Table{Schema: "pg_temp", Name: "transport_probe"}
		probes = append(probes, dialect.NewProbe("CREATE TEMPORARY TABLE "+table.Name, table, spelt, *column))
	}
	return probes, nil
}

const firstColumnsSQL = `
SELECT a.attname FROM pg_index i
JOIN pg_class c ON c.oid = i.indrelid
JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = i.indkey[0]
WHERE n.nspname = $1 AND c.relname = $2 AND i.indisvalid
	AND (i.indpred IS NULL OR pg_get_expr(i.indpred, c.oid) = '(' || quote_ident(a.attname) || ' IS NOT NULL)')`

// FirstColumnsOfIndexes implements dialect.Examiner.
func (Dialect) FirstColumnsOfIndexes(ctx context.Context, tx *sqlx.Tx, table *schema.Table) ([]string, error) {
	var names []string
	err := tx.SelectContext(ctx, &names, firstColumnsSQL, table.Schema, table.Name)
	return names, err
}
