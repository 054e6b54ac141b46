package conformance

import (
	"strings"
	"testing"

	"transport/internal/fault"
	"transport/test/kit"
)

// The tests of catalogs, secrets and changes by hand share these tables.
const (
	channelTables = `
		CREATE TABLE device (id $ID, name $TEXT NOT NULL, address $TEXT, note $TEXT);
		CREATE TABLE channel (id $ID, device_id int NOT NULL REFERENCES device (id), name $TEXT NOT NULL, code $TEXT);`
	staging = `
		INSERT INTO device (name, address, note) VALUES ('D1', 'staging', 'new');
		INSERT INTO channel (device_id, name, code) VALUES (1, 'c1', 'code-one'), (1, 'c2', 'code-two');`
	production = `
		INSERT INTO device (name, address, note) VALUES ('D1', 'production', 'old');
		INSERT INTO channel (device_id, name, code) VALUES (1, 'c1', 'code-one'), (1, 'c2', 'code-two');`
	deviceValues = `SELECT name, address, note FROM device`
	channelNames = `SELECT name FROM channel`

	withoutChannel = "{name: test, tables: {device: {key: [name]}}}"
)

var withChannel = channelCatalog("", "")

// channelCatalog returns the catalog of channelTables, with more words for each table.
func channelCatalog(deviceWords, channelWords string) string {
	return "{name: test, tables: {device: {key: [name], " + deviceWords + "}, " +
		"channel: {key: [device_id, name], owner: device_id, " + channelWords + "}}}"
}

// channelPair returns staging and production, both under the whole catalog.
func channelPair(t *testing.T, d string) (source, target *kit.Env) {
	t.Helper()
	return kit.New(t, d, withChannel, channelTables, staging), kit.New(t, d, withChannel, channelTables, production)
}

func TestATableThatTheBundleNeverKnewIsLeftAlone(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := channelPair(t, d)
		before := target.Dump()
		p := target.Import(source.Under(withoutChannel).Bundle(), "allow_deletes: true")
		kit.Same(t, "notes", p.Notes,
			[]string{"The table channel is not in the bundle's catalog, so its rows here are left alone."})
		target.Want(deviceValues, "D1|staging|new")
		target.Want(channelNames, "c1", "c2")
		target.Undo(p.ImportID)
		kit.Same(t, "the target after an undo", target.Dump(), before)

		// A bundle that knows the table and has no rows of it still means that they should go.
		source.Exec(`DELETE FROM channel`)
		target.Import(source.Bundle(), "allow_deletes: true")
		target.Want(channelNames)
	})
}

func TestRowsOfATableThatIsLeftAloneKeepTheirOwnerFromBeingDeleted(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, d, withoutChannel, channelTables, staging)
		target := kit.New(t, d, withChannel, channelTables)
		id := target.Import(source.Bundle(), "").ImportID
		target.Exec(`INSERT INTO channel (device_id, name) SELECT id, 'by hand' FROM device`)
		p, err := target.TryUndo(id, "")
		kit.Fault(t, err, fault.PlanBlocked)
		kit.Has(t, kit.Blockers(p), "still_referenced", "1 row in channel")
	})
}

func TestTheMoreCarefulCatalogWins(t *testing.T) {
	t.Parallel()
	for word, c := range map[string]struct{ words, subject, want string }{
		"local":  {"local: [address]", "column device.address", "D1|production|new"},
		"secret": {"secret: [address]", "column device.address", "D1|production|new"},
		"mapped": {"mapped: true", "table device", "D1|production|old"},
	} {
		t.Run(word, func(t *testing.T) {
			kit.Each(t, func(t *testing.T, d string) {
				careful := channelCatalog(c.words, "")
				source, target := channelPair(t, d)
				before := target.Dump()
				p := target.Import(source.Under(careful).Locked(), "")
				kit.Has(t, kit.Notes(p), c.subject+" is `"+word+"` in the bundle's catalog, and not here")
				target.Want(deviceValues, c.want)
				target.Undo(p.ImportID)
				kit.Same(t, "the target after an undo", target.Dump(), before)

				p = target.Under(careful).Import(source.Locked(), "")
				kit.Has(t, kit.Notes(p), c.subject+" is `"+word+"` here, and not in the bundle's catalog")
				target.Want(deviceValues, c.want)
			})
		})
	}
}

