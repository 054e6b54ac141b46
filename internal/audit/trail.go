package audit

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"transport/internal/database"
	"transport/internal/entity"
)

// Trail adds events to one database's audit trail.
type Trail struct {
	DB *database.DB
	// Log gets each new hash, so that there is a copy outside the database.
	Log *slog.Logger
}

// Record adds an event in a transaction of its own.
func (t Trail) Record(ctx context.Context, e Event) error {
	return t.DB.WriteBriefly(ctx, func(tx *database.Tx) error { return t.RecordIn(ctx, tx, e) })
}

// RecordIn adds an event as part of a transaction. That should end soon, since every other event waits for it.
func (t Trail) RecordIn(ctx context.Context, tx *database.Tx, e Event) error {
	newest, err := t.takeHead(ctx, tx, e)
	if err != nil {
		return err
	}
	_, err = t.add(ctx, tx, newest, e)
	return err
}

// SealEarlier seals the rows and the imports of a release that made no seals, as they stand. The first
// event would do so too.
func (t Trail) SealEarlier(ctx context.Context, now time.Time) error {
	// Looking first spares a node that starts during an import the wait for it.
	if newest, _, err := readHead(ctx, t.DB); err != nil || newest.Link > 0 {
		return err
	}
	return t.DB.WriteBriefly(ctx, func(tx *database.Tx) error {
		_, err := t.takeHead(ctx, tx, Event{Time: now})
		return err
	})
}

// takeHead waits for the turn to add an event, and returns the seal that the event's will follow.
func (t Trail) takeHead(ctx context.Context, tx *database.Tx, coming Event) (head, error) {
	if err := tx.Run(ctx, "UPDATE transport_audit_head SET link = link WHERE id = 1"); err != nil {
		return head{}, err
	}
	newest, found, err := readHead(ctx, tx)
	if err == nil && !found {
		err = tx.Run(ctx, "INSERT INTO transport_audit_head (id, link, hash) VALUES (1, 0, '')")
	}
	if err != nil {
		return head{}, err
	}
	last, err := readLastSeal(ctx, tx)
	switch {
	case err != nil:
		return head{}, err
	case !found || newest.Link <= last.Link && newest != last:
		// Nobody could sign in or import if this were refused, so an event keeps the evidence.
		const detail = "the head of the trail did not name its newest seal"
		return t.add(ctx, tx, last, Automatic.Event(coming.Time, HeadRestored, detail))
	case newest != head{}:
		// If seals were removed from the end, their links stay free, which shows it.
		return newest, nil
	}
	// Sealing rows whose seals were deleted would hide what else was done to them.
	if hadSeals, err := hasEventOfSealingRelease(ctx, tx); err != nil || hadSeals {
		return newest, err
	}
	return t.sealEarlier(ctx, tx, coming)
}

// add stores an event with its seal. Control characters are stored as escapes, because some databases
// refuse them and a reader could not see them.
func (t Trail) add(ctx context.Context, tx *database.Tx, newest head, e Event) (head, error) {
	row := sealedRow{
		HappenedAt: strconv.FormatInt(e.Time.UnixMilli(), 10),
		Event:      string(e.Kind),
		Actor:      entity.Visible(e.Actor),
		Address:    e.Address,
		Detail:     entity.Visible(e.Detail),
	}
	covers, err := e.Covers.encode()
	if err != nil {
		return head{}, err
	}
	const insert = "INSERT INTO transport_audit (happened_at, event, actor, address, detail) VALUES (?, ?, ?, ?, ?)"
	row.ID, err = tx.InsertNumbered(ctx, insert, e.Time.UnixMilli(), row.Event, row.Actor, row.Address, row.Detail)
	if err != nil {
		return head{}, err
	}
	added := newest.seal(row, covers)
	tx.AfterCommit(func() { t.Log.InfoContext(ctx, "audit", "row", row.ID, "event", e.Kind, "hash", added.Hash) })
	return added.head, storeSeals(ctx, tx, []seal{added})
}

// sealEarlier begins the chain. If there was anything to seal, an event says so, and covers the imports' records.
func (t Trail) sealEarlier(ctx context.Context, tx *database.Tx, coming Event) (head, error) {
	newest, err := sealAsTheyStand(ctx, tx, func(seals []seal) error { return storeSeals(ctx, tx, seals) })
	if err != nil {
		return head{}, err
	}
	ids, err := importIDs(ctx, tx)
	if err != nil {
		return head{}, err
	}
	var covers Covers
	for _, id := range ids {
		if coming.Covers.hasImport(id) {
			continue
		}
		record, err := readRecordHashes(ctx, tx, id)
		if err != nil {
			return head{}, err
		}
		covers.Records = append(covers.Records, record)
	}
	if newest.Link == 0 && len(covers.Records) == 0 {
		return newest, nil
	}
	detail := fmt.Sprintf("sealed %s and the records of %s as they stood",
		entity.Count(int(newest.Link), "earlier row", "earlier rows"),
		entity.Count(len(covers.Records), "import", "imports"))
	sealing := Automatic.Event(coming.Time, EarlierSealed, detail)
	sealing.Covers = covers
	return t.add(ctx, tx, newest, sealing)
}

// Automatic is the caller of what nobody asked for.
var Automatic = Caller{Actor: "(transport)", Address: "automatic"}
