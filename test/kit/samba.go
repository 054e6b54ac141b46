package kit

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"unicode/utf16"

	"github.com/go-ldap/ldap/v3"

	"transport/internal/auth"
)

// The tests' domain is plant.example, or PLANT.
const (
	DomainDN = "DC=plant,DC=example"
	// DomainPassword is that of every user of the domain.
	DomainPassword = "Directory passw0rd"
)

// DomainController is Samba's Active Directory, with a domain that is one test's own.
type DomainController struct {
	*Process
	T testing.TB
	// Host is the loopback address that it alone listens on, since its ports are fixed.
	Host string
	// Authority signed its certificate.
	Authority Certificate
	// Admin is a connection that may change everything.
	Admin *ldap.Conn
}

// A controller keeps all its files in one folder, and serves nothing but LDAP.
const sambaConfig = `[global]
server role = active directory domain controller
realm = PLANT.EXAMPLE
workgroup = PLANT
netbios name = DC1
server services = ldap
interfaces = %[1]s/8
bind interfaces only = yes
private dir = %[2]s/private
state directory = %[2]s/state
cache directory = %[2]s/cache
binddns dir = %[2]s/bind-dns
lock directory = %[2]s
pid directory = %[2]s
ncalrpc dir = %[2]s/ncalrpc
log file = %[2]s/log
tls certfile = %[3]s
tls keyfile = %[4]s
tls cafile =
`

// StartDomainController starts a controller whose domain has the service account "transport",
// and the empty groups "Admins" and "Viewers".
func StartDomainController(t testing.TB) *DomainController {
	t.Helper()
	samba := Program(t, "samba")
	if os.Geteuid() != 0 {
		Missing(t, "root, since Samba listens on ports 389 and 636")
	}
	template := provisionedDomain(t)
	// The folder holds sockets, whose paths must be shorter than a test's own folder allows.
	dir, err := os.MkdirTemp("", "transport-dc-")
	Check(t, err)
	t.Cleanup(func() { Check(t, os.RemoveAll(dir)) })
	runToEnd(t, "cp", "-a", template+"/.", dir)

	dc := &DomainController{T: t, Host: freeLoopbackHost(t), Authority: NewCertificate(t)}
	config := fmt.Sprintf(sambaConfig, dc.Host, dir, dc.issueCertificate(), dc.Authority.KeyFile)
	dc.Process = Start(t, dc.Host+":636", samba,
		"--interactive", "--model=single", "--configfile="+Write(t, "smb.conf", config))

	trust := &tls.Config{RootCAs: dc.Authority.Roots, MinVersion: tls.VersionTLS12}
	dc.Admin, err = ldap.DialURL("ldaps://"+dc.Host, ldap.DialWithTLSConfig(trust))
	Check(t, err)
	t.Cleanup(func() { _ = dc.Admin.Close() })
	Check(t, dc.Admin.Bind("Administrator@plant.example", DomainPassword))
	dc.AddUser("CN=transport,CN=Users,"+DomainDN, "transport")
	dc.AddGroup("Admins")
	dc.AddGroup("Viewers")
	return dc
}

// domainTemplate is the folder of a domain that a package's tests copy, since to provision one takes seconds.
// The lock of shared guards it.
var domainTemplate string

func provisionedDomain(t testing.TB) string {
	t.Helper()
	tool := Program(t, "samba-tool")
	if _, err := os.Stat("/usr/share/samba/setup/ad-schema"); err != nil {
		Missing(t, "the packages samba-ad-dc and samba-ad-provision")
	}
	shared.Lock()
	defer shared.Unlock()
	if domainTemplate != "" {
		return domainTemplate
	}
	dir, err := os.MkdirTemp("", "transport-domain-")
	Check(t, err)
	shared.cleanup = append(shared.cleanup, func() { _ = os.RemoveAll(dir) })
	runToEnd(t, tool, "domain", "provision", "--targetdir="+dir,
		// An empty file keeps the machine's own configuration out.
		"--configfile="+Write(t, "empty.conf", ""),
		"--server-role=dc", "--realm=PLANT.EXAMPLE", "--domain=PLANT", "--host-name=dc1", "--host-ip=127.0.0.1",
		"--dns-backend=NONE", "--adminpass="+DomainPassword,
		"--option=interfaces=lo", "--option=bind interfaces only=yes", "--option=log file="+filepath.Join(dir, "log"),
		// Root in a container may not set the extended attributes in which Samba would keep its files' rights.
		"--option=vfs objects=dfs_samba4 acl_xattr xattr_tdb",
	)
	domainTemplate = dir
	return dir
}