func TestAColumnThatIsIgnoredOnlyHereIsNamedByAnImportAndByAnUndo(t *testing.T) {
	t.Parallel()
	source, target := channelPair(t, kit.SQLite)
	ignoring := target.Under(channelCatalog("ignore: [address]", ""))
	const note = "The column device.address is ignored here, and not in "
	kit.Has(t, kit.Notes(ignoring.Preview(source.Bundle(), "")), note+"the bundle's catalog")
	id := target.Import(source.Bundle(), "").ImportID
	kit.Has(t, kit.Notes(ignoring.Undo(id)), note+"the catalog of the import")
	target.Want(deviceValues, "D1|staging|old")
}

func TestANewRowOfATableThatOnlyTheSourceMapsIsNotGuessed(t *testing.T) {
	t.Parallel()
	source := kit.New(t, kit.SQLite, channelCatalog("mapped: true", ""), channelTables, staging)
	target := kit.New(t, kit.SQLite, withChannel, channelTables)
	kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "unresolved_mapping")
	target.Import(source.Bundle(), "create_missing: true")
	target.Want(channelNames, "c1", "c2")
}

func TestAnotherKeyOrOwnerIsRefusedEvenWhereTheBundleHasNoSuchRow(t *testing.T) {
	t.Parallel()
	const tables = "{name: test, tables: {device: {key: [name]}, channel: "
	for catalog, want := range map[string]string{
		tables + "{key: [name], owner: device_id}}}": "channel has another key ([name] there, [device_id, name] here)",
		tables + "{key: [device_id, name]}}}":        "channel has another owner (none there, device_id here)",
	} {
		kit.Each(t, func(t *testing.T, d string) {
			source, target := channelPair(t, d)
			_, err := target.Try(source.Under(catalog).Bundle(), "allow_deletes: true")
			kit.Fault(t, err, fault.BadBundle, want)
			source.Exec(`DELETE FROM channel`)
			_, err = target.Try(source.Under(catalog).Bundle(), "allow_deletes: true")
			kit.Fault(t, err, fault.BadBundle, want)
			target.Want(channelNames, "c1", "c2")
		})
	}
}

func TestGrowingACatalogIsNoDriftAndTheEarlierImportCanBeUndone(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := channelPair(t, d)
		first := target.Under(withoutChannel).Import(source.Under(withoutChannel).Bundle(), "")
		source.Exec(`UPDATE channel SET code = 'newer' WHERE name = 'c1'`)
		second := target.Import(source.Bundle(), "")
		kit.Equal(t, "drift", second.Entities[0].Drift, nil)

		undone := target.Undo(first.ImportID)
		kit.Has(t, kit.Notes(undone), "The table channel is not in the catalog of the import that is taken back")
		target.Want(deviceValues, "D1|production|old")
		target.Want(`SELECT code FROM channel`, "newer", "code-two")
		kit.Equal(t, "blockers", kit.Blockers(target.Preview(source.Bundle(), "")), "")

		// The second import still vouches for the channels.
		target.Exec(`UPDATE channel SET code = 'by hand' WHERE name = 'c2'`)
		kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "undecided_drift")
	})
}

func TestABundleThatCoversLessHidesNoChangeMadeByHand(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ lesser, edit string }{
		"an unknown table's row": {withoutChannel, `UPDATE channel SET code = 'by hand' WHERE name = 'c1'`},
		"all its rows":           {withoutChannel, `DELETE FROM channel`},
		"a local column":         {channelCatalog("local: [address]", ""), `UPDATE device SET address = 'by hand'`},
		"an ignored column":      {channelCatalog("ignore: [address]", ""), `UPDATE device SET address = 'by hand'`},
	} {
		t.Run(name, func(t *testing.T) {
			kit.Each(t, func(t *testing.T, d string) {
				source, target := channelPair(t, d)
				target.Import(source.Bundle(), "")
				target.Exec(c.edit)
				for _, note := range []string{"new", "newer"} {
					source.Exec(`UPDATE device SET note = '` + note + `'`)
					target.Import(source.Under(c.lesser).Bundle(), "on_drift: overwrite")
				}
				kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "undecided_drift")
			})
		})
	}
}

