package exportdraft

import (
	"net/url"
	"testing"
	"time"
)

// tickingStore returns a store whose clock moves on a little each time it is read, and that clock.
func tickingStore() (*Store, *time.Time) {
	now := time.Unix(0, 0)
	return NewStore(func() time.Time {
		now = now.Add(time.Microsecond)
		return now
	}), &now
}

func open(st *Store) Owner {
	owner, _ := st.Open(Owner{Account: "admin"})
	return owner
}

func TestEveryEndOfADraftOverwritesItsPassphrase(t *testing.T) {
	for name, end := range map[string]func(*Store, Owner, *time.Time){
		"signing out":     func(st *Store, owner Owner, _ *time.Time) { st.End(owner.Token) },
		"starting again":  func(st *Store, owner Owner, _ *time.Time) { st.Use(owner, (*Draft).StartAgain) },
		"another account": func(st *Store, owner Owner, _ *time.Time) { st.Open(Owner{owner.Token, "other"}) },
		"expiry": func(st *Store, _ Owner, now *time.Time) {
			*now = now.Add(Lifetime)
			open(st)
		},
		"newer drafts": func(st *Store, _ Owner, _ *time.Time) {
			for range maxDrafts {
				open(st)
			}
		},
	} {
		st, now := tickingStore()
		owner := open(st)
		var held []byte
		st.Use(owner, func(d *Draft) {
			d.Submit(Page{}, url.Values{PassphraseField: {"1234"}})
			held = d.lock.typed
		})
		end(st, owner, now)
		if string(held) != "\x00\x00\x00\x00" {
			t.Errorf("%s leaves %q", name, held)
		}
	}
}

func TestAnotherAccountCannotUseADraftWithItsToken(t *testing.T) {
	st, _ := tickingStore()
	if st.Use(Owner{Token: open(st).Token, Account: "other"}, func(*Draft) {}) {
		t.Error("the draft was used")
	}
}

func TestOnlyTheNewestBundleIsHeldWhateverItsSize(t *testing.T) {
	st, now := tickingStore()
	older, newer := open(st), open(st)
	huge := make([]byte, maxHeldBytes+1)
	for _, owner := range []Owner{older, newer} {
		st.Use(owner, func(d *Draft) { d.Held = &Bundle{Data: huge, Made: *now} })
	}
	for owner, want := range map[Owner]bool{older: false, newer: true} {
		st.Use(owner, func(d *Draft) {
			if isHeld := d.Held != nil; isHeld != want {
				t.Errorf("a bundle is held: got %v, want %v", isHeld, want)
			}
		})
	}
}
