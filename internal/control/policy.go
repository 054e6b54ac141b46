package control

import (
	"context"
	"fmt"
	"strings"

	"transport/internal/audit"
	"transport/internal/auth"
	"transport/internal/database"
	"transport/internal/entity"
)

// Policy is what an environment requires of a change. The zero value requires nothing.
type Policy struct {
	// Approvals is how many accounts, beside the one that asks, must approve.
	Approvals        int  `json:"approvals"`
	RequireReason    bool `json:"require_reason" db:"require_reason"`
	RequireSignature bool `json:"require_signature" db:"require_signature"`
}

// MostApprovals keeps a slip of the finger from stopping every import.
const MostApprovals = 10

// IsOn reports whether the policy requires anything.
func (p Policy) IsOn() bool { return p != Policy{} }

// Words lists what the policy requires, as in "1 approval and a reason".
func (p Policy) Words() string {
	var needs []string
	if p.Approvals > 0 {
		needs = append(needs, countApprovals(p.Approvals))
	}
	if p.RequireReason {
		needs = append(needs, "a reason")
	}
	if p.RequireSignature {
		needs = append(needs, "a trusted signature")
	}
	switch len(needs) {
	case 0:
		return "nothing"
	case 1:
		return needs[0]
	}
	return strings.Join(needs[:len(needs)-1], ", ") + " and " + needs[len(needs)-1]
}

func countApprovals(n int) string { return entity.Count(n, "approval", "approvals") }

// PolicyChange has the settings that are to change. The others are nil.
type PolicyChange struct {
	Approvals        *int  `json:"approvals,omitempty"`
	RequireReason    *bool `json:"require_reason,omitempty"`
	RequireSignature *bool `json:"require_signature,omitempty"`
}

func (c PolicyChange) appliedTo(p Policy) Policy {
	if c.Approvals != nil {
		p.Approvals = *c.Approvals
	}
	if c.RequireReason != nil {
		p.RequireReason = *c.RequireReason
	}
	if c.RequireSignature != nil {
		p.RequireSignature = *c.RequireSignature
	}
	return p
}

func readPolicy(ctx context.Context, q database.Querier) (Policy, error) {
	const query = "SELECT approvals, require_reason, require_signature FROM transport_policy WHERE id = 1"
	policy, _, err := database.One[Policy](ctx, q, query)
	return policy, err
}

// Policy returns the one that holds now.
func (s *Service) Policy(ctx context.Context) (policy Policy, err error) {
	err = s.read(ctx, func(tx *database.Tx) (err error) {
		policy, err = readPolicy(ctx, tx)
		return err
	})
	return policy, err
}

// SetPolicy changes the policy, and returns the new one. It holds for the requests that are open too.
func (s *Service) SetPolicy(ctx context.Context, by Actor, change PolicyChange) (policy Policy, err error) {
	if err := by.Require(auth.ToAdminister); err != nil {
		return policy, err
	}
	if n := change.Approvals; n != nil && (*n < 0 || *n > MostApprovals) {
		return policy, ErrBadApprovals()
	}
	err = s.write(ctx, func(tx *database.Tx) error {
		old, err := readPolicy(ctx, tx)
		if policy = change.appliedTo(old); err != nil || policy == old {
			return err
		}
		if err := storePolicy(ctx, tx, policy); err != nil {
			return err
		}
		detail := fmt.Sprintf("an import now needs %s; it needed %s", policy.Words(), old.Words())
		return s.record(ctx, tx, by.Caller, audit.PolicyChanged, detail)
	})
	return policy, err
}

// storePolicy leaves no row for a policy that requires nothing, so that it is as if none had ever been set.
func storePolicy(ctx context.Context, tx *database.Tx, policy Policy) error {
	if err := tx.Run(ctx, "DELETE FROM transport_policy"); err != nil || !policy.IsOn() {
		return err
	}
	const insert = "INSERT INTO transport_policy (id, approvals, require_reason, require_signature) VALUES (1, ?, ?, ?)"
	return tx.Run(ctx, insert, policy.Approvals, oneIf(policy.RequireReason), oneIf(policy.RequireSignature))
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// Cautions returns what may keep every import from meeting the policy that holds, or let one pass it by.
func (s *Service) Cautions(ctx context.Context, policy Policy) (cautions []string, err error) {
	err = s.DB.Read(ctx, func(tx *database.Tx) error {
		if cautions, err = cautionsOnNeeds(ctx, tx, policy); err != nil {
			return err
		}
		tables, err := tx.Inspect(ctx)
		if err != nil {
			return err
		}
		cautions = append(cautions, database.CautionsOnOtherSchemas(tables)...)
		return nil
	})
	return cautions, err
}

// cautionsOnNeeds can count only local accounts.
func cautionsOnNeeds(ctx context.Context, tx *database.Tx, policy Policy) (cautions []string, err error) {
	if !policy.IsOn() {
		return nil, nil
	}
	signers, err := readSigners(ctx, tx)
	if err != nil {
		return nil, err
	}
	if policy.RequireSignature && len(signers) == 0 {
		cautions = append(cautions, noSignerYet)
	}
	roles, err := database.All[auth.Role](ctx, tx, "SELECT role FROM transport_account")
	if approvers := approversBesideRequester(roles); approvers < policy.Approvals {
		cautions = append(cautions, tooFewApprovers(approvers, policy.Approvals))
	}
	return cautions, err
}

// approversBesideRequester counts the accounts that could approve a request which one of them has made.
func approversBesideRequester(roles []auth.Role) int {
	approvers, onlyOperators := 0, 0
	for _, role := range roles {
		if role.Has(auth.ToApprove) {
			approvers++
		} else if role.Has(auth.ToOperate) {
			onlyOperators++
		}
	}
	if onlyOperators == 0 {
		return max(approvers-1, 0)
	}
	return approvers
}
