package conformance

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"transport/internal/audit"
	"transport/internal/control"
	"transport/internal/database"
	"transport/internal/fault"
	"transport/test/kit"
)

func record(e *kit.Env, detail string) {
	e.T.Helper()
	kit.Check(e.T, e.Importer.Trail.Record(e.T.Context(), e.Caller.Event(e.Clock.Now(), audit.Exported, detail)))
}

// audited returns a target whose trail has five rows, of which the first and the third are imports.
func audited(t *testing.T, d string) *kit.Env {
	t.Helper()
	source, target := pair(t, d, pump, "")
	importNotes(source, target, "one")
	record(target, "between")
	importNotes(source, target, "two")
	record(target, "Größe \x00 😀")
	record(target, "last")
	return target
}

func signsIn(verdict audit.Verdict) (findings []string) {
	for _, f := range verdict.Findings {
		findings = append(findings, strings.TrimSpace(fmt.Sprint(f.Kind, " ", f.Row, " ", f.Import, " ", f.Part)))
	}
	return findings
}

const forgedRow = `INSERT INTO transport_audit (happened_at, event, actor, address, detail)
	VALUES (1, 'a', 'b', 'c', 'd')`

// Each finding is its kind, its row, its import and its part.
var tamperings = map[string][]string{
	`UPDATE transport_audit SET detail = 'other' WHERE id = 2`:           {"changed 2 0"},
	`UPDATE transport_audit SET actor = 'other' WHERE id IN (4, 2)`:      {"changed 2 0", "changed 4 0"},
	`UPDATE transport_audit SET address = 'other' WHERE id = 5`:          {"changed 5 0"},
	`UPDATE transport_audit SET event = 'sign_in' WHERE id = 1`:          {"changed 1 0"},
	`UPDATE transport_audit SET happened_at = 0 WHERE id = 3`:            {"changed 3 0"},
	`UPDATE transport_audit SET actor = 'teste', address = 'rtest'`:      nil,
	`DELETE FROM transport_audit WHERE id = 2`:                           {"removed 2 0"},
	`DELETE FROM transport_audit WHERE id = 5`:                           {"removed 5 0"},
	`DELETE FROM transport_audit_seal WHERE link = 4`:                    {"removed 4 0", "inserted 4 0"},
	`UPDATE transport_audit_seal SET covers = '{}' WHERE link = 2`:       {"changed 2 0"},
	`DELETE FROM transport_audit_head`:                                   {"removed 0 0"},
	forgedRow:                                                            {"inserted 6 0"},
	`UPDATE transport_import SET actor = 'other' WHERE id = 2`:           {"changed 3 2"},
	`UPDATE transport_import SET summary = '{"reason":""}' WHERE id = 1`: {"changed 1 1"},
	`DELETE FROM transport_import WHERE id = 1`:                          {"removed 1 1"},

	`DELETE FROM transport_import_part WHERE import_id = 2 AND name = 'before'`: {"removed 3 2 before"},

	`DELETE FROM transport_audit WHERE id = 2; DELETE FROM transport_audit_seal WHERE link = 2`: {"removed 2 0"},
	`DELETE FROM transport_audit WHERE id = 5; DELETE FROM transport_audit_seal WHERE link = 5`: {"removed 5 0"},

	`UPDATE transport_import_part SET data = (
		SELECT data FROM transport_import_part WHERE import_id = 1 AND name = 'after'
	) WHERE import_id = 2 AND name = 'after'`: {"changed 3 2 after"},

	`INSERT INTO transport_import_part
	SELECT 1, 'renames', data FROM transport_import_part
	WHERE import_id = 1 AND name = 'after'`: {"inserted 1 1 renames"},

	`INSERT INTO transport_import SELECT 9, applied_at, actor, address, catalog_name, source, content_hash, digest, run,
	undoes, summary FROM transport_import WHERE id = 1`: {"inserted 0 9"},
}

func TestVerifyNamesEachRowAndRecordThatWasEditedRemovedOrInserted(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		e := audited(t, d)
		e.WantIntact()
		restore := backUpOwnTables(e)
		for tampering, want := range tamperings {
			e.Exec(tampering)
			verdict := e.Verdict("")
			kit.Equal(t, "intact after "+tampering, verdict.Intact, false)
			// Moving a letter from one column to the next changes every row, and no two of them alike.
			if want == nil {
				kit.Equal(t, "findings", verdict.FindingCount, 5)
			} else {
				kit.Same(t, tampering, signsIn(verdict), want)
			}
			restore()
			e.WantIntact()
		}
	})
}

