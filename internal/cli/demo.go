package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"transport/internal/api"
	"transport/internal/auth"
	"transport/internal/bundle"
	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/plant"
	"transport/internal/signature"
)

// demoMarker is the file that marks a folder whose databases the demo may replace.
const demoMarker = ".transport-demo"

const demoWelcome = `The demo is running: a water utility, with its next release in staging.

  Production  http://%s
  Staging     http://%s
  User        admin
  Password    %s
  Second user approver, with the same password
  Bundle      %s
  Passphrase  %s

Open production, sign in and upload the bundle. Map "Test bench" to "North works"
and "plc-sim" to "plc-2", create "analyser", and decide about the template "Pump".
Or export a bundle of your own from staging.

To try change control, first set 1 approval on production's Policy page. Ask for
approval as admin, approve as approver in a private window, then apply as admin.
Staging signs its bundles, and production trusts it. Press Ctrl+C to stop.`

// demo is two sample environments, and a bundle from one to import into the other.
type demo struct {
	dir string
	// password is that of both accounts in both environments.
	password   string
	bundlePath string
	passphrase string
	production demoServer
	staging    demoServer
}

type demoServer struct {
	settings *serverSettings
	listener net.Listener
}

func (a *app) demoCommand() *cobra.Command {
	var dir, address string
	command := &cobra.Command{
		Use:   "demo",
		Short: "Make two sample environments and a bundle, and serve them",
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			return a.runDemo(c.Context(), dir, address)
		},
	}
	f := command.Flags()
	f.StringVar(&dir, "dir", "transport-demo", "the `DIR` for the demo's files, which each run makes anew")
	f.StringVar(&address, "listen", "127.0.0.1:8080", "production's `ADDR`; staging takes the next port")
	return command
}

func (a *app) runDemo(ctx context.Context, dir, address string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	// Listening comes first, so that a demo that is already running keeps its files.
	production, err := newDemoServer(filepath.Join(dir, "production.db"), address)
	if err != nil {
		return err
	}
	defer production.listener.Close()
	staging, err := newDemoServer(filepath.Join(dir, "staging.db"), nextAddress(address))
	if err != nil {
		return err
	}
	defer staging.listener.Close()
	d := &demo{
		dir:        dir,
		password:   bundle.NewPassphrase(),
		bundlePath: filepath.Join(dir, "staging.bundle"),
		passphrase: bundle.NewPassphrase(),
		production: production,
		staging:    staging,
	}
	if err := a.makeDemoFiles(ctx, d); err != nil {
		return err
	}
	return a.serveDemo(ctx, d)
}

// nextAddress returns an address with the next port, or with any free one if the given port is no fixed number.
func nextAddress(address string) string {
	// The address is being listened on, so it is well formed.
	host, port, _ := net.SplitHostPort(address)
	if n, _ := strconv.Atoi(port); n > 0 {
		return net.JoinHostPort(host, strconv.Itoa(n+1))
	}
	return net.JoinHostPort(host, "0")
}

// newDemoServer listens on an address. It does not touch the database yet.
func newDemoServer(databasePath, address string) (demoServer, error) {
	settings := newServerSettings()
	settings.dsn = databasePath
	settings.address = address
	listener, err := settings.listen()
	return demoServer{settings: settings, listener: listener}, err
}

func (a *app) makeDemoFiles(ctx context.Context, d *demo) error {
	if err := d.prepareDir(); err != nil {
		return err
	}
	if err := a.makeDemoDatabase(ctx, d.staging, plant.FillStaging, d.password); err != nil {
		return err
	}
	if err := a.makeDemoDatabase(ctx, d.production, plant.FillProduction, d.password); err != nil {
		return err
	}
	key, err := signature.NewPrivateKey()
	if err != nil {
		return err
	}
	d.staging.settings.signKey = key
	writing := targetOptions{access: dialect.ReadWrite}
	err = a.withTarget(ctx, &d.production.settings.targetSettings, writing, func(production api.Target) error {
		_, err := production.AddSigner(ctx, api.NewSigner{Name: "staging", Key: key.Public().String()})
		return err
	})
	if err != nil {
		return err
	}
	return a.withTarget(ctx, &d.staging.settings.targetSettings, targetOptions{}, func(staging api.Target) error {
		return writeSignedBundle(d.bundlePath, key, func(w io.Writer) error {
			_, err := staging.Export(ctx, w, api.Export{Select: plant.DemoSelection, Passphrase: d.passphrase})
			return err
		})
	})
}

// prepareDir makes and marks the demo's folder, and removes the databases of an earlier run.
// It refuses a folder without the marker in which it would replace a file.
func (d *demo) prepareDir() error {
	databases := []string{d.staging.settings.dsn, d.production.settings.dsn}
	marker := filepath.Join(d.dir, demoMarker)
	if !fileExists(marker) {
		for _, path := range append(databases, d.bundlePath) {
			if fileExists(path) {
				return errNotMadeByDemo(path)
			}
		}
	}
	failures := []error{
		os.MkdirAll(d.dir, 0o750),
		os.WriteFile(marker, nil, 0o600),
	}
	// SQLite keeps two more files beside a database.
	for _, suffix := range []string{"", "-wal", "-shm"} {
		for _, path := range databases {
			if err := os.Remove(path + suffix); !errors.Is(err, fs.ErrNotExist) {
				failures = append(failures, err)
			}
		}
	}
	return explainFileError("demo's folder", d.dir, errors.Join(failures...))
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// makeDemoDatabase makes a server's database, with sample rows, an administrator and an approver.
func (a *app) makeDemoDatabase(
	ctx context.Context, s demoServer, fill func(context.Context, *database.DB) error, password string,
) error {
	return s.settings.withDBToMigrate(ctx, func(db *database.DB, file *catalog.File) error {
		if err := s.settings.migrate(ctx, db, file); err != nil {
			return err
		}
		accounts := auth.Accounts{DB: db, Now: time.Now, Trail: a.trailOf(db)}
		return errors.Join(
			fill(ctx, db),
			accounts.Add(ctx, localCaller(), "admin", auth.Admin, password),
			accounts.Add(ctx, localCaller(), "approver", auth.Approver, password),
		)
	})
}

// serveDemo starts staging, then production, and welcomes the user once both answer.
func (a *app) serveDemo(ctx context.Context, d *demo) error {
	servers, ctx := errgroup.WithContext(ctx)
	start := func(server demoServer, ready func()) {
		servers.Go(func() error { return a.runServer(ctx, server.settings, server.listener, a.log, ready) })
	}
	welcome := func() {
		printLines(a.stdout, demoWelcome,
			d.production.listener.Addr(), d.staging.listener.Addr(), d.password, d.bundlePath, d.passphrase)
	}
	start(d.staging, func() { start(d.production, welcome) })
	return servers.Wait()
}
