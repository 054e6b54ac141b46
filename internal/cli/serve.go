package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"transport/internal/auth"
	"transport/internal/catalog"
	"transport/internal/compare"
	"transport/internal/database"
	"transport/internal/importer"
	"transport/internal/metrics"
	"transport/internal/unlock"
	"transport/web"
)

// IdleTimeout is how long a server keeps an idle connection. A proxy must keep one for less, or it may send a
// request just as the connection closes.
const IdleTimeout = 2 * time.Minute

func (a *app) serveCommand() *cobra.Command {
	settings := newServerSettings()
	command := &cobra.Command{
		Use:   "serve --db DSN",
		Short: "Serve the wizard and the API",
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			if err := settings.signKeyFlags.checkNotEmpty(c.Flags()); err != nil {
				return err
			}
			log, err := settings.newLogger(a.stderr)
			if err != nil {
				return err
			}
			return a.listenAndServe(c.Context(), settings, log, func() {})
		},
	}
	settings.addServerFlags(command)
	return command
}

// listenAndServe serves on the settings' address until ctx ends. It calls ready once requests are answered.
func (a *app) listenAndServe(ctx context.Context, settings *serverSettings, log *slog.Logger, ready func()) error {
	var err error
	if settings.signKey, err = a.readSignKey(ctx, &settings.signKeyFlags); err != nil {
		return err
	}
	listener, err := settings.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	return a.runServer(ctx, settings, listener, log, ready)
}

// readTLS returns nil if no certificate is given.
func (s *serverSettings) readTLS() (*tls.Config, error) {
	if s.tlsCertFile == "" && s.tlsKeyFile == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(s.tlsCertFile, s.tlsKeyFile)
	if errors.Is(err, fs.ErrPermission) {
		return nil, errCannotReadCertificate(err)
	}
	if err != nil {
		return nil, errBadServerCertificate(err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}

// listen opens the server's address, with TLS if a certificate is given.
func (s *serverSettings) listen() (net.Listener, error) {
	tlsConfig, err := s.readTLS()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", s.address)
	if err != nil {
		return nil, errCannotListen(err)
	}
	listener = web.Linger(listener, s.limits)
	if tlsConfig != nil {
		return tls.NewListener(listener, tlsConfig), nil
	}
	return listener, nil
}

// runServer serves until ctx ends. It calls ready once requests are answered.
func (a *app) runServer(
	ctx context.Context, settings *serverSettings, listener net.Listener, log *slog.Logger, ready func(),
) error {
	proxies, err := settings.trustedProxies()
	if err != nil {
		return err
	}
	directory, err := settings.ldap.read()
	if err != nil {
		return err
	}
	return settings.withDBToMigrate(ctx, func(db *database.DB, file *catalog.File) error {
		if err := settings.prepareDB(ctx, db, file); err != nil {
			return err
		}
		env := unlock.Env{Now: time.Now, Log: log, Metrics: metrics.New()}
		im := settings.newImporter(env, db, file)
		if err := im.Trail.SealEarlier(ctx, env.Now()); err != nil {
			return err
		}
		gate := auth.NewGate(db, directory, settings.signInLimits(), env)
		accounts, err := gate.List(ctx)
		if err != nil {
			return err
		}
		if len(accounts) == 0 && directory == nil {
			log.Warn("nobody can sign in yet: add an administrator with `transport user add NAME --role admin`")
		}
		exporter := a.newExporter(&settings.targetSettings, db, file)
		exporter.SignKey = settings.signKey
		handler := web.New(web.Config{
			Importer:       im,
			Exporter:       exporter,
			Gate:           gate,
			TrustedProxies: proxies,
			UploadTime:     settings.uploadTime,
		})
		stopSweeper := im.Sessions.StartSweeper()
		defer stopSweeper()
		watch := compare.Watch{DB: im.DB, Catalog: im.Catalog, Metrics: im.Metrics, Now: im.Now, Log: im.Log}
		stopWatching := runOnTicks(ctx, settings.driftInterval, watch.Run)
		defer stopWatching()
		stopSweepingRequests := runOnTicks(ctx, time.Minute, im.Control.KeepSweeping)
		defer stopSweepingRequests()
		log.Info("serving",
			"address", listener.Addr().String(),
			"database", db.Name,
			"catalog", file.Name,
			"version", buildVersion(),
		)
		if directory != nil {
			// Local accounts must work meanwhile, even if the directory hangs.
			go reportDirectoryMistakes(ctx, directory, log)
		}
		ready()
		return serveUntilDone(ctx, listener, handler, im, log)
	})
}

// runOnTicks runs a server's recurring work in the background, unless the interval is zero. stop waits for its end.
func runOnTicks(
	ctx context.Context, interval time.Duration, work func(context.Context, <-chan time.Time),
) (stop func()) {
	if interval == 0 {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	ticker := time.NewTicker(interval)
	var working sync.WaitGroup
	working.Go(func() { work(ctx, ticker.C) })
	return func() {
		ticker.Stop()
		cancel()
		working.Wait()
	}
}

func reportDirectoryMistakes(ctx context.Context, directory *auth.Directory, log *slog.Logger) {
	if err := directory.Verify(ctx); err != nil && ctx.Err() == nil {
		log.ErrorContext(ctx, "the directory's settings did not pass their check", "error", err)
	}
}

// prepareDB migrates the database, or only checks it under --no-migrate, and readies it for concurrent use.
func (s *serverSettings) prepareDB(ctx context.Context, db *database.DB, file *catalog.File) error {
	migrateOrCheck := s.migrate
	if s.noMigrate {
		migrateOrCheck = s.checkMigrated
	}
	if err := migrateOrCheck(ctx, db, file); err != nil {
		return err
	}
	return db.Serve(ctx)
}

func (s *serverSettings) newImporter(env unlock.Env, db *database.DB, file *catalog.File) *importer.Importer {
	return importer.New(importer.Config{
		Env:         env,
		DB:          db,
		Catalog:     file,
		Environment: s.environmentName(db),
		Limits:      s.limits,
		SessionCap:  int(s.sessionCap),
		SessionTTL:  s.sessionTTL,
		Guards: unlock.Limits{
			Strikes:   int(s.unlocksPerBundle),
			Lockout:   s.lockout,
			PerClient: int(s.unlocksPerClient),
		},
	})
}

// serveUntilDone serves until ctx ends or the listener fails. It then takes no more requests,
// lets every apply finish and releases the other sessions.
func serveUntilDone(
	ctx context.Context, listener net.Listener, handler http.Handler, im *importer.Importer, log *slog.Logger,
) error {
	server := &http.Server{
		Handler:           handler,
		BaseContext:       func(net.Listener) context.Context { return web.BaseContext(ctx) },
		ReadHeaderTimeout: 20 * time.Second,
		ReadTimeout:       time.Minute,
		IdleTimeout:       IdleTimeout,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelInfo),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	log.Info("stopping")
	shutdownCtx, stopWaiting := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWaiting()
	go func() {
		im.Close()
		// Once the applies have ended, this is time enough to tell each client its outcome.
		time.AfterFunc(5*time.Second, stopWaiting)
	}()
	if server.Shutdown(shutdownCtx) != nil {
		err = errors.Join(err, server.Close())
	}
	// A request that was under way may have opened a session or begun an apply since the first Close.
	im.Close()
	log.Info("stopped")
	return err
}