// backUpOwnTables returns a function that puts the trail and the records back as they are now.
func backUpOwnTables(e *kit.Env) (restore func()) {
	tables := []string{
		"transport_audit", "transport_audit_seal", "transport_audit_head", "transport_import", "transport_import_part",
	}
	for _, table := range tables {
		if e.DB.Dialect() == kit.SQLServer {
			e.Exec("SELECT * INTO old_" + table + " FROM " + table)
		} else {
			e.Exec("CREATE TABLE old_" + table + " AS SELECT * FROM " + table)
		}
	}
	return func() {
		for _, table := range tables {
			refill := "INSERT INTO " + table + " SELECT * FROM old_" + table
			if e.DB.Dialect() == kit.SQLServer && table == "transport_audit" {
				refill = `SET IDENTITY_INSERT transport_audit ON;
					INSERT INTO transport_audit (id, happened_at, event, actor, address, detail)
					SELECT * FROM old_transport_audit; SET IDENTITY_INSERT transport_audit OFF`
			}
			e.Exec("DELETE FROM "+table, refill)
		}
	}
}

func TestLaterEventsNeitherFailNorHideWhatWasDoneToTheTrail(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		e := audited(t, d)
		e.Exec(`DELETE FROM transport_audit WHERE id = 5`)
		record(e, "takes the id of that on SQLite")
		e.Exec(forgedRow, `DELETE FROM transport_audit_head`)
		record(e, "after the head is gone")
		forged := e.Rows(`SELECT id FROM transport_audit WHERE event = 'a'`)[0]
		restored := e.Rows(`SELECT id FROM transport_audit WHERE event = 'head_restored'`)[0]
		want := []string{"removed 5 0", "inserted " + forged + " 0", "changed " + restored + " 0"}
		kit.Same(t, "findings", signsIn(e.Verdict("")), want)
	})
}

func TestAHeadThatWasTamperedWithStaysAFindingAndBlamesNoOtherRow(t *testing.T) {
	t.Parallel()
	const cutShort = `DELETE FROM transport_audit WHERE id = 5; DELETE FROM transport_audit_seal WHERE link = 5; `
	kit.Each(t, func(t *testing.T, d string) {
		e := audited(t, d)
		restore := backUpOwnTables(e)
		for _, tampering := range []string{
			`UPDATE transport_audit_head SET link = 0`,
			`UPDATE transport_audit_head SET hash = 'abc'`,
			cutShort + `UPDATE transport_audit_head SET link = 0, hash = ''`,
			cutShort + `UPDATE transport_audit_head SET link = 4`,
			cutShort + `DELETE FROM transport_audit_head`,
		} {
			e.Exec(tampering)
			kit.Equal(t, "intact after "+tampering, e.Verdict("").Intact, false)
			record(e, "one")
			record(e, "another")
			verdict := e.Verdict("")
			kit.Equal(t, "findings after "+tampering, verdict.FindingCount, 1)
			kit.Has(t, verdict.Findings[0].Message, "head_restored", "did not name its newest seal")
			restore()
		}
	})
}

func TestATrailWithoutAnySealIsNotTakenForAnEarlierReleases(t *testing.T) {
	t.Parallel()
	for _, tampering := range []string{
		`DELETE FROM transport_audit_head`,
		`DELETE FROM transport_audit_head; DELETE FROM transport_audit`,
		`UPDATE transport_audit_head SET link = 0, hash = ''`,
		`UPDATE transport_audit_head SET link = 0; DELETE FROM transport_audit`,
	} {
		e := audited(t, kit.SQLite)
		e.Require(control.Policy{Approvals: 1})
		e.Exec(`DELETE FROM transport_audit_seal`, tampering)
		kit.Equal(t, "intact after "+tampering, e.Verdict("").Intact, false)
		record(e, "seals nothing but itself")
		kit.Equal(t, "intact after the next event", e.Verdict("").Intact, false)

		e.Exec(`DROP TABLE transport_audit_seal`)
		kit.Has(t, e.Verdict("").Findings[0].Message, "transport_audit_seal was dropped")
	}
}

func TestOnlyAKeptHashShowsATrailThatWasCutShortOrRewritten(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		e := audited(t, d)
		var logged []string
		for _, found := range regexp.MustCompile(`msg=audit .*hash=(\w+)`).FindAllStringSubmatch(e.Log.String(), -1) {
			logged = append(logged, found[1])
		}
		e.Want(`SELECT hash FROM transport_audit_seal`, logged...)
		kit.Equal(t, "the newest hash", e.Verdict("").Head, logged[4])
		kit.Equal(t, "with an earlier hash", e.Verdict(" "+strings.ToUpper(logged[1])+"\r\n").Intact, true)
		_, err := audit.Verify(t.Context(), e.DB, logged[1][:20])
		kit.Fault(t, err, fault.Usage, "64 hexadecimal digits")

		e.Exec(`DELETE FROM transport_audit WHERE id = 5; DELETE FROM transport_audit_seal WHERE link = 5;
			UPDATE transport_audit_head SET link = 4, hash = '` + logged[3] + `'`)
		e.WantIntact()
		kit.Same(t, "cut short", signsIn(e.Verdict(logged[4])), []string{"head_missing 0 0"})

		e.Exec(`UPDATE transport_audit SET detail = 'other' WHERE id = 2; DELETE FROM transport_audit_seal;
			UPDATE transport_audit_head SET link = 0, hash = ''`)
		kit.Check(t, e.Importer.Trail.SealEarlier(t.Context(), e.Clock.Now()))
		kit.Has(t, e.Verdict("").EarlierNote(), "was sealed then")
		kit.Same(t, "rewritten", signsIn(e.Verdict(logged[3])), []string{"head_missing 0 0"})
	})
}

