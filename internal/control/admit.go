package control

import (
	"cmp"
	"context"

	"transport/internal/audit"
	"transport/internal/auth"
	"transport/internal/bundle"
	"transport/internal/database"
	"transport/internal/history"
)

// Justification is what a user says of why they make a change.
type Justification struct {
	Reason, Ticket string
	// Emergency passes over the approvals that are missing.
	Emergency bool
}

func (j Justification) cleaned() (Justification, error) {
	var reasonErr, ticketErr error
	j.Reason, reasonErr = oneLine("The reason", j.Reason, LongestReason)
	j.Ticket, ticketErr = oneLine("The ticket", j.Ticket, LongestTicket)
	return j, cmp.Or(reasonErr, ticketErr)
}

// Check refuses a justification that an actor may not give under any policy.
func (j Justification) Check(by Actor) error {
	j, err := j.cleaned()
	switch {
	case err != nil || !j.Emergency:
		return err
	case !by.Role.Has(auth.ToAdminister):
		return errEmergencyNeedsAdmin(by)
	case j.Reason == "":
		return errEmergencyNeedsReason()
	}
	return nil
}

// Admits refuses a change without a request, unless the policy is content with its justification.
func (p Policy) Admits(environment string, why Justification) error {
	why, err := why.cleaned()
	switch {
	case err != nil:
		return err
	case p.Approvals > 0 && !why.Emergency:
		return errApprovalRequired(environment, p.Approvals)
	case p.RequireReason && why.Reason == "":
		return errReasonRequired(environment)
	}
	return nil
}

// Admits refuses to apply a request that lacks its approvals, or under another reason than the approved one.
func (r Request) Admits(why Justification) error {
	why, err := why.cleaned()
	isReworded := cmp.Or(why.Reason, r.Reason) != r.Reason || cmp.Or(why.Ticket, r.Ticket) != r.Ticket
	switch {
	case err != nil:
		return err
	case !r.IsOpen():
		return errNoLongerApproved(r)
	case why.Emergency:
		return nil
	case r.State != Approved:
		return errNotApprovedYet(r)
	case isReworded:
		return errReworded(r.ID)
	}
	return nil
}

// CheckCatalog refuses a request that was planned under another catalog than the one in use.
func (s *Service) CheckCatalog(r Request) error {
	if r.CatalogHash != s.CatalogHash {
		return errOtherCatalog(r.ID)
	}
	return nil
}

// Change is an import or an undo that is about to be written.
type Change struct {
	Actor
	Justification
	// File is nil for an undo.
	File   *bundle.File
	Undoes int64
	// RequestID names the request that the change is made under, or is 0.
	RequestID int64
	// Digest is that of the only plan which the caller will write. Only under a request does it count.
	Digest    string
	Rehearsal bool
}

// Admit is the last word on a change. The transaction must be the one that writes it, and so hold the import lock.
// It returns what history is to record.
func (s *Service) Admit(ctx context.Context, tx *database.Tx, change Change) (record history.Control, err error) {
	if err := cmp.Or(change.Require(auth.ToOperate), change.Check(change.Actor)); err != nil {
		return record, err
	}
	vetting, err := s.vet(ctx, tx, change.File)
	switch {
	case err != nil || change.Rehearsal:
	case change.RequestID != 0:
		record, err = s.admitUnderRequest(ctx, tx, change)
	default:
		err = vetting.Policy.Admits(s.Environment, change.Justification)
	}
	why, _ := change.cleaned() // It has been checked above.
	record.Reason, record.Ticket = cmp.Or(why.Reason, record.Reason), cmp.Or(why.Ticket, record.Ticket)
	record.Emergency, record.Signer = why.Emergency, vetting.Signer
	return record, err
}

func (s *Service) admitUnderRequest(ctx context.Context, tx *database.Tx, change Change) (history.Control, error) {
	r, err := s.readRequest(ctx, tx, change.RequestID)
	if err != nil {
		return history.Control{}, err
	}
	if err := cmp.Or(r.Admits(change.Justification), s.CheckCatalog(r)); err != nil {
		return history.Control{}, err
	}
	sameBundle := r.Bundle == nil && change.File == nil ||
		r.Bundle != nil && change.File != nil && r.Bundle.ContentHash == change.File.Manifest.ContentHash
	if !sameBundle || r.Undoes != change.Undoes || r.Digest != change.Digest {
		return history.Control{}, ErrOtherChange(r.ID)
	}
	return r.Control(), nil
}

// Spend ends a request, in the transaction that [Service.Admit] has let apply it.
func (s *Service) Spend(
	ctx context.Context, tx *database.Tx, by Actor, admitted history.Control, importID int64,
) error {
	r, err := s.readRequest(ctx, tx, admitted.RequestID)
	if err != nil {
		return err
	}
	r.State, r.ImportID, r.EndedAt, r.EndedBy = Applied, importID, s.Now(), by.Actor
	r.Emergency = admitted.Emergency
	return storeEnding(ctx, tx, r)
}

// MakeVoid notes that a request's bundle and choices now give another plan, and keeps the review of that.
// It does nothing to a request that is open no more.
func (s *Service) MakeVoid(ctx context.Context, by Actor, id int64, replanned Replanned, review []byte) error {
	return s.write(ctx, func(tx *database.Tx) error {
		r, err := s.readRequest(ctx, tx, id)
		if err != nil || !r.IsOpen() {
			return err
		}
		if replanned.AfterImport, err = history.Latest(ctx, tx); err != nil {
			return err
		}
		r.State, r.Replanned, r.EndedAt, r.EndedBy = Void, &replanned, s.Now(), by.Actor
		if err := storeEnding(ctx, tx, r); err != nil {
			return err
		}
		if replanned.Failure != "" {
			return s.record(ctx, tx, by.Caller, audit.Voided, r.answerDetail("")+"; its choices give no plan now")
		}
		if err := insertPart(ctx, tx, id, ReplannedPart, review); err != nil {
			return err
		}
		return s.record(ctx, tx, by.Caller, audit.Voided, r.answerDetail("")+"; the plan is now "+replanned.Digest)
	})
}
