package cli

import (
	"io"
	"log/slog"
	"net/netip"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"transport/internal/auth"
	"transport/internal/bundle"
	"transport/internal/fault"
	"transport/internal/unlock"
)

// serverSettings is how a server is set up. Its times are in nanoseconds.
type serverSettings struct {
	place
	listen, tlsCert, tlsKey, logFormat  string
	proxies                             []string
	noMigrate                           bool
	sessions, sessionTTL, uploadTime    int64
	strikes, lockout, unlocksPerClient  int64
	signInsPerClient, signInsPerAccount int64
	ldap                                directorySettings
}

func newServerSettings() *serverSettings {
	return &serverSettings{
		place:    place{limits: bundle.DefaultLimits},
		sessions: 8, sessionTTL: int64(30 * time.Minute), uploadTime: int64(10 * time.Minute),
		strikes: int64(unlock.DefaultLimits.Strikes), lockout: int64(unlock.DefaultLimits.Lockout), unlocksPerClient: int64(unlock.DefaultLimits.PerClient),
		signInsPerClient: int64(auth.DefaultSignInLimits.PerClient), signInsPerAccount: int64(auth.DefaultSignInLimits.PerAccount),
	}
}

func (s *serverSettings) flags(command *cobra.Command) {
	s.catalogFlags(command)
	s.environmentFlag(command)
	s.limitFlags(command)
	settings(command, s.ldap.flags)
	settings(command, func(f *pflag.FlagSet) {
		const minute = int64(time.Minute)
		f.StringVar(&s.listen, "listen", "127.0.0.1:8080", "the `ADDR` to serve on")
		f.StringVar(&s.tlsCert, "tls-cert", "", "a PEM `FILE` with the certificate to serve HTTPS with")
		f.StringVar(&s.tlsKey, "tls-key", "", "a PEM `FILE` with its key")
		f.StringSliceVar(&s.proxies, "trusted-proxy", nil, "believe the X-Forwarded headers of proxies in this `CIDR`")
		f.BoolVar(&s.noMigrate, "no-migrate", false, "never change the database's tables, and refuse to start if they are behind")
		f.StringVar(&s.logFormat, "log-format", "json", "the log's `FORMAT`: json or text")
		f.Var(positive{&s.sessions, 1}, "max-concurrent-import-sessions", "how many imports may be open on this node")
		f.Var(positive{&s.sessionTTL, minute}, "bundle-session-ttl-minutes", "how long an idle import stays open")
		f.Var(positive{&s.uploadTime, int64(time.Second)}, "max-upload-seconds", "how long an upload may take")
		f.Var(positive{&s.strikes, 1}, "max-unlock-attempts-per-bundle", "how many wrong passphrases lock a bundle")
		f.Var(positive{&s.lockout, minute}, "bundle-lockout-minutes", "how long it then stays locked")
		f.Var(positive{&s.unlocksPerClient, 1}, "max-unlock-attempts-per-ip-per-hour", "how many unlocks one client may attempt in an hour")
		f.Var(positive{&s.signInsPerClient, 1}, "max-failed-sign-ins-per-ip", "how many sign-ins of one client may fail in 15 minutes")
		f.Var(positive{&s.signInsPerAccount, 1}, "max-failed-sign-ins-per-account", "how many sign-ins to one account may fail in 15 minutes")
	})
}

func (s *serverSettings) logger(w io.Writer) (*slog.Logger, error) {
	switch s.logFormat {
	case "json":
		return fault.Logger(slog.NewJSONHandler(w, nil)), nil
	case "text":
		return fault.Logger(slog.NewTextHandler(w, nil)), nil
	}
	return nil, fault.New(fault.Usage, "There is no log format %q. Choose json or text.", s.logFormat)
}

func (s *serverSettings) trustedProxies() ([]netip.Prefix, error) {
	var prefixes []netip.Prefix
	for _, text := range s.proxies {
		prefix, err := netip.ParsePrefix(strings.TrimSpace(text))
		if err != nil {
			return nil, fault.New(fault.Usage, "--trusted-proxy %q is no CIDR. Write one proxy like 10.0.0.5/32.", text)
		}
		prefixes = append(prefixes, prefix.Masked())
	}
	return prefixes, nil
}

type directorySettings struct {
	auth.Directory
	passwordFile, caCert string
}

func (d *directorySettings) flags(f *pflag.FlagSet) {
	f.StringVar(&d.URL, "ldap-url", "", "the directory's `URL`: ldaps://host, or ldap://host for StartTLS")
	f.StringVar(&d.caCert, "ldap-ca-cert", "", "a PEM `FILE` of the authority that signed the directory's certificate")
	f.StringVar(&d.BindDN, "ldap-bind-dn", "", "the `DN` that searches for users (default: anonymous)")
	f.StringVar(&d.passwordFile, "ldap-bind-password-file", "", "a `FILE` with its password")
	f.StringVar(&d.BaseDN, "ldap-base-dn", "", "the `DN` under which users are found")
	f.StringVar(&d.UserFilter, "ldap-user-filter", auth.DefaultUserFilter, "the `FILTER` that finds a user")
	f.StringVar(&d.GroupFilter, "ldap-group-filter", auth.DefaultGroupFilter, "the `FILTER` that tests a group for a member")
	f.StringArrayVar(&d.AdminGroups, "ldap-admin-group", nil, "the `DN` of a group of administrators")
	f.StringArrayVar(&d.ViewerGroups, "ldap-viewer-group", nil, "the `DN` of a group of viewers")
}

// read returns nil where no directory is set up.
func (d *directorySettings) read() (directory *auth.Directory, err error) {
	if d.URL == "" && d.BaseDN == "" {
		return nil, nil
	}
	if d.Roots, err = readRoots(d.caCert); err != nil {
		return nil, err
	}
	if d.passwordFile != "" {
		if d.BindPassword, err = readSecret("password", d.passwordFile); err != nil {
			return nil, err
		}
	}
	return &d.Directory, d.Check()
}
