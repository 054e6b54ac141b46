package importsession

import (
	"slices"
	"time"
)

// Grace is how long a session outlives its last page, so that a reload keeps it.
const Grace = 5 * time.Second

// pageState is how far one load of a page has come. It only ever rises, since a page's requests
// and beacons may arrive in any order.
type pageState int

const (
	// pageSent is a page that the browser may never show, as when it is reloaded again at once.
	// No beacon would say that it has gone, so it keeps no session open.
	pageSent pageState = iota + 1
	pageShown
	pageLeft
)

// PageSent notes that a page of the owner's session is on its way. It gets [Grace] to show itself.
func (st *Store) PageSent(id, owner, page string) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if s := st.find(id, owner); s != nil {
		st.advance(s, page, pageSent)
	}
}

// PageAsked notes that a page has made a request in the owner's session, which proves that it has shown itself.
func (st *Store) PageAsked(id, owner, page string) {
	st.mu.Lock()
	defer st.mu.Unlock()
	s := st.find(id, owner)
	switch {
	case s == nil || page == "":
	case slices.Contains(st.leftPages[:], page):
		st.advance(s, page, pageLeft)
	default:
		st.advance(s, page, pageShown)
	}
}

// PageShown notes that a page has shown itself. It asks for no owner: whoever has the page's token may say so.
func (st *Store) PageShown(page string) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.releaseLapsed()
	st.advanceWhereKnown(page, pageShown)
}

// PageLeft notes that a page has gone. It asks for no owner either.
func (st *Store) PageLeft(page string) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.leftPages[st.nextLeftPage] = page
	st.nextLeftPage = (st.nextLeftPage + 1) % len(st.leftPages)
	st.advanceWhereKnown(page, pageLeft)
}

func (st *Store) advanceWhereKnown(page string, state pageState) {
	for _, s := range st.sessions {
		if s.pages[page] != 0 {
			st.advance(s, page, state)
		}
	}
}

// advance raises a page's state. The caller holds the lock.
func (st *Store) advance(s *Session, page string, state pageState) {
	if state <= s.pages[page] {
		return
	}
	s.pages[page] = state
	if state != pageShown {
		s.graceBegan = st.Now()
		time.AfterFunc(Grace+10*time.Millisecond, st.sweep)
	}
}

// allPagesLeft reports whether pages have shown the session, all have left, and none has come within [Grace].
// Without JavaScript no page ever shows itself or leaves, so this is never so.
func (s *Session) allPagesLeft(now time.Time) bool {
	anyLeft := false
	for _, state := range s.pages {
		if state == pageShown {
			return false
		}
		anyLeft = anyLeft || state == pageLeft
	}
	return anyLeft && now.Sub(s.graceBegan) >= Grace
}
