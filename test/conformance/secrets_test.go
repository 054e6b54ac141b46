package conformance

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"transport/internal/api"
	"transport/internal/database"
	"transport/internal/fault"
	"transport/test/kit"
)

func asJSON[T any](t *testing.T, value T) string {
	t.Helper()
	data, err := json.Marshal(value)
	kit.Check(t, err)
	return string(data)
}

func TestDriftHidesAColumnThatIsMarkedSecretLater(t *testing.T) {
	t.Parallel()
	marked := channelCatalog("", "secret: [code]")
	for name, c := range map[string]struct{ there, here string }{
		"on both sides":           {marked, marked},
		"at the source alone":     {marked, withChannel},
		"there, and ignored here": {marked, channelCatalog("", "ignore: [code]")},
		"and ignored":             {withChannel, channelCatalog("", "secret: [code], ignore: [code]")},
	} {
		t.Run(name, func(t *testing.T) {
			kit.Each(t, func(t *testing.T, d string) {
				source, target := channelPair(t, d)
				target.Import(source.Bundle(), "")
				target.Exec(`DELETE FROM channel WHERE name = 'c1'`)
				// The bundle has no row of the table, and its mark counts all the same.
				source.Exec(`DELETE FROM channel`)
				shown := asJSON(t, target.Under(c.here).Preview(source.Under(c.there).Bundle(), ""))
				kit.Has(t, shown, "undecided_drift", `{"secret":true}`)
				kit.Lacks(t, shown, "code-one", "code-two")
			})
		})
	}
}

func TestRecordedChoicesHideAValueThatIsMarkedSecretLater(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		local := channelCatalog("local: [address, note]", "")
		source := kit.New(t, d, local, channelTables, staging)
		target := kit.New(t, d, local, channelTables)
		target.Import(source.Bundle(), "values: [{table: DEVICE, key: [D1], set: {Address: hunter2, note: plain}}]")
		later := target.Under(channelCatalog("local: [address, note], secret: [address]", ""))
		record, err := later.Record(t.Context(), 1, api.AllRows)
		kit.Check(t, err)
		details, err := later.Importer.Details(t.Context(), 1)
		kit.Check(t, err)
		for _, shown := range []string{asJSON(t, record), asJSON(t, details.Choices)} {
			kit.Has(t, shown, `"set":{"note":"plain"}`)
			kit.Lacks(t, shown, "hunter2")
		}
	})
}

func TestHistoryStillSaysThatAValueChangedWhichIsMarkedSecretLater(t *testing.T) {
	t.Parallel()
	source, target := channelPair(t, kit.SQLite)
	source.Exec(`UPDATE channel SET code = 'code-three' WHERE name = 'c1'`)
	id := target.Import(source.Bundle(), "").ImportID
	record, err := target.Under(channelCatalog("", "secret: [code]")).Record(t.Context(), id, api.AllRows)
	kit.Check(t, err)
	shown := asJSON(t, record)
	kit.Has(t, shown, `"key":["D1","c1"],"columns":[{"name":"code","before":{"secret":true},"after":{"secret":true}}]`)
	kit.Lacks(t, shown, "code-one", "code-three", `"c2"`)
}

func TestAnUndoSaysThatItHasAValueWhichIsMarkedSecretLater(t *testing.T) {
	t.Parallel()
	source, target := channelPair(t, kit.SQLite)
	source.Exec(`DELETE FROM channel WHERE name = 'c1'`)
	id := target.Import(source.Bundle(), "allow_deletes: true").ImportID
	shown := asJSON(t, target.Under(channelCatalog("", "secret: [code]")).Undo(id))
	kit.Has(t, shown, "a row that comes back gets its own")
	kit.Lacks(t, shown, "code-one", "none is restored")
	target.Want(`SELECT code FROM channel`, "code-one", "code-two")
}

func TestASecretThatIsNullHereIsFilledOnlyWithConsent(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, pump+`UPDATE device SET password = 'theirs'`, pump)
		kept := target.Import(source.Locked(), "")
		kit.Equal(t, "listed as kept", len(kept.Secrets) == 1 && !kept.Secrets[0].Replaced, true)
		target.Want(`SELECT password FROM device`, "NULL")
		target.Import(source.Locked(), "overwrite_secrets: true")
		target.Want(`SELECT password FROM device`, "theirs")
	})
}

