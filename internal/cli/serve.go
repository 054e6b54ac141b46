package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"transport/internal/auth"
	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/fault"
	"transport/internal/importer"
	"transport/internal/metrics"
	"transport/internal/unlock"
	"transport/web"
)

func (a *app) serve() *cobra.Command {
	s := newServerSettings()
	command := &cobra.Command{
		Use: "serve --db DSN", Short: "Serve the wizard and the API", Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			log, err := s.logger(a.err)
			if err != nil {
				return err
			}
			listener, err := s.open()
			if err != nil {
				return err
			}
			defer listener.Close()
			return a.runServer(c.Context(), s, listener, log, func() {})
		},
	}
	s.flags(command)
	return command
}

func (s *serverSettings) open() (net.Listener, error) {
	var secure *tls.Config
	if s.tlsCert != "" || s.tlsKey != "" {
		certificate, err := tls.LoadX509KeyPair(s.tlsCert, s.tlsKey)
		if err != nil {
			return nil, fault.New(fault.Usage, "The server's certificate cannot be used: %v. Give PEM files with both --tls-cert and --tls-key.", err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	}
	listener, err := net.Listen("tcp", s.listen)
	switch {
	case err != nil:
		return nil, fault.New(fault.Usage, "The server cannot start: %v. Stop what uses that address, or choose another with --listen.", err)
	case secure != nil:
		return tls.NewListener(listener, secure), nil
	}
	return listener, nil
}

// runServer serves until ctx ends. It calls ready once requests are answered.
func (a *app) runServer(ctx context.Context, s *serverSettings, listener net.Listener, log *slog.Logger, ready func()) error {
	proxies, err := s.trustedProxies()
	if err != nil {
		return err
	}
	directory, err := s.ldap.read()
	if err != nil {
		return err
	}
	return s.withCatalog(ctx, func(db *database.DB, file *catalog.File) error {
		if err := s.prepare(ctx, db, file); err != nil {
			return err
		}
		env := unlock.Env{Now: time.Now, Log: log, Metrics: metrics.New()}
		im := importer.New(importer.Config{
			Env: env, DB: db, Catalog: file, Environment: s.environmentName(db), Limits: s.limits, SessionCap: int(s.sessions), SessionTTL: time.Duration(s.sessionTTL),
			Guards: unlock.Limits{Strikes: int(s.strikes), Lockout: time.Duration(s.lockout), PerClient: int(s.unlocksPerClient)},
		})
		gate := auth.NewGate(db, directory, auth.SignInLimits{PerClient: int(s.signInsPerClient), PerAccount: int(s.signInsPerAccount)}, env)
		if accounts, err := gate.List(ctx); err != nil {
			return err
		} else if len(accounts) == 0 && directory == nil {
			log.Warn("nobody can sign in yet: add an administrator with `transport user add NAME --role admin`")
		}
		handler := web.New(web.Config{Importer: im, Exporter: a.exporter(&s.place, db, file), Gate: gate, TrustedProxies: proxies, UploadTime: time.Duration(s.uploadTime)})
		defer im.Sessions.StartSweeper()()
		log.Info("serving", "address", listener.Addr().String(), "database", db.Name, "catalog", file.Name, "version", buildVersion())
		ready()
		return serveUntilDone(ctx, listener, handler, im, log)
	})
}

func (s *serverSettings) prepare(ctx context.Context, db *database.DB, file *catalog.File) error {
	migrate := s.migrate
	if s.noMigrate {
		migrate = s.checkMigrated
	}
	if err := migrate(ctx, db, file); err != nil {
		return err
	}
	return db.Serve(ctx)
}

// serveUntilDone then takes no more requests, lets every apply finish and releases
// the other sessions.
func serveUntilDone(ctx context.Context, listener net.Listener, handler http.Handler, im *importer.Importer, log *slog.Logger) error {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 20 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelInfo),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	log.Info("stopping")
	answered, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	go func() {
		im.Close()
		time.AfterFunc(5*time.Second, giveUp) // time enough to tell a client its outcome
	}()
	if server.Shutdown(answered) != nil {
		err = errors.Join(err, server.Close())
	}
	im.Close() // for what began meanwhile
	log.Info("stopped")
	return err
}
