package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"transport/internal/database"
	"transport/internal/fault"
)

// Verify holds every row of the trail against its seal, and every import's record against the row that covers
// it. It writes nothing. keptHash, unless it is empty, is a hash from earlier that the trail must still have.
func Verify(ctx context.Context, db *database.DB, keptHash string) (Verdict, error) {
	if keptHash != "" {
		keptHash = strings.ToLower(strings.TrimSpace(keptHash))
		if !wholeHash.MatchString(keptHash) {
			return Verdict{}, ErrBadHead()
		}
	}
	const mostTries = 5
	for range mostTries {
		v := &verifier{keptHash: keptHash, records: map[int64]coveredRecord{}, trimmed: map[part]bool{}}
		if err := db.Read(ctx, func(tx *database.Tx) error { return v.run(ctx, tx) }); err != nil {
			return Verdict{}, err
		}
		// Without snapshots, an event that was added meanwhile can look like tampering.
		if len(v.Findings) == 0 || !v.headHasMoved {
			return v.conclude(), nil
		}
	}
	return Verdict{}, errKeepsMoving()
}

var wholeHash = regexp.MustCompile(`^[0-9a-f]{64}$`)

// ErrBadHead refuses what is no hash of the trail's.
func ErrBadHead() error {
	return fault.New(fault.Usage, "The head to look for must be a whole hash of 64 hexadecimal digits. "+
		"Take it from an earlier check, or from a server's log.")
}

func errKeepsMoving() error {
	return fault.New(fault.Busy, "The audit trail kept growing while it was checked, and this database gives no "+
		"snapshot of it. Try again at a quieter time, or have a DBA allow snapshot isolation.").Retry(time.Minute)
}

// part names one part of one import's record.
type part struct {
	importID int64
	name     string
}

// coveredRecord is a record as an audit row has sealed it.
type coveredRecord struct {
	RecordHashes
	row int64
}

// verifier is the state of one check.
type verifier struct {
	Verdict
	keptHash     string
	hasKeptHash  bool
	headHasMoved bool
	// last is the newest seal that has been checked.
	last    seal
	records map[int64]coveredRecord
	trimmed map[part]bool
}

func (v *verifier) run(ctx context.Context, tx *database.Tx) error {
	v.reach(seal{})
	// This refuses a database that a newer release has migrated, which may seal in another way.
	if _, err := tx.Pending(ctx, database.OwnMigrations); err != nil {
		return err
	}
	if err := tx.RefuseTablesOfAnotherSchema(ctx); err != nil {
		return err
	}
	hasSeals, err := tx.HasChangeControl(ctx)
	if err != nil {
		return err
	}
	if !hasSeals {
		return v.checkUnsealed(ctx, tx)
	}
	if areAllThere, err := v.checkTables(ctx, tx); err != nil || !areAllThere {
		return err
	}
	before, hasHead, err := readHead(ctx, tx)
	if err != nil {
		return err
	}
	if err := v.checkSeals(ctx, tx); err != nil {
		return err
	}
	if hasHead && before == (head{}) && v.last.Link == 0 {
		hadSeals, err := hasEventOfSealingRelease(ctx, tx)
		if err != nil {
			return err
		}
		if !hadSeals {
			return v.checkUnsealed(ctx, tx)
		}
	}
	v.checkHead(before, hasHead)
	if err := v.findRowsWithoutSeals(ctx, tx); err != nil {
		return err
	}
	if err := v.checkRecords(ctx, tx); err != nil {
		return err
	}
	after, _, err := readHead(ctx, tx)
	v.headHasMoved = after != before
	return err
}

func (v *verifier) reach(s seal) {
	v.last = s
	v.hasKeptHash = v.hasKeptHash || s.hash() == v.keptHash
}

func (v *verifier) note(finding Finding) { v.Findings = append(v.Findings, finding) }

// checkTables reports whether all that the check reads is there.
func (v *verifier) checkTables(ctx context.Context, tx *database.Tx) (areAllThere bool, err error) {
	for _, suffix := range []string{"audit", "audit_seal", "audit_head", "import", "import_part"} {
		exists, err := tx.HasTable(ctx, "transport_"+suffix)
		if err != nil {
			return false, err
		}
		if !exists {
			v.note(tableRemoved("transport_" + suffix))
		}
	}
	return len(v.Findings) == 0, nil
}

// checkUnsealed works out the hashes that the rows of an earlier release will get.
func (v *verifier) checkUnsealed(ctx context.Context, tx *database.Tx) error {
	if exists, err := tx.HasTable(ctx, "transport_audit"); err != nil || !exists {
		return err
	}
	_, err := sealAsTheyStand(ctx, tx, func(seals []seal) error {
		for _, s := range seals {
			v.reach(s)
		}
		v.Rows += len(seals)
		return nil
	})
	if err != nil {
		return err
	}
	ids, err := importIDs(ctx, tx)
	v.Imports = len(ids)
	v.Unsealed = v.Rows+v.Imports > 0
	return err
}

func (v *verifier) checkSeals(ctx context.Context, tx *database.Tx) error {
	const query = "SELECT link, audit_id, covers, previous_hash, hash FROM transport_audit_seal" +
		" WHERE link > ? ORDER BY link"
	for after := int64(math.MinInt64); ; after = v.last.Link {
		seals, err := database.All[seal](ctx, tx, tx.Page(query, 0, rowsPerBatch), after)
		if err != nil || len(seals) == 0 {
			return err
		}
		rows, err := rowsOf(ctx, tx, seals)
		if err != nil {
			return err
		}
		for _, s := range seals {
			if err := v.checkSeal(ctx, tx, s, rows); err != nil {
				return err
			}
		}
	}
}