func TestTheTrailStaysIntactWhileTwoNodesWriteAtOnce(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, pump, north)
		data := source.Bundle()
		target.Import(data, "")
		const eventsEach, importsEach = 25, 3
		var writers sync.WaitGroup
		for _, node := range []*kit.Env{target, kit.Open(t, target.DSN, "other", siteCatalog)} {
			for range 2 {
				writers.Go(func() {
					for range eventsEach {
						event := node.Caller.Event(node.Clock.Now(), audit.SignedIn, "")
						if err := node.Importer.Trail.Record(t.Context(), event); err != nil {
							t.Error(err)
						}
					}
				})
			}
			writers.Go(func() {
				for range importsEach {
					if _, err := node.Try(data, ""); err != nil {
						t.Error(err)
					}
				}
			})
		}
		// Where reads have no snapshot, a check may give up while the trail grows. It never cries wolf.
		for range 5 {
			if verdict, err := audit.Verify(t.Context(), target.DB, ""); !verdict.Intact && !fault.Is(err, fault.Busy) {
				t.Errorf("meanwhile: %+v, %v", verdict, err)
			}
		}
		writers.Wait()
		target.WantIntact()
		kit.Equal(t, "rows", target.Verdict("").Rows, 1+4*eventsEach+2*importsEach)
	})
}

func TestATrimLeavesTheTrailIntactAndExcusesOnlyWhatItNames(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		e := audited(t, d)
		trimAll(e)
		e.Want(storedParts, "2|after")
		e.WantIntact()
		e.Exec(`DELETE FROM transport_import_part WHERE name = 'after' OR import_id = 1`)
		kit.Same(t, "findings", signsIn(e.Verdict("")), []string{"removed 1 1 outcomes", "removed 3 2 after"})
	})
}

// asEarlierRelease takes from a database all that the second migration has made.
func asEarlierRelease(e *kit.Env) *kit.Env {
	for table := range strings.FieldsSeq("audit_seal audit_head policy signer request request_part approval") {
		e.Exec("DROP TABLE transport_" + table)
	}
	e.Exec(`DELETE FROM transport_version WHERE version_id = 2`)
	return kit.Open(e.T, e.DSN, "test", siteCatalog)
}

func TestTheRowsOfAnEarlierReleaseAreSealedAsTheyStand(t *testing.T) {
	t.Parallel()
	for name, upgrade := range map[string]func(e *kit.Env){
		"an import": func(e *kit.Env) { e.Import(e.Bundle(), "") },
		"a trim":    trimAll,
		"a policy":  func(e *kit.Env) { e.Require(control.Policy{RequireReason: true}) },
		"the DBA's script": func(e *kit.Env) {
			script, err := database.Script(e.DB.Dialect(), database.OwnMigrations)
			kit.Check(e.T, err)
			_, err = e.DB.ExecContext(e.T.Context(), script)
			kit.Check(e.T, err)
			kit.Equal(e.T, "unsealed after the script", e.Verdict("").Unsealed, true)
			kit.Check(e.T, e.Importer.Trail.SealEarlier(e.T.Context(), e.Clock.Now()))
		},
	} {
		t.Run(name, func(t *testing.T) {
			kit.Each(t, func(t *testing.T, d string) {
				e := asEarlierRelease(audited(t, d))
				// These are more than are sealed in one batch.
				e.Exec(forgedRow + strings.Repeat(", (1, 'a', 'b', 'c', 'd')", 450))
				before := e.DumpOwn()
				unsealed := e.Verdict("")
				kit.Equal(t, "intact and unsealed", unsealed.Intact && unsealed.Unsealed, true)
				kit.Same(t, "the tables after a check", e.DumpOwn(), before)

				upgrade(e)
				e.WantIntact()
				kit.Equal(t, "with the hash from before", e.Verdict(unsealed.Head).Intact, true)
				e.Want(`SELECT detail FROM transport_audit WHERE event = 'earlier_rows_sealed'`,
					"sealed 456 earlier rows and the records of 2 imports as they stood")
				e.Exec(`UPDATE transport_audit SET actor = 'x' WHERE id = 2;
					UPDATE transport_import SET source = 'x' WHERE id = 1`)
				kit.Same(t, "findings", signsIn(e.Verdict("")), []string{"changed 2 0", "changed 457 1"})
			})
		})
	}
}
