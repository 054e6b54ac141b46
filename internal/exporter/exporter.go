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
	"transport/internal/signature"
)

// Exporter exports from one database.
type Exporter struct {
	DB          *database.DB
	Catalog     *catalog.File
	Environment string
	Now         func() time.Time
	// SignKey signs every bundle, unless it is nil.
	SignKey *signature.PrivateKey
	// WorkFactor lowers the cost of encryption for tests. Zero means the real cost.
	WorkFactor int

	// writing lets one bundle be written at a time, which bounds the memory that scrypt takes.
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
	// WithinLimits refuses a bundle that an import with the default limits would refuse. It has been
	// written by then, and the caller drops it.
	WithinLimits bool
	// Expect, if it is set, stands for the only entities that may be exported.
	Expect Listing
}

// Result describes the bundle that was written.
type Result struct {
	Manifest bundle.Manifest
	// Selected counts the entities that were asked for, and Dependencies those that came along.
	Selected     int
	Dependencies int
	Warnings     []string
}

// Check refuses a request before any work is done for it.
func (r Request) Check() error {
	hasPatterns := len(r.Patterns) > 0
	if r.All == hasPatterns {
		return unclearSelection()
	}
	if !r.NoEncrypt {
		return bundle.CheckPassphrase(r.Passphrase)
	}
	if r.Passphrase != "" {
		return passphraseWithoutEncryption()
	}
	if r.Secrets {
		return secretsNeedEncryption()
	}
	return nil
}

// Export writes a bundle from one consistent state of the database.
func (x *Exporter) Export(ctx context.Context, w io.Writer, request Request) (Result, error) {
	if err := request.Check(); err != nil {
		return Result{}, err
	}
	found, err := x.Gather(ctx, request.Selection)
	if err != nil {
		return Result{}, err
	}
	defer found.Zero()
	if err := found.Refusal(); err != nil {
		return Result{}, err
	}
	if err := found.holdAgainst(request.Expect); err != nil {
		return Result{}, err
	}
	if request.Environment == "" {
		request.Environment = x.Environment
	}
	now := x.Now().UTC().Truncate(time.Millisecond)
	content := &bundle.Content{
		Exported: now,
		Snapshot: *found.reader.Snapshot(found.Entities),
		Manifest: bundle.Manifest{
			Catalog:     found.catalog.Name,
			Environment: request.Environment,
			Author:      request.Author,
			Created:     now.Truncate(time.Second),
			Secrets:     request.Secrets,
		},
	}
	if content.Selection = recorded(request.Selection); content.Selection == nil {
		found.Warnings = append(found.Warnings, selectionIsNotRecorded)
	}
	x.writing.Lock()
	defer x.writing.Unlock()
	var size bundle.Size
	err = bundle.Signed(w, x.SignKey, func(w io.Writer) (err error) {
		size, err = bundle.Write(w, content, bundle.Lock{Passphrase: request.Passphrase, WorkFactor: x.WorkFactor})
		return err
	})
	if err != nil {
		return Result{}, err
	}
	result := Result{
		Manifest:     content.Manifest,
		Selected:     len(found.Entities) - len(found.NeededBy),
		Dependencies: len(found.NeededBy),
		Warnings:     found.Warnings,
	}
	if tooLarge := size.CheckLimits(bundle.DefaultLimits); tooLarge != nil {
		warning := "An import with the default limits will refuse it. " + tooLarge.Error()
		if request.WithinLimits {
			return Result{}, overLimits(warning)
		}
		result.Warnings = append(result.Warnings, warning)
	}
	return result, nil
}

// Summary says in words what was exported.
func (r Result) Summary() string {
	selected := entity.Count(r.Selected, "selected entity", "selected entities")
	dependencies := entity.Count(r.Dependencies, "dependency", "dependencies")
	return selected + " and " + dependencies
}
