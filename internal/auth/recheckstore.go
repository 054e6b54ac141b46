package auth

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"transport/internal/audit"
	"transport/internal/fault"
)

// entryKey leads from a sign-in back to its user's entry in the directory.
type entryKey struct {
	// FoundAs is the {user} for which the user filter found the entry. It need not be the user's name.
	FoundAs string `json:"found_as"`
	// ID tells the entry from a later one of the same name. It is empty if it is not known.
	ID string `json:"id,omitempty"`
}

func entryMemo(signInID string) memo { return memoOf("entry", signInID) }

func (g *Gate) storeEntryKey(ctx context.Context, signInID string, key entryKey, now time.Time) error {
	data, err := json.Marshal(key)
	if err != nil {
		return err
	}
	return entryMemo(signInID).write(ctx, g.DB, data, now, now.Add(SignInLifetime))
}

func (g *Gate) readEntryKey(ctx context.Context, signInID, account string) (key entryKey, err error) {
	data, found, err := entryMemo(signInID).read(ctx, g.DB, g.Now())
	if err != nil || !found {
		// A sign-in that an earlier release stored has no key, and its account is what the user typed.
		return entryKey{FoundAs: account}, err
	}
	return key, json.Unmarshal(data, &key)
}

// storeStanding ends a sign-in or changes its role. Several nodes may find the same change,
// and only the one that gets to make it audits it.
func (g *Gate) storeStanding(ctx context.Context, signInID, account string, found standing) error {
	role := string(found.Role)
	statement := "UPDATE transport_sign_in SET directory_role = ? WHERE id = ? AND directory_role <> ?"
	args := []any{role, signInID, role}
	caller := audit.Caller{Actor: cmp.Or(found.Name, account), Address: "directory"}
	event := caller.Event(g.Now(), audit.AccountChanged, "the directory gave the role "+role+" to "+caller.Actor)
	if found.denial != "" {
		statement, args = "DELETE FROM transport_sign_in WHERE id = ?", []any{signInID}
		event = caller.Event(g.Now(), audit.SignedOut, "the directory account "+string(found.denial))
	}
	var changed int64
	err := untilNotBusy(func() (err error) {
		changed, err = g.DB.RunAndCount(ctx, statement, args...)
		return err
	})
	if err != nil || changed == 0 {
		return err
	}
	return untilNotBusy(func() error { return g.Trail.Record(ctx, event) })
}

// untilNotBusy repeats a write for as long as an apply keeps it out. It needs no pause,
// because the database answers busy only after it has waited.
func untilNotBusy(write func() error) error {
	for {
		if err := write(); !fault.Is(err, fault.Busy) {
			return err
		}
	}
}
