package control

import (
	"context"
	"fmt"

	"transport/internal/audit"
	"transport/internal/auth"
	"transport/internal/database"
	"transport/internal/history"
)

// Answer is what a user says of a request. Its value ends the address to which it is sent.
type Answer string

// The answers.
const (
	Approve  Answer = "approve"
	Reject   Answer = "reject"
	Withdraw Answer = "withdraw"
)

// Right is the one that the answer needs.
func (a Answer) Right() auth.Right {
	if a == Withdraw {
		return auth.ToOperate
	}
	return auth.ToApprove
}

// Answer approves, rejects or withdraws a request, and returns it as it stands then. An answer that the same
// account has given already, as by a double click, does nothing more.
func (s *Service) Answer(
	ctx context.Context, by Actor, id int64, answer Answer, comment string,
) (r Request, err error) {
	if err := s.requireAccount(by, answer.Right()); err != nil {
		return r, err
	}
	if comment, err = oneLine("The comment", comment, LongestComment); err != nil {
		return r, err
	}
	err = s.write(ctx, func(tx *database.Tx) error {
		if r, err = s.readRequest(ctx, tx, id); err != nil || r.hasAnswer(by, answer) {
			return err
		}
		if err := r.CheckAnswer(by, answer); err != nil {
			return err
		}
		if answer == Approve {
			err = s.approve(ctx, tx, by, r, comment)
		} else {
			err = s.end(ctx, tx, by, r, answer, comment)
		}
		if err == nil {
			r, err = s.readRequest(ctx, tx, id)
		}
		return err
	})
	return r, err
}

// endings has what the answers other than an approval make of a request.
var endings = map[Answer]struct {
	state State
	event audit.Kind
}{
	Reject:   {state: Rejected, event: audit.Rejected},
	Withdraw: {state: Withdrawn, event: audit.Withdrawn},
}

func (r Request) hasAnswer(by Actor, answer Answer) bool {
	if answer == Approve {
		return r.IsOpen() && r.IsApprovedBy(by.Actor)
	}
	return r.State == endings[answer].state && r.EndedBy == by.Actor
}

// CheckAnswer refuses an answer that an actor may not give, or that comes too late.
func (r Request) CheckAnswer(by Actor, answer Answer) error {
	if err := by.Require(answer.Right()); err != nil {
		return err
	}
	isOwn := r.RequestedBy == by.Actor
	switch {
	case answer == Approve && isOwn:
		return errOwnApproval(r.ID)
	case answer == Reject && isOwn:
		return errOwnRejection(r.ID)
	case answer == Withdraw && !isOwn && !by.Role.Has(auth.ToAdminister):
		return errNotOwnWithdrawal(r)
	case r.HasEnded() || r.State == Void && answer != Withdraw:
		return errClosed(r)
	}
	return nil
}

func (s *Service) approve(ctx context.Context, tx *database.Tx, by Actor, r Request, comment string) error {
	now := s.Now()
	const insert = "INSERT INTO transport_approval (request_id, ordinal, approved_at, approved_by, remark)" +
		" VALUES (?, ?, ?, ?, ?)"
	if err := tx.Run(ctx, insert, r.ID, len(r.Approvals)+1, now.UnixMilli(), by.Actor, comment); err != nil {
		return err
	}
	// The first approval is the first to lapse, and takes the request along.
	if len(r.Approvals) == 0 {
		const update = "UPDATE transport_request SET lapses_at = ? WHERE id = ?"
		if err := tx.Run(ctx, update, now.Add(Lifetime).UnixMilli(), r.ID); err != nil {
			return err
		}
	}
	return s.record(ctx, tx, by.Caller, audit.Approved, r.answerDetail(comment))
}

func (s *Service) end(ctx context.Context, tx *database.Tx, by Actor, r Request, answer Answer, comment string) error {
	r.State, r.EndedAt, r.EndedBy, r.Comment = endings[answer].state, s.Now(), by.Actor, comment
	if err := storeEnding(ctx, tx, r); err != nil {
		return err
	}
	return s.record(ctx, tx, by.Caller, endings[answer].event, r.answerDetail(comment))
}

func (r Request) answerDetail(comment string) string {
	detail := fmt.Sprintf("request %d by %s, plan %s", r.ID, r.RequestedBy, r.Digest)
	if comment != "" {
		detail += "; comment " + history.Quoted(comment)
	}
	return detail
}