// rowsOf returns the rows that a batch of seals names, by id.
func rowsOf(ctx context.Context, tx *database.Tx, seals []seal) (map[int64]sealedRow, error) {
	const ofSeals = " WHERE id IN (SELECT audit_id FROM transport_audit_seal WHERE link BETWEEN ? AND ?)"
	rows, err := database.All[sealedRow](ctx, tx, selectSealedRows+ofSeals, seals[0].Link, seals[len(seals)-1].Link)
	byID := map[int64]sealedRow{}
	for _, row := range rows {
		byID[row.ID] = row
	}
	return byID, err
}

// checkSeal goes on from the stored hash whatever it finds, so that one edit is one finding.
func (v *verifier) checkSeal(ctx context.Context, tx *database.Tx, s seal, rows map[int64]sealedRow) error {
	if missing := s.Link - v.last.Link - 1; missing > 0 {
		v.note(sealsRemoved(missing, v.last.AuditID))
	} else if s.Previous != v.last.hash() {
		v.note(rowSealedAnew(cmp.Or(v.last.AuditID, s.AuditID)))
	}
	v.reach(s)
	v.takeCovers(s)
	row, exists := rows[s.AuditID]
	if exists && s.hashWith(row) == s.Hash {
		v.Rows++
		v.takeEvent(row)
		return nil
	}
	// SQLite gives the id of a last row that was removed to the next one.
	const laterSeals = "SELECT link FROM transport_audit_seal WHERE audit_id = ? AND link > ?"
	_, isAnother, err := database.One[int64](ctx, tx, laterSeals, s.AuditID, s.Link)
	if exists && !isAnother {
		v.Rows++
		v.note(rowChanged(row))
	} else {
		v.note(rowRemoved(s.AuditID))
	}
	return err
}

// takeEvent heeds what an unchanged row says of the trail itself.
func (v *verifier) takeEvent(row sealedRow) {
	if Kind(row.Event) == EarlierSealed {
		milliseconds, _ := strconv.ParseInt(row.HappenedAt, 10, 64) // The row is as it was written.
		v.EarlierSealed = time.UnixMilli(milliseconds).UTC()
	}
	if Kind(row.Event) == HeadRestored {
		v.note(headRestored(row))
	}
}

func (v *verifier) takeCovers(s seal) {
	var covers Covers
	// Most seals cover nothing. One whose text was edited no longer fits its hash, which is a finding already.
	_ = json.Unmarshal([]byte(s.Covers), &covers)
	for _, record := range covers.Records {
		// An import gets the number of the last one if that was removed.
		if earlier, isReused := v.records[record.Import]; isReused {
			v.note(recordFinding(Removed, earlier.row, record.Import, ""))
		}
		v.records[record.Import] = coveredRecord{RecordHashes: record, row: s.AuditID}
	}
	for name, ids := range covers.Trimmed {
		for _, id := range ids {
			v.trimmed[part{importID: id, name: name}] = true
		}
	}
}

func (v *verifier) checkHead(stored head, exists bool) {
	switch {
	case !exists:
		v.note(headRemoved())
	case stored.Link > v.last.Link:
		v.note(sealsRemoved(stored.Link-v.last.Link, v.last.AuditID))
	case stored != v.last.head:
		v.note(headChanged(v.last.AuditID))
	}
}

func (v *verifier) findRowsWithoutSeals(ctx context.Context, tx *database.Tx) error {
	const withoutSeals = " a WHERE NOT EXISTS (SELECT 1 FROM transport_audit_seal s WHERE s.audit_id = a.id)"
	rows, err := database.All[sealedRow](ctx, tx, selectSealedRows+withoutSeals)
	for _, row := range rows {
		v.Rows++
		v.note(rowInserted(row))
	}
	return err
}

func (v *verifier) checkRecords(ctx context.Context, tx *database.Tx) error {
	ids, err := importIDs(ctx, tx)
	if err != nil {
		return err
	}
	v.Imports = len(ids)
	for _, id := range ids {
		if _, isCovered := v.records[id]; !isCovered {
			v.note(recordFinding(Inserted, 0, id, ""))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(v.records)) {
		stored, err := readRecordHashes(ctx, tx, id)
		if err != nil {
			return err
		}
		v.checkRecord(v.records[id], stored)
	}
	return nil
}

func (v *verifier) checkRecord(sealed coveredRecord, stored RecordHashes) {
	note := func(kind FindingKind, part string) { v.note(recordFinding(kind, sealed.row, sealed.Import, part)) }
	switch stored.Heading {
	case sealed.Heading:
	case "":
		note(Removed, "")
		return
	default:
		note(Changed, "")
	}
	for _, name := range slices.Sorted(maps.Keys(sealed.Parts)) {
		hash, exists := stored.Parts[name]
		if exists && hash != sealed.Parts[name] {
			note(Changed, name)
		} else if !exists && !v.trimmed[part{importID: sealed.Import, name: name}] {
			note(Removed, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(stored.Parts)) {
		if _, isSealed := sealed.Parts[name]; !isSealed {
			note(Inserted, name)
		}
	}
}

func (v *verifier) conclude() Verdict {
	if v.keptHash != "" && !v.hasKeptHash {
		v.note(headMissing(v.keptHash))
	}
	// A finding that is about no row comes last.
	slices.SortStableFunc(v.Findings, func(a, b Finding) int {
		return cmp.Compare(cmp.Or(a.Row, math.MaxInt64), cmp.Or(b.Row, math.MaxInt64))
	})
	v.Head = v.last.hash()
	v.FindingCount = len(v.Findings)
	v.Intact = v.FindingCount == 0
	v.Findings = append([]Finding{}, v.Findings[:min(v.FindingCount, mostFindings)]...)
	return v.Verdict
}
