package api

import (
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"

	"transport/internal/importer"
)

// Job is a request, and how its plan is to be shown.
type Job struct {
	importer.Request
	Detail Detail
	// Confirm is shown a plan that nothing blocks, and returns an error unless the user accepts it.
	// A job that applies a plan needs it, unless its consent is confirmed already.
	Confirm func(*Plan) error
}

// path returns where in the API a job is posted.
func (job Job) path() string {
	isUndo := job.Bundle == nil
	switch {
	case job.RequestID != 0:
		return fmt.Sprintf("/requests/%d/apply", job.RequestID)
	case isUndo && job.AskApproval:
		return fmt.Sprintf("/history/%d/undo/request", job.Undo)
	case job.AskApproval:
		return "/requests"
	case isUndo && job.Apply:
		return fmt.Sprintf("/history/%d/undo", job.Undo)
	case isUndo:
		return fmt.Sprintf("/history/%d/undo/preview", job.Undo)
	case job.Apply:
		return "/import"
	default:
		return "/preview"
	}
}

// writeForm writes a job as the form that a server reads, and closes the form.
func (job Job) writeForm(form *multipart.Writer) error {
	choices, err := json.Marshal(job.ChoicesWithConsent())
	if err != nil {
		return err
	}
	fields := map[string]string{
		"choices":    string(choices),
		"passphrase": job.Passphrase,
		"detail":     string(job.Detail),
	}
	if job.Apply || job.AskApproval {
		fields["expect_plan"], fields["reason"], fields["ticket"] = job.Expect, job.Reason, job.Ticket
	}
	if job.Apply && job.Emergency {
		fields["emergency"] = "true"
	}
	if job.Rehearse {
		fields["rehearse"] = "true"
	}
	for name, value := range fields {
		if value == "" {
			continue
		}
		if err := form.WriteField(name, value); err != nil {
			return err
		}
	}
	if job.Bundle != nil {
		if err := writeBundleField(form, job.Bundle); err != nil {
			return err
		}
	}
	return form.Close()
}

func writeBundleField(form *multipart.Writer, bundle io.ReadSeeker) error {
	file, err := form.CreateFormFile("bundle", "upload.bundle")
	if err != nil {
		return err
	}
	// A preview may have read the bundle already. A pipe cannot seek, but is at its start the first time.
	_, _ = bundle.Seek(0, io.SeekStart)
	_, err = io.Copy(file, bundle)
	return err
}
