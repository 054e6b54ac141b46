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

// readJob fills a job from a request. A route with an {id} has its source in that, and needs no body.
func (s *server) readJob(w http.ResponseWriter, r *http.Request, job *api.Job, loadBundle func(io.Reader) error) error {
	// Passing over this would apply, or only preview, what the caller meant to rehearse.
	if r.URL.Query().Has("rehearse") {
		return errRehearseInQuery()
	}
	takesBundle := chi.URLParam(r, "id") == ""
	if !takesBundle {
		if err := readSourceID(r, job); err != nil || r.ContentLength == 0 {
			return err
		}
	}
	seen := map[string]bool{}
	err := s.streamParts(w, r, func(part *multipart.Part) error {
		name := part.FormName()
		if seen[name] {
			return errRepeatedField(name)
		}
		seen[name] = true
		if name == "bundle" && takesBundle {
			return loadBundle(part)
		}
		return readJobField(job, part)
	})
	if err != nil {
		return err
	}
	if takesBundle && !seen["bundle"] {
		return errNoBundle()
	}
	return nil
}

// readSourceID reads the request for approval that a job applies, or else the import that it undoes.
func readSourceID(r *http.Request, job *api.Job) (err error) {
	if strings.HasPrefix(r.URL.Path, "/api/v1/requests/") {
		job.RequestID, err = requestIDOf(r)
	} else {
		job.Undo, err = importIDOf(r)
	}
	return err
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
		if job.AskApproval {
			return errUnknownField(name)
		}
		job.Rehearse, err = parseBoolField(name, string(value))
		return err
	}
	if job.Apply || job.AskApproval {
		return setFieldOfChange(job, name, string(value))
	}
	return errUnknownField(name)
}

// setFieldOfChange takes the fields that no preview has.
func setFieldOfChange(job *api.Job, name, value string) (err error) {
	switch {
	case name == "expect_plan":
		if job.Expect = strings.TrimSpace(value); job.Expect == "" {
			return errEmptyExpectedPlan()
		}
	case name == "reason":
		job.Reason = value
	case name == "ticket":
		job.Ticket = value
	case name == "emergency" && job.Apply:
		job.Emergency, err = parseBoolField(name, value)
	default:
		return errUnknownField(name)
	}
	return err
}

func parseBoolField(name, value string) (bool, error) {
	isSet, err := strconv.ParseBool(strings.TrimSpace(value))
	if err != nil {
		return false, errNotTrueOrFalse(name)
	}
	return isSet, nil
}
