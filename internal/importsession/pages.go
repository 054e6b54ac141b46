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
	st.mu.Lock()
	defer st.mu.Unlock()
	for _, s := range st.sessions {
		if left, shows := s.pages[page]; shows && left.IsZero() {
			s.pages[page] = st.Now()
			time.AfterFunc(Grace+10*time.Millisecond, st.sweep)
		}
	}
}
