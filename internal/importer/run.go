package importer

import (
	"crypto/rand"
	"slices"
	"sync"
	"sync/atomic"

	"transport/internal/importsession"
)

// Run is one apply or rehearsal. It lives in memory, since on SQLite nothing else can write while it runs,
// and it outlives its session.
type Run struct {
	ID string
	// Session is the id of the import session that it applies.
	Session string
	// Undoes is the import that it takes back, or 0.
	Undoes int64
	// RequestID is the request for approval that it applies, or 0.
	RequestID int64
	Rehearsal bool
	// Digest is that of the plan which the request expects, if it expects one.
	Digest string
	// FormHash tells a second sending of the form that began the run from any other form.
	FormHash uint64

	done, total atomic.Int64
	// ended is closed once importID and err are set.
	ended    chan struct{}
	importID int64
	err      error
	// unsettled is set with them if the database could not say whether it has committed.
	unsettled bool
}

func (r *Run) setProgress(done, total int) {
	r.done.Store(int64(done))
	r.total.Store(int64(total))
}

// Progress returns how many rows are written. The total is 0 until the plan is checked.
func (r *Run) Progress() (done, total int) { return int(r.done.Load()), int(r.total.Load()) }

// Ended is closed when the run is over.
func (r *Run) Ended() <-chan struct{} { return r.ended }

// Over reports whether the run has ended.
func (r *Run) Over() bool {
	select {
	case <-r.ended:
		return true
	default:
		return false
	}
}

// Outcome waits for the end, and returns the import's number or why there is none.
// A rehearsal that has passed has neither.
func (r *Run) Outcome() (int64, error) {
	<-r.ended
	return r.importID, r.err
}

// OutcomeUnknown waits for the end, and reports whether the apply may have committed despite its error.
func (r *Run) OutcomeUnknown() bool {
	<-r.ended
	return r.unsettled
}

// FindRun returns a run that this node made lately, or nil. A committed one can be found in
// history ever after.
func (im *Importer) FindRun(id string) *Run {
	for _, run := range im.runs.all() {
		if run.ID == id {
			return run
		}
	}
	return nil
}

// RunOfRequest returns an apply of a request for approval that this node is in the middle of, or nil.
func (im *Importer) RunOfRequest(id int64) *Run {
	for _, run := range im.runs.all() {
		if run.RequestID == id && !run.Over() {
			return run
		}
	}
	return nil
}

// IsApplying reports whether this node is in the middle of an apply.
func (im *Importer) IsApplying() bool {
	return slices.ContainsFunc(im.runs.all(), func(run *Run) bool { return !run.Rehearsal && !run.Over() })
}

// CommittedRun returns the run that has applied a session on this node lately, or nil.
func (im *Importer) CommittedRun(sessionID string) *Run {
	if im.Sessions.Ended(sessionID) != importsession.Applied {
		return nil
	}
	for _, run := range slices.Backward(im.runs.all()) {
		if run.Session == sessionID {
			return run
		}
	}
	return nil
}

// recentRuns keeps every running apply, and the latest of those that are over.
type recentRuns struct {
	mu   sync.Mutex
	runs []*Run
}

const keptRuns = 200

func (rs *recentRuns) begin(s *importsession.Session, r Request) *Run {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if len(rs.runs) >= keptRuns {
		if oldest := slices.IndexFunc(rs.runs, (*Run).Over); oldest >= 0 {
			rs.runs = slices.Delete(rs.runs, oldest, oldest+1)
		}
	}
	run := &Run{
		ID:        rand.Text(),
		Session:   s.ID,
		Undoes:    s.Undoes(),
		RequestID: r.RequestID,
		Rehearsal: r.Rehearse,
		Digest:    r.Expect,
		FormHash:  r.FormHash,
		ended:     make(chan struct{}),
	}
	rs.runs = append(rs.runs, run)
	return run
}

func (rs *recentRuns) all() []*Run {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	return slices.Clone(rs.runs)
}
