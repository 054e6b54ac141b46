package conformance

import (
	"fmt"
	"testing"
	"time"

	"transport/internal/api"
	"transport/internal/database"
	"transport/test/kit"
)

func TestAnOlderBundleNamesTheImportThatItTakesBack(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := channelPair(t, d)
		older := source.Bundle()
		source.Clock.Pass(time.Hour)
		source.Exec(`UPDATE device SET note = 'newer'`)
		newer := source.Under(channelCatalog("local: [address]", "")).Bundle()
		target.Import(newer, "")

		p := target.Under(channelCatalog("local: [note]", "")).Preview(older, "")
		kit.Has(t, p.Notes[0], "This bundle is older than that of import 1")
		kit.Same(t, "warnings", p.Warnings, p.Notes[:1])
		kit.Same(t, "warnings of the same bundle", target.Preview(newer, "").Warnings, nil)
		source.Clock.Pass(-2 * time.Hour)
		source.Exporter.Environment = "elsewhere"
		kit.Same(t, "warnings of another source", target.Preview(source.Bundle(), "").Warnings, nil)
		target.Undo(1)
		kit.Same(t, "warnings once it is undone", target.Preview(older, "").Warnings, nil)
	})
}

func TestTwoBundlesFromOneSecondAreToldApart(t *testing.T) {
	t.Parallel()
	source, target := channelPair(t, kit.SQLite)
	bundleAt := func(milliseconds int64) []byte {
		source.Exporter.Now = func() time.Time { return time.UnixMilli(1_800_000_000_000 + milliseconds) }
		return source.Bundle()
	}
	target.Import(bundleAt(500), "")
	kit.Has(t, kit.Notes(target.Import(bundleAt(100), "")), "older than that of import 1", "00.100 UTC", "00.500 UTC")
	kit.Same(t, "warnings of the newer", target.Preview(bundleAt(500), "").Warnings, nil)
}

func TestHistorySaysHowFarAnImportIsUndone(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, d, nestedCatalog, nested, twoShelves)
		target := kit.New(t, d, nestedCatalog, nested)
		target.Import(source.Bundle(), "")
		const skipA, skipB = "{table: shelf, key: [A], action: skip}", "{table: shelf, key: [B], action: skip}"
		for i, step := range []struct {
			undo        int64
			skips, want string
		}{
			{1, skipA + ", " + skipB, " 0"},
			{1, skipA, "partly undone 3"},
			{1, skipB, "undone 4"},
			{3, "", "partly undone 4"},
			{4, "", " 0"},
			{6, "", "partly undone 4"},
			{1, skipA, "undone 8"},
		} {
			p, err := target.TryUndo(step.undo, "entities: ["+step.skips+"]")
			kit.Equal(t, "blockers", kit.Blockers(p), "")
			kit.Check(t, err)
			page, err := target.History(t.Context(), database.Search{Skip: i + 1, Limit: 1})
			kit.Check(t, err)
			words, by := api.TakenBack(page.Imports[0])
			kit.Equal(t, fmt.Sprint("import 1 after import ", i+2), fmt.Sprint(words, " ", by), step.want)
		}
	})
}

func TestHistoryRecordsWhatWasSkippedOrKept(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, pump+`INSERT INTO kind (name) VALUES ('Fan')`, "")
		target.Import(source.Bundle("device:*"), "create_missing: true")
		target.Exec(`UPDATE kind SET note = 'night fix'`)
		target.Import(source.Bundle(), "on_drift: skip\nentities: [{table: kind, key: [Fan], action: skip}]")
		record, err := target.Record(t.Context(), 2, api.AllRows)
		kit.Check(t, err)
		kit.Equal(t, "skipped", fmt.Sprint(record.Skipped), "[{kind Fan chosen} {kind Pump drift}]")
		kit.Equal(t, "the result", api.Done(record.Summary), "nothing changed, 2 skipped")

		_, err = target.TryUndo(1, "entities: [{table: kind, key: [Pump], action: skip}]")
		kit.Check(t, err)
		record, err = target.Record(t.Context(), 3, api.AllRows)
		kit.Check(t, err)
		kit.Has(t, asJSON(t, record), "site “North” was created by import 1 and stays", `"partial":true`)
	})
}

func TestARecordOpensAfterSkippingARowThatIsOwnedOnlyHere(t *testing.T) {
	t.Parallel()
	const tables = `
		CREATE TABLE device (id $ID, name $TEXT);
		CREATE TABLE tag (id $ID, device_id int REFERENCES device (id), name $TEXT);
		INSERT INTO device (name) VALUES ('D1');`
	const catalog = "{name: test, tables: {device: {key: [name]}, tag: {key: [name], owner: device_id}}}"
	source := kit.New(t, kit.SQLite, catalog, tables, `INSERT INTO tag (name) VALUES ('t')`)
	target := kit.New(t, kit.SQLite, catalog, tables, `INSERT INTO tag (name, device_id) VALUES ('t', 1)`)
	record, err := target.Record(t.Context(), target.Import(source.Bundle(), "on_conflict: skip").ImportID, api.AllRows)
	kit.Check(t, err)
	kit.Equal(t, "skipped", len(record.Skipped), 2)
}

func TestAnUndoThatTheCatalogKeepsFromRestoringAValueIsPartial(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ words, choices, want string }{
		{words: "local: [address]", want: "partly undone"},
		{words: "ignore: [address]", want: "partly undone"},
		{words: "secret: [address]", want: "partly undone"},
		{words: "secret: [address]", choices: "overwrite_secrets: true", want: "undone"},
		{words: "local: [note]", want: "undone"},
	} {
		t.Run(c.words+c.choices, func(t *testing.T) {
			source, target := channelPair(t, kit.SQLite)
			source.Exec(`UPDATE device SET note = 'old'; UPDATE channel SET code = 'new'`)
			target.Import(source.Bundle(), "")
			_, err := target.Under(channelCatalog(c.words, "")).TryUndo(1, c.choices)
			kit.Check(t, err)
			record, err := target.Record(t.Context(), 1, api.AllRows)
			kit.Check(t, err)
			words, _ := api.TakenBack(record.Import)
			kit.Equal(t, "the label", words, c.want)
		})
	}
}
