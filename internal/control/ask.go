package control

import (
	"context"
	"fmt"

	"transport/internal/audit"
	"transport/internal/auth"
	"transport/internal/bundle"
	"transport/internal/database"
	"transport/internal/history"
	"transport/internal/plan"
)

// Asking is what a new request is made of.
type Asking struct {
	Justification
	// File is nil for an undo.
	File    *bundle.File
	Undoes  int64
	Source  string
	Choices plan.Choices
	Digest  string
	Summary plan.Summary
	// Review is the plan as an approver will read it.
	Review []byte
	// Replaces is an earlier request of the same account, which ends with this one. It may be 0.
	Replaces int64
}

// CheckAsking refuses a request before any work is done for it.
func (s *Service) CheckAsking(by Actor, why Justification) error {
	if err := s.requireAccount(by, auth.ToOperate); err != nil {
		return err
	}
	why, err := why.cleaned()
	if err == nil && why.Reason == "" {
		return errRequestNeedsReason()
	}
	return err
}

// Ask stores a new request, and returns it.
func (s *Service) Ask(ctx context.Context, by Actor, asking Asking) (made Request, err error) {
	if err := s.CheckAsking(by, asking.Justification); err != nil {
		return made, err
	}
	why, _ := asking.cleaned() // It has just been checked.
	choices, err := encodeChoices(asking.Choices)
	if err != nil {
		return made, err
	}
	parts := map[Part][]byte{choicesPart: choices, ReviewPart: asking.Review}
	r := Request{Reason: why.Reason, Ticket: why.Ticket, Digest: asking.Digest, Subject: Subject{
		Source:       asking.Source,
		Undoes:       asking.Undoes,
		Summary:      asking.Summary,
		TypedSecrets: typedSecretsOf(asking.Choices),
		Replaces:     asking.Replaces,
	}}
	if asking.File != nil {
		r.Bundle, r.Encrypted = &asking.File.Manifest, asking.File.Encrypted
		parts[BundlePart] = asking.File.Bytes()
	}
	err = s.write(ctx, func(tx *database.Tx) error {
		vetting, err := s.vet(ctx, tx, asking.File)
		if err != nil {
			return err
		}
		r.Signer = vetting.Signer
		if r.AfterImport, err = history.Latest(ctx, tx); err != nil {
			return err
		}
		made, err = s.open(ctx, tx, by, r, parts)
		return err
	})
	return made, err
}

// AskAgain makes a request of the plan that has made an earlier one void. It needs no passphrase, since that plan
// is stored. Asking twice gives the same request.
func (s *Service) AskAgain(ctx context.Context, by Actor, id int64) (made Request, err error) {
	if err := s.requireAccount(by, auth.ToOperate); err != nil {
		return made, err
	}
	err = s.write(ctx, func(tx *database.Tx) error {
		old, err := s.readRequest(ctx, tx, id)
		if err != nil {
			return err
		}
		if old.State == Replaced && old.RequestedBy == by.Actor {
			made, err = s.readRequest(ctx, tx, old.ReplacedBy)
			return err
		}
		if err := s.CheckAskingAgain(by, old); err != nil {
			return err
		}
		parts, err := partsToAskAgain(ctx, tx, old)
		if err != nil {
			return err
		}
		r := Request{Reason: old.Reason, Ticket: old.Ticket, Digest: old.Replanned.Digest, Subject: old.Subject}
		r.Summary, r.AfterImport = old.Replanned.Summary, old.Replanned.AfterImport
		r.Replaces, r.Replanned = old.ID, nil
		made, err = s.open(ctx, tx, by, r, parts)
		return err
	})
	return made, err
}

// CheckRevising refuses an actor who may not make another request in the place of one.
func (s *Service) CheckRevising(by Actor, old Request) error {
	if err := s.requireAccount(by, auth.ToOperate); err != nil {
		return err
	}
	switch {
	case old.RequestedBy != by.Actor:
		return errOnlyRequesterAsksAgain(old)
	case old.HasEnded():
		return errClosed(old)
	}
	return nil
}

// CheckAskingAgain refuses what [Service.AskAgain] would.
func (s *Service) CheckAskingAgain(by Actor, old Request) error {
	if err := s.CheckRevising(by, old); err != nil {
		return err
	}
	if old.State != Void {
		return errNotVoid(old)
	}
	if err := s.CheckCatalog(old); err != nil {
		return err
	}
	if !old.Replanned.IsApplicable() {
		return errReplannedIsBlocked(old)
	}
	return nil
}

func partsToAskAgain(ctx context.Context, tx *database.Tx, old Request) (parts map[Part][]byte, err error) {
	sources := map[Part]Part{choicesPart: choicesPart, ReviewPart: ReplannedPart}
	if old.Bundle != nil {
		sources[BundlePart] = BundlePart
	}
	parts = map[Part][]byte{}
	for name, source := range sources {
		if parts[name], err = readPart(ctx, tx, old.ID, source); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

// open numbers and stores a request, and ends the one that it replaces.
func (s *Service) open(
	ctx context.Context, tx *database.Tx, by Actor, r Request, parts map[Part][]byte,
) (Request, error) {
	last, _, err := database.One[int64](ctx, tx, "SELECT COALESCE(MAX(id), 0) FROM transport_request")
	if err != nil {
		return r, err
	}
	r.ID, r.CatalogHash = last+1, s.CatalogHash
	r.RequestedBy, r.RequestedAt = by.Actor, s.Now()
	r.LapsesAt = r.RequestedAt.Add(Lifetime)
	if err := s.endReplaced(ctx, tx, by, &r); err != nil {
		return r, err
	}
	if err := insertRequest(ctx, tx, r); err != nil {
		return r, err
	}
	for name, data := range parts {
		if err := insertPart(ctx, tx, r.ID, name, data); err != nil {
			return r, err
		}
	}
	if err := s.record(ctx, tx, by.Caller, audit.Requested, r.auditDetail()); err != nil {
		return r, err
	}
	return s.readRequest(ctx, tx, r.ID)
}

// endReplaced lets a new request stand alone if the earlier one has ended meanwhile.
func (s *Service) endReplaced(ctx context.Context, tx *database.Tx, by Actor, r *Request) error {
	if r.Replaces == 0 {
		return nil
	}
	old, err := s.readRequest(ctx, tx, r.Replaces)
	if err != nil {
		return err
	}
	if old.HasEnded() {
		r.Replaces = 0
		return nil
	}
	if err := s.CheckRevising(by, old); err != nil {
		return err
	}
	old.State, old.ReplacedBy, old.EndedAt, old.EndedBy = Replaced, r.ID, s.Now(), by.Actor
	return storeEnding(ctx, tx, old)
}

func (r Request) auditDetail() string {
	detail := fmt.Sprintf("request %d: %s, plan %s", r.ID, r.What(), r.Digest)
	if r.Bundle != nil {
		detail += ", bundle " + r.Bundle.ContentHash
	}
	if r.Replaces != 0 {
		detail += fmt.Sprintf("; replaces request %d", r.Replaces)
	}
	return detail + history.Control{Reason: r.Reason, Ticket: r.Ticket, Signer: r.Signer}.AuditSuffix()
}
