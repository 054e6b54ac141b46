package cli

import (
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"transport/internal/catalog"
	"transport/internal/database"
)

// serveArguments returns the server's settings as flags, whether flags or variables gave them. A service has
// neither the installer's variables nor their folder, so each path is made absolute.
func serveArguments(flags *pflag.FlagSet) (arguments []string, err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		isSetting := flag.Annotations[variableAnnotation] != nil
		if !isSetting || !flag.Changed && flag.Value.String() == flag.DefValue {
			return
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			value, pathErr := withAbsolutePaths(flag, value)
			err = errors.Join(err, pathErr)
			arguments = append(arguments, "--"+flag.Name+"="+value)
		}
	})
	return arguments, err
}

func withAbsolutePaths(flag *pflag.Flag, value string) (string, error) {
	switch placeholder, _ := pflag.UnquoteUsage(flag); {
	case value == "":
		return "", nil
	case placeholder == "FILE", placeholder == "DSN" && database.IsFilePath(value):
		return filepath.Abs(value)
	case placeholder == "DSN" && urlScheme.MatchString(value):
		return withAbsoluteParameters(value)
	}
	return value, nil
}

var urlScheme = regexp.MustCompile(`^\w+://`)

// withAbsoluteParameters changes the parameters of a URL that name files, and leaves the rest as it is spelled.
func withAbsoluteParameters(dsn string) (string, error) {
	fileParameters := []string{"certificate", "passfile", "servicefile", "sslcert", "sslkey", "sslrootcert"}
	address, query, hasQuery := strings.Cut(dsn, "?")
	if !hasQuery {
		return dsn, nil
	}
	parameters := strings.Split(query, "&")
	for i, parameter := range parameters {
		name, escaped, _ := strings.Cut(parameter, "=")
		path, _ := url.QueryUnescape(escaped) // What cannot be unescaped is left for the driver to refuse.
		if path == "" || parameter == "sslrootcert=system" || !slices.Contains(fileParameters, strings.ToLower(name)) {
			continue
		}
		path, err := filepath.Abs(path)
		if err != nil {
			return "", err
		}
		parameters[i] = name + "=" + strings.ReplaceAll(url.QueryEscape(path), "+", "%20")
	}
	return address + "?" + strings.Join(parameters, "&"), nil
}

// checkWithoutConnecting finds the mistakes that would keep a server from starting. It leaves the database
// alone, which may admit the service's account and not the installer's.
func (s *serverSettings) checkWithoutConnecting(ctx context.Context) error {
	_, logErr := s.newLogger(io.Discard)
	_, tlsErr := s.readTLS()
	_, proxiesErr := s.trustedProxies()
	_, directoryErr := s.ldap.read()
	_, keyErr := s.signKeyFlags.readUnattended()
	if err := errors.Join(logErr, tlsErr, proxiesErr, directoryErr, keyErr); err != nil {
		return err
	}
	if _, err := net.ResolveTCPAddr("tcp", s.address); err != nil {
		return errBadListenAddress(err)
	}
	// With a context that has ended, this reads the catalog and the DSN, and stops short of connecting.
	ended, cancel := context.WithCancel(ctx)
	cancel()
	err := s.withDBToMigrate(ended, func(*database.DB, *catalog.File) error { return nil })
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}
