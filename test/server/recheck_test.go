//go:build unix

package server

import (
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"transport/internal/auth"
	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/fault"
	"transport/test/kit"
)

const (
	engineerDN = "uid=engineer,dc=plant"
	visitorDN  = "uid=visitor,dc=plant"
	endings    = `SELECT actor, detail FROM transport_audit WHERE event = 'sign_out'`
)

// awaitEnd waits until the one sign-in's end is stored, and returns its line of the audit trail.
func awaitEnd(s *kit.Server) string {
	s.T.Helper()
	kit.Eventually(s.T, "the end is audited", func() bool { return len(s.Rows(endings)) > 0 })
	s.Want(`SELECT id FROM transport_sign_in`)
	kit.Equal(s.T, "audited ends", len(s.Rows(endings)), 1)
	return s.Rows(endings)[0]
}

// relay stands before a directory, counts its connections, and can leave them unanswered.
type relay struct {
	connections atomic.Int64
	hanging     atomic.Bool
}

// relayTo returns a relay to a directory, and makes the settings lead through it.
func relayTo(t *testing.T, directory *auth.Directory) *relay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	kit.Check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	scheme, address, _ := strings.Cut(directory.URL, "://")
	directory.URL = scheme + "://" + listener.Addr().String()
	r := &relay{}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			r.connections.Add(1)
			go r.pass(client, address)
		}
	}()
	return r
}

// pass ignores errors, since each only means that one side has hung up.
func (r *relay) pass(client net.Conn, address string) {
	defer client.Close()
	if r.hanging.Load() {
		_, _ = io.Copy(io.Discard, client)
		return
	}
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(client, server) }()
	_, _ = io.Copy(server, client)
}

// signedInEngineer is an administrator who is signed in through a slapd.
type signedInEngineer struct {
	*kit.Server
	client    *kit.Client
	directory auth.Directory
	root      slapdRoot
	relay     *relay
}

func signInEngineer(t *testing.T, d string, slapdLines ...string) *signedInEngineer {
	t.Helper()
	e := &signedInEngineer{}
	e.directory, _ = startDirectory(t, "ldaps", slapdLines...)
	e.root = rootOf(t, e.directory)
	e.relay = relayTo(t, &e.directory)
	e.Server = kit.Plant(t, d).Serve(kit.Options{Directory: &e.directory})
	e.client = kit.NewClient(t, e.URL)
	e.client.SignIn("engineer", "directory password").Want(http.StatusOK, "Upload a bundle")
	return e
}

// onNewNode returns the engineer's browser on a node that has just started.
func (e *signedInEngineer) onNewNode() *kit.Client {
	c := *e.client
	c.URL = e.Serve(kit.Options{Directory: &e.directory}).URL
	return &c
}

// giveRole leaves the engineer in one role's group, or in none.
func (e *signedInEngineer) giveRole(role string) {
	for _, group := range []string{"admin", "viewer"} {
		member := visitorDN
		if group == role {
			member = engineerDN
		}
		e.root.set("cn="+group+"s,dc=plant", "member", member)
	}
}

func (e *signedInEngineer) awaitRoleChanges(count int) {
	kit.Eventually(e.T, "the role is stored and audited", func() bool {
		return len(e.Rows(`SELECT id FROM transport_audit WHERE detail LIKE 'the directory gave%'`)) == count
	})
}

