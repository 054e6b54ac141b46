package importer

import (
	"context"

	"transport/internal/audit"
	"transport/internal/bundle"
	"transport/internal/fault"
	"transport/internal/importsession"
	"transport/internal/unlock"
)

// These stand beside the codes of faults, as the outcomes that logs and metrics count.
const (
	unlocked  fault.Code = "success"
	committed fault.Code = "committed"
	rehearsed fault.Code = "rolled_back"
)

// outcomeLabel names how something ended, for logs and metrics.
func outcomeLabel(err error, success fault.Code) fault.Code {
	if err == nil {
		return success
	}
	if f := fault.As(err); f != nil {
		return f.Code
	}
	return fault.Internal
}

// Unlock decrypts a session's bundle, past the lockout and the throttle. An unencrypted bundle is
// only read, and spends no attempt. An undo has nothing to unlock.
func (im *Importer) Unlock(ctx context.Context, by audit.Caller, s *importsession.Session, passphrase string) error {
	switch {
	case s.File == nil:
		return nil
	case !s.File.Encrypted && s.Content != nil:
		return nil
	case s.File.Encrypted && passphrase == "":
		return bundle.ErrPassphraseRequired()
	case im.Direct || !s.File.Encrypted:
		return im.decrypt(ctx, s, passphrase)
	}
	// The signer may have been removed since the upload.
	if err := im.Vet(ctx, s); err != nil {
		if fault.Is(err, fault.UntrustedBundle) {
			im.Sessions.Abandon(s.ID, importsession.Refused)
		}
		return err
	}
	err := im.guards.Attempt(ctx, s.File.Manifest.ContentHash, unlock.Bucket(by.IP()), func() error {
		return im.decrypt(ctx, s, passphrase)
	})
	im.concludeAttempt(context.WithoutCancel(ctx), by, s, err)
	return err
}

// RefuseIfLocked refuses a session's bundle if it is locked, and releases the session. It spends no attempt.
func (im *Importer) RefuseIfLocked(ctx context.Context, s *importsession.Session) error {
	err := im.guards.CheckUnlocked(ctx, s.File.Manifest.ContentHash)
	if fault.Is(err, fault.BundleLocked) {
		im.Sessions.Abandon(s.ID, importsession.LockedOut)
	}
	return err
}

func (im *Importer) decrypt(ctx context.Context, s *importsession.Session, passphrase string) error {
	select {
	case im.unlocking <- struct{}{}:
		defer func() { <-im.unlocking }()
	case <-ctx.Done():
		return ctx.Err()
	}
	content, err := s.File.Unlock(passphrase)
	if err != nil {
		return err
	}
	s.SetContent(content)
	return nil
}

// concludeAttempt counts, logs and audits a guarded unlock, and releases a session whose bundle
// can no longer be opened.
func (im *Importer) concludeAttempt(ctx context.Context, by audit.Caller, s *importsession.Session, err error) {
	outcome := outcomeLabel(err, unlocked)
	im.Metrics.Unlocks.WithLabelValues(string(outcome)).Inc()
	var events []audit.Kind
	switch outcome {
	case fault.WrongPassphrase:
		events = append(events, audit.UnlockFailed)
	case fault.BundleLocked:
		im.Sessions.Abandon(s.ID, importsession.LockedOut)
		if unlock.JustLocked(err) {
			events = append(events, audit.UnlockFailed, audit.LockedOut)
		}
	case fault.BadBundle, fault.TooLarge:
		im.Sessions.Abandon(s.ID, importsession.Refused)
	}
	contentHash := s.File.Manifest.ContentHash
	im.Log.InfoContext(ctx, "unlock",
		"outcome", outcome, "actor", by.Actor, "client", unlock.Bucket(by.IP()), "bundle", contentHash)
	for _, kind := range events {
		if err := im.Trail.Record(ctx, by.Event(im.Now(), kind, "bundle "+contentHash)); err != nil {
			im.Log.WarnContext(ctx, "an audit event was not stored", "event", kind, "error", err)
		}
	}
}
