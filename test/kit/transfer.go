package kit

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"transport/internal/api"
	"transport/internal/importer"
	"transport/internal/plan"
)

// Bundle exports what fits the patterns, or else everything, unencrypted.
func (e *Env) Bundle(patterns ...string) []byte {
	e.T.Helper()
	return e.BundleOf(api.Export{All: len(patterns) == 0, Select: patterns, NoEncrypt: true})
}

// Locked exports everything with its secrets, under [Passphrase].
func (e *Env) Locked() []byte {
	e.T.Helper()
	return e.BundleOf(api.Export{All: true, IncludeSecrets: true, Passphrase: Passphrase})
}

// BundleOf returns the bundle that an export makes.
func (e *Env) BundleOf(request api.Export) []byte {
	e.T.Helper()
	var file bytes.Buffer
	_, err := e.Export(context.Background(), &file, request)
	Check(e.T, err)
	return file.Bytes()
}

// Job returns a job with the choices of a choices file. The job of an undo has nil for its bundle.
func (e *Env) Job(data []byte, choices string, apply bool) api.Job {
	e.T.Helper()
	parsed, err := plan.ParseChoices("choices", []byte("version: 1\n"+choices))
	Check(e.T, err)
	consent := importer.Consent{Confirmed: true}
	job := api.Job{Request: importer.Request{Choices: parsed, Apply: apply, Consent: consent}}
	job.Passphrase = Passphrase
	if data != nil {
		job.Bundle = bytes.NewReader(data)
	}
	return job
}

// Preview returns a bundle's plan.
func (e *Env) Preview(data []byte, choices string) *api.Plan {
	e.T.Helper()
	p, err := e.Run(context.Background(), e.Job(data, choices, false))
	Check(e.T, err)
	return p
}

// Try imports a bundle, and leaves it to the caller to judge the outcome.
func (e *Env) Try(data []byte, choices string) (*api.Plan, error) {
	e.T.Helper()
	return e.Run(context.Background(), e.Job(data, choices, true))
}

// Rehearse rehearses an import, and requires that this leaves every table as it was.
func (e *Env) Rehearse(data []byte, choices string) (*api.Plan, error) {
	e.T.Helper()
	before := append(e.Dump(), e.DumpOwn()...)
	job := e.Job(data, choices, false)
	job.Rehearse = true
	p, err := e.Run(context.Background(), job)
	Same(e.T, "the database after a rehearsal", append(e.Dump(), e.DumpOwn()...), before)
	return p, err
}

// Import requires that a bundle is applied as previewed, and then plans no change.
func (e *Env) Import(data []byte, choices string) *api.Plan {
	e.T.Helper()
	job := e.Job(data, choices, true)
	job.Expect = e.Preview(data, choices).Digest
	p, err := e.Run(context.Background(), job)
	e.applied(p, err)
	again := e.Preview(data, choices)
	if again.Summary.Changes()+len(again.Blockers) > 0 {
		e.T.Fatalf("a second import would change something: %+v", again)
	}
	return p
}

func (e *Env) applied(p *api.Plan, err error) {
	e.T.Helper()
	if err != nil {
		e.T.Fatalf("%v\n%s\n%s", err, Blockers(p), e.Log)
	}
}

// TryUndo takes an import back, with consent to deletes.
func (e *Env) TryUndo(id int64, choices string) (*api.Plan, error) {
	e.T.Helper()
	job := e.Job(nil, "allow_deletes: true\n"+choices, true)
	job.Undo = id
	return e.Run(context.Background(), job)
}

// Undo requires that an import is taken back.
func (e *Env) Undo(id int64) *api.Plan {
	e.T.Helper()
	p, err := e.TryUndo(id, "")
	e.applied(p, err)
	return p
}

// Notes lists a plan's notes, a line each.
func Notes(p *api.Plan) string { return strings.Join(p.Notes, "\n") }

// Blockers lists a plan's blockers, each behind its kind.
func Blockers(p *api.Plan) string {
	var b strings.Builder
	if p != nil {
		for _, blocker := range p.Blockers {
			fmt.Fprintf(&b, "%s: %s\n", blocker.Kind, blocker.Message)
		}
	}
	return b.String()
}
