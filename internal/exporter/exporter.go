// Package exporter turns a selection, with all that it depends on, into a bundle.
package exporter

import (
	"context"
	"io"
	"sync"
	"time"

	"transport/internal/bundle"
	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/fault"
)

// Exporter exports from one database.
type Exporter struct {
	DB          *database.DB
	Catalog     *catalog.File
	Environment string
	Now         func() time.Time
	// WorkFactor lowers the cost of encryption for tests. Zero is the real one.
	WorkFactor int

	// writing bounds the memory that scrypt takes.
	writing sync.Mutex
}

// Request is one export.
type Request struct {
	Selection
	Author string
	// Environment replaces the exporter's own name, if it is set.
	Environment string
	Secrets     bool
	// Passphrase is empty only if NoEncrypt is set.
	Passphrase string
	NoEncrypt  bool
}

// Result describes the bundle that was written.
type Result struct {
	Manifest               bundle.Manifest
	Selected, Dependencies int
	Warnings               []string
	// OverLimits is set where a warning says that default limits would refuse it.
	OverLimits bool
}

// Check refuses a request before any work is done for it.
func (r Request) Check() error {
	switch {
	case r.All == (len(r.Patterns) > 0):
		return fault.New(fault.Usage, "Choose what to export: either everything, or a selection.")
	case r.NoEncrypt && r.Passphrase != "":
		return fault.New(fault.Usage, "An unencrypted bundle has no passphrase. Leave out one of the two.")
	case r.NoEncrypt && r.Secrets:
		return fault.New(fault.Usage, "Secrets travel only in an encrypted bundle. Give a passphrase, or leave the secrets out.")
	case r.NoEncrypt:
		return nil
	}
	return bundle.CheckPassphrase(r.Passphrase)
}

// Export writes a bundle from one consistent state of the database.
func (x *Exporter) Export(ctx context.Context, w io.Writer, r Request) (Result, error) {
	if err := r.Check(); err != nil {
		return Result{}, err
	}
	found, err := x.Gather(ctx, r.Selection)
	if err != nil {
		return Result{}, err
	}
	defer found.Zero()
	if r.Environment == "" {
		r.Environment = x.Environment
	}
	content := &bundle.Content{
		Snapshot: *found.reader.Snapshot(found.Entities),
		Manifest: bundle.Manifest{
			Catalog:     found.catalog.Name,
			Environment: r.Environment,
			Author:      r.Author,
			Created:     x.Now().UTC().Truncate(time.Second),
			Secrets:     r.Secrets,
		},
	}
	x.writing.Lock()
	defer x.writing.Unlock()
	size, err := bundle.Write(w, content, bundle.Lock{Passphrase: r.Passphrase, WorkFactor: x.WorkFactor})
	result := Result{Manifest: content.Manifest, Dependencies: len(found.Because), Selected: len(found.Entities) - len(found.Because), Warnings: found.Warnings}
	if tooLarge := size.Within(bundle.DefaultLimits); tooLarge != nil {
		result.OverLimits = true
		result.Warnings = append(result.Warnings, "An import with the default limits will refuse it. "+tooLarge.Error())
	}
	return result, err
}

// Summary says in words what was exported.
func (r Result) Summary() string {
	return entity.Count(r.Selected, "selected entity", "selected entities") + " and " + entity.Count(r.Dependencies, "dependency", "dependencies")
}
