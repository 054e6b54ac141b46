package browser

import (
	"testing"
	"time"

	"transport/internal/database"
	"transport/test/kit"
)

const (
	pumpTables  = `CREATE TABLE pump (id $ID, name $TEXT NOT NULL, speed int, address $TEXT, pin $TEXT);`
	pumpCatalog = "{name: test, tables: {pump: {key: [name], local: [address], secret: [pin]}}}"
	twoPumps    = `INSERT INTO pump (name, speed, pin) VALUES ('P1', 5, 'hunter2'), ('P2', 50, 'hunter3');`
)

func pumps(t *testing.T) (source, target *kit.Env) {
	t.Helper()
	source = kit.New(t, kit.SQLite, pumpCatalog, pumpTables, twoPumps)
	target = kit.New(t, kit.SQLite, pumpCatalog, pumpTables)
	source.Exporter.Environment = "staging"
	target.Exporter.Environment = "production"
	return source, target
}

// review takes a bundle that needs no mapping to its review.
func review(b *kit.Tab, data []byte) {
	b.T.Helper()
	b.Go("/import").Upload(kit.Write(b.T, "x.bundle", data)).Unlock(kit.Passphrase)
	b.See("Map to production").Click("#continue").See("Review and apply")
}

// reportOf opens a review's printable report in another tab.
func reportOf(b *kit.Tab) *kit.Tab {
	b.T.Helper()
	return b.Sibling().Go(b.Eval(`document.getElementById("report").value`))
}

func TestARehearsalReturnsToTheReviewWithItsVerdict(t *testing.T) {
	t.Parallel()
	source, target := pumps(t)
	target.Exec(`
		CREATE TRIGGER limited BEFORE INSERT ON pump WHEN NEW.speed > 10
			BEGIN SELECT RAISE(ABORT, 'too fast'); END;
		CREATE TRIGGER hashed AFTER INSERT ON pump BEGIN UPDATE pump SET pin = hex(pin); END`)
	server := target.Serve(kit.Options{})
	b := admin(server)
	review(b, source.Locked())
	b.Click("#rehearse").See("the database refused pump “P2”", "too fast", "Review and apply")
	look(b, "rehearsal-refused")

	b.Press("P2").See("Not new, but renamed from")
	b.Click(`button[value="skip"]`).See("You chose skip")
	kit.Equal(t, "the badge is in its place",
		b.Eval(`getComputedStyle(document.querySelector("summary .badge.skip")).position`), "static")
	b.Type(`[aria-label*="address"]`, "plc-7")
	b.Click("#rehearse").See("The rehearsal passed", "changes the value of pump.pin in 1 row")
	look(b, "rehearsal-passed")
	reportOf(b).See("changes the value of pump.pin in 1 row").Close()
	target.Want(`SELECT name FROM pump UNION ALL SELECT source FROM transport_import`)
	kit.Equal(t, "open sessions", server.Open(), "1")

	b.Apply().See("Import 1", "1 created, 1 skipped", "changes the value of pump.pin in 1 row")
	look(b, "result-altered")
	target.Want(`SELECT name, address FROM pump`, "P1|plc-7")
	b.Click("#record").See("Skipped", "by choice", "Notes of its plan")
	look(b, "record-skipped")
	kit.Lacks(t, b.Text(), "hunter2")
}

func TestAnOlderBundleAndAnEntityRemovedHereAreShownInTheReview(t *testing.T) {
	t.Parallel()
	source, target := pumps(t)
	older := source.Locked()
	source.Clock.Pass(time.Hour)
	source.Exec(`UPDATE pump SET speed = speed + 1`)
	target.Import(source.Locked(), "")
	target.Exec(`DELETE FROM pump WHERE name = 'P2'`)

	b := admin(target.Serve(kit.Options{}))
	review(b, older)
	b.See("removed or renamed here", "this plan creates it again")
	kit.Has(t, b.Eval(`document.querySelector("#wizard .alert").innerText`), "older than that of import 1")
	look(b, "older")
	report := reportOf(b)
	kit.Has(t, report.Eval(`document.querySelector(".alert").innerText`), "older than that of import 1")
	report.See("this plan creates it again")
	look(report, "older-report")
	report.Close()
	b.Choose("#on-drift", "Skip: keep what was changed here").See("It changes 1 entity")
	b.Press("P2").See("Skipping it keeps it away", "Create it again")
	look(b, "removed-here")
	b.Apply().See("1 updated, 1 skipped")
	target.Want(`SELECT name, speed FROM pump`, "P1|5")

	_, err := target.TryUndo(2, "entities: [{table: pump, key: [P1], action: skip}]")
	kit.Check(t, err)
	b.Go("/history").See("undo of import 2")
	kit.Lacks(t, b.Text(), "undone")

	target.Import(source.Locked(), "on_drift: overwrite")
	_, err = target.TryUndo(4, "entities: [{table: pump, key: [P1], action: skip}]")
	kit.Check(t, err)
	b.Go("/history").See("partly undone by 5")
	look(b, "history-partly-undone")
	b.Go("/history/4").See("This import was partly undone by import 5")
	look(b, "record-partly-undone")
}

func TestALongRehearsalShowsProgressAndSaysWhatItIs(t *testing.T) {
	t.Parallel()
	source, target := pumps(t)
	b := admin(target.Serve(kit.Options{}))
	review(b, source.Locked())
	// The rehearsal cannot end while this transaction holds the write lock.
	kit.Check(t, target.DB.Write(t.Context(), func(*database.Tx) error {
		b.Click("#rehearse").See("Rehearsing in production", "rolled back")
		look(b, "rehearsing")
		return nil
	}))
	b.See("The rehearsal passed", "Review and apply")
	target.Want(`SELECT name FROM pump`)
}
