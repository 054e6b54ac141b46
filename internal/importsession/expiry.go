package importsession

import "time"

// lapseReason returns why a session is over, or nothing if it is not. A session in use is never over.
// The caller holds the lock.
func (st *Store) lapseReason(s *Session) Reason {
	now := st.Now()
	switch {
	case s.uses > 0:
		return ""
	case s.allPagesLeft(now):
		return Left
	case now.Sub(s.lastActed) >= st.TTL:
		return Expired
	}
	return ""
}

// releaseLapsed releases every session that is over. The caller holds the lock.
func (st *Store) releaseLapsed() {
	for _, s := range st.sessions {
		if reason := st.lapseReason(s); reason != "" {
			st.release(s, reason)
		}
	}
}

func (st *Store) sweep() {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.releaseLapsed()
}

// StartSweeper registers the gauge of open sessions, and each minute releases the expired ones
// that no request has come across. Its stop may be called once.
func (st *Store) StartSweeper() (stop func()) {
	unwatch := st.Metrics.WatchSessions(st.Count)
	ticker := time.NewTicker(time.Minute)
	stopped := make(chan struct{})
	go func() {
		for {
			select {
			case <-ticker.C:
				st.sweep()
			case <-stopped:
				return
			}
		}
	}()
	return func() {
		ticker.Stop()
		close(stopped)
		unwatch()
	}
}