func TestADirectoryRoleIsCheckedAgainOnEveryNode(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		e := signInEngineer(t, d)
		other := e.onNewNode()
		kit.Equal(t, "the role on another node", roleOf(other), "admin")

		e.giveRole("viewer")
		e.Clock.Pass(4 * time.Minute)
		kit.Equal(t, "the role before a check is due", roleOf(e.client), "admin")
		e.Clock.Pass(time.Minute)
		kit.Equal(t, "the lowered role", roleOf(e.client), "viewer")
		kit.Equal(t, "the lowered role on another node", roleOf(other), "viewer")
		e.awaitRoleChanges(1)

		e.giveRole("admin")
		kit.Equal(t, "the raised role right after a restart", roleOf(e.onNewNode()), "admin")
		e.awaitRoleChanges(2)
		e.Clock.Pass(5 * time.Minute)
		kit.Equal(t, "the raised role", roleOf(e.client), "admin")

		e.giveRole("")
		e.Clock.Pass(5 * time.Minute)
		nodes := []*kit.Client{e.client, other}
		for _, page := range atOnce(8, func(i int) kit.Answer { return nodes[i%2].Get("/history") }) {
			kit.Equal(t, "the page of a user in no group", page.Path, "/sign-in")
		}
		kit.Has(t, awaitEnd(e.Server), "engineer|", "in no group")
		e.giveRole("admin")
		e.Clock.Pass(5 * time.Minute)
		kit.Equal(t, "the role of a sign-in that has ended", roleOf(e.client), "")
	})
}

func TestAnOpenLDAPAccountThatIsClosedLosesItsSignIn(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ attribute, value, ended string }{
		{"pwdAccountLockedTime", "000001010000Z", "is disabled"},
		{"pwdEndTime", "20200101000000Z", "has expired"},
		{"shadowExpire", "1", "has expired"},
	} {
		t.Run(test.attribute, func(t *testing.T) {
			e := signInEngineer(t, kit.SQLite, "moduleload ppolicy", "overlay ppolicy", "")
			e.root.set(engineerDN, "objectClass", "account", "simpleSecurityObject", "shadowAccount")
			// Neither a lockout after wrong passwords nor an expiry of never closes the account.
			e.root.set(engineerDN, "pwdAccountLockedTime", time.Now().UTC().Format("20060102150405Z"))
			e.root.set(engineerDN, "shadowExpire", "-1")
			e.Clock.Pass(auth.RecheckAfter)
			kit.Equal(t, "the role of an open account", roleOf(e.client), "admin")

			e.root.set(engineerDN, "pwdAccountLockedTime")
			e.root.set(engineerDN, test.attribute, test.value)
			e.Clock.Pass(auth.RecheckAfter)
			kit.Equal(t, "the role of a closed account", roleOf(e.client), "")
			kit.Has(t, awaitEnd(e.Server), test.ended)
			e.client.SignIn("engineer", "directory password").Want(http.StatusUnauthorized)
		})
	}
}

func TestANewLocalAccountEndsTheSignInOfItsDirectoryNamesake(t *testing.T) {
	t.Parallel()
	e := signInEngineer(t, kit.SQLite)
	kit.Check(t, e.Gate.Add(t.Context(), e.Caller, "engineer", auth.Viewer, kit.Password))
	e.Clock.Pass(auth.RecheckAfter)
	kit.Equal(t, "the directory user's role", roleOf(e.client), "")
	kit.Has(t, awaitEnd(e.Server), "has the name of a local account")
}

func TestParallelRequestsShareOneCheck(t *testing.T) {
	t.Parallel()
	e := signInEngineer(t, kit.SQLite)
	e.giveRole("viewer")
	e.Clock.Pass(auth.RecheckAfter)
	before := e.relay.connections.Load()
	for _, page := range atOnce(20, func(int) kit.Answer { return e.client.Get("/accounts") }) {
		page.Want(http.StatusForbidden)
	}
	kit.Equal(t, "look-ups", e.relay.connections.Load()-before, 1)
}

func TestACheckDoesNotWaitForAnApply(t *testing.T) {
	// This test is not parallel, since it depends on short waits.
	e := signInEngineer(t, kit.SQLite)
	// A request that waited for the lock would take the database's whole minute.
	e.client.HTTP.Timeout = 20 * time.Second
	kit.Check(t, e.DB.Write(t.Context(), func(*database.Tx) error {
		for _, role := range []string{"admin", "viewer", ""} {
			e.giveRole(role)
			e.Clock.Pass(auth.RecheckAfter)
			kit.Equal(t, "the role while the database is locked", roleOf(e.client), role)
		}
		return nil
	}))
	kit.Has(t, awaitEnd(e.Server), "in no group")
}

