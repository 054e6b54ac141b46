// Package audit keeps the audit trail: who did what, when and from where. Each row is sealed with a hash
// that covers the row before it too, so that a change to the trail, or to an import's record, can be found.
package audit

import (
	"context"
	"iter"
	"net/netip"
	"strings"
	"time"

	"transport/internal/database"
)

// Kind names what happened.
type Kind string

// The kinds of event.
const (
	SignedIn        Kind = "sign_in"
	SignInFailed    Kind = "sign_in_failed"
	SignInLockedOut Kind = "sign_in_lockout"
	SignedOut       Kind = "sign_out"
	Exported        Kind = "export"
	UnlockFailed    Kind = "unlock_failed"
	LockedOut       Kind = "lockout"
	Imported        Kind = "import"
	Undone          Kind = "undo"
	AccountChanged  Kind = "account_change"
	Trimmed         Kind = "history_trim"
	Rehearsed       Kind = "rehearsal"
	PolicyChanged   Kind = "policy_change"
	SignerChanged   Kind = "signer_change"
	Requested       Kind = "request"
	Approved        Kind = "request_approved"
	Rejected        Kind = "request_rejected"
	Withdrawn       Kind = "request_withdrawn"
	Voided          Kind = "request_void"
	Lapsed          Kind = "request_lapsed"
	EarlierSealed   Kind = "earlier_rows_sealed"
	HeadRestored    Kind = "head_restored"
)

// Caller is who acts, and from where.
type Caller struct {
	Actor string
	// Address is an IP address, or words such as "command line" where there is none.
	Address string
}

// IP returns the caller's address, or the zero address if the caller has none.
func (c Caller) IP() netip.Addr {
	ip, _ := netip.ParseAddr(c.Address) // Words give the zero address.
	return ip
}

// Event returns an event that the caller caused.
func (c Caller) Event(at time.Time, kind Kind, detail string) Event {
	return Event{Caller: c, Time: at, Kind: kind, Detail: detail}
}

// Event is one line of the audit trail.
type Event struct {
	Caller
	ID     int64
	Time   time.Time
	Kind   Kind
	Detail string
	// Covers is sealed with a new event. It is not read back with one.
	Covers Covers
}

// Line is the event as a list shows it.
func (e Event) Line() string {
	return strings.Join([]string{FormatTime(e.Time), string(e.Kind), e.Actor, e.Address, e.Detail}, " ")
}

// FormatTime writes a time as the lists of events and of imports show it.
func FormatTime(at time.Time) string { return at.UTC().Format("2006-01-02 15:04:05 UTC") }

// eventRow is a row of transport_audit.
type eventRow struct {
	ID         int64
	HappenedAt int64 `db:"happened_at"`
	Event      Kind
	Actor      string
	Address    string
	Detail     string
}

func (row eventRow) event() Event {
	return Event{
		Caller: Caller{Actor: row.Actor, Address: row.Address},
		ID:     row.ID,
		Time:   time.UnixMilli(row.HappenedAt).UTC(),
		Kind:   row.Event,
		Detail: row.Detail,
	}
}

// List returns a page of the events whose line has the search's text, newest first.
func List(ctx context.Context, db *database.DB, search database.Search) ([]Event, error) {
	return database.PageOf(search, find(ctx, db, search.Text))
}

// find yields the events whose line has some text, newest first. It ends with its first error.
func find(ctx context.Context, db *database.DB, text string) iter.Seq2[Event, error] {
	const query = "SELECT id, happened_at, event, actor, address, detail FROM transport_audit" +
		" WHERE id < ? ORDER BY id DESC"
	matches := database.Matcher[Event](text)
	return func(yield func(Event, error) bool) {
		for row, err := range database.NewestFirst(ctx, db, query, func(row eventRow) int64 { return row.ID }) {
			if e := row.event(); (err != nil || matches(e)) && !yield(e, err) {
				return
			}
		}
	}
}
