package importer

import (
	"context"
	"crypto/rand"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"transport/internal/fault"
	"transport/internal/importsession"
)

// Run is one apply. It lives in memory, since on SQLite nothing else can write
// while it runs, and it outlives its session.
type Run struct {
	ID, Session string
	// Undoes is the import that it takes back, or 0.
	Undoes      int64
	done, total atomic.Int64
	ended       chan struct{}
	importID    int64
	err         error
}

func (r *Run) progress(done, total int) {
	r.done.Store(int64(done))
	r.total.Store(int64(total))
}

// Progress returns how many rows are written. The total is 0 until the plan is checked.
func (r *Run) Progress() (done, total int) { return int(r.done.Load()), int(r.total.Load()) }

// Ended is closed when the apply is over.
func (r *Run) Ended() <-chan struct{} { return r.ended }

// Outcome waits for the end, and returns the import's id or why there is none.
func (r *Run) Outcome() (int64, error) {
	<-r.ended
	return r.importID, r.err
}

// runs keeps the latest applies. A committed one is found in history ever after.
type runs struct {
	mu     sync.Mutex
	latest []*Run
}

const keptRuns = 200

func (rs *runs) begin(s *importsession.Session) *Run {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	run := &Run{ID: rand.Text(), Session: s.ID, ended: make(chan struct{})}
	if s.Undo != nil {
		run.Undoes = s.Undo.Import
	}
	if len(rs.latest) >= keptRuns {
		if at := slices.IndexFunc(rs.latest, (*Run).Over); at >= 0 {
			rs.latest = slices.Delete(rs.latest, at, at+1)
		}
	}
	rs.latest = append(rs.latest, run)
	return run
}

func (rs *runs) all() []*Run {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	return slices.Clone(rs.latest)
}

// Over reports whether the apply has ended.
func (r *Run) Over() bool {
	select {
	case <-r.ended:
		return true
	default:
		return false
	}
}

// Run returns an apply that this node ran lately, or nil.
func (im *Importer) Run(id string) *Run {
	for _, run := range im.runs.all() {
		if run.ID == id {
			return run
		}
	}
	return nil
}

// Start is [Importer.Apply] in the background. The caller still ends its own use
// of the session, and touches it no more.
func (im *Importer) Start(ctx context.Context, s *importsession.Session, o Order) *Run {
	run := im.runs.begin(s)
	s.Applying(run.ID)
	go im.run(ctx, s, o, run, s.Done)
	return run
}

func (im *Importer) run(ctx context.Context, s *importsession.Session, o Order, run *Run, lastly ...func()) {
	ctx, start := context.WithoutCancel(ctx), time.Now()
	defer func() {
		if cause := recover(); cause != nil {
			run.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		outcome := outcomeOf(run.err, "committed")
		im.Metrics.ApplyDuration.WithLabelValues(string(outcome)).Observe(time.Since(start).Seconds())
		im.Log.InfoContext(ctx, "apply", "outcome", outcome, "import", run.importID, "actor", o.Caller.Actor, "duration", time.Since(start))
		if run.err == nil {
			im.Sessions.Abandon(s.ID, importsession.Applied)
		} else {
			run.err = fault.Report(ctx, im.Log, run.err)
		}
		for _, f := range lastly {
			f()
		}
		close(run.ended)
	}()
	run.importID, run.err = im.apply(ctx, s, o, run)
}

// Close lets every running apply finish, and releases all sessions.
func (im *Importer) Close() {
	im.Sessions.AbandonAll(importsession.Shutdown)
	for _, run := range im.runs.all() {
		<-run.ended
	}
}
