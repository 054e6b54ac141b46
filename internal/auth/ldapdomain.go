package auth

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/go-ldap/ldap/v3"
)

// forest is what Active Directory says of itself. Any other directory has a nil forest.
type forest struct {
	// domainDN is the domain that this server holds, and configurationDN is where all domains are listed.
	domainDN, configurationDN string
}

func readForest(conn *directoryConn) (*forest, error) {
	const activeDirectoryCapability = "1.2.840.113556.1.4.800"
	root, err := conn.read("", anyEntry, "supportedCapabilities", "defaultNamingContext", "configurationNamingContext")
	// Active Directory shows its root to everyone, so a server that hides it is of another kind.
	if outageOf(err) == searchRefused {
		return nil, nil
	}
	if root == nil {
		return nil, err
	}
	if !slices.Contains(root.GetEqualFoldAttributeValues("supportedCapabilities"), activeDirectoryCapability) {
		return nil, nil
	}
	return &forest{
		domainDN:        root.GetEqualFoldAttributeValue("defaultNamingContext"),
		configurationDN: root.GetEqualFoldAttributeValue("configurationNamingContext"),
	}, nil
}

// domain has a domain's two names, both normalised.
type domain struct{ dns, netBIOS string }

func (f *forest) partitionsDN() string { return "CN=Partitions," + f.configurationDN }

// domains returns no domain if the service account may not read their list.
func (f *forest) domains(conn *directoryConn) ([]domain, error) {
	found, err := conn.search(f.partitionsDN(), ldap.ScopeSingleLevel, "(nETBIOSName=*)", "dnsRoot", "nETBIOSName")
	if isBadBase(err) {
		return nil, nil
	}
	domains := make([]domain, len(found))
	for i, entry := range found {
		domains[i] = domain{
			dns:     NormalizeName(entry.GetEqualFoldAttributeValue("dnsRoot")),
			netBIOS: NormalizeName(entry.GetEqualFoldAttributeValue("nETBIOSName")),
		}
	}
	return domains, err
}

// qualifiedName is a sAMAccountName with the DNS name of its domain.
type qualifiedName struct{ account, domain string }

// qualify reads NETBIOS\account, dns.domain\account and account@dns.domain. It returns the zero value
// for any other spelling, and for a domain that is not of this forest.
func (f *forest) qualify(conn *directoryConn, spelling string) (qualifiedName, error) {
	prefix, account, hasPrefix := strings.Cut(spelling, `\`)
	name := qualifiedName{account: account, domain: prefix}
	if at := strings.LastIndex(spelling, "@"); !hasPrefix && at >= 0 {
		name = qualifiedName{account: spelling[:at], domain: spelling[at+1:]}
	}
	if name.account == "" || name.domain == "" {
		return qualifiedName{}, nil
	}
	if name.domain == dnsDomainOf(f.domainDN) {
		return name, nil
	}
	domains, err := f.domains(conn)
	for _, d := range domains {
		if name.domain == d.dns || hasPrefix && name.domain == d.netBIOS {
			return qualifiedName{account: name.account, domain: d.dns}, nil
		}
	}
	return qualifiedName{}, err
}

// dnsDomainOf returns the DNS name that the DC components of a DN spell.
func dnsDomainOf(text string) string {
	dn, err := ldap.ParseDN(text)
	if err != nil {
		return ""
	}
	var labels []string
	for _, rdn := range dn.RDNs {
		if first := rdn.Attributes[0]; strings.EqualFold(first.Type, "dc") {
			labels = append(labels, first.Value)
		}
	}
	return NormalizeName(strings.Join(labels, "."))
}

// primaryGroupSID returns "" for an entry that shows no primary group. The group's SID is the user's
// own, with primaryGroupID in place of its last number.
func primaryGroupSID(user userEntry) string {
	// A SID is a revision, a count, a big-endian authority, and that many little-endian numbers.
	const headerBytes, numberBytes = 8, 4
	sid := user.GetEqualFoldRawAttributeValue("objectSid")
	group := user.number("primaryGroupID")
	if group == 0 || len(sid) <= headerBytes || len(sid) != headerBytes+int(sid[1])*numberBytes {
		return ""
	}
	const authorityMask = 1<<48 - 1
	text := fmt.Sprintf("S-%d-%d", sid[0], binary.BigEndian.Uint64(sid)&authorityMask)
	for number := range slices.Chunk(sid[headerBytes:len(sid)-numberBytes], numberBytes) {
		text += fmt.Sprintf("-%d", binary.LittleEndian.Uint32(number))
	}
	return fmt.Sprintf("%s-%d", text, group)
}