func TestAnEndIsStoredAfterAnApplyThatOutlastsAWritersWait(t *testing.T) {
	// This test is not parallel, since it depends on short waits.
	e := signInEngineer(t, kit.SQLite)
	applying := e.DB
	options := database.Options{Access: dialect.ReadWrite, Wait: 50 * time.Millisecond}
	impatient, err := database.Open(t.Context(), e.DSN, options)
	kit.Check(t, err)
	t.Cleanup(func() { kit.Check(t, impatient.Close()) })
	e.DB = impatient
	c := e.onNewNode()
	e.giveRole("")
	kit.Check(t, applying.Write(t.Context(), func(*database.Tx) error {
		kit.Equal(t, "the role of a user in no group", roleOf(c), "")
		// These writes wait as long as the server's does, so that one has by then been refused too.
		for range 4 {
			kit.Fault(t, impatient.Run(t.Context(), "DELETE FROM transport_token"), fault.Busy)
		}
		return nil
	}))
	kit.Has(t, awaitEnd(e.Server), "in no group")
}

func TestAnOutageLeavesTheRoleThatWasLastConfirmed(t *testing.T) {
	// This test is not parallel, since it depends on short waits.
	e := signInEngineer(t, kit.SQLite)
	e.giveRole("viewer")
	kit.Equal(t, "the role that another node confirms", roleOf(e.onNewNode()), "viewer")
	e.awaitRoleChanges(1)

	const warning = "could not be checked again"
	e.directory.Timeout = 4 * time.Second
	e.relay.hanging.Store(true)
	e.Clock.Pass(auth.RecheckAfter)
	before := e.relay.connections.Load()
	for range 5 {
		kit.Equal(t, "the role during the outage", roleOf(e.client), "viewer")
	}
	kit.Equal(t, "look-ups", e.relay.connections.Load()-before, 1)
	kit.Equal(t, "warnings", e.Log.Count(warning), 1)

	e.Clock.Pass(time.Minute)
	for _, page := range atOnce(5, func(int) kit.Answer { return e.client.Get("/history") }) {
		page.Want(http.StatusOK, "Sign out")
	}
	kit.Equal(t, "the role while the next check hangs", roleOf(e.client), "viewer")
	kit.Equal(t, "warnings by the time that the pages were answered", e.Log.Count(warning), 1)
	kit.Eventually(t, "the next check fails", func() bool { return e.Log.Count(warning) == 2 })

	e.relay.hanging.Store(false)
	e.giveRole("")
	kit.Eventually(t, "the directory is heard again", func() bool {
		e.Clock.Pass(time.Second)
		return roleOf(e.client) == ""
	})
	kit.Has(t, awaitEnd(e.Server), "in no group")
}

func TestASignInOfTheLastReleaseIsCheckedByTheNameThatWasTyped(t *testing.T) {
	t.Parallel()
	e := signInEngineer(t, kit.SQLite)
	e.root.set(engineerDN, "description", "erin@plant.example")
	e.directory.UserFilter = "(description={user})"
	e.Exec(`UPDATE transport_sign_in SET account = 'erin@plant.example'`,
		`DELETE FROM transport_browser_session WHERE token_hash LIKE 'entry %'`)
	upgraded := e.onNewNode()
	kit.Lacks(t, upgraded.Get("/accounts").Want(http.StatusOK, "engineer").Body, "erin@")
	e.giveRole("viewer")
	e.Clock.Pass(auth.RecheckAfter)
	kit.Equal(t, "the lowered role", roleOf(upgraded), "viewer")
	e.awaitRoleChanges(1)
}