func runToEnd(t testing.TB, program string, args ...string) {
	t.Helper()
	if output, err := exec.CommandContext(context.Background(), program, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

// freeLoopbackHost picks one of millions of addresses, so that tests which run at once do not meet.
func freeLoopbackHost(t testing.TB) string {
	t.Helper()
	var random [3]byte
	_, _ = rand.Read(random[:]) // It never fails.
	host := net.IPv4(127, 1+random[0]%254, random[1], 1+random[2]%254).String()
	for _, port := range []string{"389", "636", "3268", "3269"} {
		listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
		if err != nil {
			Missing(t, fmt.Sprintf("a loopback address with Samba's ports free (%v)", err))
		}
		Check(t, listener.Close())
	}
	return host
}

// issueCertificate writes a certificate for the controller's address, with the authority's own key.
func (dc *DomainController) issueCertificate() string {
	dc.T.Helper()
	authority, err := tls.LoadX509KeyPair(dc.Authority.File, dc.Authority.KeyFile)
	Check(dc.T, err)
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "dc1.plant.example"},
		IPAddresses: []net.IP{net.ParseIP(dc.Host)},
		NotBefore:   authority.Leaf.NotBefore,
		NotAfter:    authority.Leaf.NotAfter,
	}
	issued, err := x509.CreateCertificate(
		rand.Reader, template, authority.Leaf, authority.Leaf.PublicKey, authority.PrivateKey)
	Check(dc.T, err)
	return Write(dc.T, "dc.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issued}))
}

// Directory returns settings that are right for the controller.
func (dc *DomainController) Directory() auth.Directory {
	return auth.Directory{
		URL:          "ldaps://" + dc.Host,
		Roots:        dc.Authority.Roots,
		BindDN:       "CN=transport,CN=Users," + DomainDN,
		BindPassword: DomainPassword,
		BaseDN:       DomainDN,
		UserFilter:   auth.DefaultUserFilter,
		GroupFilter:  auth.DefaultGroupFilter,
		AdminGroups:  []string{GroupDN("Admins")},
		ViewerGroups: []string{GroupDN("Viewers")},
	}
}

// GroupDN returns the DN of a group that [DomainController.AddGroup] adds, or of one such as "Domain Users".
func GroupDN(name string) string { return "CN=" + ldap.EscapeDN(name) + ",CN=Users," + DomainDN }

// Add adds an entry with pairs of attributes and values, and returns its DN.
func (dc *DomainController) Add(dn, class string, pairs ...string) string {
	dc.T.Helper()
	request := ldap.NewAddRequest(dn, nil)
	request.Attribute("objectClass", []string{class})
	for i := 0; i < len(pairs); i += 2 {
		request.Attribute(pairs[i], []string{pairs[i+1]})
	}
	Check(dc.T, dc.Admin.Add(request))
	return dn
}

// AddUser adds an enabled user with a sAMAccountName and more pairs, and returns their DN.
func (dc *DomainController) AddUser(dn, account string, pairs ...string) string {
	dc.T.Helper()
	// Active Directory takes a password in quotes and in UTF-16.
	var password []byte
	for _, unit := range utf16.Encode([]rune(`"` + DomainPassword + `"`)) {
		password = binary.LittleEndian.AppendUint16(password, unit)
	}
	const normalAccount = "512"
	own := []string{"sAMAccountName", account, "unicodePwd", string(password), "userAccountControl", normalAccount}
	return dc.Add(dn, "user", append(own, pairs...)...)
}

// AddGroup adds a security group with members, and returns its DN.
func (dc *DomainController) AddGroup(name string, members ...string) string {
	dc.T.Helper()
	group := dc.Add(GroupDN(name), "group")
	if len(members) > 0 {
		dc.Set(group, "member", members...)
	}
	return group
}

// Set replaces the values of an entry's attribute.
func (dc *DomainController) Set(dn, attribute string, values ...string) {
	dc.T.Helper()
	request := ldap.NewModifyRequest(dn, nil)
	request.Replace(attribute, values)
	Check(dc.T, dc.Admin.Modify(request))
}

// SetPrimaryGroup moves a user's primary group to one that lists them, which then no longer does.
func (dc *DomainController) SetPrimaryGroup(user, group string) {
	dc.T.Helper()
	const token = "primaryGroupToken"
	found, err := dc.Admin.Search(&ldap.SearchRequest{
		BaseDN: group, Scope: ldap.ScopeBaseObject, Filter: "(objectClass=group)", Attributes: []string{token},
	})
	Check(dc.T, err)
	dc.Set(user, "primaryGroupID", found.Entries[0].GetAttributeValue(token))
}
