package conformance

import (
	"crypto/rand"
	"net/url"
	"slices"
	"testing"

	"transport/internal/fault"
	"transport/test/kit"
)

func needSQLServer(t *testing.T) {
	t.Helper()
	if !slices.Contains(kit.Dialects(), kit.SQLServer) {
		t.Skip("this test needs TRANSPORT_TEST_SQLSERVER_DSN")
	}
}

func TestWhatSQLServerWouldChangeOrRefuseBlocksThePlan(t *testing.T) {
	t.Parallel()
	needSQLServer(t)
	source := kit.New(t, kit.Postgres, tagCatalog, `
		CREATE TABLE tag (id $ID, name $TEXT, minute timestamp, old timestamp, mask bytea, gain float8, word $TEXT);
		INSERT INTO tag VALUES (1, 'a', '2020-01-01 10:00:40', '1700-01-01', '\x01', 'NaN', 'пароль')`)
	target := kit.New(t, kit.SQLServer, tagCatalog, `CREATE TABLE tag (
		id $ID, name $TEXT, minute smalldatetime, old datetime, mask binary(2), gain float,
		word varchar(50) COLLATE SQL_Latin1_General_CP1_CI_AS)`)
	kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "minute is more precise",
		"old is outside the column's range", "mask is shorter", "gain is NaN", "word has a character")

	source.Exec(`UPDATE tag SET minute = '2020-01-01 10:01', old = '1753-01-01', mask = '\x0100', gain = 0, word = 'é'`)
	target.Import(source.Bundle(), "")
}

func TestRealsAndAliasTypesTravel(t *testing.T) {
	t.Parallel()
	run(t, scenario{
		name:    "on SQL Server",
		only:    []string{kit.SQLServer},
		catalog: tagCatalog,
		tables: `CREATE TYPE label FROM nvarchar(5);
			EXEC ('CREATE TABLE tag (id $ID, name sysname, gain real NOT NULL, note label)')`,
		source: `INSERT INTO tag (name, gain, note) VALUES ('A', 0.1, 'alias'), ('b', 0.2, NULL)`,
		target: `INSERT INTO tag (name, gain) VALUES ('b', 0.3)`,
		query:  `SELECT name, note FROM tag WHERE gain IN (CAST(0.1 AS real), CAST(0.2 AS real))`,
		want:   []string{"A|alias", "b|NULL"},
	})
}

func TestATypeThatCannotTravelExactlyIsRefusedByName(t *testing.T) {
	t.Parallel()
	needSQLServer(t)
	e := kit.New(t, kit.SQLServer, tagCatalog, `CREATE TABLE tag (id $ID, name $TEXT, anything sql_variant)`,
		`INSERT INTO tag (name, anything) VALUES ('a', 1)`)
	source := kit.New(t, kit.SQLite, tagCatalog,
		`CREATE TABLE tag (id $ID, name $TEXT); INSERT INTO tag VALUES (1, 'b')`)
	_, err := e.Try(source.Bundle(), "")
	kit.Fault(t, err, fault.Usage, "tag.anything is of type sql_variant", "`ignore`")
	e.Under("{name: test, tables: {tag: {key: [name], ignore: [anything]}}}").Import(source.Bundle(), "")
}

func TestALoginWithoutViewDefinitionStillExportsAColumnOfAnAliasType(t *testing.T) {
	t.Parallel()
	needSQLServer(t)
	login := "reader" + rand.Text()[:8]
	const password = "Long-enough-1"
	e := kit.New(t, kit.SQLServer, tagCatalog, `CREATE TYPE label FROM nvarchar(5)`,
		`CREATE TABLE tag (id $ID, name $TEXT, note label); INSERT INTO tag (name, note) VALUES ('a', 'alias')`,
		`CREATE LOGIN `+login+` WITH PASSWORD = '`+password+`'`,
		`CREATE USER `+login+` FOR LOGIN `+login, `GRANT SELECT ON tag TO `+login)
	// The login stays if the server still counts one of its sessions.
	t.Cleanup(func() { _, _ = e.DB.Exec(`DROP USER ` + login + `; DROP LOGIN ` + login) })
	address, err := url.Parse(e.DSN)
	kit.Check(t, err)
	address.User = url.UserPassword(login, password)
	target := kit.New(t, kit.SQLite, tagCatalog, `CREATE TABLE tag (id $ID, name $TEXT, note $TEXT)`)
	target.Import(kit.Open(t, address.String(), "test", tagCatalog).Bundle(), "")
	target.Want(`SELECT note FROM tag`, "alias")
}
