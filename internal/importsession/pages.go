package importsession

import "time"

// Grace is how long a session outlives its last page, so that a reload keeps it.
const Grace = 5 * time.Second

// Attach notes that a page shows the owner's session. A page that has left is not attached again,
// since its last request may arrive after the beacon that says it has gone.
func (st *Store) Attach(id, owner, page string) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if s := st.find(id, owner); s != nil && page != "" {
		if _, known := s.pageLeftAt[page]; !known {
			s.pageLeftAt[page] = time.Time{}
		}
	}
}

// Leave notes that a page has gone. It asks for no owner: whoever has the page's token may say so.
func (st *Store) Leave(page string) {
	st.mu.Lock()
	defer st.mu.Unlock()
	for _, s := range st.sessions {
		if left, shows := s.pageLeftAt[page]; shows && left.IsZero() {
			s.pageLeftAt[page] = st.Now()
			time.AfterFunc(Grace+10*time.Millisecond, st.sweep)
		}
	}
}

// allPagesLeft reports whether the session has had pages, and the last of them left at least [Grace] ago.
func (s *Session) allPagesLeft(now time.Time) bool {
	for _, left := range s.pageLeftAt {
		if left.IsZero() || now.Sub(left) < Grace {
			return false
		}
	}
	return len(s.pageLeftAt) > 0
}
