package history

import (
	"fmt"
	"strings"
	"time"

	"transport/internal/signature"
)

// Control is what change control knows of an import: why it was made, and on whose word.
type Control struct {
	Reason string `json:"reason,omitempty"`
	Ticket string `json:"ticket,omitempty"`
	// Emergency is set if an administrator passed over whatever approvals were missing.
	Emergency bool `json:"emergency,omitempty"`
	// These four are set if the import was made under a request.
	RequestID   int64      `json:"request_id,omitempty"`
	RequestedBy string     `json:"requested_by,omitempty"`
	RequestedAt time.Time  `json:"requested_at,omitzero"`
	Approvals   []Approval `json:"approvals,omitempty"`
	// Signer is nil if nobody signed the bundle, and for an undo.
	Signer *signature.Signer `json:"signer,omitempty"`
}

// Approval is one account's word that a request may be applied.
type Approval struct {
	By      string    `json:"by"`
	Time    time.Time `json:"time"`
	Comment string    `json:"comment,omitempty"`
}

// Approvers names those who approved.
func Approvers(approvals []Approval) string {
	names := make([]string, len(approvals))
	for i, approval := range approvals {
		names[i] = approval.By
	}
	return strings.Join(names, ", ")
}

// Quoted sets typed text off within a line. It cannot end its own quotation, and so pass for an approval.
func Quoted(text string) string { return "“" + strings.ReplaceAll(text, "”", `"`) + "”" }

// EmergencyWord marks an emergency wherever its import shows.
const EmergencyWord = "emergency"

// Remarks returns all but the emergency, as a list and the audit trail say it.
func (c Control) Remarks() []string {
	var remarks []string
	if c.RequestID != 0 {
		remarks = append(remarks, fmt.Sprintf("request %d by %s", c.RequestID, c.RequestedBy))
	}
	if len(c.Approvals) > 0 {
		remarks = append(remarks, "approved by "+Approvers(c.Approvals))
	}
	if c.Signer != nil {
		remarks = append(remarks, "signed by "+c.Signer.Brief())
	}
	if c.Ticket != "" {
		remarks = append(remarks, "ticket "+Quoted(c.Ticket))
	}
	if c.Reason != "" {
		remarks = append(remarks, "reason "+Quoted(c.Reason))
	}
	return remarks
}

// AuditSuffix ends the detail of an audit event. It is empty if there is nothing to say.
func (c Control) AuditSuffix() string {
	var suffix strings.Builder
	if c.Emergency {
		suffix.WriteString("; " + EmergencyWord)
	}
	if c.Signer != nil {
		suffix.WriteString("; key " + c.Signer.Fingerprint)
	}
	for _, remark := range c.Remarks() {
		suffix.WriteString("; " + remark)
	}
	return suffix.String()
}
