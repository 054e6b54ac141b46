package importsession

// Reason says why a session was released.
type Reason string

// The reasons, which are labels of a metric.
const (
	Applied   Reason = "applied"
	Requested Reason = "approval_requested"
	Replaced  Reason = "new_upload"
	Back      Reason = "back"
	Reset     Reason = "reset"
	LockedOut Reason = "lockout"
	SignedOut Reason = "sign_out"
	Left      Reason = "page_left"
	Expired   Reason = "expired"
	Finished  Reason = "request_ended"
	Refused   Reason = "bad_bundle"
	Shutdown  Reason = "shutdown"
)

var allReasons = []Reason{
	Applied, Requested, Replaced, Back, Reset, LockedOut, SignedOut, Left, Expired, Finished, Refused, Shutdown,
}

// pastRelease is what is remembered of a session that is gone.
type pastRelease struct {
	id     string
	reason Reason
}

// Abandon releases a session: at once, or when its present use ends. An id that
// is unknown, expired or already released does nothing.
func (st *Store) Abandon(id string, reason Reason) {
	st.abandonIf(reason, func(s *Session) bool { return s.ID == id })
}

// AbandonOwner releases the sessions of one browser session.
func (st *Store) AbandonOwner(owner string, reason Reason) {
	st.abandonIf(reason, func(s *Session) bool { return s.belongsTo(owner) })
}

// AbandonAll releases every session.
func (st *Store) AbandonAll(reason Reason) {
	st.abandonIf(reason, func(*Session) bool { return true })
}

func (st *Store) abandonIf(reason Reason, chosen func(*Session) bool) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.releaseLapsed()
	for _, s := range st.sessions {
		if chosen(s) {
			st.release(s, reason)
		}
	}
}

// release zeroes a session, then frees its slot. Of a session in use it only notes the reason,
// and [Session.Done] does the rest. The caller holds the lock.
func (st *Store) release(s *Session, reason Reason) {
	if s.releaseReason == "" {
		s.releaseReason = reason
	}
	if s.uses > 0 {
		return
	}
	s.zero()
	delete(st.sessions, s.ID)
	st.pastReleases[st.nextRelease] = pastRelease{id: s.ID, reason: s.releaseReason}
	st.nextRelease = (st.nextRelease + 1) % len(st.pastReleases)
	st.Metrics.Releases.WithLabelValues(string(s.releaseReason)).Inc()
}

// Ended returns why a session was released, if that was lately and on this node.
func (st *Store) Ended(id string) Reason {
	st.mu.Lock()
	defer st.mu.Unlock()
	if s := st.sessions[id]; s != nil {
		return s.releaseReason
	}
	for _, past := range st.pastReleases {
		if past.id == id {
			return past.reason
		}
	}
	return ""
}
