package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"transport/internal/audit"
	"transport/internal/control"
	"transport/internal/database"
)

// exchange sends a message as JSON, or no body if it is nil, and returns the message that answers it.
func exchange[T any](ctx context.Context, c *Client, method, path string, message any) (answer T, err error) {
	var body []byte
	if message != nil {
		if body, err = json.Marshal(message); err != nil {
			return answer, err
		}
	}
	answered, err := call[T](ctx, c, method, path, "application/json", body)
	if err != nil {
		return answer, err
	}
	return *answered, nil
}

// Requests implements [ChangeControl].
func (c *Client) Requests(ctx context.Context, search database.Search) (Requests, error) {
	return exchange[Requests](ctx, c, http.MethodGet, "/requests?"+queryOf(search), nil)
}

// Request implements [ChangeControl].
func (c *Client) Request(ctx context.Context, id int64, detail Detail) (*Request, error) {
	return call[Request](ctx, c, http.MethodGet, fmt.Sprintf("/requests/%d?detail=%s", id, detail), "", nil)
}

// Answer implements [ChangeControl].
func (c *Client) Answer(ctx context.Context, id int64, answer control.Answer, comment string) (control.Request, error) {
	path := fmt.Sprintf("/requests/%d/%s", id, answer)
	return exchange[control.Request](ctx, c, http.MethodPost, path, Comment{Comment: comment})
}

// AskAgain implements [ChangeControl].
func (c *Client) AskAgain(ctx context.Context, id int64) (control.Request, error) {
	return exchange[control.Request](ctx, c, http.MethodPost, fmt.Sprintf("/requests/%d/again", id), nil)
}

// Policy implements [ChangeControl].
func (c *Client) Policy(ctx context.Context) (Policy, error) {
	return exchange[Policy](ctx, c, http.MethodGet, "/policy", nil)
}

// SetPolicy implements [ChangeControl].
func (c *Client) SetPolicy(ctx context.Context, change control.PolicyChange) (Policy, error) {
	return exchange[Policy](ctx, c, http.MethodPost, "/policy", change)
}

// Signers implements [ChangeControl].
func (c *Client) Signers(ctx context.Context) (Signers, error) {
	return exchange[Signers](ctx, c, http.MethodGet, "/signers", nil)
}

// AddSigner implements [ChangeControl].
func (c *Client) AddSigner(ctx context.Context, signer NewSigner) (control.TrustedSigner, error) {
	return exchange[control.TrustedSigner](ctx, c, http.MethodPost, "/signers", signer)
}

// RemoveSigner implements [ChangeControl].
func (c *Client) RemoveSigner(ctx context.Context, name string) (control.TrustedSigner, error) {
	path := "/signers?" + url.Values{"name": {name}}.Encode()
	return exchange[control.TrustedSigner](ctx, c, http.MethodDelete, path, nil)
}

// VerifyAudit implements [ChangeControl].
func (c *Client) VerifyAudit(ctx context.Context, head string) (audit.Verdict, error) {
	path := "/audit/verify"
	if head != "" {
		path += "?" + url.Values{"head": {head}}.Encode()
	}
	return exchange[audit.Verdict](ctx, c, http.MethodGet, path, nil)
}
