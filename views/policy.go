package views

import (
	"transport/internal/api"
	"transport/internal/control"
)

// Policy is the page of the policy and the signers.
type Policy struct {
	Message Message
	Policy  api.Policy
	Signers []control.TrustedSigner
	// OwnKey is the public key with which this server signs its exports. It is empty if it signs none.
	OwnKey string
	// TypedName and TypedKey are what a refused form for a signer held.
	TypedName, TypedKey string
}

// The forms of that page.
const (
	PolicyForm       FormKind = "policy"
	AddSignerForm    FormKind = "signer-added"
	RemoveSignerForm FormKind = "signer-removed"
)
