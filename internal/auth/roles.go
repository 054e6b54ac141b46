package auth

import (
	"slices"

	"transport/internal/fault"
)

// Role is what an account may do.
type Role string

// The roles.
const (
	Viewer   Role = "viewer"
	Approver Role = "approver"
	Operator Role = "operator"
	Admin    Role = "admin"
	// OperatorAndApprover is only for a directory user, who may be in the groups of both.
	OperatorAndApprover Role = "operator and approver"
)

// Roles are those that a local account can be given.
var Roles = []Role{Viewer, Approver, Operator, Admin}

// Right is something that some roles may do.
type Right int

// The rights.
const (
	// ToRead is for configuration, history, drift and requests.
	ToRead Right = iota
	// ToApprove is for approving and rejecting.
	ToApprove
	// ToOperate is for exporting, requesting, rehearsing, importing and undoing.
	ToOperate
	// ToAdminister is for accounts, signers, the policy, the audit trail and emergencies.
	ToAdminister
)

var rightsOf = map[Role][]Right{
	Viewer:              {ToRead},
	Approver:            {ToRead, ToApprove},
	Operator:            {ToRead, ToOperate},
	OperatorAndApprover: {ToRead, ToApprove, ToOperate},
	Admin:               {ToRead, ToApprove, ToOperate, ToAdminister},
}

// Has reports whether the role has a right.
func (r Role) Has(right Right) bool { return slices.Contains(rightsOf[r], right) }

var rolesWith = map[Right]string{
	ToRead:       "a role",
	ToApprove:    "the admin role or the approver role",
	ToOperate:    "the admin role or the operator role",
	ToAdminister: "the admin role",
}

// Require refuses the named holder of the role what needs a right that it lacks.
func (r Role) Require(right Right, name string) error {
	if r.Has(right) {
		return nil
	}
	return fault.New(fault.Forbidden, "This needs %s, and “%s” is %s. Ask an administrator.",
		rolesWith[right], name, r.WithArticle())
}

// WithArticle returns the role as in "an admin".
func (r Role) WithArticle() string {
	if r == Viewer {
		return "a " + string(r)
	}
	return "an " + string(r)
}

func (r Role) check() error {
	if !slices.Contains(Roles, r) {
		return errUnknownRole(r)
	}
	return nil
}
