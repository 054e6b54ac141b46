package conformance

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"transport/internal/api"
	"transport/internal/fault"
	"transport/internal/history"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/test/kit"
)

// trimAll trims every import so far.
func trimAll(e *kit.Env) {
	e.T.Helper()
	e.Clock.Pass(time.Hour)
	trimBefore(e, e.Clock.Now())
}

func trimBefore(e *kit.Env, before time.Time) history.Trim {
	e.T.Helper()
	trimmer := history.NewTrimmer(e.Importer.Trail)
	planned, err := trimmer.Plan(e.T.Context(), before)
	kit.Check(e.T, err)
	done, err := trimmer.Apply(e.T.Context(), planned, e.Caller, e.Clock.Now())
	kit.Check(e.T, err)
	return done
}

// storedParts leaves out each import's outcomes, which no trim deletes.
const storedParts = `SELECT import_id, name FROM transport_import_part WHERE name <> 'outcomes'`

// importNotes imports the kind Pump with each of some notes in turn, an hour apart.
func importNotes(source, target *kit.Env, notes ...string) {
	target.T.Helper()
	for _, note := range notes {
		source.Exec(`UPDATE kind SET note = '` + note + `'`)
		target.Import(source.Bundle("kind:*"), "")
		target.Clock.Pass(time.Hour)
	}
}

// driftIn returns what a bundle's plan says was changed here.
func driftIn(e *kit.Env, data []byte) string {
	e.T.Helper()
	var drift []*api.Drift
	for _, entity := range e.Preview(data, "").Entities {
		drift = append(drift, entity.Drift)
	}
	text, err := json.Marshal(drift)
	kit.Check(e.T, err)
	return string(text)
}

func TestATrimEndsOldUndosAndKeepsWhatDriftAndLaterUndosNeed(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, pump, north)
		importNotes(source, target, "one", "two", "three")
		cut := target.Clock.Now().Add(-time.Minute)
		importNotes(source, target, "four")
		rows := target.Dump()

		trim := trimBefore(target, cut)
		kit.Equal(t, "ended undos and kept records", fmt.Sprint(trim.EndedUndos, trim.Kept), "[1 2 3] [3]")
		kit.Equal(t, "bytes are counted", trim.Bytes > 0, true)
		target.Want(storedParts, "3|after", "4|after", "4|before", "4|details")
		kit.Same(t, "the application's rows", target.Dump(), rows)
		kit.Has(t, target.Rows(`SELECT detail FROM transport_audit WHERE event = 'history_trim'`)[0],
			`"before" of imports 1-3; "after" of imports 1-2; "details" of imports 1-3; ended the undo of imports 1-3`)
		record, err := target.Record(t.Context(), 2, api.AllRows)
		kit.Check(t, err)
		left := fmt.Sprint(record.Trimmed, record.Summary.Update, record.Entities)
		kit.Equal(t, "the trimmed record", left, "true 1 []")
		_, err = target.TryUndo(3, "")
		kit.Fault(t, err, fault.NotFound, "import 3 has been trimmed")

		// The undo puts the third import's fingerprint back, so drift needs its rows again.
		target.Undo(4)
		target.Exec(`UPDATE kind SET note = 'by hand'`)
		kit.Has(t, driftIn(target, source.Bundle("kind:*")), `"import_id":3`, "three", "by hand")

		kit.Equal(t, "a second trim deletes", len(trimBefore(target, cut).Parts), 0)
		target.Want(`SELECT COUNT(*) FROM transport_audit WHERE event = 'history_trim'`, "1")
	})
}

func TestATrimKeepsTheLastImportThatCoveredAColumn(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.SQLite, pump, north)
	importNotes(source, target, "one", "two")
	const narrow = "{name: test, tables: {kind: {key: [name], ignore: [note]}}}"
	source.Exec(`ALTER TABLE kind ADD size int`)
	target.Exec(`ALTER TABLE kind ADD size int`)
	for range 3 {
		source.Exec(`UPDATE kind SET size = coalesce(size, 0) + 1`)
		target.Under(narrow).Import(source.Under(narrow).Bundle(), "")
	}
	target.Exec(`UPDATE kind SET note = 'by hand'`)
	before := driftIn(target, source.Bundle("kind:*"))
	kit.Has(t, before, "two", "by hand")

	for range 2 {
		trimAll(target)
		target.Want(storedParts, "2|after", "3|details", "4|details", "5|details", "5|after")
		kit.Equal(t, "the drift after a trim", driftIn(target, source.Bundle("kind:*")), before)
	}
}

func TestATrimKeepsRenamesAndWhatAKeysEarlierHolderNeeds(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.SQLite, pump, north)
	const byKind = "{name: test, ignore: [site_id], tables: {kind: {key: [name]}, device: {key: [kind_id, name]}}}"
	source, target = source.Under(byKind), target.Under(byKind)
	target.Exec(`DROP TABLE sample; DROP TABLE point; DROP TABLE device;
		CREATE TABLE device (id $ID, name $TEXT, kind_id int REFERENCES kind,
			enabled $BOOL, password $TEXT, touched $TEXT)`)
	target.Import(source.Bundle(), "")
	source.Exec(`UPDATE kind SET name = 'Booster'`)
	target.Import(source.Bundle("kind:*"), "mappings: [{table: kind, from: [Booster], to: [Pump]}]")
	// Another kind takes the old name, and its device the key that the first one had.
	source.Exec(`INSERT INTO kind (name) VALUES ('Pump');
		INSERT INTO device (site_id, name, kind_id) VALUES (1, 'P1', 2)`)
	target.Import(source.Bundle("device:Pump/*"), "")
	target.Exec(`UPDATE device SET touched = 'by hand' WHERE id = 1`)
	before := driftIn(target, source.Bundle())
	kit.Has(t, before, `"import_id":1`, "by hand")

	trimAll(target)
	kit.Equal(t, "the drift after a trim", driftIn(target, source.Bundle()), before)
	target.Want(storedParts+` AND name IN ('before', 'renames')`, "2|renames")
}

func TestAnUndoUnderReviewIsRefusedOnceItsImportIsTrimmed(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.SQLite, pump, north)
	importNotes(source, target, "one")
	im := target.Importer
	err := im.WithSession(t.Context(), func(s *importsession.Session) error {
		kit.Check(t, im.LoadUndo(t.Context(), s, 1))
		trimBefore(target, target.Clock.Now())
		return im.Plan(t.Context(), s, plan.Choices{})
	})
	kit.Fault(t, err, fault.NotFound, "has been trimmed")
}
