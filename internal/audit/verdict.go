package audit

import (
	"fmt"
	"strconv"
	"time"

	"transport/internal/entity"
)

// Verdict is what a check of the trail and of the imports' records has found.
type Verdict struct {
	Intact bool `json:"intact"`
	// Head is the newest hash. A copy of it shows later that the trail was not cut short or rewritten.
	Head    string `json:"head"`
	Rows    int    `json:"rows"`
	Imports int    `json:"imports"`
	// Unsealed is set if an earlier release wrote all the rows, and nothing has sealed them yet. Head is
	// then the hash that they will be given.
	Unsealed bool `json:"unsealed,omitempty"`
	// EarlierSealed is when the rows of an earlier release were sealed as they stood.
	EarlierSealed time.Time `json:"earlier_sealed,omitzero"`
	// Findings are the first of FindingCount, in the order of the trail.
	Findings     []Finding `json:"findings"`
	FindingCount int       `json:"finding_count"`
}

// mostFindings bounds a verdict on a trail that was edited all over.
const mostFindings = 100

// Finding is one sign of tampering.
type Finding struct {
	Kind FindingKind `json:"kind"`
	// Row is the id of the audit row that it is about, or that covers Import.
	Row     int64  `json:"row,omitempty"`
	Import  int64  `json:"import_id,omitempty"`
	Part    string `json:"part,omitempty"`
	Message string `json:"message"`
}

// FindingKind says what was done.
type FindingKind string

// The kinds of finding.
const (
	Changed     FindingKind = "changed"
	Removed     FindingKind = "removed"
	Inserted    FindingKind = "inserted"
	HeadMissing FindingKind = "head_missing"
)

// Summary says it in a sentence.
func (v Verdict) Summary() string {
	rows, imports := entity.Count(v.Rows, "row", "rows"), entity.Count(v.Imports, "import", "imports")
	switch {
	case !v.Intact:
		return "The audit trail shows " + entity.Count(v.FindingCount, "sign", "signs") + " of tampering. " +
			"Keep a copy of the database, and compare it with a backup and with the hashes in the servers' logs."
	case v.Unsealed:
		return "The audit trail (" + rows + ", " + imports + ") is not sealed yet, as an earlier release leaves it. " +
			"Only --head can show a change. `transport migrate`, a server's start or the next event seals it as it " +
			"stands. If it has had seals before, someone has deleted them."
	}
	return "The audit trail is intact: " + rows + ", and the records of " + imports + "."
}

// EarlierNote says from when on the rows of an earlier release are protected. It is empty if there are none.
func (v Verdict) EarlierNote() string {
	if v.EarlierSealed.IsZero() {
		return ""
	}
	return "What came before " + FormatTime(v.EarlierSealed) + " was sealed then, as it stood."
}

// name names a row by what it says now, by which the Audit page finds it.
func (row sealedRow) name() string {
	when := row.HappenedAt
	if milliseconds, err := strconv.ParseInt(when, 10, 64); err == nil {
		when = FormatTime(time.UnixMilli(milliseconds))
	}
	return entity.Visible(fmt.Sprintf("Audit row %d (%s, %s by %s)", row.ID, when, row.Event, row.Actor))
}

func rowChanged(row sealedRow) Finding {
	return Finding{Kind: Changed, Row: row.ID, Message: row.name() + " was changed."}
}

func rowSealedAnew(id int64) Finding {
	message := fmt.Sprintf("Audit row %d was changed and given a new seal, which the next row's does not follow.", id)
	return Finding{Kind: Changed, Row: id, Message: message}
}

func rowInserted(row sealedRow) Finding {
	message := row.name() + " has no seal: it was inserted, or its seal removed."
	return Finding{Kind: Inserted, Row: row.ID, Message: message}
}

func rowRemoved(id int64) Finding {
	return Finding{Kind: Removed, Row: id, Message: fmt.Sprintf("Audit row %d was removed.", id)}
}

func sealsRemoved(count, afterRow int64) Finding {
	place := "at the start of the trail"
	if afterRow != 0 {
		place = fmt.Sprintf("after row %d", afterRow)
	}
	what := entity.Count(int(count), "audit row was removed with its seal", "audit rows were removed with their seals")
	return Finding{Kind: Removed, Row: afterRow + 1, Message: what + ", " + place + "."}
}

func headChanged(lastRow int64) Finding {
	const message = "The head of the trail does not name its newest seal: one of the two was changed."
	return Finding{Kind: Changed, Row: lastRow, Message: message}
}

func headRestored(row sealedRow) Finding {
	message := row.name() + " found that the head of the trail did not name its newest seal. " +
		"The head or the rows just before were changed or removed."
	return Finding{Kind: Changed, Row: row.ID, Message: message}
}

func headRemoved() Finding {
	return Finding{Kind: Removed, Message: "The row of transport_audit_head, which names the newest seal, was removed."}
}

func tableRemoved(name string) Finding {
	return Finding{Kind: Removed, Message: "The table " + name + " was dropped, or is hidden from this login."}
}

func headMissing(hash string) Finding {
	return Finding{Kind: HeadMissing, Message: "No row has the hash " + hash + ": the trail was cut short or " +
		"rewritten since, or that hash is of another database."}
}

// recordFinding is about one part of an import's record, or about its heading if part is empty.
func recordFinding(kind FindingKind, row, id int64, part string) Finding {
	what := fmt.Sprintf("The record of import %d", id)
	if part != "" {
		what = fmt.Sprintf("The part %q of the record of import %d", part, id)
	}
	messages := map[FindingKind]string{
		Changed:  fmt.Sprintf("%s was changed after audit row %d sealed it.", what, row),
		Removed:  fmt.Sprintf("%s was removed after audit row %d sealed it, and by no trim.", what, row),
		Inserted: what + " was inserted: no audit row covers it.",
	}
	return Finding{Kind: kind, Row: row, Import: id, Part: part, Message: messages[kind]}
}
