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
	"transport/internal/signature"
	"transport/internal/unlock"
)

// serverSettings is how a server is set up.
type serverSettings struct {
	targetSettings
	address     string
	tlsCertFile string
	tlsKeyFile  string
	proxies     []string
	logFormat   string
	noMigrate   bool
	// driftInterval is zero if the server does not look for drift.
	driftInterval time.Duration
	ldap          directorySettings
	signKeyFlags  signKeySettings
	// signKey is nil until it has been read, and if the server signs nothing.
	signKey *signature.PrivateKey

	sessionCap        int64
	sessionTTL        time.Duration
	uploadTime        time.Duration
	unlocksPerBundle  int64
	lockout           time.Duration
	unlocksPerClient  int64
	signInsPerClient  int64
	signInsPerAccount int64
}

func newServerSettings() *serverSettings {
	return &serverSettings{
		targetSettings:    targetSettings{limits: bundle.DefaultLimits},
		driftInterval:     time.Hour,
		sessionCap:        8,
		sessionTTL:        30 * time.Minute,
		uploadTime:        10 * time.Minute,
		unlocksPerBundle:  int64(unlock.DefaultLimits.Strikes),
		lockout:           unlock.DefaultLimits.Lockout,
		unlocksPerClient:  int64(unlock.DefaultLimits.PerClient),
		signInsPerClient:  int64(auth.DefaultSignInLimits.PerClient),
		signInsPerAccount: int64(auth.DefaultSignInLimits.PerAccount),
	}
}

func (s *serverSettings) addServerFlags(command *cobra.Command) {
	s.addDatabaseAndCatalogFlags(command)
	s.addEnvironmentFlag(command)
	s.addLimitFlags(command)
	addFlagsWithVariables(command, s.ldap.defineFlags)
	addFlagsWithVariables(command, s.signKeyFlags.defineFlags)
	addFlagsWithVariables(command, s.defineServingFlags)
	addFlagsWithVariables(command, s.defineGuardFlags)
}

func (s *serverSettings) defineServingFlags(f *pflag.FlagSet) {
	f.StringVar(&s.address, "listen", "127.0.0.1:8080", "the `ADDR` to serve on")
	f.StringVar(&s.tlsCertFile, "tls-cert", "", "a PEM `FILE` with the certificate to serve HTTPS with")
	f.StringVar(&s.tlsKeyFile, "tls-key", "", "a PEM `FILE` with its key")
	f.StringSliceVar(&s.proxies, "trusted-proxy", nil, "believe the X-Forwarded headers of proxies in this `CIDR`")
	f.BoolVar(&s.noMigrate, "no-migrate", false,
		"never change the database's tables, and refuse to start if they are behind")
	driftFlag := durationFlag(&s.driftInterval, time.Minute)
	driftFlag.zeroIsOff = true
	f.Var(driftFlag, "drift-check-minutes", "how often to count the drifted entities for the metrics; 0 is never")
	f.StringVar(&s.logFormat, "log-format", "json", "the log's `FORMAT`: json or text")
}

// defineGuardFlags defines the flags that limit sessions, uploads and guessing.
func (s *serverSettings) defineGuardFlags(f *pflag.FlagSet) {
	f.Var(countFlag(&s.sessionCap), "max-concurrent-import-sessions",
		"how many imports may be open on this node")
	f.Var(durationFlag(&s.sessionTTL, time.Minute), "bundle-session-ttl-minutes",
		"how long an idle import stays open")
	f.Var(durationFlag(&s.uploadTime, time.Second), "max-upload-seconds",
		"how long an upload may take")
	f.Var(countFlag(&s.unlocksPerBundle), "max-unlock-attempts-per-bundle",
		"how many wrong passphrases lock a bundle")
	f.Var(durationFlag(&s.lockout, time.Minute), "bundle-lockout-minutes",
		"how long it then stays locked")
	f.Var(countFlag(&s.unlocksPerClient), "max-unlock-attempts-per-ip-per-hour",
		"how many unlocks one client may attempt in an hour")
	f.Var(countFlag(&s.signInsPerClient), "max-failed-sign-ins-per-ip",
		"how many sign-ins of one client may fail in 15 minutes")
	f.Var(countFlag(&s.signInsPerAccount), "max-failed-sign-ins-per-account",
		"how many sign-ins to one account may fail in 15 minutes")
}

func (s *serverSettings) signInLimits() auth.SignInLimits {
	return auth.SignInLimits{PerClient: int(s.signInsPerClient), PerAccount: int(s.signInsPerAccount)}
}

func (s *serverSettings) newLogger(w io.Writer) (*slog.Logger, error) {
	switch s.logFormat {
	case "json":
		return fault.Logger(slog.NewJSONHandler(w, nil)), nil
	case "text":
		return fault.Logger(slog.NewTextHandler(w, nil)), nil
	}
	return nil, errBadLogFormat(s.logFormat)
}

func (s *serverSettings) trustedProxies() ([]netip.Prefix, error) {
	var prefixes []netip.Prefix
	for _, text := range s.proxies {
		prefix, err := netip.ParsePrefix(strings.TrimSpace(text))
		if err != nil {
			return nil, errBadTrustedProxy(text)
		}
		prefixes = append(prefixes, prefix.Masked())
	}
	return prefixes, nil
}

// directorySettings is how a server reaches an LDAP directory.
type directorySettings struct {
	auth.Directory
	passwordFile string
	caCertFile   string
}

func (d *directorySettings) defineFlags(f *pflag.FlagSet) {
	f.StringVar(&d.URL, "ldap-url", "", "the directory's `URL`: ldaps://host, or ldap://host for StartTLS")
	f.StringVar(&d.caCertFile, "ldap-ca-cert", "",
		"a PEM `FILE` of the authority that signed the directory's certificate")
	f.StringVar(&d.BindDN, "ldap-bind-dn", "", "the `DN` that searches for users (default: anonymous)")
	f.StringVar(&d.passwordFile, "ldap-bind-password-file", "", "a `FILE` with its password")
	f.StringVar(&d.BaseDN, "ldap-base-dn", "", "the `DN` under which users are found")
	f.StringVar(&d.UserFilter, "ldap-user-filter", auth.DefaultUserFilter, "the `FILTER` that finds a user")
	f.StringVar(&d.GroupFilter, "ldap-group-filter", auth.DefaultGroupFilter,
		"the `FILTER` that tests a group for a member; the default also follows Active Directory's nested and "+
			"primary groups")
	f.StringArrayVar(&d.AdminGroups, "ldap-admin-group", nil, "the `DN` of a group of administrators")
	f.StringArrayVar(&d.OperatorGroups, "ldap-operator-group", nil, "the `DN` of a group of operators")
	f.StringArrayVar(&d.ApproverGroups, "ldap-approver-group", nil, "the `DN` of a group of approvers")
	f.StringArrayVar(&d.ViewerGroups, "ldap-viewer-group", nil, "the `DN` of a group of viewers")
}

// read reads the files that the settings name, and checks the result. It returns nil if no directory is set up.
func (d *directorySettings) read() (directory *auth.Directory, err error) {
	if d.URL == "" && d.BaseDN == "" {
		return nil, nil
	}
	if d.Roots, err = readRoots(d.caCertFile); err != nil {
		return nil, err
	}
	if d.passwordFile != "" {
		if d.BindPassword, err = readSecret("password", d.passwordFile); err != nil {
			return nil, err
		}
	}
	return &d.Directory, d.Check()
}
