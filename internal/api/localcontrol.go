package api

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"transport/internal/audit"
	"transport/internal/auth"
	"transport/internal/control"
	"transport/internal/database"
	"transport/internal/history"
	"transport/internal/importer"
	"transport/internal/signature"
)

// Actor returns the caller with their role.
func (l Local) Actor() control.Actor { return control.Actor{Caller: l.Caller, Role: l.Role} }

// OfCaller returns a request as this caller makes it.
func (l Local) OfCaller(r importer.Request) importer.Request {
	r.Caller, r.Role = l.Caller, l.Role
	r.PackReview = func(o importer.Outcome) ([]byte, error) { return packReview(o, l.Exporter.Environment) }
	return r
}

// Requests implements [ChangeControl].
func (l Local) Requests(ctx context.Context, search database.Search) (Requests, error) {
	requests, err := l.Importer.Control.List(ctx, search)
	return Requests{Requests: requests}, err
}

// Request implements [ChangeControl].
func (l Local) Request(ctx context.Context, id int64, detail Detail) (*Request, error) {
	r, err := l.OpenRequest(ctx, id)
	if err != nil {
		return nil, err
	}
	if r.Plan, err = r.Review.Whole(detail); err != nil {
		return nil, err
	}
	r.Differences, err = l.DifferencesOf(ctx, r)
	return r, err
}

// OpenRequest is [Local.Request] without the plan and the differences.
func (l Local) OpenRequest(ctx context.Context, id int64) (*Request, error) {
	stored, err := l.Importer.Control.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	r := &Request{Request: stored}
	if r.Choices, err = l.Importer.Control.Choices(ctx, id); err != nil {
		return nil, err
	}
	if isSecret := l.secretsMarkedSince(stored); isSecret != nil {
		r.Choices = r.Choices.WithoutColumns(isSecret)
	}
	if r.Review, err = l.openReview(ctx, stored, control.ReviewPart); err != nil {
		return nil, err
	}
	r.Cautions, err = l.cautionsOn(ctx, stored)
	return r, err
}

// secretsMarkedSince returns nil if a request was made under the catalog in use, which has hidden all that it must.
func (l Local) secretsMarkedSince(r control.Request) func(table, column string) bool {
	if l.Importer.Control.CheckCatalog(r) == nil {
		return nil
	}
	return l.Importer.Catalog.SecretColumns().Has
}

func (l Local) openReview(ctx context.Context, r control.Request, part control.Part) (*Review, error) {
	packed, err := l.Importer.Control.Part(ctx, r.ID, part)
	if err != nil {
		return nil, err
	}
	review, err := OpenReview(packed, l.secretsMarkedSince(r))
	if err != nil {
		return nil, fmt.Errorf("the %q part of request %d cannot be read: %w", part, r.ID, err)
	}
	return review, nil
}

// cautionsOn says what can be told without the passphrase. Whether the target has moved cannot.
func (l Local) cautionsOn(ctx context.Context, r control.Request) (cautions []string, err error) {
	if r.HasEnded() {
		return nil, nil
	}
	if l.Importer.Control.CheckCatalog(r) != nil {
		cautions = append(cautions, "It was made under another catalog than the one in use here, "+
			"so it cannot be applied here.")
	}
	latest, err := history.Latest(ctx, l.Importer.DB)
	if r.IsOpen() && latest > r.AfterImport {
		cautions = append(cautions, fmt.Sprintf("Import %d was applied after it was made. "+
			"If that touched the same entities, the apply will find this request void.", latest))
	}
	if err != nil {
		return nil, err
	}
	var onSource string
	if r.Undoes != 0 {
		onSource, err = l.cautionOnUndo(ctx, r.Undoes)
	} else {
		onSource, err = l.cautionOnSigner(ctx, r.Signer)
	}
	if onSource != "" {
		cautions = append(cautions, onSource)
	}
	return cautions, err
}

