package kit

import (
	"context"

	"transport/internal/api"
	"transport/internal/audit"
	"transport/internal/auth"
	"transport/internal/control"
	"transport/internal/importer"
	"transport/internal/signature"
)

// Reason is what the tests' requests give.
const Reason = "New pumps for the north works"

// As returns the environment as an account reaches it through a server, past the unlock guards.
func (e *Env) As(name string, role auth.Role) *Env {
	user := *e
	user.Caller, user.Role = audit.Caller{Actor: name, Address: "192.0.2.1"}, role
	user.Configure(func(*importer.Config) {})
	return &user
}

// Require sets the whole policy.
func (e *Env) Require(policy control.Policy) {
	e.T.Helper()
	_, err := e.SetPolicy(context.Background(), control.PolicyChange{
		Approvals:        &policy.Approvals,
		RequireReason:    &policy.RequireReason,
		RequireSignature: &policy.RequireSignature,
	})
	Check(e.T, err)
}

// Sign makes the environment sign its exports with a new key, which the targets trust under a name.
func (e *Env) Sign(name string, targets ...*Env) {
	e.T.Helper()
	key, err := signature.NewPrivateKey()
	Check(e.T, err)
	e.Exporter.SignKey = key
	for _, target := range targets {
		_, err := target.AddSigner(context.Background(), api.NewSigner{Name: name, Key: key.Public().String()})
		Check(e.T, err)
	}
}

// AskingJob returns a job that asks for approval. That of an undo has nil for its bundle.
func (e *Env) AskingJob(data []byte, choices string) api.Job {
	e.T.Helper()
	job := e.Job(data, choices, false)
	job.AskApproval, job.Reason = true, Reason
	return job
}

// Ask requires that a request is made for a bundle, and returns its number.
func (e *Env) Ask(data []byte, choices string) int64 {
	e.T.Helper()
	p, err := e.Run(context.Background(), e.AskingJob(data, choices))
	e.applied(p, err)
	return p.RequestID
}

// Approve requires that an approval is taken.
func (e *Env) Approve(id int64) {
	e.T.Helper()
	_, err := e.Answer(context.Background(), id, control.Approve, "")
	Check(e.T, err)
}

// RequestJob returns a job that applies a request.
func (e *Env) RequestJob(id int64, choices string) api.Job {
	e.T.Helper()
	job := e.Job(nil, choices, true)
	job.RequestID = id
	return job
}

// TryRequest applies a request, and leaves it to the caller to judge the outcome.
func (e *Env) TryRequest(id int64, choices string) (*api.Plan, error) {
	e.T.Helper()
	return e.Run(context.Background(), e.RequestJob(id, choices))
}

// Requested returns a request with all its rows.
func (e *Env) Requested(id int64) *api.Request {
	e.T.Helper()
	request, err := e.Request(context.Background(), id, api.AllRows)
	Check(e.T, err)
	return request
}

// Verdict checks the audit trail.
func (e *Env) Verdict(head string) audit.Verdict {
	e.T.Helper()
	verdict, err := audit.Verify(context.Background(), e.DB, head)
	Check(e.T, err)
	return verdict
}

// WantIntact requires an audit trail without a sign of tampering.
func (e *Env) WantIntact() {
	e.T.Helper()
	if verdict := e.Verdict(""); !verdict.Intact || verdict.Unsealed {
		e.T.Fatalf("the audit trail is not intact: %+v", verdict)
	}
}
