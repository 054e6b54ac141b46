package control

import (
	"context"
	"slices"
	"strings"
	"time"

	"transport/internal/audit"
	"transport/internal/auth"
	"transport/internal/bundle"
	"transport/internal/database"
	"transport/internal/signature"
)

// TrustedSigner is a key whose bundles an environment takes.
type TrustedSigner struct {
	signature.Signer
	Key     string    `json:"key"`
	AddedAt time.Time `json:"added_at"`
	AddedBy string    `json:"added_by"`
}

// signerRow is a row of transport_signer.
type signerRow struct {
	signature.Signer
	Key     string `db:"public_key"`
	AddedAt int64  `db:"added_at"`
	AddedBy string `db:"added_by"`
}

// readSigners returns them all, since names and keys are compared here and not by the database's collation.
func readSigners(ctx context.Context, q database.Querier) ([]TrustedSigner, error) {
	const query = "SELECT fingerprint, name, public_key, added_at, added_by FROM transport_signer ORDER BY name"
	rows, err := database.All[signerRow](ctx, q, query)
	signers := make([]TrustedSigner, len(rows))
	for i, row := range rows {
		signers[i] = TrustedSigner{Signer: row.Signer, Key: row.Key, AddedAt: timeOf(row.AddedAt), AddedBy: row.AddedBy}
	}
	return signers, err
}

// Signers returns the trusted signers by name.
func (s *Service) Signers(ctx context.Context) (signers []TrustedSigner, err error) {
	signers = []TrustedSigner{}
	err = s.read(ctx, func(tx *database.Tx) (err error) {
		signers, err = readSigners(ctx, tx)
		return err
	})
	return signers, err
}

// AddSigner trusts the key in the text of a .pub file. Adding it again under the same name does nothing.
func (s *Service) AddSigner(ctx context.Context, by Actor, name, keyText string) (added TrustedSigner, err error) {
	if err := by.Require(auth.ToAdminister); err != nil {
		return added, err
	}
	if name, err = oneLine("A signer's name", name, LongestName); err != nil {
		return added, err
	}
	if name == "" || len([]rune(name)) > LongestName {
		return added, errBadSignerName()
	}
	key, err := signature.ParsePublicKey(keyText)
	if err != nil {
		return added, err
	}
	added = TrustedSigner{
		Signer:  signature.Signer{Name: name, Fingerprint: key.Fingerprint()},
		Key:     key.String(),
		AddedAt: timeOf(s.Now().UnixMilli()),
		AddedBy: by.Actor,
	}
	return added, s.write(ctx, func(tx *database.Tx) error { return s.insertSigner(ctx, tx, by, added) })
}

func (s *Service) insertSigner(ctx context.Context, tx *database.Tx, by Actor, added TrustedSigner) error {
	signers, err := readSigners(ctx, tx)
	if err != nil {
		return err
	}
	for _, other := range signers {
		switch sameName, sameKey := strings.EqualFold(other.Name, added.Name), other.Key == added.Key; {
		case sameName && sameKey:
			return nil
		case sameName:
			return errSignerExists(other.Name)
		case sameKey:
			return errKeyIsTrusted(other.Name)
		}
	}
	const insert = "INSERT INTO transport_signer (fingerprint, name, public_key, added_at, added_by)" +
		" VALUES (?, ?, ?, ?, ?)"
	err = tx.Run(ctx, insert, added.Fingerprint, added.Name, added.Key, added.AddedAt.UnixMilli(), added.AddedBy)
	if err != nil {
		return err
	}
	return s.record(ctx, tx, by.Caller, audit.SignerChanged, "added "+added.Words())
}

// RemoveSigner ends the trust in a key at once, also for the requests that are open.
func (s *Service) RemoveSigner(ctx context.Context, by Actor, name string) (removed TrustedSigner, err error) {
	if err := by.Require(auth.ToAdminister); err != nil {
		return removed, err
	}
	if name, err = oneLine("A signer's name", name, LongestName); err != nil {
		return removed, err
	}
	err = s.write(ctx, func(tx *database.Tx) error {
		signers, err := readSigners(ctx, tx)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(signers, func(other TrustedSigner) bool { return strings.EqualFold(other.Name, name) })
		if at < 0 {
			return errNoSigner(name)
		}
		removed = signers[at]
		if err := tx.Run(ctx, "DELETE FROM transport_signer WHERE fingerprint = ?", removed.Fingerprint); err != nil {
			return err
		}
		return s.record(ctx, tx, by.Caller, audit.SignerChanged, "removed "+removed.Words())
	})
	return removed, err
}

// Vetting is what an environment makes of a source at one moment.
type Vetting struct {
	Policy Policy
	// Signer is nil if nobody signed, and for an undo.
	Signer *signature.Signer
}

// Vet says who signed a bundle, and refuses one that the policy does not trust. An undo has no file, and needs none.
func (s *Service) Vet(ctx context.Context, file *bundle.File) (vetting Vetting, err error) {
	err = s.DB.Read(ctx, func(tx *database.Tx) (err error) {
		vetting, err = s.vet(ctx, tx, file)
		return err
	})
	return vetting, err
}

func (s *Service) vet(ctx context.Context, tx *database.Tx, file *bundle.File) (vetting Vetting, err error) {
	if file != nil {
		vetting.Signer = Identify(file.SignedBy, nil)
	}
	if exists, err := tx.HasChangeControl(ctx); err != nil || !exists {
		return vetting, err
	}
	if vetting.Policy, err = readPolicy(ctx, tx); err != nil || file == nil {
		return vetting, err
	}
	if vetting.Signer != nil {
		signers, err := readSigners(ctx, tx)
		if err != nil {
			return vetting, err
		}
		vetting.Signer = Identify(file.SignedBy, signers)
	}
	switch {
	case !vetting.Policy.RequireSignature:
		return vetting, nil
	case vetting.Signer == nil:
		return vetting, errUnsigned(s.Environment, file.Manifest.IsOfFolder())
	case vetting.Signer.Name == "":
		return vetting, errUnknownSigner(s.Environment, vetting.Signer.Fingerprint)
	}
	return vetting, nil
}

// Identify gives a key the name under which it is among some signers. It returns nil for no key.
func Identify(key *signature.PublicKey, signers []TrustedSigner) *signature.Signer {
	if key == nil {
		return nil
	}
	found := &signature.Signer{Fingerprint: key.Fingerprint()}
	for _, trusted := range signers {
		if trusted.Key == key.String() {
			found.Name = trusted.Name
		}
	}
	return found
}