// cautionOnUndo is empty while there is an import to take back.
func (l Local) cautionOnUndo(ctx context.Context, id int64) (string, error) {
	past, err := history.Get(ctx, l.Importer.DB, id)
	switch {
	case past.UndoneBy != 0:
		return fmt.Sprintf("Import %d is undone already, by import %d.", id, past.UndoneBy), nil
	case past.Trimmed:
		return fmt.Sprintf("The record of import %d has been trimmed, so it can no longer be undone.", id), nil
	}
	return "", err
}

// cautionOnSigner is empty unless the signers or the policy have turned against a bundle's signer, who may be nobody.
func (l Local) cautionOnSigner(ctx context.Context, signer *signature.Signer) (string, error) {
	signers, err := l.Importer.Control.Signers(ctx)
	hasItsKey := func(trusted control.TrustedSigner) bool {
		return signer != nil && trusted.Fingerprint == signer.Fingerprint
	}
	if err != nil || slices.ContainsFunc(signers, hasItsKey) {
		return "", err
	}
	var caution string
	if signer != nil && signer.Name != "" {
		caution = "Its signer, " + signer.Name + ", is no longer trusted here. "
	}
	policy, err := l.Importer.Control.Policy(ctx)
	if policy.RequireSignature {
		caution += "The policy needs a trusted signature, which its bundle lacks, so it cannot be applied."
	}
	return strings.TrimSpace(caution), err
}

// DifferencesOf returns nil unless a request has been found void.
func (l Local) DifferencesOf(ctx context.Context, r *Request) (*Differences, error) {
	if r.Replanned == nil {
		return nil, nil
	}
	if failure := r.Replanned.Failure; failure != "" {
		notes := []string{"Its choices no longer give a plan. " + failure}
		return &Differences{Entities: []Difference{}, Notes: notes, Blockers: []Blocker{}}, nil
	}
	replanned, err := l.openReview(ctx, r.Request, control.ReplannedPart)
	if err != nil {
		return nil, err
	}
	return differencesBetween(r.Review, replanned)
}

// Answer implements [ChangeControl].
func (l Local) Answer(ctx context.Context, id int64, answer control.Answer, comment string) (control.Request, error) {
	return l.Importer.Control.Answer(ctx, l.Actor(), id, answer, comment)
}

// AskAgain implements [ChangeControl].
func (l Local) AskAgain(ctx context.Context, id int64) (control.Request, error) {
	return l.Importer.Control.AskAgain(ctx, l.Actor(), id)
}

// Policy implements [ChangeControl].
func (l Local) Policy(ctx context.Context) (policy Policy, err error) {
	policy.Target = l.Exporter.Environment
	if policy.Policy, err = l.Importer.Control.Policy(ctx); err != nil {
		return policy, err
	}
	policy.Cautions, err = l.Importer.Control.Cautions(ctx, policy.Policy)
	return policy, err
}

// SetPolicy implements [ChangeControl].
func (l Local) SetPolicy(ctx context.Context, change control.PolicyChange) (Policy, error) {
	if _, err := l.Importer.Control.SetPolicy(ctx, l.Actor(), change); err != nil {
		return Policy{}, err
	}
	return l.Policy(ctx)
}

// Signers implements [ChangeControl].
func (l Local) Signers(ctx context.Context) (Signers, error) {
	signers, err := l.Importer.Control.Signers(ctx)
	return Signers{Signers: signers}, err
}

// AddSigner implements [ChangeControl].
func (l Local) AddSigner(ctx context.Context, signer NewSigner) (control.TrustedSigner, error) {
	return l.Importer.Control.AddSigner(ctx, l.Actor(), signer.Name, signer.Key)
}

// RemoveSigner implements [ChangeControl].
func (l Local) RemoveSigner(ctx context.Context, name string) (control.TrustedSigner, error) {
	return l.Importer.Control.RemoveSigner(ctx, l.Actor(), name)
}

// VerifyAudit implements [ChangeControl].
func (l Local) VerifyAudit(ctx context.Context, head string) (audit.Verdict, error) {
	if err := l.Actor().Require(auth.ToAdminister); err != nil {
		return audit.Verdict{}, err
	}
	return audit.Verify(ctx, l.Importer.DB, head)
}
