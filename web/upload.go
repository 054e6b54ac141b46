package web

import (
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"time"

	"transport/internal/bundle"
	"transport/internal/fault"
)

// stall is how long an upload may send nothing.
const stall = 30 * time.Second

// timedBody is a body that may neither stall nor trickle for ever, since it holds a slot.
type timedBody struct {
	io.ReadCloser
	control  *http.ResponseController
	deadline time.Time
	// err is the body's own failure, which the layers above it may reword.
	err error
}

func (b *timedBody) Read(p []byte) (int, error) {
	_ = b.control.SetReadDeadline(time.Now().Add(min(stall, time.Until(b.deadline)))) // every connection of net/http takes one
	n, err := b.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		_ = b.control.SetReadDeadline(time.Time{}) // or it would cancel the request's work
	} else if err != nil {
		b.err = err
	}
	return n, err
}

// readParts streams a multipart form, so that nothing of it reaches the disk.
func (s *server) readParts(w http.ResponseWriter, r *http.Request, each func(*multipart.Part) error) error {
	limits := s.Importer.Limits
	most := limits.Bundle + 2*mostFormBytes
	if r.ContentLength > most {
		return bundle.Size{Bundle: most}.CheckLimits(limits)
	}
	body := &timedBody{ReadCloser: http.MaxBytesReader(w, r.Body, most), control: http.NewResponseController(w), deadline: time.Now().Add(s.UploadTime)}
	r.Body = body
	form, err := r.MultipartReader()
	for err == nil {
		var part *multipart.Part
		if part, err = form.NextPart(); err == nil {
			err = each(part)
		}
	}
	if err == io.EOF { //nolint:errorlint // a wrapped one is a form cut short
		_, err = io.Copy(io.Discard, body)
	}
	_, endless := errors.AsType[*http.MaxBytesError](body.err)
	switch {
	case endless:
		return bundle.Size{Bundle: most}.CheckLimits(limits)
	case errors.Is(body.err, os.ErrDeadlineExceeded):
		return fault.New(fault.TooLarge, "The upload stalled, or took more than the limit of %.0f seconds. Try again over a better link, or raise --max-upload-seconds.", s.UploadTime.Seconds())
	case err != nil && fault.As(err) == nil:
		return fault.New(fault.Usage, "The upload was cut short, or is no multipart form. Send it again as multipart/form-data.").Because(err)
	}
	return err
}

var errNoBundle = fault.New(fault.Usage, "No bundle was sent. Choose a .bundle file, and send it in the field “bundle”.")