func TestAColumnThatCeasesToBeLocalIsDriftOnlyIfItWasEdited(t *testing.T) {
	t.Parallel()
	source, target := channelPair(t, kit.SQLite)
	target.Import(source.Under(channelCatalog("local: [address]", "")).Bundle(), "")
	kit.Equal(t, "blockers", kit.Blockers(target.Preview(source.Bundle(), "")), "")
	target.Exec(`UPDATE device SET address = 'by hand'`)
	kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "undecided_drift")
}

func TestAnUndoSparesAColumnThatItsImportNeverWrote(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := channelPair(t, d)
		id := target.Import(source.Under(channelCatalog("ignore: [address]", "")).Bundle(), "").ImportID
		target.Exec(`UPDATE device SET address = 'by hand'`)
		target.Undo(id)
		target.Want(deviceValues, "D1|by hand|old")
	})
}

func TestAnUndoRemovesNoRowThatIsMappedNow(t *testing.T) {
	t.Parallel()
	source := kit.New(t, kit.SQLite, withChannel, channelTables, staging)
	target := kit.New(t, kit.SQLite, withChannel, channelTables)
	id := target.Import(source.Bundle(), "").ImportID
	kit.Has(t, kit.Notes(target.Under(channelCatalog("mapped: true", "")).Undo(id)), "device is `mapped` here")
	target.Want(deviceValues, "D1|staging|new")
}

func TestAnUndoAndASkipLeaveABaseForWhatTheCatalogHasGained(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(target *kit.Env, data []byte){
		"an undo": func(target *kit.Env, data []byte) { target.Undo(target.Import(data, "").ImportID) },
		"a skip":  func(target *kit.Env, data []byte) { target.Import(data, skipD1) },
	} {
		t.Run(name, func(t *testing.T) {
			source, target := channelPair(t, kit.SQLite)
			target.Under(withoutChannel).Import(source.Under(withoutChannel).Bundle(), "")
			source.Exec(`UPDATE channel SET code = 'newer'`)
			leave(target, source.Bundle())
			kit.Equal(t, "blockers before the edit", kit.Blockers(target.Preview(source.Bundle(), "")), "")
			target.Exec(`UPDATE channel SET code = 'by hand' WHERE name = 'c1'`)
			kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "undecided_drift")
		})
	}
}

func TestARowThatALesserBundleCreatedHasABaseForItsLocalValues(t *testing.T) {
	t.Parallel()
	source, target := channelPair(t, kit.SQLite)
	target.Import(source.Bundle(), "")
	source.Exec(`INSERT INTO channel (device_id, name, code) VALUES (1, 'c3', 'three')`)
	target.Import(source.Under(channelCatalog("", "local: [code]")).Bundle(), "")
	target.Exec(`UPDATE channel SET code = 'by hand' WHERE name = 'c3'`)
	kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "undecided_drift")
}

func TestAReferenceThatCeasesToBeLocalIsNoDrift(t *testing.T) {
	t.Parallel()
	const rows = pump + `INSERT INTO kind (name) VALUES ('Fan');`
	source, target := pair(t, kit.SQLite, rows, rows+`UPDATE device SET kind_id = 2`)
	target.Import(source.Under(strings.Replace(siteCatalog, "[enabled]", "[enabled, kind_id]", 1)).Bundle(), "")
	p := target.Preview(source.Bundle(), "")
	kit.Equal(t, "updates without a blocker", p.Summary.Update, 1)
}

func TestWhatAnImportWroteAsASecretIsNoDriftLater(t *testing.T) {
	t.Parallel()
	source, target := channelPair(t, kit.SQLite)
	target.Import(source.Bundle(), "")
	source.Exec(`UPDATE channel SET code = 'second'`)
	target.Import(source.Under(channelCatalog("", "secret: [code]")).Locked(), "overwrite_secrets: true")
	source.Exec(`UPDATE channel SET code = 'third'`)
	target.Import(source.Bundle(), "")
	target.Want(`SELECT code FROM channel`, "third", "third")
}
