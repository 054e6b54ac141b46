package auth

import (
	"context"
	"fmt"
	"time"

	"transport/internal/audit"
	"transport/internal/unlock"
)

// budget is how many more sign-ins may fail for one client, or for one name.
type budget struct {
	*unlock.Throttle
	bucket string
}

// budgetsOf returns the two budgets that an attempt draws on.
func (g *Gate) budgetsOf(address, name string) []budget {
	caller := audit.Caller{Address: address}
	return []budget{
		{Throttle: g.byClient, bucket: unlock.Bucket(caller.IP())},
		// The name is hashed, since people mistype their password into it.
		{Throttle: g.byAccount, bucket: "account " + digest(name)[:32]},
	}
}

// checkBudgets refuses an attempt while one of its budgets is used up, and names the one that stays so longest.
func (g *Gate) checkBudgets(ctx context.Context, budgets []budget) (refusal error) {
	var longest time.Duration
	for _, b := range budgets {
		wait, err := b.TimeToWait(ctx, b.bucket)
		if err != nil {
			return err
		}
		if wait > longest {
			longest, refusal = wait, errSignInThrottled(b.Throttle == g.byAccount, g.Now(), wait)
		}
	}
	return refusal
}

// spend counts an attempt as failed before its password is checked, so that no guess goes uncounted
// because its client left or the database became busy.
func (g *Gate) spend(ctx context.Context, budgets []budget, at time.Time) error {
	if err := g.checkBudgets(ctx, budgets); err != nil {
		return err
	}
	for i, b := range budgets {
		if err := b.Spend(context.WithoutCancel(ctx), b.bucket, at); err != nil {
			g.refund(ctx, budgets[:i], at)
			return err
		}
	}
	return nil
}

// refund forgets an attempt that did not fail, even if its client has left.
func (g *Gate) refund(ctx context.Context, budgets []budget, at time.Time) {
	for _, b := range budgets {
		if err := b.Window.Forget(context.WithoutCancel(ctx), b.bucket, at); err != nil {
			g.env.Log.WarnContext(ctx, "a sign-in attempt could not be taken back", "error", err)
		}
	}
}

// unknownActor stands for a name that is no account's, and so may be a mistyped password.
const unknownActor = "(unknown)"

// auditFailure records a failed sign-in and each lockout that it starts, even if its client has left.
func (g *Gate) auditFailure(ctx context.Context, caller audit.Caller, budgets []budget, at time.Time) {
	ctx = context.WithoutCancel(ctx)
	if caller.Actor == "" {
		caller.Actor = unknownActor
	}
	if err := g.Trail.Record(ctx, caller.Event(at, audit.SignInFailed, "")); err != nil {
		g.env.Log.WarnContext(ctx, "an audit event was not stored", "event", audit.SignInFailed, "error", err)
	}
	for _, b := range budgets {
		if err := g.auditLockout(ctx, caller, b); err != nil {
			g.env.Log.WarnContext(ctx, "an audit event was not stored", "event", audit.SignInLockedOut, "error", err)
		}
	}
}

// auditLockout records that a budget is used up, if it is. Attempts that fail at the same moment
// all find it so, on any node, and only the one that gets to write the lockout's memo records it.
func (g *Gate) auditLockout(ctx context.Context, caller audit.Caller, b budget) error {
	now := g.Now()
	wait, err := b.TimeToWait(ctx, b.bucket)
	if err != nil || wait <= 0 {
		return err
	}
	until := now.Add(wait)
	err = memoOf("lockout", b.bucket).write(ctx, g.DB, []byte(b.bucket), now, until)
	if _, recorded := g.DB.Refusal(err); recorded {
		return nil
	}
	if err != nil {
		return err
	}
	subject := "address " + b.bucket
	if b.Throttle == g.byAccount {
		subject = "account " + caller.Actor
	}
	detail := fmt.Sprintf("%s is locked out until %s, having reached its limit of failed sign-ins (%d)",
		subject, unlock.FormatDeadline(until), b.Max)
	return g.Trail.Record(ctx, caller.Event(now, audit.SignInLockedOut, detail))
}
