package auth

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/go-ldap/ldap/v3"
)

const defaultDirectoryTimeout = 10 * time.Second

// outage says why a directory cannot tell whether a password is right. It follows "The directory".
type outage string

const (
	unreachable       outage = "cannot be reached"
	tooSlow           outage = "did not answer in time"
	tooBusy           outage = "is busy or shutting down"
	notSecure         outage = "cannot be reached securely, since the TLS connection failed"
	serviceRefused    outage = "refused Transport's service account"
	searchRefused     outage = "refused Transport's search for users or groups"
	passwordUnchecked outage = "failed to check the password"
)

// outageError is the cause of an outage's fault. It lets [Directory.Verify] tell the kinds apart.
type outageError struct {
	error
	kind outage
}

func (e outageError) Unwrap() error { return e.error }

// outageOf returns the kind of outage that err is, or "" if it is none.
func outageOf(err error) outage {
	cause, _ := errors.AsType[outageError](err)
	return cause.kind
}

// directoryConn is an encrypted connection that is ready to search. Each of its errors is an outage.
type directoryConn struct {
	*ldap.Conn
	timeout time.Duration
}

// step runs one exchange with the directory, and words its failure. Refusal is the outage where
// the directory answers, and says no.
func (c *directoryConn) step(refusal outage, exchange func() error) error {
	start := time.Now()
	err := exchange()
	switch {
	case err == nil:
		return nil
	// The library reports a timeout as it does any other failure of the network.
	case time.Since(start) >= c.timeout || ldap.IsErrorWithCode(err, ldap.LDAPResultTimeLimitExceeded):
		return errDirectoryOutage(tooSlow, err)
	case ldap.IsErrorAnyOf(err, ldap.LDAPResultBusy, ldap.LDAPResultUnavailable):
		return errDirectoryOutage(tooBusy, err)
	case refusal != notSecure && (ldap.IsErrorWithCode(err, ldap.ErrorNetwork) || c.Conn != nil && c.IsClosing()):
		return errDirectoryOutage(unreachable, err)
	default:
		return errDirectoryOutage(refusal, err)
	}
}

func (d *Directory) connect(ctx context.Context) (*directoryConn, error) {
	address, err := url.Parse(d.URL)
	if err != nil {
		return nil, err
	}
	c := &directoryConn{timeout: cmp.Or(d.Timeout, defaultDirectoryTimeout)}
	var socket net.Conn
	err = c.step(unreachable, func() (err error) {
		dialer := net.Dialer{Timeout: c.timeout}
		socket, err = dialer.DialContext(ctx, "tcp", hostAndPort(address))
		return err
	})
	if err != nil {
		return nil, err
	}
	config := &tls.Config{ServerName: address.Hostname(), RootCAs: d.Roots, MinVersion: tls.VersionTLS12}
	err = c.step(notSecure, func() error { return c.secure(ctx, socket, address.Scheme, config) })
	if err == nil && d.BindDN != "" {
		err = c.step(serviceRefused, func() error { return c.Bind(d.BindDN, d.BindPassword) })
	}
	if err != nil {
		// The earlier error is the one to report.
		if c.Conn != nil {
			_ = c.Close()
		}
		_ = socket.Close()
		return nil, err
	}
	return c, nil
}

func hostAndPort(address *url.URL) string {
	port := ldap.DefaultLdapPort
	if address.Scheme == "ldaps" {
		port = ldap.DefaultLdapsPort
	}
	return net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), port))
}

// secure starts LDAP over TLS on a socket.
func (c *directoryConn) secure(ctx context.Context, socket net.Conn, scheme string, config *tls.Config) error {
	// The library's own timeout does not cover a handshake.
	if err := socket.SetDeadline(time.Now().Add(c.timeout)); err != nil {
		return err
	}
	startsSecure := scheme == "ldaps"
	if startsSecure {
		secured := tls.Client(socket, config)
		if err := secured.HandshakeContext(ctx); err != nil {
			return err
		}
		socket = secured
	}
	c.Conn = ldap.NewConn(socket, startsSecure)
	c.SetTimeout(c.timeout)
	c.Start()
	if !startsSecure {
		if err := c.StartTLS(config); err != nil {
			return err
		}
	}
	return socket.SetDeadline(time.Time{})
}

// noAttributes is LDAP's way to ask for entries with nothing but their DNs.
const noAttributes = "1.1"

// anyEntry is the filter that every entry matches.
const anyEntry = "(objectClass=*)"

// search follows none of the referrals that come with its entries, since they lead to other servers.
func (c *directoryConn) search(
	base string, scope int, filter string, attributes ...string,
) (found []*ldap.Entry, err error) {
	if len(attributes) == 0 {
		attributes = []string{noAttributes}
	}
	err = c.step(searchRefused, func() error {
		result, err := c.Search(&ldap.SearchRequest{
			BaseDN:       base,
			Scope:        scope,
			DerefAliases: ldap.NeverDerefAliases,
			TimeLimit:    int(c.timeout.Seconds()),
			Filter:       filter,
			Attributes:   attributes,
		})
		if err != nil {
			return fmt.Errorf("searching %s: %w", base, err)
		}
		found = result.Entries
		return nil
	})
	return found, err
}

// read returns the entry that has a DN, or nil if a filter does not match it.
func (c *directoryConn) read(dn, filter string, attributes ...string) (*ldap.Entry, error) {
	found, err := c.search(dn, ldap.ScopeBaseObject, filter, attributes...)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// isBadBase reports whether a search failed for the DN that it started from: this server has no such
// entry, or does not show it. To ask again would not help.
func isBadBase(err error) bool {
	return isNoSuchEntry(err) || ldap.IsErrorAnyOf(err,
		ldap.LDAPResultReferral,
		ldap.LDAPResultInvalidDNSyntax,
		ldap.LDAPResultNamingViolation,
		ldap.LDAPResultInsufficientAccessRights,
	)
}

func isNoSuchEntry(err error) bool {
	// Microsoft's servers give this code, in an operations error, for a DN that ends in no domain.
	const missingSuperiorReference = "000020D6"
	if ldap.IsErrorWithCode(err, ldap.LDAPResultOperationsError) {
		return strings.Contains(causeOf(err).Error(), missingSuperiorReference)
	}
	return ldap.IsErrorWithCode(err, ldap.LDAPResultNoSuchObject)
}

// accepts reports whether a password is that of an entry. The connection is of no further use.
func (c *directoryConn) accepts(dn, password string) (accepted bool, err error) {
	if password == "" {
		// A directory would take this for an anonymous bind, and accept it.
		return false, nil
	}
	err = c.step(passwordUnchecked, func() error {
		err := c.Bind(dn, password)
		accepted = err == nil
		if isBindRefusal(err) {
			return nil
		}
		return err
	})
	return accepted, err
}

// isBindRefusal tells a directory that turned a user down from one that failed.
func isBindRefusal(err error) bool {
	return ldap.IsErrorAnyOf(err,
		ldap.LDAPResultInvalidCredentials,
		ldap.LDAPResultInappropriateAuthentication,
		ldap.LDAPResultUnwillingToPerform,
		ldap.LDAPResultConstraintViolation,
	)
}