func TestASecretThatATriggerQuotesIsHiddenUnderEverySQLState(t *testing.T) {
	// This test is not parallel, since it depends on short waits.
	const trigger = `
		CREATE OR REPLACE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %s; END $$;
		DROP TRIGGER IF EXISTS t ON device;
		CREATE CONSTRAINT TRIGGER t AFTER INSERT ON device %s FOR EACH ROW EXECUTE FUNCTION f()`
	raise := func(code string) string { return "RAISE 'no % here', NEW.password USING ERRCODE = '" + code + "'" }
	source, target := pair(t, kit.Postgres, pump+`UPDATE device SET password = 'hunter2-secret'`, north)
	data := source.Locked()
	// An import tries again after some of these for as long as it may wait.
	target = kit.OpenWith(t, target.DSN, "test", siteCatalog, database.Options{Wait: time.Second})
	for statement, want := range map[string]fault.Code{
		raise("08006"): fault.ApplyRefused,
		raise("53100"): fault.ApplyRefused,
		raise("57P01"): fault.ApplyRefused,
		raise("58030"): fault.ApplyRefused,
		raise("42501"): fault.ApplyRefused,
		raise("25006"): fault.ApplyRefused,
		raise("XX000"): fault.ApplyRefused,
		raise("40001"): fault.Busy,
		raise("55P03"): fault.Busy,
		// The server words this one itself, and quotes the name of the file.
		"PERFORM pg_read_file(NEW.password)": fault.DatabaseUnavailable,
	} {
		for _, when := range []string{"", "INITIALLY DEFERRED"} {
			target.Exec(fmt.Sprintf(trigger, statement, when))
			_, err := target.Try(data, "")
			kit.Fault(t, err, want)
			kit.Lacks(t, fmt.Sprint(err, fault.As(err).Cause, target.Log), "hunter2", "-secret\"")
		}
	}
}

func TestATriggerGivesAwayNoOtherRowsSecretAndNoneInAnotherSpelling(t *testing.T) {
	t.Parallel()
	const tables = `CREATE TABLE tag (id $ID, name $TEXT, token $TEXT, seed $BYTES);`
	const catalog = "{name: test, tables: {tag: {key: [name], secret: [token, seed]}}}"
	source := kit.New(t, kit.Postgres, catalog, tables, `INSERT INTO tag (name, seed) VALUES ('a', '\xdeadbeef4142')`)
	target := kit.New(t, kit.Postgres, catalog, tables, `
		INSERT INTO tag (name, token) VALUES ('other', 'hunter' || chr(10) || '2');
		CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			RAISE 'saw % and % and %', (SELECT to_json(max(token)) FROM tag),
				encode(NEW.seed, 'base64'), NEW.seed; END $$;
		CREATE TRIGGER t BEFORE INSERT ON tag FOR EACH ROW EXECUTE FUNCTION f()`)
	_, err := target.Try(source.Locked(), "")
	kit.Fault(t, err, fault.ApplyRefused, `saw "[secret]" and [secret] and \x[secret].`)
}

// tokenPair returns a source whose tag has a token, and a target that declares that column in its own way.
func tokenPair(t *testing.T, d, word, declared, value string) (source, target *kit.Env) {
	t.Helper()
	catalog := "{name: test, tables: {tag: {key: [name], " + word + ": [token]}}}"
	source = kit.New(t, kit.SQLite, catalog, `CREATE TABLE tag (id $ID, name $TEXT, token $TEXT);
		INSERT INTO tag (name, token) VALUES ('a', '`+value+`')`)
	return source, kit.New(t, d, catalog, `CREATE TABLE tag (id $ID, name $TEXT, token `+declared+`)`)
}

func TestASecretOrLocalValueThatItsColumnWouldMangleIsRefused(t *testing.T) {
	t.Parallel()
	const long = "0123456789012345678901234567890123456789012345678901234567890123456789"
	for _, c := range []struct{ dialect, declared, value string }{
		{kit.SQLite, "STRING", "007123"},
		{kit.Postgres, "name", long},
		{kit.Postgres, "interval(0)", "00:00:01.25"},
		{kit.Postgres, "numeric(5, 1)[]", "{1.2345}"},
		{kit.Postgres, "real[]", "{1.23456789012}"},
	} {
		for _, word := range []string{"secret", "local"} {
			t.Run(c.dialect+" "+c.declared+" "+word, func(t *testing.T) {
				source, target := tokenPair(t, c.dialect, word, c.declared, c.value)
				_, err := target.Try(source.Locked(), "")
				kit.Fault(t, err, fault.ApplyRefused, "tag “a” would lose part of its value in token")
				kit.Lacks(t, err.Error(), c.value)
				target.Want(`SELECT name FROM tag`)
			})
		}
	}
}

func TestASecretThatATriggerHashesIsNamedAndCommitted(t *testing.T) {
	t.Parallel()
	hashing := map[string][]string{
		kit.SQLite: {`CREATE TRIGGER t AFTER INSERT ON tag BEGIN UPDATE tag SET token = '#?#'; END`},
		kit.Postgres: {`
			CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.token = '#?#'; RETURN NEW; END $$;
			CREATE TRIGGER t BEFORE INSERT ON tag FOR EACH ROW EXECUTE FUNCTION f()`},
		kit.SQLServer: {`CREATE TRIGGER t ON tag AFTER INSERT AS UPDATE tag SET token = '#?#'`},
	}
	kit.Each(t, func(t *testing.T, d string) {
		source, target := tokenPair(t, d, "secret", "varchar(50)", "hunter2-é")
		target.Exec(hashing[d]...)
		p := target.Import(source.Locked(), "")
		target.Want(`SELECT token FROM tag`, "#?#")
		record, err := target.Record(t.Context(), p.ImportID, api.AllRows)
		kit.Check(t, err)
		for _, shown := range []string{asJSON(t, p), asJSON(t, record)} {
			kit.Has(t, shown, "changes the value of tag.token in 1 row")
			kit.Lacks(t, shown, "hunter2", "#?#")
		}
	})
}

