package auth

import (
	"context"
	"maps"
	"sync"
	"time"
)

// RecheckAfter is how long a node relies on what the directory last said of a user who is signed in.
const RecheckAfter = 5 * time.Minute

const (
	// retryAfter is how long a sign-in goes unchecked after a check of it has failed.
	retryAfter = 30 * time.Second
	// outageWait is how long requests wait for a check during an outage. A directory that is back answers within it.
	outageWait = time.Second
)

// rechecks keeps the sign-ins of directory users in step with the directory. When each was checked is kept
// in memory alone, so a check needs no write, and a node that has just started checks at the first request.
type rechecks struct {
	gate *Gate

	// mu also guards each recheck. It is never held while the directory or the database is asked.
	mu       sync.Mutex
	bySignIn map[string]*recheck
	// inOutage is set if this node's latest check found the directory out of order.
	inOutage bool
}

// recheck is what this node knows of one sign-in.
type recheck struct {
	// standing is the directory's last answer. It is zero until there is one.
	standing standing
	// confirmed is when that answer was asked for, and failed is when a check last failed.
	confirmed, failed time.Time
	// running is closed when requests need no longer wait for the check under way. It is nil if there is none.
	running <-chan struct{}
	// unsaved is set while the database lacks the standing, and saving while a goroutine is storing it.
	unsaved, saving bool
	firstSeen       time.Time
}

// isWithin is false for a time that lies ahead, so that a clock which is set back delays no check.
func isWithin(period time.Duration, since, now time.Time) bool {
	return !now.Before(since) && now.Sub(since) < period
}

func (c *recheck) isDue(now time.Time) bool {
	return c.standing.denial == "" &&
		!isWithin(RecheckAfter, c.confirmed, now) && !isWithin(retryAfter, c.failed, now)
}

// of returns the recheck of a sign-in. The caller holds the lock.
func (r *rechecks) of(id string, now time.Time) *recheck {
	if r.bySignIn[id] == nil {
		maps.DeleteFunc(r.bySignIn, func(_ string, c *recheck) bool { return now.Sub(c.firstSeen) > SignInLifetime })
		r.bySignIn[id] = &recheck{firstSeen: now}
	}
	return r.bySignIn[id]
}

// confirm records the directory's answer at a sign-in.
func (r *rechecks) confirm(id string, user User, at time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.of(id, at)
	c.standing, c.confirmed = standing{User: user}, at
	r.inOutage = false
}

// current returns the user of a sign-in, and asks the directory first if that is due. Stored is the
// user as the database has them.
func (r *rechecks) current(ctx context.Context, id string, stored User) (user User, ok bool, err error) {
	c, running := r.startIfDue(ctx, id, stored)
	if running != nil {
		select {
		case <-running:
		case <-ctx.Done():
			return User{}, false, ctx.Err()
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// This tries again a save that has failed.
	r.startSaving(ctx, id, c, stored)
	switch {
	case c.standing.denial != "":
		return User{}, false, nil
	case c.confirmed.IsZero():
		return stored, true, nil
	}
	user = c.standing.User
	if isOld := c.confirmed.Before(c.failed) || c.running != nil; isOld && !c.unsaved {
		// The directory has not answered. Another node may have heard from it since this one did.
		user.Role = stored.Role
	}
	return user, true, nil
}

// startIfDue returns a sign-in's recheck, and what to wait for. Requests that come together share one check.
func (r *rechecks) startIfDue(ctx context.Context, id string, stored User) (*recheck, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.gate.Now()
	c := r.of(id, now)
	if c.running != nil || !c.isDue(now) {
		return c, c.running
	}
	// Others wait for the check, so it outlives the request that starts it.
	ctx = context.WithoutCancel(ctx)
	running := make(chan struct{})
	release := sync.OnceFunc(func() { close(running) })
	if r.inOutage {
		time.AfterFunc(outageWait, release)
	}
	c.running = running
	go func() {
		defer release()
		r.check(ctx, id, c, stored, now)
	}()
	return c, running
}

func (r *rechecks) check(ctx context.Context, id string, c *recheck, stored User, began time.Time) {
	found, err := r.gate.askAgain(ctx, id, stored.Name)
	if err != nil {
		r.gate.env.Log.WarnContext(ctx, "a directory user's role could not be checked again, so they keep the last one",
			"user", stored.Name, "error", causeOf(err))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	c.running = nil
	r.inOutage = outageOf(err) != ""
	if err != nil {
		c.failed = r.gate.Now()
		return
	}
	c.standing, c.confirmed, c.failed = found, began, time.Time{}
	c.unsaved = c.unsaved || found.Role != stored.Role
	r.startSaving(ctx, id, c, stored)
}

// startSaving stores a changed standing in the background, since an apply may hold the database's only
// write lock. The caller holds the lock.
func (r *rechecks) startSaving(ctx context.Context, id string, c *recheck, stored User) {
	if !c.unsaved || c.saving {
		return
	}
	c.saving = true
	ctx = context.WithoutCancel(ctx)
	found := c.standing
	go func() {
		err := r.gate.storeStanding(ctx, id, stored.Name, found)
		if err != nil {
			r.gate.env.Log.WarnContext(ctx, "a change to a directory user's sign-in was not stored",
				"user", stored.Name, "error", causeOf(err))
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		c.saving = false
		if err == nil {
			// A newer answer may have come while the database was busy.
			c.unsaved = c.standing != found
			r.startSaving(ctx, id, c, stored)
		}
	}()
}
