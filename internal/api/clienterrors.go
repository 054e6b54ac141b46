package api

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"

	"transport/internal/fault"
)

// refusal is a server's fault, with the plan that came with it.
type refusal struct{ Problem }

func (r refusal) Error() string { return r.Detail }
func (r refusal) Unwrap() error { return r.Fault() }

func errBadAddress() error {
	return fault.New(fault.Usage, "The server's address cannot be read. "+
		"Write it like https://transport.example, without a name or password.")
}

func errNoToken() error {
	return fault.New(fault.Unauthenticated, "The server needs an API token, alone on its line. "+
		"Give it with --token-file or TRANSPORT_TOKEN; `transport token create` makes one.")
}

// errNotTransport explains an answer that is a proxy's, or another program's.
func (c *Client) errNotTransport(status int) error {
	switch status {
	case http.StatusRequestEntityTooLarge:
		return fault.New(fault.TooLarge, "A proxy before %s refused the bundle as too large. "+
			"Raise the proxy's limit on uploads.", c.address)
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return fault.New(fault.DatabaseUnavailable, "A proxy before %s answered %d, so no node replied. "+
			"Check the nodes, and history if this was an import, then try again.", c.address, status)
	}
	return fault.New(fault.Usage, "%s answered %d, and not as Transport does. "+
		"Check the address, and whether it needs https.", c.address, status)
}

// errNoAnswer explains a request that got no answer, or only part of one.
func (c *Client) errNoAnswer(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](cause); untrusted {
		return fault.New(fault.Usage, "The certificate of %s is not trusted (%v). "+
			"Give your authority's certificate with --ca-cert.", c.address, cause)
	}
	return fault.New(fault.DatabaseUnavailable, "No whole answer came from %s (%v). "+
		"Check the address and the server, and history if this was an import, then try again.", c.address, cause)
}
