package importsession

import "time"

// Attach notes that a page shows the owner's session. A page that has left stays
// left, since its last request may arrive after its beacon.
func (st *Store) Attach(id, owner, page string) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if s := st.find(id, owner); s != nil && page != "" {
		if _, known := s.pages[page]; !known {
			s.pages[page] = time.Time{}
		}
	}
}

// Leave notes that a page has gone. The page's token is all the authority it takes.
func (st *Store) Leave(page string) {
	if st.setPage(page, st.Now()) {
		time.AfterFunc(Grace+10*time.Millisecond, st.sweep)
	}
}

// Return notes that a page is shown again, and reports whether its session is still open.
func (st *Store) Return(page string) bool { return st.setPage(page, time.Time{}) }

func (st *Store) setPage(page string, left time.Time) (found bool) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.reclaim()
	for _, s := range st.sessions {
		if _, shows := s.pages[page]; shows && s.released == "" {
			s.pages[page], found = left, true
		}
	}
	return found
}
