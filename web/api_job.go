package web

import (
	"io"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-chi/chi/v5"

	"transport/internal/api"
	"transport/internal/importer"
	"transport/internal/plan"
)

// handleJob answers the API's previews and applies. Each job starts as a copy of base, which says which it is.
func (s *server) handleJob(base importer.Request) http.HandlerFunc {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		read := func(loadBundle func(io.Reader) error) (api.Job, error) {
			job := api.Job{Request: base}
			err := s.readJob(w, r, &job, loadBundle)
			// Even a job that was read in part is returned, so that the service zeroes its choices.
			return job, err
		}
		planned, err := s.service(r).RunStreamed(r.Context(), read)
		if err != nil {
			s.sendProblem(w, r, err, planned)
			return nil
		}
		return sendJSON(w, http.StatusOK, "application/json", planned)
	})
}

// readJob fills a job from a request. A route with an {id} undoes that import, and needs no body.
func (s *server) readJob(w http.ResponseWriter, r *http.Request, job *api.Job, loadBundle func(io.Reader) error) error {
	// Passing over this would apply, or only preview, what the caller meant to rehearse.
	if r.URL.Query().Has("rehearse") {
		return errRehearseInQuery()
	}
	isUndo := chi.URLParam(r, "id") != ""
	if isUndo {
		id, err := importIDOf(r)
		if err != nil {
			return err
		}
		job.Undo = id
		if r.ContentLength == 0 {
			return nil
		}
	}
	seen := map[string]bool{}
	err := s.streamParts(w, r, func(part *multipart.Part) error {
		name := part.FormName()
		if seen[name] {
			return errRepeatedField(name)
		}
		seen[name] = true
		if name == "bundle" && !isUndo {
			return loadBundle(part)
		}
		return readJobField(job, part)
	})
	if err != nil {
		return err
	}
	if !isUndo && !seen["bundle"] {
		return errNoBundle()
	}
	return nil
}

func readJobField(job *api.Job, part *multipart.Part) error {
	value, err := io.ReadAll(io.LimitReader(part, maxFormBytes+1))
	defer clear(value) // It may be a passphrase, or choices with secrets.
	if err != nil {
		return err
	}
	if len(value) > maxFormBytes {
		return errFieldTooLarge(part.FormName())
	}
	isFile := part.FileName() != ""
	return setJobField(job, part.FormName(), value, isFile)
}

func setJobField(job *api.Job, name string, value []byte, isFile bool) (err error) {
	switch name {
	case "passphrase":
		// curl sends a file's line end along, whether as a file or as text.
		job.Passphrase = api.WithoutLineEnd(string(value))
		return nil
	case "choices":
		// An empty text field stands for no choices, but an empty file is parsed like any other.
		if !isFile && len(value) == 0 {
			return nil
		}
		job.Choices, err = plan.ParseChoices("The field “choices”", value)
		return err
	case "detail":
		job.Detail, err = parseDetail(string(value))
		return err
	case "rehearse":
		// Whoever sends this to an applying route does not mean to apply, so it is refused there.
		if job.Apply {
			return errRehearsalOfApply()
		}
		job.Rehearse, err = strconv.ParseBool(strings.TrimSpace(string(value)))
		if err != nil {
			return errBadRehearse()
		}
		return nil
	case "expect_plan":
		if !job.Apply {
			return errUnknownField(name)
		}
		job.Expect = strings.TrimSpace(string(value))
		if job.Expect == "" {
			return errEmptyExpectedPlan()
		}
		return nil
	}
	return errUnknownField(name)
}
