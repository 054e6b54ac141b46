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
	"transport/internal/fault"
	"transport/internal/plant"
)

// demoMark tells a folder whose databases the demo may replace.
const demoMark = ".transport-demo"

const demoWelcome = `The demo is running: a water utility, with its next release in staging.

  Production  http://%s
  Staging     http://%s
  User        admin
  Password    %s
  Bundle      %s
  Passphrase  %s

Open production, sign in and upload the bundle. Map "Test bench" to "North works"
and "plc-sim" to "plc-2", create "analyser", and decide about the template "Pump".
Or export a bundle of your own from staging. Press Ctrl+C to stop.`

type demo struct {
	dir, password, passphrase, bundle string
	production, staging               demoServer
}

type demoServer struct {
	*serverSettings
	listener net.Listener
}

func (a *app) demo() *cobra.Command {
	var dir, listen string
	command := &cobra.Command{
		Use: "demo", Short: "Make two sample environments and a bundle, and serve them", Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) (err error) {
			d := &demo{password: bundle.NewPassphrase(), passphrase: bundle.NewPassphrase()}
			if d.dir, err = filepath.Abs(dir); err != nil {
				return err
			}
			// Listening comes first, so that a demo that is running keeps its files.
			if d.production, err = d.server("production", listen); err != nil {
				return err
			}
			defer d.production.listener.Close()
			if d.staging, err = d.server("staging", nextAddress(listen)); err != nil {
				return err
			}
			defer d.staging.listener.Close()
			if err := a.makeDemo(c.Context(), d); err != nil {
				return err
			}
			return a.serveDemo(c.Context(), d)
		},
	}
	command.Flags().StringVar(&dir, "dir", "transport-demo", "the `DIR` for the demo's files, which each run makes anew")
	command.Flags().StringVar(&listen, "listen", "127.0.0.1:8080", "production's `ADDR`; staging takes the next port")
	return command
}

func nextAddress(address string) string {
	host, port, _ := net.SplitHostPort(address) // it is being listened on
	if n, _ := strconv.Atoi(port); n > 0 {
		return net.JoinHostPort(host, strconv.Itoa(n+1))
	}
	return net.JoinHostPort(host, "0")
}

func (d *demo) server(name, listen string) (s demoServer, err error) {
	s.serverSettings = newServerSettings()
	s.dsn, s.listen = filepath.Join(d.dir, name+".db"), listen
	s.listener, err = s.open()
	return s, err
}

func (d *demo) clear() error {
	_, unmarked := os.Stat(filepath.Join(d.dir, demoMark))
	for _, path := range []string{d.staging.dsn, d.production.dsn, d.bundle} {
		if _, err := os.Stat(path); err == nil && unmarked != nil {
			return fault.New(fault.Usage, "%s exists and the demo did not make it, so it is not replaced. Choose another folder with --dir.", path)
		}
	}
	err := errors.Join(os.MkdirAll(d.dir, 0o750), os.WriteFile(filepath.Join(d.dir, demoMark), nil, 0o600))
	for _, suffix := range []string{"", "-wal", "-shm"} {
		for _, path := range []string{d.staging.dsn, d.production.dsn} {
			if failed := os.Remove(path + suffix); !errors.Is(failed, fs.ErrNotExist) {
				err = errors.Join(err, failed)
			}
		}
	}
	return fileFault("demo's folder", d.dir, err)
}

func (a *app) makeDemo(ctx context.Context, d *demo) error {
	d.bundle = filepath.Join(d.dir, "staging.bundle")
	if err := d.clear(); err != nil {
		return err
	}
	for s, fill := range map[demoServer]func(context.Context, *database.DB) error{d.staging: plant.FillStaging, d.production: plant.FillProduction} {
		err := s.withCatalog(ctx, func(db *database.DB, file *catalog.File) error {
			if err := s.migrate(ctx, db, file); err != nil {
				return err
			}
			return errors.Join(fill(ctx, db), auth.Accounts{DB: db, Now: time.Now}.Add(ctx, localCaller(), "admin", auth.Admin, d.password))
		})
		if err != nil {
			return err
		}
	}
	return a.withTarget(ctx, &d.staging.place, use{}, func(staging api.Target) error {
		return writeBundle(d.bundle, func(w io.Writer) error {
			_, err := staging.Export(ctx, w, api.Export{Select: plant.DemoSelection, Passphrase: d.passphrase})
			return err
		})
	})
}

func (a *app) serveDemo(ctx context.Context, d *demo) error {
	servers, ctx := errgroup.WithContext(ctx)
	servers.Go(func() error {
		return a.runServer(ctx, d.staging.serverSettings, d.staging.listener, a.log, func() {
			servers.Go(func() error {
				return a.runServer(ctx, d.production.serverSettings, d.production.listener, a.log, func() {
					say(a.out, demoWelcome, d.production.listener.Addr(), d.staging.listener.Addr(), d.password, d.bundle, d.passphrase)
				})
			})
		})
	})
	return servers.Wait()
}
