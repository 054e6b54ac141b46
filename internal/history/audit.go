package history

import (
	"context"
	"encoding/csv"
	"io"
	"math"
	"strings"
	"time"

	"transport/internal/database"
	"transport/internal/entity"
)

// EventKind names what happened.
type EventKind string

// The kinds of event.
const (
	SignedIn       EventKind = "sign_in"
	SignInFailed   EventKind = "sign_in_failed"
	SignedOut      EventKind = "sign_out"
	Exported       EventKind = "export"
	UnlockFailed   EventKind = "unlock_failed"
	LockedOut      EventKind = "lockout"
	Imported       EventKind = "import"
	Undone         EventKind = "undo"
	AccountChanged EventKind = "account_change"
)

// Caller is who does something, and from where.
type Caller struct {
	Actor, Address string
}

// Event is one line of the audit trail.
type Event struct {
	ID                     int64
	Time                   time.Time
	Kind                   EventKind
	Actor, Address, Detail string
}

// Event returns an event of the caller's.
func (c Caller) Event(at time.Time, kind EventKind, detail string) Event {
	return Event{Time: at, Kind: kind, Actor: c.Actor, Address: c.Address, Detail: detail}
}

// storable returns text that every database takes, and that hides nothing.
func storable(text string) string { return entity.Visible(text) }

// Audit adds an event to the trail.
func Audit(ctx context.Context, q database.Querier, e Event) error {
	return q.Run(ctx, "INSERT INTO transport_audit (happened_at, event, actor, address, detail) VALUES (?, ?, ?, ?, ?)",
		e.Time.UnixMilli(), string(e.Kind), storable(e.Actor), e.Address, storable(e.Detail))
}

// Events returns a page of the trail.
func Events(ctx context.Context, db *database.DB, f Filter) ([]Event, error) {
	return events(ctx, db, f, math.MaxInt64)
}

func events(ctx context.Context, db *database.DB, f Filter, before int64) ([]Event, error) {
	where, args := f.where("event", "actor", "address", "detail")
	rows, err := database.All[struct {
		ID                            int64
		At                            int64 `db:"happened_at"`
		Event, Actor, Address, Detail string
	}](ctx, db, db.Page("SELECT id, happened_at, event, actor, address, detail FROM transport_audit WHERE "+where+" AND id < ? ORDER BY id DESC", f.Skip, f.Most), append(args, before)...)
	all := make([]Event, len(rows))
	for i, r := range rows {
		all[i] = Event{r.ID, time.UnixMilli(r.At).UTC(), EventKind(r.Event), r.Actor, r.Address, r.Detail}
	}
	return all, err
}

// WriteCSV writes every event that holds text, newest first.
func WriteCSV(ctx context.Context, db *database.DB, w io.Writer, text string) error {
	f, out := Filter{Text: text, Most: 5000}, csv.NewWriter(w)
	// Without the mark, spreadsheets read UTF-8 as a local code page.
	rows := [][]string{{"\ufefftime", "event", "actor", "address", "detail"}}
	for before := int64(math.MaxInt64); ; rows = nil {
		page, err := events(ctx, db, f, before)
		if err != nil {
			return err
		}
		for _, e := range page {
			rows, before = append(rows, []string{e.Time.Format(time.RFC3339), string(e.Kind), inert(e.Actor), inert(e.Address), inert(e.Detail)}), e.ID
		}
		if err := out.WriteAll(rows); err != nil || len(page) < f.Most {
			return err
		}
	}
}

// inert keeps a spreadsheet from taking a cell for a formula, also where it splits
// cells at semicolons.
func inert(cell string) string {
	pieces := strings.Split(cell, ";")
	for i, piece := range pieces {
		if start := strings.TrimLeft(piece, ` "`); strings.IndexAny(start, "=+-@＝＋－＠") == 0 {
			pieces[i] = "'" + piece
		}
	}
	return strings.Join(pieces, ";")
}
