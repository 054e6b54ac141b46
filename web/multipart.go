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

// maxStall is how long an upload may send nothing.
const maxStall = 30 * time.Second

// timedBody is a body that may neither stall nor trickle for ever, since an upload holds one of the
// few import sessions.
type timedBody struct {
	io.ReadCloser
	connection *http.ResponseController
	deadline   time.Time
	// readErr is the body's own failure, kept because the readers above it may reword it.
	readErr error
}

// Read ignores the errors of SetReadDeadline, since every connection of net/http takes a deadline.
func (b *timedBody) Read(p []byte) (int, error) {
	timeout := min(maxStall, time.Until(b.deadline))
	_ = b.connection.SetReadDeadline(time.Now().Add(timeout))
	n, err := b.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		// A deadline that was left in place would cancel the work that follows the upload.
		_ = b.connection.SetReadDeadline(time.Time{})
	} else if err != nil {
		b.readErr = err
	}
	return n, err
}

// streamParts hands each part of a multipart form to readPart as it arrives, so that none reaches the disk.
func (s *server) streamParts(w http.ResponseWriter, r *http.Request, readPart func(*multipart.Part) error) error {
	limits := s.Importer.Limits
	maxBodyBytes := limits.Bundle + 2*maxFormBytes
	if r.ContentLength > maxBodyBytes {
		return errBundleTooLarge(maxBodyBytes, limits)
	}
	body := &timedBody{
		ReadCloser: http.MaxBytesReader(w, r.Body, maxBodyBytes),
		connection: http.NewResponseController(w),
		deadline:   time.Now().Add(s.UploadTime),
	}
	r.Body = body
	err := readEachPart(r, readPart)
	if err == io.EOF { //nolint:errorlint // Only a bare EOF ends a form. A wrapped one means that it was cut short.
		// The body lifts its deadline only once it is read to its end.
		_, err = io.Copy(io.Discard, body)
	}

	_, tooLarge := errors.AsType[*http.MaxBytesError](body.readErr)
	switch {
	case tooLarge:
		return errBundleTooLarge(maxBodyBytes, limits)
	case errors.Is(body.readErr, os.ErrDeadlineExceeded):
		return errUploadTooSlow(s.UploadTime)
	case err != nil && fault.As(err) == nil:
		return errUploadCutShort(err)
	}
	return err
}

// readEachPart returns the first error, which is io.EOF if the whole form was read.
func readEachPart(r *http.Request, readPart func(*multipart.Part) error) error {
	form, err := r.MultipartReader()
	if err != nil {
		return err
	}
	for {
		part, err := form.NextPart()
		if err != nil {
			return err
		}
		if err := readPart(part); err != nil {
			return err
		}
	}
}

// errBundleTooLarge words the refusal of a size that is over the limit, just as the bundle's reader would.
func errBundleTooLarge(size int64, limits bundle.Size) error {
	return bundle.Size{Bundle: size}.CheckLimits(limits)
}