func TestALocalValueThatIsOnlyRespeltOrKeptIsCommitted(t *testing.T) {
	t.Parallel()
	source, target := tokenPair(t, kit.Postgres, "local", "macaddr", "08-00-2B-01-02-03")
	kit.Equal(t, "columns named", len(target.Import(source.Bundle(), "").Altered), 1)
	source, target = tokenPair(t, kit.Postgres, "local", "real[]", "{0.10, 2}")
	target.Import(source.Bundle(), "")
	source, target = tokenPair(t, kit.SQLite, "local", "STRING", "7")
	target.Import(source.Bundle(), "")
	kit.Each(t, func(t *testing.T, d string) {
		source, target := tokenPair(t, d, "local", "$TEXT", "пароль")
		kit.Equal(t, "columns named", len(target.Import(source.Bundle(), "").Altered), 0)
	})
}

// frozenDevice quotes the whole of a device that is updated.
const frozenDevice = `
	CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'frozen: %', OLD; END $$;
	CREATE TRIGGER t BEFORE UPDATE ON device FOR EACH ROW EXECUTE FUNCTION f()`

func TestATriggerGivesAwayNoSecretThatIsIgnoredHere(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ source, target string }{
		"secret here":          {source: "ignore: [address]", target: "ignore: [address], secret: [address]"},
		"secret in the bundle": {source: "secret: [address]", target: "ignore: [address]"},
	} {
		t.Run(name, func(t *testing.T) {
			source, target := channelPair(t, kit.Postgres)
			target.Exec(frozenDevice)
			bundle := source.Under(channelCatalog(c.source, "")).Bundle()
			_, err := target.Under(channelCatalog(c.target, "")).Try(bundle, "")
			kit.Fault(t, err, fault.ApplyRefused, "frozen: (1,D1,[secret],old)")
		})
	}
}

func TestATriggersWordsAreWithheldIfTheSecretsCannotBeRead(t *testing.T) {
	t.Parallel()
	catalog := channelCatalog("ignore: [address], secret: [address]", "")
	source, target := channelPair(t, kit.Postgres)
	target.Import(target.Bundle(), "")
	target.Exec(frozenDevice, `
		CREATE ROLE without_address LOGIN;
		GRANT ALL ON ALL TABLES IN SCHEMA public TO without_address;
		REVOKE SELECT ON device FROM without_address;
		GRANT SELECT (id, name, note) ON device TO without_address`)
	restricted := kit.Open(t, strings.Replace(target.DSN, "transport@", "without_address@", 1), "test", catalog)
	_, err := restricted.Try(source.Under(catalog).Bundle(), "")
	kit.Fault(t, err, fault.ApplyRefused, "device “D1”", "withheld")
	kit.Lacks(t, err.Error(), "production")
}

func TestATextThatTheDatabasesEncodingLacksIsNeverQuoted(t *testing.T) {
	t.Parallel()
	const tables = `CREATE TABLE tag (id $ID, name $TEXT, token $TEXT UNIQUE, pin $TEXT, extra jsonb);`
	const catalog = "{name: test, tables: {tag: {key: [name], secret: [token, pin]}}}"
	for _, c := range []struct {
		encoding, column string
		code             fault.Code
		want             string
	}{
		{"LATIN1", "name", fault.PlanBlocked, "the value of name has a character"},
		{"LATIN1", "token", fault.PlanBlocked, "tag “Müller”: the value of token has a character"},
		{"WIN1252", "pin", fault.PlanBlocked, "tag “Müller”: the value of pin has a character"},
		{"LATIN1", "extra", fault.PlanBlocked, "tag “Müller”: the value of extra has a character"},
		{"EUC_JP", "token", fault.Usage, "a text has a character"},
		{"EUC_JP", "pin", fault.ApplyRefused, "refused tag “Müller”. It said: a text has a character"},
	} {
		t.Run(c.encoding+" "+c.column, func(t *testing.T) {
			source := kit.New(t, kit.SQLite, catalog, tables, `INSERT INTO tag (name, token) VALUES ('Müller', 'é')`)
			target := kit.Open(t, kit.NewEncodedPostgres(t, c.encoding), "test", catalog)
			target.Exec(tables)
			fitting := source.Locked()
			source.Exec(`UPDATE tag SET ` + c.column + ` = '"x☃"'`)
			p, err := target.Try(source.Locked(), "")
			kit.Fault(t, err, c.code)
			shown := fmt.Sprint(err, kit.Blockers(p), target.Log)
			kit.Has(t, shown, c.want)
			kit.Lacks(t, shown, "0xe2")
			target.Import(fitting, "")
			target.Want(`SELECT name, token FROM tag`, "Müller|é")
		})
	}
}
